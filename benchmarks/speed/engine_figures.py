"""How fast the engine reads and writes, by build and by setting."""

import dataclasses
import operator
import os
import shutil
import statistics
import subprocess
from collections.abc import AsyncIterator
from pathlib import Path

import click

from benchmarks.speed.timing import (
    READ,
    Figure,
    Setting,
    Stopwatch,
    ask_engine,
    batch_of,
    raw_speed,
    speed_behind,
)
from benchmarks.suites import tasks_of
from weebill import engine
from weebill.core.messages import call_text
from weebill.engine import EmbeddedModel, names
from weebill.engine.process import builds
from weebill.engine.settings import EngineSettings
from weebill.engine.weights.gguf_header import GgufHeader

_TOOLS = Path(__file__).parents[2] / ".cache/tools/bin"
_BATCH_SIZES = (32, 128, 512)
_LARGEST_BATCH = 512
_BEHIND, _SHORT_READ, _REPEATS = 800, 24, 3
_QUANTISATIONS = ("Q4_0", "Q4_K_M")
_COMPARED_TOKENS = 200


class _OnCpu(EmbeddedModel):
    def __init__(self, name: str, *, flash_attention: bool) -> None:
        super().__init__(name, gpu_layers=0)
        self._flash_attention = flash_attention

    def _settings(self, path: Path, header: GgufHeader) -> EngineSettings:
        usual = super()._settings(path, header)
        return dataclasses.replace(usual, cpu_flash_attention=self._flash_attention)


async def reading(setting: Setting) -> AsyncIterator[Figure]:
    model = EmbeddedModel(setting.model)
    await model.chat("Hello", max_tokens=1)
    clock = Stopwatch()
    usage = (await model.chat(" ".join(["quay"] * (READ // 2)), max_tokens=1)).usage
    ours = (usage.prompt_tokens - usage.cached_tokens) / clock.seconds
    speeds = {}
    for server in (*(each.server or "bundled" for each in builds.at_hand()), *setting.servers):
        with batch_of(_LARGEST_BATCH):
            speeds[server] = (await raw_speed(EmbeddedModel(setting.model, server=server))).reads
    best = speeds.pop(fastest := max(speeds, key=speeds.__getitem__))
    against = f"the best build ({Path(fastest).name}), in one batch"
    yield Figure("Tokens read a second", ours, best, against, best, "0.9 or more")
    for server, reads in speeds.items():
        yield Figure(f"The same, raw, on {Path(server).name}", reads, best, against)


async def batch_size(setting: Setting) -> AsyncIterator[Figure]:
    for size in _BATCH_SIZES:
        with batch_of(size):
            reads = (await raw_speed(EmbeddedModel(setting.model))).reads
        what = f"Tokens read a second, in batches of {size}"
        yield Figure(what, reads, setting.raw.reads, "as chosen")


async def flash_attention(setting: Setting) -> AsyncIterator[Figure]:
    """Each engine also reads the long prompt once, which is what a cold start waits for."""
    cold, behind = {}, {}
    for flash in (False, True):
        engine.stop()
        model = _OnCpu(setting.model, flash_attention=flash)
        await model.chat("Hello", max_tokens=1)  # Pages the weights in.
        cold[flash], behind[flash] = await speed_behind(model, _BEHIND, _SHORT_READ, _REPEATS)
    engine.stop()
    off, on = behind[False], behind[True]
    for what, without, with_it in (
        (f"read a second, {_BEHIND} from the start", cold[False], cold[True]),
        (f"read a second, {_SHORT_READ} behind {_BEHIND}", off.reads, on.reads),
        (f"written a second behind {_BEHIND}", off.writes, on.writes),
    ):
        yield Figure(f"Without flash attention: tokens {what}", without, with_it, "with it")


async def quantisation(setting: Setting) -> AsyncIterator[Figure]:
    """The files are kept beside the results, for `python -m benchmarks run -m FILE`."""
    tools = os.pathsep.join([os.environ["PATH"], str(_TOOLS)])
    if not (quantise := shutil.which("llama-quantize", path=tools)):
        raise click.ClickException("This needs llama-quantize. `.ci/tools` fetches it.")
    engine.stop()
    original = EmbeddedModel(setting.to_quantise)
    base, expected = await raw_speed(original), await _likeliest_tokens(original)
    source = names.on_disk(names.interpret(setting.to_quantise))
    for kind in _QUANTISATIONS:
        file = setting.results / "quantised" / f"{source.stem}-{kind}.gguf"
        if not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            command = [quantise, "--allow-requantize", source, draft := file.with_suffix(""), kind]
            subprocess.run(command, check=True, capture_output=True)
            draft.rename(file)
        engine.stop()
        model = EmbeddedModel(file)
        speed, chosen = await raw_speed(model), await _likeliest_tokens(model)
        agreed = statistics.mean(map(operator.eq, chosen, expected))
        yield Figure(f"{kind}: tokens read a second", speed.reads, base.reads, source.name)
        yield Figure(f"{kind}: tokens written a second", speed.writes, base.writes, source.name)
        yield Figure(f"{kind}: share of next tokens that are the same", agreed, 1, source.name)


async def _likeliest_tokens(model: EmbeddedModel) -> list[int]:
    """At each place in some tasks and their right calls. Every model is given the same text."""
    text = "".join(
        f"{each.prompt}\n{call_text(each.calls[0].name, each.calls[0].arguments)}\n"
        for each in tasks_of("dev")
        if each.calls
    )
    tokens = (await ask_engine(model, "/tokenize", {"content": text}))["tokens"]
    # No token is left to be half a character, which the server would not report.
    body = {"n_predict": 1, "n_probs": 1, "grammar": 'root ::= "a"'}
    answers = [
        await ask_engine(model, "/completion", body | {"prompt": tokens[:end]})
        for end in range(1, min(len(tokens), _COMPARED_TOKENS) + 1)
    ]
    return [each["completion_probabilities"][0]["top_logprobs"][0]["id"] for each in answers]
