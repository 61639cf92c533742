"""A model that runs on this device, in a llama.cpp engine shared by all of the user's programs."""

import contextlib
import dataclasses
import logging
import os
from collections.abc import AsyncGenerator
from dataclasses import dataclass
from pathlib import Path

from weebill.core.arguments import check_count, switch
from weebill.core.bridge import call_blocking
from weebill.core.errors import EngineError, ModelUnavailable, UsageError, WeebillError
from weebill.engine import forced_text, names
from weebill.engine.embedder import start_embedder
from weebill.engine.forced_text import SteppedReply
from weebill.engine.process import budget, build_trials, builds, prompt_store
from weebill.engine.process.connection import EngineConnection, EngineTransport, link_to
from weebill.engine.pulling import availability_of, obtain
from weebill.engine.settings import (
    DEFAULT_WINDOW,
    SMALLEST_WINDOW,
    EngineSettings,
    identity,
    number_from_environment,
)
from weebill.engine.weights import library
from weebill.engine.weights.gguf_header import GgufHeader, read_header, read_whole_header
from weebill.models.catalogue import CATALOGUE, EMBEDDERS, Entry
from weebill.models.contract import (
    Availability,
    Capabilities,
    Embedder,
    Model,
    ModelEvent,
    Notify,
    Request,
    TextDelta,
    ignore,
)
from weebill.models.llamacpp import LlamaCpp, accounted
from weebill.models.traits import on_this_device

_NOT_FOR_CHAT = {"bert": "an embedding model", "clip": "a projector; pass it as projector="}


@dataclass(frozen=True)
class _Loaded:
    link: EngineConnection
    adapter: LlamaCpp
    capabilities: Capabilities


# A run may make its model anew from a name, so what is slow to learn is kept here.
_headers: dict[tuple[Path, tuple[int, int]], GgufHeader] = {}
_loaded: dict[tuple[EngineConnection, str, int], _Loaded] = {}


