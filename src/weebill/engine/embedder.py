"""MiniLM, served by an engine of its own."""

import logging
import math
import operator
import os
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from weebill.core.bridge import call_blocking
from weebill.core.errors import DownloadRequired, EngineError, ModelError
from weebill.engine.process import builds
from weebill.engine.process.connection import EngineConnection, link_to
from weebill.engine.settings import EngineSettings, number_from_environment
from weebill.engine.weights import library
from weebill.models.catalogue import EMBEDDERS, Entry
from weebill.models.contract import Embedder
from weebill.models.markers import Markers

_WINDOW = 512
_MOST_TOKENS = 256
_MOST_CHARACTERS = 4000  # More than that many tokens can cover, in any ordinary text.
_TEXTS_A_REQUEST = 32
_MARKERS = Markers(("[CLS]", "[SEP]", "[PAD]", "[UNK]", "[MASK]", "<pad>", "<unk>", "<mask>"))


class EmbeddedEmbedder:
    def __init__(self, entry: Entry, settings: EngineSettings) -> None:
        self.name = entry.repo.partition("/")[2]
        self._entry = entry
        self._settings = settings

    async def embed(self, texts: Sequence[str]) -> list[list[float]]:
        link = link_to(self._entry.name, self._settings)
        openings = [(await _parts(link, text[:_MOST_CHARACTERS]))[0] for text in texts]
        return (await _embedded(link, openings))[0]

    async def embed_whole(self, texts: Sequence[str]) -> tuple[list[list[float]], int]:
        """The vectors, and how many tokens were read. A long text gets the mean of its parts."""
        link = link_to(self._entry.name, self._settings)
        split = [await _parts(link, text) for text in texts]
        vectors, tokens = await _embedded(link, [part for parts in split for part in parts])
        each = iter(vectors)
        return [
            _mean([next(each) for _ in parts], list(map(len, parts))) for parts in split
        ], tokens


async def _embedded(
    link: EngineConnection, inputs: Sequence[str | list[int]]
) -> tuple[list[list[float]], int]:
    vectors: list[list[float]] = []
    tokens = 0
    for start in range(0, len(inputs), _TEXTS_A_REQUEST):
        batch = inputs[start : start + _TEXTS_A_REQUEST]
        answer = await link.request("/v1/embeddings", {"input": batch})
        vectors += [item["embedding"] for item in answer["data"]]
        tokens += answer["usage"]["prompt_tokens"]
    return vectors, tokens


def _mean(vectors: list[list[float]], sizes: list[int]) -> list[float]:
    """Of length 1, like each of them."""
    if len(vectors) == 1:
        return vectors[0]
    total = [sum(map(operator.mul, column, sizes)) for column in zip(*vectors, strict=True)]
    length = math.hypot(*total)
    return [each / length for each in total]


async def _parts(link: EngineConnection, text: str) -> Sequence[str | list[int]]:
    """The text, or its tokens in runs that the model can read if it may be too long."""
    text = _MARKERS.defuse(text) or " "
    # Normalising can make several tokens of one sign, such as ㍿.
    if len(unicodedata.normalize("NFKC", text).encode(errors="replace")) < _MOST_TOKENS - 2:
        return [text]
    answer = await link.request("/tokenize", {"content": text, "add_special": True})
    opening, *tokens, closing = answer["tokens"]
    room = _MOST_TOKENS - 2
    return [[opening, *tokens[at : at + room], closing] for at in range(0, len(tokens) or 1, room)]


async def provide_embedder() -> Embedder | None:
    """The embedder, started and ready. None if it is not on disk; it is never downloaded here."""
    return await start_embedder()


def locate_embedder(*also_in: Path) -> Path | None:
    return next(filter(None, (library.locate(name, *also_in) for name in EMBEDDERS)), None)


async def start_embedder(
    *also_in: Path, server: str | os.PathLike[str] | None = None
) -> Embedder | None:
    path = locate_embedder(*also_in)
    if path is None:
        return None
    try:
        return await _started(path, server)
    except ModelError as error:
        logging.getLogger("weebill").info("Going on without the embedder: %s", error)
        return None


async def open_embedder(name: str) -> EmbeddedEmbedder:
    """That very embedder, since another's vectors could not be compared with its own."""
    if (path := library.locate(name)) is None:
        raise DownloadRequired(f"{name} is not on this device. Run `weebill pull {name}`.")
    return await _started(path, None)


async def _started(path: Path, server: str | os.PathLike[str] | None) -> EmbeddedEmbedder:
    """On the first build that starts, since the wheel may be for another processor."""
    for build in await call_blocking(lambda: builds.at_hand(server), own_thread=True):
        settings = EngineSettings(
            model=path.resolve(),
            window=_WINDOW,
            threads=number_from_environment("WEEBILL_THREADS", 1),
            gpu_layers=0,
            server=build.server,
            embedding=True,
        )
        try:
            await link_to(path.stem, settings).engine()
            return EmbeddedEmbedder(EMBEDDERS[path.stem], settings)
        except EngineError as error:
            failure = error
    raise failure
