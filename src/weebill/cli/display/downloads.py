"""Shows a model's download and loading: a bar on a terminal, and a few lines in a log."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING, Self

from weebill.cli.display.output import Output
from weebill.core.jsonable import Json
from weebill.core.terminal import one_line
from weebill.models.contract import Model, Notify, ignore

if TYPE_CHECKING:
    from weebill.agent import Agent

_VERBS = {"download": "Downloading", "convert": "Converting", "wait": "Waiting for"}
_LOGGED_STEPS = 4


class Downloads:
    def __init__(self, out: Output) -> None:
        self._out = out
        self._bar = contextlib.ExitStack()
        self._draw: Notify | None = None
        self._told: set[tuple[object, ...]] = set()

    def notify(self, kind: str, data: Json) -> None:
        from weebill.engine import progress_bar

        if kind == "no_embedder":
            self.close()
            self._out.note(data["reason"], "yellow")
        elif kind == "model_loading":
            self._loading(data)
        elif kind == "download" and not data.get("drawn"):
            self._tell(data)
            if self._out.status.is_terminal:
                self._draw = self._draw or self._bar.enter_context(progress_bar(ignore))
                self._draw(kind, data)

    def _loading(self, data: Json) -> None:
        from rich.text import Text

        self.close()
        if "reason" in data:
            self._out.note(data["reason"])
        if self._out.status.is_terminal:
            doing = Text(f"loading {one_line(data['model'], 60)}", "dim")
            self._bar.enter_context(self._out.status.status(doing, spinner_style="dim"))

    def _tell(self, data: Json) -> None:
        from weebill.engine.errors import size_text

        total, phase = data["total"] or 1, data["phase"]
        step = 0 if self._out.status.is_terminal else _LOGGED_STEPS * data["done"] // total
        if (told := (data["model"], phase, step)) in self._told:
            return
        self._told.add(told)
        self.close()
        line = f"{_VERBS.get(phase, phase)} {data['model']}"
        if phase == "download":
            line += f": {size_text(data['done'])} of {size_text(total)}"
        elif step:
            line += f": {step / _LOGGED_STEPS:.0%}"
        self._out.note(line)

    def close(self) -> None:
        self._bar.close()
        self._draw = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def open_model(out: Output, agent: Agent) -> Model:
    """Fetch and load the agent's model, under its policy, as its first run would."""
    from weebill.core import bridge
    from weebill.models.registry import ModelChoice, ModelOptions
    from weebill.tools.policy import scoped

    choice = ModelChoice(agent.model, ModelOptions(agent.window, agent.download))
    with Downloads(out) as downloads, scoped(agent.policy):
        return bridge.block(lambda: choice.open(downloads.notify))[0]
