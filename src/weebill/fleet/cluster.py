"""Spreads calls over a Ray cluster, with one worker, and so one engine, a node."""

from __future__ import annotations

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Self, TypeVar

from weebill.core import bridge
from weebill.core.errors import UsageError, WeebillError
from weebill.fleet.worker import Worker, pack

T = TypeVar("T")

_ATTEMPTS = 3
_START_SECONDS = 120
_CONNECT_SECONDS = 5
_log = logging.getLogger("weebill")


class ClusterError(WeebillError):
    """The cluster cannot be reached, or has no node left that can do the work."""


class WorkerLost(WeebillError):
    """A call's worker died each time that the call was tried."""


@dataclass(eq=False)
class _Node:
    id: str
    actor: Any = None
    """None while its worker starts."""
    busy: int = 0


class Cluster:
    """Use it with `async with`. `app` is `"app.py[:name]"`, or anything that can be pickled.

    `model` is what `--model` is to a command. Each node takes `concurrency` calls at a time.
    """

    def __init__(
        self, address: str, app: Any, *, concurrency: int = 4, model: str | None = None
    ) -> None:
        try:
            import ray
        except ImportError:
            raise UsageError('A cluster needs its extra: pip install "weebill[ray]"') from None
        self._ray: Any = ray
        self._address = address
        self._bundle = pack(app, model)
        self._concurrency = concurrency
        self._nodes: list[_Node] = []
        self._actors: list[Any] = []
        self._starts: set[asyncio.Task[None]] = set()
        self._changed = asyncio.Event()
        self._retrying = asyncio.Lock()
        self._connected_here = False
        self._last_fault = ""

    @property
    def capacity(self) -> int:
        """How many calls to keep in flight."""
        return len(self._nodes) * self._concurrency

    async def __aenter__(self) -> Self:
        try:
            if not self._ray.is_initialized():
                await _check_reachable(self._address)
                await bridge.call_blocking(self._connect, own_thread=True)
            # A head that was started with no CPUs is not meant to work.
            usable = (n for n in self._ray.nodes() if n["Alive"] and n["Resources"].get("CPU"))
            self._nodes = [_Node(node["NodeID"]) for node in usable]
            await asyncio.gather(*map(self._start, self._nodes))
            self._require_a_node()
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        for start in self._starts:
            start.cancel()
        for actor in self._actors:
            with contextlib.suppress(self._ray.exceptions.RayError):
                self._ray.kill(actor)
        if self._connected_here:
            self._ray.shutdown()

    async def call(
        self, function: Callable[..., Awaitable[T]], *args: Any, once: bool = False
    ) -> T:
        """`await function(app, *args)` on some node.

        If its worker dies, it is tried again, unless `once`.
        """
        for attempt in range(1 if once else _ATTEMPTS):
            # One retry at a time, so that a call that kills workers takes no other with it twice.
            async with self._retrying if attempt else contextlib.nullcontext():
                node = await self._free_node()
                actor = node.actor
                node.busy += 1
                try:
                    value: T = await actor.call.remote(function, *args)
                    return value
                except self._ray.exceptions.RayActorError:
                    self._replace(node, actor)
                except self._ray.exceptions.RayTaskError as error:
                    raise error.cause from None
                finally:
                    node.busy -= 1
                    self._changed.set()
        raise WorkerLost("Its worker died" + ("." if once else f" on each of {_ATTEMPTS} tries."))

    def _connect(self) -> None:
        try:
            self._ray.init(self._address, log_to_driver=False, logging_level=logging.ERROR)
        except (OSError, ValueError, RuntimeError) as error:
            raise ClusterError(f"Cannot join the Ray cluster {self._address}: {error}") from None
        self._connected_here = True

    async def _free_node(self) -> _Node:
        while True:
            self._require_a_node()
            free = [n for n in self._nodes if n.actor is not None and n.busy < self._concurrency]
            if free:
                return min(free, key=lambda node: node.busy)
            self._changed.clear()
            await self._changed.wait()

    def _require_a_node(self) -> None:
        if not self._nodes:
            why = self._last_fault or "None of them has a CPU."
            raise ClusterError(f"No node of the Ray cluster can do the work. {why}")

    def _replace(self, node: _Node, dead: Any) -> None:
        if node.actor is dead:
            node.actor = None
            start = asyncio.ensure_future(self._start(node))
            self._starts.add(start)
            start.add_done_callback(self._starts.discard)

    async def _start(self, node: _Node) -> None:
        from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

        here = NodeAffinitySchedulingStrategy(node.id, soft=False)
        try:
            actor = self._ray.remote(num_cpus=0, scheduling_strategy=here)(Worker).remote()
            self._actors.append(actor)
            async with asyncio.timeout(_START_SECONDS):
                await actor.load.remote(self._bundle)
            node.actor = actor
        except (self._ray.exceptions.RayError, TimeoutError) as error:
            cause = str(getattr(error, "cause", error)).strip() or "its worker did not start"
            self._last_fault = f"Node {node.id[:8]}: {cause.splitlines()[-1]}"
            self._nodes.remove(node)
            if self._nodes:
                _log.warning("%s The other nodes go on without it.", self._last_fault)
        self._changed.set()


async def _check_reachable(address: str) -> None:
    """Ray itself keeps trying for many minutes."""
    if address == "auto":
        return
    host, _, port = address.removeprefix("ray://").rpartition(":")
    if not (host and port.isdecimal() and 0 < int(port) < 65536):
        raise UsageError(
            f"{address!r:.80} is not a Ray address. Give the HOST:PORT that `ray start --head` "
            "printed, or `auto` on a machine of the cluster."
        )
    try:
        async with asyncio.timeout(_CONNECT_SECONDS):
            _, connection = await asyncio.open_connection(host.strip("[]"), int(port))
    except (OSError, ValueError):
        raise ClusterError(
            f"No Ray cluster answers at {address}. Start one with `ray start --head`."
        ) from None
    connection.close()
