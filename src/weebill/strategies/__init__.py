"""Ways to answer a turn, for `Agent(strategy=...)`. Any async function of a `Turn` is one."""

from weebill.agent.loop import Strategy, react
from weebill.agent.turn import Turn
from weebill.agent.turn_model import TurnModel
from weebill.calling.view import Decision
from weebill.core.passages import Passage
from weebill.strategies.planner import Planner
from weebill.strategies.reflexion import Reflexion
from weebill.strategies.retrieval import Retrieve
from weebill.strategies.skills import Skill, Task

__all__ = [
    "Decision",
    "Passage",
    "Planner",
    "Reflexion",
    "Retrieve",
    "Skill",
    "Strategy",
    "Task",
    "Turn",
    "TurnModel",
    "react",
]
