"""How long an agent takes: to begin, to write a call, for a task and for a batch."""

import contextlib
import dataclasses
import json
import shutil
import statistics
from collections.abc import AsyncGenerator, AsyncIterator
from pathlib import Path
from typing import Any

import click

from benchmarks.running import Entry
from benchmarks.speed.timing import Figure, Setting, Stopwatch
from benchmarks.suites import SPLITS, tasks_of
from benchmarks.tasks.task import Task
from weebill import Agent, engine
from weebill.engine import EmbeddedModel
from weebill.engine.process import prompt_store
from weebill.evals import Record
from weebill.evals.results import results_file
from weebill.events import Usage
from weebill.fleet import run_batch
from weebill.models import Finish, ModelEvent, Request

_CALLS, _MOST_CALL_TOKENS, _ROWS = 5, 64, 12


class _FirstStep(EmbeddedModel):
    """Follows an agent up to the request that shows it the tools, and to that one's first token."""

    async def follow(self, task: Task, **options: Any) -> None:
        tools = task.world().tools()
        self._tool, self.read = tools[0].__name__, 0
        await self.prepare()
        agent = Agent(task.world.role, tools=tools, model=self, **options)
        self._clock = Stopwatch()
        async with contextlib.aclosing(aiter(agent.stream(task.prompt))) as events:
            await anext(e async for e in events if getattr(e, "purpose", "") == "decide")

    async def generate(self, request: Request) -> AsyncGenerator[ModelEvent, None]:
        if request.tools or self._tool in repr(request.opening):
            self.request, request = request, _limited(request, 1)
        async for event in super().generate(request):
            if isinstance(event, Finish):
                self.read += event.usage.prompt_tokens - event.usage.cached_tokens
                self.seconds = self._clock.seconds
            yield event


def _limited(request: Request, tokens: int, stop: tuple[str, ...] = ()) -> Request:
    sampling = dataclasses.replace(request.sampling, max_tokens=tokens, stop=stop)
    return dataclasses.replace(request, sampling=sampling)


def _orders() -> list[Task]:
    """Development tasks of one application that start with a call."""
    tasks = tasks_of("dev")
    return [each for each in tasks if each.world is tasks[0].world and each.calls]


async def first_token(setting: Setting) -> AsyncIterator[Figure]:
    shutil.rmtree(prompt_store.folder(), ignore_errors=True)
    cold, known = _FirstStep(setting.model), _FirstStep(setting.model)
    for model, order in zip((cold, known), _orders(), strict=False):
        engine.stop()
        await model.follow(order)
    what = f"Seconds to the first token after a stop ({known.read} tokens read)"
    against, limit = f"cold ({cold.read} read)", setting.raw.seconds(known.read, 0)
    yield Figure(what, known.seconds, cold.seconds, against, limit, "under 0.1")


async def call(setting: Setting) -> AsyncIterator[Figure]:
    native = await _writing(setting.model, draft=None, calling="native")
    plain = await _writing(setting.model, draft=False)
    drafted = await _writing(setting.model, draft=True)
    unforced = await _writing(setting.model, draft=False, in_one_go=True)
    what = f"Seconds to write a first step with forced text appended ({plain[1]:.0f} tokens)"
    yield Figure(what, plain[0], unforced[0], "all generated", setting.raw.seconds(plain[1], 0))
    against = f"native ({native[1]:.0f} tokens)"
    for name, (seconds, tokens) in (("without", plain), ("with", drafted)):
        what = f"Seconds to write a first step {name} `draft` ({tokens:.0f} tokens)"
        # At best, every token is guessed.
        limit = setting.raw.seconds(*((tokens, 0) if name == "with" else (0, tokens)))
        yield Figure(what, seconds, native[0], against, limit, "0.6 or less")


async def _writing(
    name: str, draft: bool | None, *, in_one_go: bool = False, **options: Any
) -> tuple[float, float]:
    """The mean seconds and tokens of some first steps, with their prompts already read."""
    seconds, usage = [], Usage()
    for order in _orders()[:_CALLS]:
        await (step := _FirstStep(name, draft=draft)).follow(order, **options)
        await (model := EmbeddedModel(name, draft=draft)).prepare()
        # The engine appends nothing to a reply that has a stop sequence.
        request = _limited(step.request, _MOST_CALL_TOKENS, ("\0",) * in_one_go)
        clock = Stopwatch()
        usage += (await model.complete(request)).usage
        seconds.append(clock.seconds)
    return statistics.mean(seconds), usage.output_tokens / len(seconds)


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
