"""The cores and memory that this process may use, within its container's limits."""

import contextlib
import math
import os
import sys
from collections.abc import Iterator
from pathlib import Path

import psutil

from weebill.engine.hardware.cores import performance_cores

_MOST_THREADS = 16  # A small model is bound by memory well before this.


def threads(root: Path = Path("/")) -> int:
    """Performance cores, cut down to the process's affinity and its container's quota."""
    limits = [_MOST_THREADS, performance_cores(root)]
    if hasattr(os, "sched_getaffinity"):
        limits.append(len(os.sched_getaffinity(0)))
    for group in _control_groups("cpu", root):
        quota = _numbers(group / "cpu.max") or (
            _numbers(group / "cpu.cfs_quota_us") + _numbers(group / "cpu.cfs_period_us")
        )
        if len(quota) == 2:
            limits.append(math.ceil(quota[0] / quota[1]))
    return min(limits)


def total_memory(root: Path = Path("/")) -> int:
    return min([psutil.virtual_memory().total, *(limit for limit, _ in _memory_limits(root))])


def free_memory(root: Path = Path("/")) -> int:
    """What could be taken now without anything being killed."""
    if sys.platform == "darwin":  # It compresses and swaps on demand, and reports little as free.
        return total_memory(root)
    free = psutil.virtual_memory().available + psutil.swap_memory().free
    return max(0, min([free, *(limit - used for limit, used in _memory_limits(root))]))


def _memory_limits(root: Path) -> Iterator[tuple[int, int]]:
    """Each limit above this process, with how much of it is taken and cannot be reclaimed."""
    for group in _control_groups("memory", root):
        if limit := _numbers(group / "memory.max") or _numbers(group / "memory.limit_in_bytes"):
            words = _read(group / "memory.stat").split()
            counters = dict(zip(words[::2], words[1::2], strict=False))
            yield limit[0], int(counters.get("anon") or counters.get("total_rss") or 0)


def _control_groups(controller: str, root: Path) -> Iterator[Path]:
    """The folders of this process's cgroup (version 1 or 2) and of those that contain it."""
    for line in _read(root / "proc/self/cgroup").splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            mount = root / "sys/fs/cgroup" / (controller if controllers else "")
            group = Path(name.lstrip("/"))
            yield from (mount / part for part in (group, *group.parents))


def _numbers(path: Path) -> list[int]:
    """The numbers in a file; "max" and -1, which both mean no limit, are left out."""
    return [int(word) for word in _read(path).split() if word.isdigit()]


def _read(path: Path) -> str:
    with contextlib.suppress(OSError):
        return path.read_text(encoding="utf-8")
    return ""
