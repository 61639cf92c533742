"""`Agent`, `Session`, and the loop that they share."""

from weebill.agent.agent import Agent
from weebill.agent.persistence.serialization import session_key
from weebill.agent.session import Session, Window
from weebill.core.messages import Resume, Retry

__all__ = ["Agent", "Resume", "Retry", "Session", "Window", "session_key"]
