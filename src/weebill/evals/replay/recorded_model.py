"""`RecordedModel`: a real model's replies, recorded once and replayed in tests."""

from __future__ import annotations

import base64
import contextlib
import os
import struct
from collections import Counter
from collections.abc import AsyncGenerator, Sequence
from pathlib import Path

from weebill.calling.tuning import tuned
from weebill.core.arguments import switch
from weebill.core.digests import digest
from weebill.core.errors import ContextOverflow, ModelError, UsageError
from weebill.core.jsonable import Json
from weebill.core.privacy import SWITCH, is_private
from weebill.evals.replay import serialization
from weebill.evals.replay.recording import Recording, RecordingMismatch
from weebill.models.contract import (
    Capabilities,
    Embedder,
    Finish,
    Model,
    ModelEvent,
    Notify,
    Request,
    ignore,
)
from weebill.models.registry import ModelChoice, ModelSpec
from weebill.models.transport import is_unparsed_call


class RecordedModel(Model):
    """Replays the file at `path`. A request that is not in it raises `RecordingMismatch`.

    Args:
        model: What to record, as for an `Agent`. Replaying neither loads nor contacts it.
        record: Ask `model` for whatever the file lacks, and add it. By default this is done if
            there is no file yet, or under `WEEBILL_RECORD=1`.
    """

    def __init__(
        self, path: str | os.PathLike[str], model: ModelSpec = None, *, record: bool | None = None
    ) -> None:
        self._file = Recording(Path(path).expanduser().absolute())
        self._choice = ModelChoice(model)
        self._asked: Counter[str] = Counter()
        if record is None:
            asked = switch("WEEBILL_RECORD")
            record = not self._file.header if asked is None else asked
        if record and is_private():
            raise UsageError(f"A recording holds prompts and replies, which {SWITCH} forbids.")
        if not record and not self._file.header:
            raise RecordingMismatch(f"There is no recording {path}. Run with WEEBILL_RECORD=1.")
        self._records = record
        # Never the real model's name: what was tuned for it is in the recording already.
        self.name = f"recording {self._file.path.stem}"

    async def prepare(self, notify: Notify = ignore) -> Capabilities:
        return serialization.capabilities_from((await self._about(notify))["capabilities"])

    async def _about(self, notify: Notify = ignore) -> Json:
        if self._file.header:
            return self._file.header
        model, stated = await self._choice.open(notify)
        embedder = await model.embedder()
        suited = await tuned(model, stated)
        return self._file.header or self._file.begin(
            model=model.name,
            hash=await model.fingerprint(),
            capabilities=serialization.capabilities_to(suited),
            embedder=embedder.name if embedder else None,
        )

    async def fingerprint(self) -> str:
        return str((await self._about())["hash"])

    async def _real(self, kind: str, asked: Json) -> Model:
        if not self._records:
            raise self._file.mismatch(kind, asked)
        model, _ = await self._choice.open()
        if (recorded := (await self._about())["model"]) != model.name:
            raise RecordingMismatch(
                f"{self._file.path} is of {recorded}, not {model.name}. Delete it to record anew."
            )
        return model

    async def generate(self, request: Request) -> AsyncGenerator[ModelEvent, None]:
        asked = serialization.request_to(request)
        replies, key = self._file.answers("reply", asked), digest(asked)
        earlier = self._asked[key]
        self._asked[key] += 1
        # The same request can get another reply, as after `retry()`. The last one repeats.
        if earlier < len(replies) or (replies and not self._records):
            for event in replies[min(earlier, len(replies) - 1)]:
                yield (last := serialization.event_from(event))
            if not isinstance(last, Finish):
                raise RecordingMismatch(
                    f"This reply was stopped early when it was recorded, and now the rest is "
                    f"wanted. Delete {self._file.path}, and record again."
                )
            return
        model = await self._real("reply", asked)
        async with contextlib.aclosing(self._recorded(model, request, asked)) as events:
            async for live in events:
                yield live

    async def _recorded(
        self, model: Model, request: Request, asked: Json
    ) -> AsyncGenerator[ModelEvent, None]:
        seen: list[Json] = []
        try:
            async with contextlib.aclosing(model.generate(request)) as events:
                async for event in events:
                    seen += serialization.event_to(event)
                    yield event
        # A reader that has heard enough, and a full window, are part of a run. Faults are not.
        except (GeneratorExit, ContextOverflow) as ending:
            seen += (
                [serialization.overflow_to(ending)] if isinstance(ending, ContextOverflow) else []
            )
            if seen:
                self._file.add("reply", asked, seen)
            raise
        except ModelError as error:
            if is_unparsed_call(error):  # the model's mistake, which a run mends
                self._file.add("reply", asked, [*seen, {"type": "unparsed", "message": str(error)}])
            raise
        self._file.add("reply", asked, seen)

    async def count_tokens(self, request: Request) -> int | None:
        asked = serialization.request_to(request)
        if not self._file.answers("count", asked):
            model = await self._real("count", asked)
            self._file.add("count", asked, await model.count_tokens(request))
        count: int | None = self._file.answers("count", asked)[0]
        return count

    async def embedder(self) -> Embedder | None:
        about = await self._about()
        # Vectors are cached by this name, and one found in a cache would not be recorded.
        return _Embedder(f"{about['embedder']}@{about['id']}", self) if about["embedder"] else None

    async def _vector(self, text: str) -> list[float]:
        asked = {"text": text}
        if not self._file.answers("vector", asked):
            embedder = await (await self._real("vector", asked)).embedder()
            if embedder is None:
                raise RecordingMismatch(f"{self._file.path} needs the embedder, which is not here.")
            (vector,) = await embedder.embed([text])
            packed = struct.pack(f"<{len(vector)}f", *vector)
            self._file.add("vector", asked, base64.b64encode(packed).decode())
        packed = base64.b64decode(self._file.answers("vector", asked)[0])
        return list(struct.unpack(f"<{len(packed) // 4}f", packed))


class _Embedder:
    def __init__(self, name: str, model: RecordedModel) -> None:
        self.name = name
        self._model = model

    async def embed(self, texts: Sequence[str]) -> list[list[float]]:
        return [await self._model._vector(text) for text in texts]
