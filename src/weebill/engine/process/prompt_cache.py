"""Puts the opening of a prompt into one of the engine's slots: from disk, or by reading it once.

Only a slot that has read the opening and nothing else is saved, so no conversation is ever kept.
"""

import array
import contextlib
import dataclasses
import logging
import secrets
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from weebill.core.bridge import call_blocking
from weebill.core.errors import ModelError
from weebill.core.messages import Message
from weebill.engine.fair_queue import FairQueue
from weebill.engine.process import prompt_store
from weebill.engine.process.records import Engine
from weebill.models.contract import Request
from weebill.models.llamacpp import LlamaCpp
from weebill.models.transport import Transport

_log = logging.getLogger("weebill")
_REMEMBERED = 64
_HEADER_BYTES = 256
# The server samples a token even so, and some builds answer 500 if that is half a character.
_ONLY_READ = {"n_predict": 0, "grammar": 'root ::= "a"'}


@dataclass
class Opening:
    """The first tokens of one request."""

    tokens: tuple[int, ...]
    read: int = 0
    """How many of them had to be read for it."""


class Openings:
    """The openings of one engine's prompts, as this process sends them."""

    def __init__(self, name: str, window: int) -> None:
        self._window = window
        self._known: dict[str, Opening] = {}
        self._in_use: Counter[str] = Counter()
        self._loading = FairQueue(name, 1)

    async def of(self, request: Request, adapter: LlamaCpp) -> Opening | None:
        if request.opening is None:
            return None
        key = repr((request.opening, request.tools, request.sampling.thinking))
        if (opening := self._known.get(key)) is None:
            if len(self._known) >= _REMEMBERED:
                self._known.clear()
            try:
                opening = self._known[key] = Opening(await _tokens_of(request, adapter))
            except ModelError:  # The request itself will say what is wrong.
                return None
        is_worth_keeping = prompt_store.LEAST_TOKENS <= len(opening.tokens) < self._window
        return dataclasses.replace(opening) if is_worth_keeping else None

    @contextlib.asynccontextmanager
    async def loaded(
        self, opening: Opening | None, engine: Engine, http: Transport
    ) -> AsyncIterator[None]:
        """Slots share no state, so requests that run side by side need a copy each."""
        if opening is None:
            yield
            return
        name = prompt_store.name_of(opening.tokens)
        # On file, since another process may have given the engine this copy.
        given = engine._slot_folder / f"{name}.{self._in_use[name]}"
        self._in_use[name] += 1
        try:
            if not given.exists():
                async with self._loading.place():
                    await _load(opening, engine, http)
                with contextlib.suppress(OSError):
                    given.touch()
            yield
        finally:
            self._in_use[name] -= 1


async def _tokens_of(request: Request, adapter: LlamaCpp) -> tuple[int, ...]:
    """What the template makes of the opening whatever follows. It sees no message or schema."""
    rendered = []
    for follows in ("a", "1"):
        before = list(request.opening or ())
        begun = f"{before.pop().content}\n\n" if before and before[-1].role == "user" else ""
        messages = (*before, Message("user", begun + follows))
        bare = Request(messages, request.tools, sampling=request.sampling)
        rendered.append(await adapter.tokens(bare))
    # The last token could merge with the first of a user's message.
    return tuple(_common_start(*rendered)[:-1])


def _common_start(one: Sequence[int], other: Sequence[int]) -> Sequence[int]:
    pairs = enumerate(zip(one, other, strict=False))
    return one[: next((at for at, (a, b) in pairs if a != b), len(other))]


async def _load(opening: Opening, engine: Engine, http: Transport) -> None:
    file, key = engine._slot_folder / secrets.token_hex(8), engine._key
    try:
        slot = await _vacant_slot(opening, http)
        state, known = await call_blocking(
            partial(prompt_store.longest_start, key, opening.tokens), own_thread=True
        )
        if state and not await _restore(state, opening.tokens[:known], file, slot, http):
            known = 0
        if known < len(opening.tokens) and await _read_and_save(opening, file, slot, http):
            keep = partial(prompt_store.keep, key, opening.tokens, file)
            await call_blocking(keep, own_thread=True)
    except (OSError, ModelError, LookupError) as error:  # The request meets any real fault itself.
        _log.info("Going on without the prompt cache on disk: %s", error)
    finally:
        with contextlib.suppress(OSError):
            file.unlink()


async def _vacant_slot(opening: Opening, http: Transport) -> int:
    """For a prompt like no other, the server moves its least used slot to its cache in memory."""
    answer = await http.request("/completion", {"prompt": opening.tokens[-1:], **_ONLY_READ})
    return int(answer["id_slot"])


async def _restore(
    state: Path, tokens: Sequence[int], file: Path, slot: int, http: Transport
) -> bool:
    if not await call_blocking(lambda: prompt_store.take(state, tokens, file), own_thread=True):
        return False
    try:
        await http.request(f"/slots/{slot}?action=restore", {"filename": file.name})
    except ModelError as error:
        state.unlink(missing_ok=True)  # It may have crashed the server, and would do so again.
        if error.status is None:
            raise
        return False
    return True


async def _read_and_save(opening: Opening, file: Path, slot: int, http: Transport) -> bool:
    """Whether `file` now holds the state of the opening, and of nothing else."""
    body = {"prompt": opening.tokens, "id_slot": slot, **_ONLY_READ}
    chunks = http.stream("/completion", body | {"stream": True, "return_progress": True})
    async with contextlib.aclosing(chunks):
        first = await anext(chunks, None)
        if not (first and (progress := first.get("prompt_progress"))):
            return False
        opening.read += progress["total"] - progress["cache"]
        # Asked for while the slot is at work, the save comes before any request sent later.
        saved = await http.request(f"/slots/{slot}?action=save", {"filename": file.name})
    with file.open("rb") as state:
        tokens = array.array("i", opening.tokens).tobytes()
        is_ours = tokens in state.read(_HEADER_BYTES + len(tokens))
    is_whole = saved["n_written"] == file.stat().st_size
    return bool(is_ours and is_whole and saved["n_saved"] == len(opening.tokens))
