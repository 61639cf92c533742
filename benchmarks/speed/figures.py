"""The figures. Each measure takes the run's `Setting`, and yields its rows of the table."""

import dataclasses
import json
import operator
import os
import shutil
import statistics
import subprocess
from collections.abc import AsyncGenerator, AsyncIterator
from dataclasses import dataclass
from pathlib import Path

import click

from benchmarks.running import Entry
from benchmarks.speed.timing import (
    READ,
    Figure,
    Speed,
    Stopwatch,
    ask_engine,
    batch_of,
    raw_speed,
    speed_behind,
)
from benchmarks.suites import SPLITS, tasks_of
from benchmarks.tasks.task import Task
from weebill import Agent, engine
from weebill.calling.request.descriptions import call_text
from weebill.engine import EmbeddedModel, names
from weebill.engine.process import builds, prompt_store
from weebill.engine.settings import EngineSettings
from weebill.engine.weights.gguf_header import GgufHeader
from weebill.evals import Record
from weebill.evals.results import results_file
from weebill.events import Usage
from weebill.fleet import run_batch
from weebill.models import Finish, ModelEvent, Progress, Reply, Request, Sampling

_CALLS, _CALL_TOKENS, _ROWS, _COMPARED_TOKENS = 3, 28, 8, 128
_TOOLS = Path(__file__).parents[2] / ".cache/tools/bin"
_BATCH_SIZES = (32, 128)
_LARGEST_BATCH = 512
_BEHIND, _SHORT_READ, _REPEATS = 800, 24, 3
_QUANTISATIONS = ("Q4_0", "Q4_K_M")


@dataclass(frozen=True)
class Setting:
    model: str
    raw: Speed
    servers: tuple[str, ...]
    """Other builds to hold the chosen one against."""
    to_quantise: str
    results: Path
    scratch: Path


