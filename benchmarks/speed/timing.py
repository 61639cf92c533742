"""A figure of the table, and the engine's raw speed, from which its limit is worked out."""

import contextlib
import statistics
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from weebill import engine
from weebill.core.jsonable import Json
from weebill.engine import EmbeddedModel
from weebill.engine.process import command

READ, _WRITTEN = 256, 16


@dataclass(frozen=True)
class Figure:
    what: str
    measured: float
    baseline: float
    against: str
    limit: float | None = None
    target: str = ""

    def __str__(self) -> str:
        cells = (
            self.what,
            f"{self.measured:.2f}",
            f"{self.baseline:.2f}, {self.against}",
            f"{self.measured / self.baseline:.2f}",
            self.target,
            "" if self.limit is None else f"{self.limit:.2f}",
        )
        return f"| {' | '.join(cells)} |"


HEADING = "| Figure | Measured | Baseline | Ratio | Target | Limit |\n|---|---|---|---|---|---|"


@dataclass(frozen=True)
class Speed:
    """Tokens a second."""

    reads: float
    writes: float

    def seconds(self, read: float, written: float) -> float:
        return read / self.reads + written / self.writes


@dataclass(frozen=True)
class Setting:
    model: str
    raw: Speed
    servers: tuple[str, ...]
    """Other builds to hold the chosen one against."""
    to_quantise: str
    results: Path
    scratch: Path


async def ask_engine(model: EmbeddedModel, path: str, body: Json) -> Json:
    return await (await model._load()).link.request(path, body)


async def _writing_on(model: EmbeddedModel) -> Json:
    """Makes it write one letter over and over: half a character could end in an error."""
    letter = (await ask_engine(model, "/tokenize", {"content": "a"}))["tokens"][-1]
    return {"ignore_eos": True, "temperature": 0, "logit_bias": [[letter, 100]]}


async def raw_speed(model: EmbeddedModel) -> Speed:
    """By the server's own clock, with no template or grammar."""
    body = await _writing_on(model) | {"cache_prompt": False}
    body |= {"prompt": [100 + n % 100 for n in range(READ)], "n_predict": _WRITTEN}
    # The better of two, since the first also pages in the weights and the buffers.
    runs = [(await ask_engine(model, "/completion", body))["timings"] for _ in range(2)]
    return Speed(
        max(each["prompt_per_second"] for each in runs),
        max(each["predicted_per_second"] for each in runs),
    )


async def speed_behind(
    model: EmbeddedModel, cached: int, read: int, repeats: int
) -> tuple[float, Speed]:
    """How fast a prompt is read, and the median of some steps that read and write behind it."""
    start = [100 + n % 100 for n in range(cached)]
    body = await _writing_on(model) | {"id_slot": 0}
    first = await ask_engine(model, "/completion", body | {"prompt": start, "n_predict": 1})
    steps = (
        body | {"prompt": start + [101 + step] * read, "n_predict": _WRITTEN}
        for step in range(repeats)
    )
    timings = [(await ask_engine(model, "/completion", step))["timings"] for step in steps]
    return first["timings"]["prompt_per_second"], Speed(
        statistics.median(each["prompt_per_second"] for each in timings),
        statistics.median(each["predicted_per_second"] for each in timings),
    )


@contextlib.contextmanager
def batch_of(tokens: int) -> Iterator[None]:
    engine.stop()
    with mock.patch.object(command, "_cpu_batch", lambda *_: tokens):
        yield
    engine.stop()


class Stopwatch:
    def __init__(self) -> None:
        self._started = time.perf_counter()

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._started
