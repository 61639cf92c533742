"""Runs the trials on a Ray cluster, one at a time on each node so that the timings are true."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from weebill.evals.results.records import Record, Setup
from weebill.evals.running.contenders import Bench, Unit
from weebill.fleet.cluster import Cluster, WorkerLost
from weebill.models.registry import ModelSpec, named_default

Models = Sequence[ModelSpec] | None

_here: list[Bench] = []  # on a node: its worker serves one evaluation, and ends with it


@contextlib.asynccontextmanager
async def on_a_cluster(
    address: str, app: Any, models: Models, local: Bench
) -> AsyncIterator[ClusterBench]:
    # The parts of a workflow that name no model take the default, which nodes must share.
    is_workflow = not hasattr(local.contenders[0].agent, "model")
    default = named_default() if is_workflow else None
    async with Cluster(address, app, concurrency=1, model=default) as cluster:
        yield ClusterBench(cluster, models)


@dataclass(frozen=True)
class ClusterBench:
    cluster: Cluster
    models: Models

    async def set_up(self, settings: Mapping[str, Any]) -> list[Setup]:
        return await self.cluster.call(_set_up, self.models, settings)

    async def run_all(self, units: Iterable[Unit], keep: Callable[[Record], None]) -> None:
        running: set[asyncio.Task[Record]] = set()

        async def until_fewer_than(count: int) -> None:
            while len(running) >= max(count, 1):
                ended, _ = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
                for task in ended:
                    running.remove(task)
                    keep(task.result())

        try:
            for unit in units:
                await until_fewer_than(self.cluster.capacity)
                running.add(asyncio.ensure_future(self._run(unit)))
            await until_fewer_than(1)
        finally:
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)

    async def _run(self, unit: Unit) -> Record:
        try:
            return await self.cluster.call(_run, self.models, unit)
        except WorkerLost as error:
            return unit.label(Record(case="", tags=list(unit.case.tags), error=str(error)))


def _bench(app: Any, models: Models) -> Bench:
    if not _here:
        _here.append(Bench(app, models))
    return _here[0]


async def _set_up(app: Any, models: Models, settings: Mapping[str, Any]) -> list[Setup]:
    return await _bench(app, models).set_up(settings)


async def _run(app: Any, models: Models, unit: Unit) -> Record:
    return await _bench(app, models).run(unit)