class _Listening(EmbeddedModel):
    """Answers nothing, and keeps the requests that an agent sends."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.requests: list[Request] = []

    async def generate(self, request: Request) -> AsyncGenerator[ModelEvent, None]:
        self.requests.append(request)
        yield Finish()


class _OnCpu(EmbeddedModel):
    def __init__(self, name: str, *, flash_attention: bool) -> None:
        super().__init__(name, gpu_layers=0)
        self._flash_attention = flash_attention

    def _settings(self, path: Path, header: GgufHeader) -> EngineSettings:
        usual = super()._settings(path, header)
        return dataclasses.replace(usual, cpu_flash_attention=self._flash_attention)


def _orders() -> list[Task]:
    """Development tasks of one application that start with a call."""
    tasks = tasks_of("dev")
    return [each for each in tasks if each.world is tasks[0].world and each.calls][1:]


async def _first_step(model: str, task: Task) -> Request:
    """What an agent with its defaults asks the model, to choose its first call."""
    listening, tools = _Listening(model), task.world().tools()
    await Agent(task.world.role, tools=tools, model=listening).run(task.prompt)
    shows_tools = (r for r in listening.requests if tools[0].__name__ in repr(r.opening) or r.tools)
    return next(shows_tools)


async def _timed(model: EmbeddedModel, request: Request) -> tuple[float, float, Usage]:
    """Seconds until the first token and from there to the last, with the model loaded."""
    await model.prepare()
    clock, first, reply = Stopwatch(), 0.0, Reply()
    async for event in model.generate(request):
        reply.add(event)
        if not first and not (isinstance(event, Progress) and not event.arguments):
            first = clock.seconds
    return first, clock.seconds - first, reply.usage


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
    best = max(speeds, key=speeds.__getitem__)
    against = f"the best of {len(speeds)} builds ({Path(best).name}), in one batch"
    yield Figure("Tokens read a second", ours, speeds[best], against, speeds[best], "0.9 or more")
    for size in _BATCH_SIZES:
        with batch_of(size):
            reads = (await raw_speed(model)).reads
        yield Figure(f"The same, raw, in batches of {size}", reads, setting.raw.reads, "as chosen")


async def first_token(setting: Setting) -> AsyncIterator[Figure]:
    waits = []
    for order in _orders()[:2]:  # The second finds the opening that the first has left on disk.
        request = await _first_step(setting.model, order)
        if not waits:
            shutil.rmtree(prompt_store.folder(), ignore_errors=True)
        engine.stop()
        one_token = dataclasses.replace(request, sampling=Sampling(max_tokens=1))
        wait, _, usage = await _timed(EmbeddedModel(setting.model), one_token)
        waits.append(wait)
    read = usage.prompt_tokens - usage.cached_tokens
    what = f"Seconds to the first token after a stop ({read} of {usage.prompt_tokens} tokens read)"
    yield Figure(what, waits[1], waits[0], "cold", setting.raw.seconds(read, 0), "under 0.1")


async def call(setting: Setting) -> AsyncIterator[Figure]:
    requests = [await _first_step(setting.model, order) for order in _orders()[:_CALLS]]
    sampling, seconds = Sampling(max_tokens=_CALL_TOKENS), {}
    for draft in (False, True):
        model = EmbeddedModel(setting.model, draft=draft)
        runs = [await _timed(model, dataclasses.replace(r, sampling=sampling)) for r in requests]
        tokens = sum(usage.output_tokens - 1 for _, _, usage in runs)
        seconds[draft] = sum(writing for _, writing, _ in runs) / tokens * _CALL_TOKENS
        engine.stop()
    what = f"Seconds to write {_CALL_TOKENS} tokens of a call, with `draft`"
    limit = setting.raw.seconds(_CALL_TOKENS, 0)  # If every token were guessed.
    yield Figure(what, seconds[True], seconds[False], "without", limit, "0.6 or less")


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


async def task(setting: Setting) -> AsyncIterator[Figure]:
    """From what `python -m benchmarks run` has saved, since whole tasks take an hour."""
    for split in SPLITS:
        ours, theirs = (
            _records(Entry(setting.results, "tasks", split, name, setting.model).path)
            for name in ("weebill", "pydantic-ai")
        )
        if not (both := ours.keys() & theirs.keys()):
            click.echo(f"No {split} results of both weebill and pydantic-ai are saved.", err=True)
            continue
        mine, other = ([records[case] for case in both] for records in (ours, theirs))
        passed = [sum(each.passed for each in records) for records in (mine, other)]
        needed = ((r.prompt_tokens - r.cached_tokens, r.output_tokens) for r in mine)
        yield Figure(
            f"Seconds a task ({split}, {passed[0]} of {len(both)} passed)",
            statistics.mean(each.seconds for each in mine),
            statistics.mean(each.seconds for each in other),
            f"pydantic-ai ({passed[1]} passed)",
            statistics.mean(setting.raw.seconds(*tokens) for tokens in needed),
            "0.5 or less",
        )


def _records(path: Path) -> dict[str, Record]:
    if not path.exists():
        return {}
    with path.open("rb") as file:
        found = (
            results_file.record_at(file, offset) for offset in results_file.latest(file, path)[1]
        )
        return {record.case: record for record in found}


async def batch(setting: Setting) -> AsyncIterator[Figure]:
    agent = Agent("Say in one sentence what is asked for.", model=setting.model, max_tokens=16)
    prompts, reports = [each.prompt for each in tasks_of("dev") if each.language == "en"], {}
    for concurrency in (1, 4):
        engine.stop()  # Or the second run would find the rows in the cache.
        await agent.run("Hello")
        rows = setting.scratch / f"rows-{concurrency}.jsonl"
        rows.write_text("".join(f"{json.dumps({'prompt': p})}\n" for p in prompts[:_ROWS]))
        out = rows.with_suffix(".out.jsonl")
        reports[concurrency] = await run_batch(agent, rows, out, concurrency=concurrency)
    used = reports[4].usage
    tokens = used.prompt_tokens - used.cached_tokens + used.output_tokens
    limit = 60 * _ROWS / setting.raw.seconds(tokens, 0)  # If writing went as fast as reading.
    rates = reports[4].rows_per_minute, reports[1].rows_per_minute
    yield Figure("Rows a minute", *rates, "one at a time", limit)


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
        for each in _orders()
    )
    tokens = (await ask_engine(model, "/tokenize", {"content": text}))["tokens"]
    # No token is left to be half a character, which the server would not report.
    body = {"n_predict": 1, "n_probs": 1, "grammar": 'root ::= "a"'}
    answers = [
        await ask_engine(model, "/completion", body | {"prompt": tokens[:end]})
        for end in range(1, min(len(tokens), _COMPARED_TOKENS) + 1)
    ]
    return [each["completion_probabilities"][0]["top_logprobs"][0]["id"] for each in answers]


MEASURES = {
    each.__name__: each
    for each in (reading, first_token, call, flash_attention, task, batch, quantisation)
}
