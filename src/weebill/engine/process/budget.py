"""Shares the memory among all loaded models."""

from collections.abc import Sequence
from dataclasses import dataclass

from weebill.engine.errors import DoesNotFit, size_text
from weebill.engine.hardware import machine
from weebill.engine.process import records
from weebill.engine.process.records import Engine
from weebill.engine.settings import EngineSettings, identity, size_from_environment
from weebill.engine.weights.gguf_header import GgufHeader

_SHARE_OF_MEMORY = 0.8
_WORKSPACE = 100_000_000  # The two processes, the vocabulary and the compute buffers.
_MOST_FOR_WINDOWS = 2_500_000_000  # Every slot is allocated at the start, used or not.
_EMBEDDER_ROOM = 360_000_000
_ADVICE = "Choose a smaller model or window, or set WEEBILL_MEMORY to a larger budget."


class Crowded(DoesNotFit):
    """There will be room once the engines that are at work have finished."""


@dataclass(frozen=True)
class MemoryPlan:
    slots: int
    """Requests served at once. Each has a whole window to itself."""
    prompt_cache: int
    """Bytes for prompts that have lost their slot."""
    memory: int


def budget() -> int:
    named = size_from_environment("WEEBILL_MEMORY")
    return int(machine.total_memory() * _SHARE_OF_MEMORY) if named is None else named


def could_load(file_size: int) -> bool:
    """A first guess, for a model whose header has not been downloaded."""
    return _guess(file_size) <= budget()


def check_could_load(name: str, file_size: int) -> None:
    if not could_load(file_size):
        raise _too_large(name, _guess(file_size))


def plans(name: str, settings: EngineSettings, header: GgufHeader) -> list[MemoryPlan]:
    """The ways to run it within the budget, from the roomiest to the barest."""
    allowed = budget()
    fixed = (
        header.size + _WORKSPACE + (identity(settings.projector)[0] if settings.projector else 0)
    )
    window = 0 if settings.embedding else settings.window * header.cache_bytes_per_token
    if fixed + window > allowed:
        raise _too_large(f"{name} with a window of {settings.window:,} tokens", fixed + window)
    if settings.embedding:
        return [
            MemoryPlan(4, 0, fixed + header.size)
        ]  # Its tokeniser takes as much as its weights.
    most = min(4, max(2, min(allowed // 6, _MOST_FOR_WINDOWS) // max(window, 1)))
    cache = min(max(2 * window, 256_000_000), allowed // 16)
    shapes = [*((slots, cache) for slots in range(most, 0, -1)), (1, cache // 4), (1, 0)]
    return [MemoryPlan(slots, kept, fixed + slots * window + kept) for slots, kept in shapes]


def make_room(
    name: str, choices: Sequence[MemoryPlan], others: Sequence[Engine], spare: float
) -> MemoryPlan:
    """The roomiest plan that fits. If none does, engines unused for `spare` seconds are ended."""
    barest = choices[-1]
    room = min(budget() - sum(other.memory for other in others), machine.free_memory())
    idle = [other for other in others if not other.busy and other.idle_seconds >= spare]
    if barest.memory > room + sum(other.memory for other in idle):
        needs = f"{name} needs {size_text(barest.memory)} of memory, and {size_text(room)} is free"
        if barest.memory > room + sum(other.memory for other in others):
            raise DoesNotFit(f"{needs}. Close other programs, or choose a smaller model or window.")
        users = ", ".join(other.model for other in others)
        raise Crowded(f"{needs} while {users} is in use. Try again, or run `weebill stop`.")
    for other in sorted(idle, key=lambda other: -other.idle_seconds):
        if barest.memory <= room:
            break
        records.end(other)
        room += other.memory
    return next((plan for plan in choices if plan.memory + _EMBEDDER_ROOM <= room), barest)


def _guess(file_size: int) -> int:
    return int(file_size * 1.2) + _WORKSPACE


def _too_large(what: str, needed: int) -> DoesNotFit:
    return DoesNotFit(
        f"{what} needs {size_text(needed)} of memory, and models may use "
        f"{size_text(budget())} here. {_ADVICE}"
    )
