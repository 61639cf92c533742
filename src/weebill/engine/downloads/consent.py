"""Nothing is downloaded unless somebody agreed to it."""

import contextlib
import math
import os
import sys
import time
from collections.abc import Iterator

from weebill.core.arguments import switch
from weebill.core.bridge import call_blocking
from weebill.core.errors import DownloadRequired, ModelUnavailable
from weebill.core.jsonable import Json
from weebill.core.local_only import MAY_DOWNLOAD
from weebill.engine.errors import size_text
from weebill.engine.fair_queue import FairQueue
from weebill.models.contract import Notify

_PHASES = {"download": "Downloading", "convert": "Converting", "wait": "Waiting for"}
_prompts: dict[int, FairQueue] = {}
_answers: dict[str, tuple[float, bool]] = {}


def offline_because() -> str | None:
    return next((name for name in ("WEEBILL_OFFLINE", "HF_HUB_OFFLINE") if switch(name)), None)


def check_online(name: str) -> None:
    if not MAY_DOWNLOAD.get():
        raise DownloadRequired(
            f"{name} is not on the server, and a request never starts a download. "
            f"Run `weebill pull {name}` there."
        )
    if variable := offline_because():
        raise ModelUnavailable(
            f"{name} is not on this device, and {variable} forbids downloads. Elsewhere, run "
            f"`weebill pull {name} --to DIR`; bring that folder here and set WEEBILL_MODELS to it."
        )


def given(download: bool | None) -> bool | None:
    """The answer that was given beforehand, if any."""
    return switch("WEEBILL_DOWNLOAD") if download is None else download


async def require(
    name: str,
    size: int,
    download: bool | None,
    fallback: str = "",
    since: float = math.inf,
    including: str = "",
) -> None:
    """`since` is when the model was first wanted. An answer given after that counts."""
    agreed = given(download)
    note = f" If the hub refuses it, {fallback} is fetched instead." if fallback else ""
    command = "weebill pull" if fallback else f"weebill pull {name}"  # A name is never swapped.
    fact = f"{name} is not on this device; the download is {size_text(size)}{including}.{note}"
    if agreed is None and _at_a_terminal():
        agreed = await _ask(f"{fact} Download it? [y/N] ".replace(". ", ".\n"), since)
    if not agreed:
        raise DownloadRequired(
            f"{fact} Run `{command}`, pass download=True, or set WEEBILL_DOWNLOAD=yes.",
            bytes=size,
        )


@contextlib.contextmanager
def progress_bar(notify: Notify) -> Iterator[Notify]:
    """A `Notify` that draws downloads on standard error, and passes them on marked as `drawn`."""
    from rich import progress as ui
    from rich.console import Console

    columns = (
        ui.TextColumn("{task.description}", markup=False),
        ui.BarColumn(),
        ui.DownloadColumn(),
        ui.TimeRemainingColumn(),
    )
    with ui.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None)

        def draw(kind: str, data: Json) -> None:
            if kind == "download":
                label = f"{_PHASES[data['phase']]} {data['model']}"
                bar.update(task, description=label, completed=data["done"], total=data["total"])
                data = data | {"drawn": True}
            notify(kind, data)

        yield draw


def _at_a_terminal() -> bool:
    try:
        return sys.stdin.isatty() and sys.stderr.isatty()
    except (AttributeError, ValueError):
        return False


async def _ask(question: str, since: float) -> bool:
    def prompt() -> bool:
        print(question, end="", file=sys.stderr, flush=True)
        return sys.stdin.readline().strip().lower() in ("y", "yes")

    async with _prompts.setdefault(os.getpid(), FairQueue("the terminal", 1)).place():
        answered, answer = _answers.get(question, (0.0, False))
        if not answer and answered < since:  # A yes stands; a no holds for the runs that waited.
            answer = await call_blocking(prompt)
            _answers[question] = (time.monotonic(), answer)
        return answer
