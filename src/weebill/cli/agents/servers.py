"""From the flags to a model on a server, and to the tools of MCP servers."""

from __future__ import annotations

import collections
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import click

from weebill.cli.display.output import Output
from weebill.core.errors import UsageError

if TYPE_CHECKING:
    from weebill.agent import Agent
    from weebill.models import Model
    from weebill.tools import Toolbox


@dataclass(frozen=True)
class ModelServer:
    """A key stays with the address that it was given for."""

    address: str
    key: str | None = field(default=None, repr=False)

    def model(self, name: str | None, window: int | None) -> Model:
        from weebill.models import Anthropic, OpenAICompatible
        from weebill.models.addresses import host_of

        if host_of(self.address) != "api.anthropic.com":
            return OpenAICompatible(self.address, name, self.key, window=window)
        if name is None:
            raise UsageError("Anthropic's API needs --model-name.")
        return Anthropic(name, self.key, url=self.address, window=window)


def address_in(model: object) -> str | None:
    """The address, if that is what a model's spec is. None stands for WEEBILL_MODEL."""
    from weebill.models.addresses import is_web_address
    from weebill.models.registry import named_default

    model = named_default() if model is None else model
    return model if isinstance(model, str) and is_web_address(model) else None


def api_key(given: str | None, variable: str | None) -> str | None:
    if variable is None:
        return given
    if given is not None:
        raise UsageError("Give --api-key or --api-key-env, not both.")
    if not os.environ.get(variable, "").strip():  # it is not quoted, as it may be the key itself
        raise UsageError("The variable that --api-key-env names is not set. Give its name, no $.")
    return os.environ[variable]


def mcp_tools(servers: Sequence[str]) -> list[Toolbox]:
    """Each connects when it is first needed, and is closed when the command ends."""
    from weebill.mcp import MCPTools

    boxes = [MCPTools(server) for server in servers]
    for box in boxes:
        click.get_current_context().call_on_close(box.close)
    return list(boxes)


def connect_tools(out: Output, agent: Agent) -> None:
    """So that a server which cannot start is told of before a model is loaded."""
    from weebill.core import bridge
    from weebill.tools import Toolbox

    with out.status.status("Starting the MCP servers", spinner_style="dim"):
        bridge.block(agent.list_tools)
    offered = (tool for t in agent.tools for tool in (t if isinstance(t, Toolbox) else [t]))
    for name, count in collections.Counter(getattr(t, "name", "") for t in offered).items():
        if count > 1:
            out.note(f"{count} tools are named {name}. Only the first is used.", "yellow")