class EmbeddedModel(Model):
    """`name` is a catalogue name, a `.gguf` path or `hf:owner/repo[/file]`; None is the default.

    Args:
        window: Tokens for each request; at most what the model was trained on.
        threads: By default, the performance cores that this process may use.
        gpu_layers: By default, as many as fit. 0 keeps the model off the GPU.
        download: True consents to a download, False forbids one, None asks.
        server: A `llama-server` to run, or "bundled". By default, the fastest build at hand.
        chat_template: Jinja source, or the `Path` of a file, to replace the model's own.
        projector: The multimodal projector (mmproj) file of a model that takes media.
        queue: How many of this process's requests may wait; one more is a `QueueFull`.
        draft: Guess what the model will copy from the prompt, and check several tokens at once.
    """

    def __init__(
        self,
        name: str | os.PathLike[str] | None = None,
        *,
        window: int | None = None,
        threads: int | None = None,
        gpu_layers: int | None = None,
        download: bool | None = None,
        server: str | os.PathLike[str] | None = None,
        chat_template: str | os.PathLike[str] | None = None,
        projector: str | os.PathLike[str] | None = None,
        queue: int = 256,
        draft: bool | None = None,
    ) -> None:
        if download not in (True, False, None):
            raise UsageError(f"download= is True, False or None, not {download!r}.")
        if draft not in (True, False, None):
            raise UsageError(f"draft= is True, False or None, not {draft!r}.")
        counts = {
            "window": (window, SMALLEST_WINDOW),
            "threads": (threads, 1),
            "gpu_layers": (gpu_layers, 0),
        }
        for option, (value, least) in counts.items():
            if value is not None:
                check_count(option, value, least)
        check_count("queue", queue, 0)
        self._spec = None if name is None else os.fspath(name)
        self._window = window
        self._threads = threads
        self._gpu_layers = gpu_layers
        self._queue = queue
        self._draft = draft
        self._download = download
        self._server = server
        self._chat_template = chat_template
        self._projector = projector
        self._loaded: _Loaded | None = None
        self.name = self._spec or "default"

    async def prepare(self, notify: Notify = ignore) -> Capabilities:
        return (await self._load(notify)).capabilities

    async def generate(self, request: Request) -> AsyncGenerator[ModelEvent, None]:
        loaded = await self._load()
        link, adapter = loaded.link, loaded.adapter
        keeps = link.settings.saves_slots and prompt_store.limit()
        opening = await link.openings.of(request, adapter) if keeps else None
        transport = EngineTransport(link, self._queue, opening)
        start = None if link.settings.draft or not link.is_idle() else forced_text.start_of(request)
        if start and len(prompt := await adapter.tokens(request)) < link.settings.window:
            events = SteppedReply(transport, request, start, prompt).events()
        else:
            events = adapter.generate(request, transport)
        async with contextlib.aclosing(events):
            async for event in events:
                event = _without_false_certainty(event) if link.settings.draft else event
                yield accounted(event, opening.read) if opening else event

    async def count_tokens(self, request: Request) -> int | None:
        return await (await self._load()).adapter.count_tokens(request)

    async def availability(self) -> Availability:
        if self._loaded and self._loaded.link.is_up():  # A list of models asks at every run.
            return Availability("available", f"{self.name} is loaded.")
        try:
            source = self._source()
            path = names.on_disk(source)
            if path is None:
                assert isinstance(source, Entry)
                return await availability_of(
                    source, is_default=self._spec is None, server=self._server
                )
            header = await _header(path, whole=True)
            name, settings = names.name_of(source), self._settings(path, header)
            settings.key()  # Checks that every file is there.
            await self._builds()
            budget.plans(name, settings, header)
        except WeebillError as error:
            return Availability("unavailable", str(error))
        return Availability("available", f"{name} is at {path}.")

    async def embedder(self) -> Embedder | None:
        beside = [self._loaded.link.settings.model.parent] if self._loaded else []
        return await start_embedder(*beside, server=self._server)

    async def fingerprint(self) -> str:
        """The SHA-256 of the model's file."""
        _, path = await self._file(ignore)
        return await call_blocking(lambda: library.sha256(path), own_thread=True)

    def __getstate__(self) -> dict[str, object]:
        return self.__dict__ | {"_loaded": None}  # Another process finds its own way to the engine.

    def _source(self) -> Entry | Path:
        source = names.interpret(self._spec)
        if source in EMBEDDERS.values():
            raise UsageError(f"{self._spec} is an embedder, and cannot chat. Name a chat model.")
        return source

    async def _file(self, notify: Notify) -> tuple[Entry | Path, Path]:
        source = self._source()
        if path := names.on_disk(source):
            return source, path
        assert isinstance(source, Entry)
        is_default = self._spec is None
        return await obtain(
            source,
            is_default=is_default,
            download=self._download,
            server=self._server,
            notify=notify,
        )

    async def _load(self, notify: Notify = ignore) -> _Loaded:
        if self._loaded and self._loaded.link.is_up():
            return self._loaded
        source, path = await self._file(notify)
        header = await _header(path)
        name = self.name = names.name_of(source)
        link = await self._started(name, self._settings(path, header), notify)
        key = (link, name, self._queue)
        if key not in _loaded:
            transport = EngineTransport(link, self._queue)
            adapter = LlamaCpp(transport, name=name, markers=header.markers)
            capabilities = _capabilities(await adapter.prepare(), source, header, link.settings)
            _loaded[key] = _Loaded(link, adapter, capabilities)
        self._loaded = _loaded[key]
        self.weights = ascii((str(link.settings.model), identity(path)))
        return self._loaded

    async def _builds(self) -> list[builds.Build]:
        found = await call_blocking(lambda: builds.at_hand(self._server), own_thread=True)
        builds.check_installed(found[0])
        return found

    async def _started(
        self, name: str, settings: EngineSettings, notify: Notify
    ) -> EngineConnection:
        """A build that passed its trial may fail later, as after a change of drivers."""
        for build in await build_trials.ranked(name, settings, await self._builds(), notify):
            link = link_to(name, dataclasses.replace(settings, server=build.server))
            if not link.is_loaded():
                notify("model_loading", {"model": name})
            try:
                await link.engine()
                return link
            except EngineError as error:
                logging.getLogger("weebill").info("%s did not start: %s", build.name, error)
                failure = error
        await call_blocking(lambda: builds.check_libraries(build), own_thread=True)
        raise failure

    def _settings(self, path: Path, header: GgufHeader) -> EngineSettings:
        if header.architecture in _NOT_FOR_CHAT:
            kind = _NOT_FOR_CHAT[header.architecture]
            raise ModelUnavailable(f"{path} cannot chat: it is {kind}.")
        window = self._window or number_from_environment("WEEBILL_WINDOW", SMALLEST_WINDOW)
        window = window or DEFAULT_WINDOW
        projector = Path(self._projector) if self._projector else library.projector_beside(path)
        return EngineSettings(
            model=Path(os.path.realpath(path)),
            window=min(window, header.trained_window or window),
            threads=self._threads or number_from_environment("WEEBILL_THREADS", 1),
            gpu_layers=self._gpu_layers,
            chat_template=_template_source(self._chat_template),
            projector=projector and projector.expanduser().resolve(),
            # So a private program has an engine that cannot write a slot, whoever asks it to.
            saves_slots=bool(prompt_store.limit()) and not projector,
            draft=bool(switch("WEEBILL_DRAFT") if self._draft is None else self._draft),
        )


def _without_false_certainty(event: ModelEvent) -> ModelEvent:
    """llama.cpp works out no probabilities while it checks a draft, and reports 1 instead."""
    if isinstance(event, TextDelta) and list((event.probabilities or {}).values()) == [1]:
        return TextDelta(event.text)
    return event


async def _header(path: Path, *, whole: bool = False) -> GgufHeader:
    key = (path, identity(path))
    if whole or key not in _headers:
        read = read_whole_header if whole else read_header
        _headers[key] = await call_blocking(lambda: read(path), own_thread=True)
    return _headers[key]


def _template_source(template: str | os.PathLike[str] | None) -> str | None:
    if template is None or (isinstance(template, str) and ("{{" in template or "{%" in template)):
        return template
    try:
        return Path(template).expanduser().read_text(encoding="utf-8-sig")
    except (OSError, ValueError) as error:
        raise UsageError(f"chat_template= is neither Jinja nor a readable file: {error}") from None


def _capabilities(
    probed: Capabilities, source: Entry | Path, header: GgufHeader, settings: EngineSettings
) -> Capabilities:
    """What the engine says of the model, corrected by what the catalogue knows."""
    listed = source.name if isinstance(source, Entry) and source.download_bytes else ""
    found = on_this_device(
        probed, listed, header.title, settings.model.name, parameters=header.parameters
    )
    known = None if settings.chat_template else CATALOGUE.get(found.family or "")
    native = known.native_tools if known else None
    return dataclasses.replace(
        found,
        window=min(settings.window, probed.window or settings.window),  # The engine rounds up.
        native_tools=probed.native_tools if native is None else native,
    )
