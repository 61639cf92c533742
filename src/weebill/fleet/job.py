"""`run_batch`: checks a job, then takes it from its input to its output."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from weebill.agent import Agent, Session
from weebill.core import bridge
from weebill.core.apps import load_app, with_model
from weebill.core.errors import UsageError
from weebill.core.jsonable import Json
from weebill.core.privacy import is_private
from weebill.core.runnable import Runnable
from weebill.core.shape import shape_of
from weebill.fleet import destination
from weebill.fleet.attempt import Answer, BeforeWrite, attempt
from weebill.fleet.cluster import Cluster, WorkerLost
from weebill.fleet.columns import Columns
from weebill.fleet.identity import fingerprints, possible_writes
from weebill.fleet.pipeline import Ask, Pipeline
from weebill.fleet.progress_file import ProgressFile
from weebill.fleet.prompts import PromptTemplate
from weebill.fleet.report import BatchReport
from weebill.fleet.resuming import Author, answering_as
from weebill.fleet.source import Source
from weebill.models.registry import named_default

FilePath = str | os.PathLike[str]


async def run_batch(
    app: Runnable | FilePath,
    input: FilePath,
    out: FilePath,
    *,
    template: PromptTemplate = None,
    concurrency: int = 4,
    output: Any = None,
    deps: Any = None,
    model: str | None = None,
    ray: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    calls: bool = False,
    confidence: bool = False,
    restart: bool = False,
    keep: bool = False,
    repeat: bool = False,
    overwrite: bool = False,
    on_progress: Callable[[BatchReport], object] | None = None,
) -> BatchReport:
    """Run `app` on each row of `input`, and write the rows with their replies to `out`.

    Called again with the same `out`, it runs only the rows that failed, or are new or unfinished.
    The answers of another agent, model, `output` or `deps` are not reused.

    Args:
        app: A Runnable, or `"app.py[:name]"`.
        template: Text with `{column}` in it, or a function of the row. None is the `prompt` column.
        concurrency: How many rows run at a time; with `ray`, on each node.
        output: A type or a JSON Schema for each row's `output`.
        deps: Handed to tools, as in `Runnable.run`.
        model: Replaces an agent's model.
        ray: The address of a running Ray cluster.
        encoding: The input's, where it is not Unicode.
        sheet: Which sheet of a workbook is the input.
        calls: Add a column that lists each row's tool calls.
        confidence: Add a column with each row's `Result.confidence`.
        restart: Run every row again.
        keep: Keep the finished rows although the agent has changed since.
        repeat: Also run again the failed rows whose tools may have changed something.
        overwrite: Replace an `out` that this job did not write, or that has been changed.
        on_progress: Called with the report so far, as rows end.
    """
    if type(concurrency) is not int or concurrency < 1:
        raise UsageError(f"concurrency must be a whole number above 0, not {concurrency!r}.")
    if output is not None:
        shape_of(output)
    started, target = time.perf_counter(), Path(out).expanduser()
    given = isolated(app if isinstance(app, Runnable) else load_app(app))
    runnable = with_model(given, model)
    if model and runnable is given and not ray and model != named_default():
        raise UsageError(
            f"{given!r} has no one model to replace. Name the model in its parts, or in "
            "WEEBILL_MODEL."
        )
    source = await bridge.call_blocking(lambda: Source(input, template, encoding, sheet))
    destination.check_name(target, source.path, source.count)
    columns = columns_for(runnable, source, target, output, calls=calls, confidence=confidence)
    report = BatchReport(rows=source.count)
    async with contextlib.AsyncExitStack() as stack:
        ledger = stack.enter_context(contextlib.closing(_open_ledger(target, overwrite)))
        options = {"output": output, "deps": deps}
        if ray:
            cluster = Cluster(ray, app, concurrency=concurrency, model=model)
            await stack.enter_async_context(cluster)
            ask = _on_a_cluster(cluster, options, possible_writes(runnable))
            concurrency, models = cluster.capacity, await cluster.call(_models_of)
        else:
            ask, models = _here(runnable, options), await _models_of(runnable)
        if restart or destination.was_deleted(target, ledger):
            ledger.forget_answers()
        author = Author(runnable, output, deps, models)
        stack.enter_context(answering_as(author, ledger, keep=keep))
        with destination.writing(
            target, ledger, columns, delimiter=source.delimiter, bom=source.bom
        ) as write:
            progress = on_progress or (lambda _: None)
            progress(report)
            pipeline = Pipeline(
                ledger, write, source.prompt_of, ask, concurrency, report, progress, repeat
            )
            await pipeline.run(source.rows())
    report.seconds = time.perf_counter() - started
    return report


def run_batch_sync(
    app: Runnable | FilePath, input: FilePath, out: FilePath, **options: Any
) -> BatchReport:
    """`run_batch` for blocking code. With `concurrency=1`, blocking tools run on this thread."""
    alone = options.get("concurrency") == 1
    return bridge.block(lambda: run_batch(app, input, out, **options), lend_thread=alone)


def isolated(app: Runnable) -> Runnable:
    if isinstance(app, Session):
        raise UsageError("A session would carry one row into the next. Pass its agent instead.")
    return app


def columns_for(app: Runnable, source: Source, out: Path, output: Any, **extras: bool) -> Columns:
    if output is None and isinstance(app, Agent):
        output = app.output
    wanted = [name for name, is_wanted in extras.items() if is_wanted]
    return Columns(source.columns, output if destination.is_flat(out) else None, wanted)


def check_output(out: Path, source: Source, overwrite: bool) -> None:
    """Refuses the output that a run would, and makes no file."""
    destination.check_name(out, source.path, source.count)
    if destination.progress_path(out).exists():
        _open_ledger(out, overwrite).close()
    elif not overwrite:
        destination.check_replaceable(out, None)


def _open_ledger(out: Path, overwrite: bool) -> ProgressFile:
    path = destination.progress_path(out)
    if not overwrite and not path.exists():
        destination.check_replaceable(out, None)  # before a file is left beside a stranger's
    ledger = ProgressFile(None if is_private() else path)
    try:
        if not overwrite:
            destination.check_replaceable(out, ledger)
    except BaseException:
        ledger.close()
        raise
    return ledger


async def _models_of(app: Runnable) -> dict[str, str] | None:
    try:
        return await fingerprints(app)
    except Exception:  # each row will say so
        return None


def _here(app: Runnable, options: Json) -> Ask:
    return lambda prompt, before_write: attempt(app, prompt, options, before_write)


def _on_a_cluster(cluster: Cluster, options: Json, writes: tuple[str, ...]) -> Ask:
    """A node says what a row did only at its end, so until then any of `writes` may have run."""

    async def ask(prompt: str, before_write: BeforeWrite) -> Answer:
        if writes:
            before_write(writes)
        try:
            return await cluster.call(attempt, prompt, options, once=bool(writes))
        except WorkerLost as error:
            return Answer(error=str(error), writes=writes)

    return ask
