"""A model whose greedy replies are kept on disk, so that only a changed request costs time."""

import contextlib
import json
import os
from collections.abc import AsyncGenerator
from pathlib import Path

import weebill.models
from weebill.core.digests import digest
from weebill.core.errors import ModelError
from weebill.core.jsonable import Json
from weebill.evals.replay import serialization
from weebill.models.contract import (
    Capabilities,
    Embedder,
    Finish,
    Model,
    ModelEvent,
    Notify,
    Progress,
    Request,
    ignore,
)

# These turn a request into a prompt, and the engine's answer into events.
_ADAPTER = ("llamacpp", "served", "template*", "portable", "markers", "chat_*")


class Replaying(Model):
    """Unlike a `RecordedModel`, it asks the model for the rest of a reply that was cut short."""

    def __init__(self, model: Model, folder: Path) -> None:
        self.name, self.remote = model.name, model.remote
        self._model = model
        self._folder = folder
        self._identity = ""

    async def prepare(self, notify: Notify = ignore) -> Capabilities:
        capabilities = await self._model.prepare(notify)
        self.name = self._model.name
        return capabilities

    async def count_tokens(self, request: Request) -> int | None:
        return await self._model.count_tokens(request)

    async def embedder(self) -> Embedder | None:
        return await self._model.embedder()

    async def fingerprint(self) -> str:
        return await self._model.fingerprint()

    async def generate(self, request: Request) -> AsyncGenerator[ModelEvent, None]:
        greedy = request.sampling.temperature == 0
        source = self._kept(request) if greedy else self._model.generate(request)
        async with contextlib.aclosing(source) as events:
            async for event in events:
                yield event

    async def _kept(self, request: Request) -> AsyncGenerator[ModelEvent, None]:
        path = await self._path_of(request)
        stored: list[Json] = json.loads(path.read_bytes()) if path.exists() else []
        for plain in stored:
            yield (event := serialization.event_from(plain))
            if isinstance(event, Finish):
                return
        given = [_gist(plain) for plain in stored if plain["type"] != "progress"]
        seen: list[Json] = []
        try:
            async with contextlib.aclosing(self._model.generate(request)) as events:
                async for event in events:
                    seen += serialization.event_to(event)
                    if isinstance(event, Progress) or not given:
                        yield event
                    elif _gist(seen[-1]) != given.pop(0):
                        path.unlink(missing_ok=True)
                        raise ModelError("The reply began otherwise when it was stored. Run again.")
        finally:
            if seen and not given:
                _write(path, seen)

    async def _path_of(self, request: Request) -> Path:
        if not self._identity:
            package = Path(weebill.models.__file__).parent
            files = sorted(file for name in _ADAPTER for file in package.glob(f"{name}.py"))
            code = [file.read_text(encoding="utf-8") for file in files]
            self._identity = digest([await self.fingerprint(), (await self.prepare()).window, code])
        return self._folder / self._identity / f"{digest(serialization.request_to(request))}.json"


def _gist(plain: Json) -> Json:
    """Probabilities differ in their last digits from one run to the next."""
    return {key: value for key, value in plain.items() if key != "probabilities"}


def _write(path: Path, events: list[Json]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(f".{os.getpid()}")
    draft.write_text(json.dumps(events), encoding="utf-8")
    draft.replace(path)
