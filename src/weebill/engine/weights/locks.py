"""One writer at a time for each model. The system frees the lock of a process that dies."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from weebill.engine.weights import library


def download_lock(folder: Path, name: str) -> BaseFileLock:
    """It never waits: taking it raises `filelock.Timeout` if it is held."""
    return FileLock(f"{library.workshop(folder, name)}.lock", blocking=False, thread_local=False)


def downloading(
    folder: Path, name: str, waiting: Callable[[], None]
) -> contextlib.AbstractAsyncContextManager[None]:
    library.workshop(folder, name).parent.mkdir(parents=True, exist_ok=True)
    return holding(Path(download_lock(folder, name).lock_file), waiting)


@contextlib.asynccontextmanager
async def holding(file: Path, waiting: Callable[[], None] = lambda: None) -> AsyncIterator[None]:
    lock = FileLock(file, blocking=False, thread_local=False)
    while not _take(lock):
        waiting()
        await asyncio.sleep(0.1)
    try:
        yield
    finally:
        lock.release()


def is_downloading(folder: Path, name: str) -> bool:
    if not library.workshop(folder, name).is_dir():
        return False
    lock = download_lock(folder, name)
    try:
        return not _take(lock)
    except OSError:
        return False
    finally:
        lock.release()


def _take(lock: BaseFileLock) -> bool:
    try:
        lock.acquire()
    except Timeout:
        return False
    return True
