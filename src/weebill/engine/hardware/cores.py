"""Counts performance cores. Threads share work evenly, so one on a slow core holds up the rest."""

import contextlib
import ctypes
import os
import struct
import subprocess
import sys
from pathlib import Path

import psutil

_FAST_SHARE = (
    2 / 3
)  # Of the fastest core's capacity. Arm's middle cores are above, its small below.


def performance_cores(root: Path = Path("/")) -> int:
    """Physical ones. Where the system does not tell cores apart, all of them count."""
    with contextlib.suppress(OSError, ValueError, struct.error):
        if sys.platform == "darwin":
            command = ["/usr/sbin/sysctl", "-n", "hw.perflevel0.physicalcpu"]
            return int(subprocess.run(command, capture_output=True, check=False).stdout)
        if sys.platform == "win32":
            return of_windows(_windows_cores())
        if sys.platform == "linux":
            return of_linux(root / "sys/devices", os.sched_getaffinity(0))
    return psutil.cpu_count(logical=False) or os.cpu_count() or 1


def of_linux(devices: Path, allowed: set[int]) -> int:
    def fact(cpu: int, name: str) -> Path:
        return devices / f"system/cpu/cpu{cpu}" / name

    fast = allowed
    if (intel := devices / "cpu_core/cpus").exists():
        spans = (span.split("-") for span in intel.read_text().split(","))
        fast = allowed & {cpu for span in spans for cpu in range(int(span[0]), int(span[-1]) + 1)}
    elif all(fact(cpu, "cpu_capacity").exists() for cpu in allowed):
        capacity = {cpu: int(fact(cpu, "cpu_capacity").read_text()) for cpu in allowed}
        fast = {cpu for cpu in allowed if capacity[cpu] >= _FAST_SHARE * max(capacity.values())}
    return len({fact(cpu, "topology/thread_siblings_list").read_text() for cpu in fast or allowed})


def of_windows(records: bytes) -> int:
    """A record is a core: its relation, its own size, flags, and a class that grows with speed."""
    classes = []
    while records:
        _, size, _, efficiency_class = struct.unpack_from("<IIBB", records)
        classes.append(efficiency_class)
        records = records[size:] if size else b""
    return classes.count(max(classes))


def _windows_cores() -> bytes:
    size = ctypes.c_ulong(1 << 16)
    records = ctypes.create_string_buffer(size.value)
    if sys.platform == "win32":
        ask = ctypes.windll.kernel32.GetLogicalProcessorInformationEx
        if ask(0, records, ctypes.byref(size)):
            return records.raw[: size.value]
    return b""
