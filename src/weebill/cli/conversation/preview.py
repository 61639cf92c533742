"""What a run would use, found out without loading a model or running a tool."""

from __future__ import annotations

from typing import Any

from weebill.agent import Agent
from weebill.cli.agents.agent_options import AgentOptions
from weebill.cli.conversation.dialogue import TerminalDialogue
from weebill.core import bridge
from weebill.core.jsonable import Json
from weebill.core.messages import user_message
from weebill.engine import names
from weebill.models.addresses import without_secrets
from weebill.models.contract import Model
from weebill.models.registry import OneModel, candidates, resolve
from weebill.tools.toolbox import known_tools


def preview(dialogue: TerminalDialogue, input: Any, options: AgentOptions) -> Json:
    facts: Json = {"dry_run": True, "name": dialogue.app.name}
    if session := dialogue.session:
        if options.session:
            bridge.block(session.load)
        facts |= {
            "model": " or ".join(model_names(session.agent)),
            "tools": list(known_tools(session.agent.tools)),
            "max_steps": session.agent.max_steps,
            "earlier_messages": len(session.history),
        }
    log = dialogue.log and str(dialogue.log.path)
    return facts | {"prompt": user_message(input).content, "session": options.session, "log": log}


def model_names(agent: Agent) -> list[str]:
    """Raises for a name that no model has."""
    return [_name(one) for one in candidates(agent.model)]


def _name(one: OneModel | None) -> str:
    if isinstance(one, Model):
        return one.name
    if isinstance(one, str) and "://" in one:
        resolve(one)
        return without_secrets(one)
    if one == "chrome":
        return "chrome"
    return names.interpret(None if one is None else str(one)).name
