"""What the models that run in a page share: consent, and the reading of the page's errors."""

from __future__ import annotations

import contextlib
import re
from abc import abstractmethod
from collections.abc import AsyncGenerator, Iterator
from typing import Any

from weebill.browser.channel import PageError, call_page, stream_page
from weebill.core.errors import (
    ContextOverflow,
    DownloadRequired,
    ModelError,
    ModelUnavailable,
)
from weebill.core.jsonable import Json
from weebill.core.result import Usage
from weebill.models.contract import (
    Availability,
    Capabilities,
    Finish,
    Model,
    ModelEvent,
    Notify,
    Progress,
    Sampling,
    TextDelta,
    ignore,
)

_SMALL_DEVICE_GB = 8
_LARGEST_FOR_SMALL_DEVICE = 650_000_000


class PageModel(Model):
    """It is downloaded only by `download`, which the page calls when the visitor agrees."""

    label: str
    brief: str
    bytes: int

    @abstractmethod
    def download(self) -> AsyncGenerator[Json, None]:
        """Yields `done` and `total`, in bytes. Closing the stream cancels it."""

    @abstractmethod
    async def _load(self, notify: Notify) -> Capabilities: ...

    async def prepare(self, notify: Notify = ignore) -> Capabilities:
        state = await self.availability()
        if state == "unavailable":
            raise ModelUnavailable(state.reason)
        if state != "available":
            raise DownloadRequired(
                f"{self.label} is not on this device; the download is {self.bytes / 1e6:,.0f} MB. "
                "Call download() from a button that shows the size.",
                bytes=self.bytes,
            )
        with model_errors(self.label, ModelUnavailable):
            return await self._load(notify)


class FileModel(PageModel):
    """A model whose files the page fetches and keeps. `entry` is from the site's manifest."""

    engine: str

    def __init__(self, entry: Json, window: int | None) -> None:
        self.name = self.label = entry["name"]
        self.brief = entry.get("brief", "")
        self._entry = entry
        self._window = window or 4096
        self._source: Json = {}
        self.bytes = sum(file["bytes"] for file in entry["files"])

    def _files(self, device: Json) -> list[Json]:
        return list(self._entry["files"])

    async def availability(self) -> Availability:
        try:
            device = await call_page("weebill.device")
        except PageError as error:
            return Availability("unavailable", str(error))
        files = self._files(device)
        self._source = {"name": self.name, "files": files, "window": self._window}
        if per_token := self._entry.get("cache_bytes_per_token"):
            self._source["cacheBytes"] = per_token * self._window
        self.bytes = sum(file["bytes"] for file in files)
        if reason := self._obstacle(device):
            return Availability("unavailable", reason)
        state = await call_page("weebill.files.state", self._source)
        if not state["missing"]:
            return Availability("available", f"{self.name} is on this device.")
        status: Any = "downloading" if state["downloading"] else "downloadable"
        return Availability(status, f"{self.name} has to be downloaded.", state["missing"])

    def _obstacle(self, device: Json) -> str | None:
        memory = device["memory"] or _SMALL_DEVICE_GB
        if self.bytes > _LARGEST_FOR_SMALL_DEVICE and memory < _SMALL_DEVICE_GB:
            return (
                f"{self.name} ({self.bytes / 1e6:,.0f} MB) needs a device with "
                f"{_SMALL_DEVICE_GB} GB of memory, and this one reports {memory:g} GB."
            )
        return None

    async def download(self) -> AsyncGenerator[Json, None]:
        if (state := await self.availability()) == "unavailable":
            raise ModelUnavailable(state.reason)
        async with from_page(self.label, "weebill.files.download", self._source) as steps:
            async for step in steps:
                yield step

    async def _start_engine(self, notify: Notify) -> Any:
        """Load the model, unless it is loaded. Returns what the engine says of it."""
        async for step in stream_page(f"weebill.{self.engine}.load", self._source):
            if "facts" in step:
                facts = step["facts"]
            elif step.get("first"):
                notify("model_loading", {"model": self.name})
        return facts


@contextlib.contextmanager
def model_errors(label: str, failure: type[ModelError] = ModelError) -> Iterator[None]:
    try:
        yield
    except PageError as error:
        needed, window = error.data.get("requested"), error.data.get("quota")
        if counts := re.search(r"\((\d+) tokens\) exceeds .*\((\d+) tokens\)", str(error)):
            needed, window = map(int, counts.groups())
        if needed or error.name == "QuotaExceededError":
            message = f"The input does not fit the window of {label}: {error}"
            raise ContextOverflow(message, needed=needed, window=window) from error
        kind = ModelUnavailable if error.name == "EchoError" else failure
        raise kind(f"{label} failed: {error}") from error


@contextlib.asynccontextmanager
async def from_page(
    label: str, name: str, argument: Json
) -> AsyncGenerator[AsyncGenerator[Any, None], None]:
    """A stream from the page, whose failures are a model's."""
    with model_errors(label):
        async with contextlib.aclosing(stream_page(name, argument)) as items:
            yield items


async def text_reply(
    items: AsyncGenerator[Json, None], sampling: Sampling
) -> AsyncGenerator[ModelEvent, None]:
    """Events for an engine that only writes text, and knows no stop strings or token limit."""
    usage, held = Usage(), ""
    keep = max(map(len, sampling.stop), default=1) - 1
    reason: Any = "stop"
    async for item in items:
        if "text" not in item:
            usage += Usage(item.get("prompt", 0), item.get("cached", 0))
            reason = item.get("reason", reason)
            yield Progress(usage)
            continue
        usage += Usage(output_tokens=1)
        held += item["text"]
        if stops := [held.index(stop) for stop in sampling.stop if stop in held]:
            held = held[: min(stops)]
            break
        if (ready := len(held) - keep) > 0:
            yield TextDelta(held[:ready])
            held = held[ready:]
        if usage.output_tokens == sampling.max_tokens:
            reason = "length"
            break
    if held:
        yield TextDelta(held)
    yield Finish(reason, usage)
