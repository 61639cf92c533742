"""Turns a repository's files into a GGUF file in a folder of models: whole, or not at all."""

import asyncio
import contextlib
import errno
import os
import shutil
import threading
import time
from collections.abc import AsyncIterator, Iterator
from pathlib import Path

from weebill.core.bridge import call_blocking
from weebill.core.errors import ModelUnavailable
from weebill.engine.downloads import hub, releases
from weebill.engine.downloads.releases import Release
from weebill.engine.downloads.repository_files import RepositoryFiles
from weebill.engine.errors import DoesNotFit, size_text
from weebill.engine.weights import library, locks
from weebill.engine.weights.gguf_header import read_whole_header
from weebill.models.contract import Notify

_REPORT_SECONDS = 0.25
_DISK_MARGIN = 50_000_000


class Reporter:
    """Sends `download` notices. The models of one pull count towards one total."""

    def __init__(self, notify: Notify, total: int) -> None:
        self._notify = notify
        self._total = total
        self._fetched = 0
        self._last = 0.0

    def send(self, model: str, phase: str, done: int, total: int, *, always: bool = False) -> None:
        if always or time.monotonic() - self._last >= _REPORT_SECONDS:
            self._last = time.monotonic()
            self._notify("download", {"model": model, "phase": phase, "done": done, "total": total})

    async def fetch(self, model: str, file: hub.RemoteFile, target: Path) -> None:
        latest: asyncio.TimerHandle | None = None

        def report(done: int, always: bool) -> None:
            self.send(model, "download", self._fetched + done, self._total, always=always)

        def progress(done: int) -> None:
            nonlocal latest
            if latest:
                latest.cancel()
            report(done, False)
            # A download that stalls must not be left showing less than has come.
            latest = asyncio.get_running_loop().call_later(_REPORT_SECONDS, report, done, True)

        try:
            await hub.fetch(file, target, progress)
        finally:
            if latest:
                latest.cancel()
        report(file.size, True)
        self._fetched += file.size


async def install(files: RepositoryFiles, folder: Path, reporter: Reporter) -> Path:
    name = files.entry.name
    target, workshop = folder / library.file_name(name), library.workshop(folder, name)
    async with _sole_writer(name, folder, reporter):
        if target.is_file():  # Another process has just done it.
            return target
        workshop.mkdir(exist_ok=True)
        converted = files.disk_bytes if files.descriptions else 0
        arrived = sum(hub.size_of(file) for file in workshop.iterdir())
        _check_disk(name, folder, files.download_bytes - arrived + converted)

        model = workshop / "model.gguf"
        if files.descriptions:
            await _fetch_and_convert(files, model, reporter)
        else:
            await reporter.fetch(name, files.weights[0], model)
        if files.projector:
            await reporter.fetch(name, files.projector, library.projector_path(model))
        await call_blocking(lambda: _put_in_place(model, target), own_thread=True)
    return target


async def install_release(release: Release, folder: Path, reporter: Reporter) -> None:
    """Fetch llama.cpp's archive, or copy the one that is on this device."""
    target, workshop = folder / release.file_name, library.workshop(folder, releases.NAME)
    async with _sole_writer(releases.NAME, folder, reporter):
        if not target.is_file():
            workshop.mkdir(exist_ok=True)
            if here := release.on_disk():
                shutil.copyfile(here, workshop / target.name)
            else:
                await reporter.fetch(releases.NAME, release.remote, workshop / target.name)
            (workshop / target.name).replace(target)
            shutil.rmtree(workshop, ignore_errors=True)


async def copy(name: str, source: Path, folder: Path) -> Path:
    """Gather a model that is already on this device into another folder."""
    target, workshop = folder / library.file_name(name), library.workshop(folder, name)
    model = workshop / "model.gguf"

    def copy_files() -> None:
        workshop.mkdir(exist_ok=True)
        shutil.copyfile(source, model)
        if projector := library.projector_beside(source):
            shutil.copyfile(projector, library.projector_path(model))
        _put_in_place(model, target)

    if not target.is_file():
        async with _sole_writer(name, folder, None):
            _check_disk(name, folder, source.stat().st_size)
            await call_blocking(copy_files, own_thread=True)
    return target


@contextlib.asynccontextmanager
async def _sole_writer(name: str, folder: Path, reporter: Reporter | None) -> AsyncIterator[None]:
    def waiting() -> None:
        if reporter:
            reporter.send(name, "wait", 0, 1)

    try:
        async with locks.downloading(folder, name, waiting):
            yield
    except OSError as error:
        # numpy reports a full disk as a short write, with no error number.
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, None):
            raise DoesNotFit(
                f"The disk of {folder} filled up while {name} was being written. "
                "Free some space and try again; what has arrived is kept."
            ) from None
        raise ModelUnavailable(
            f"Cannot write {name} into {folder}: {error.strerror}. "
            "Set WEEBILL_HOME to a folder that you can write to."
        ) from None


def _check_disk(name: str, folder: Path, needed: int) -> None:
    free = shutil.disk_usage(folder).free
    if needed + _DISK_MARGIN > free:
        raise DoesNotFit(
            f"{name} needs {size_text(needed + _DISK_MARGIN)} of disk space in {folder}, and "
            f"{size_text(free)} is free. Free some, or set WEEBILL_HOME to a larger disk."
        )


def _put_in_place(model: Path, target: Path) -> None:
    """The model's own rename comes last: once it is there, so is all that it needs."""
    projector = library.projector_path(model)
    moves = [(projector, library.projector_path(target))] if projector.exists() else []
    try:
        for file in (model, *(source for source, _ in moves)):
            read_whole_header(file)
    except ModelUnavailable:
        shutil.rmtree(model.parent, ignore_errors=True)
        raise
    for source, destination in (*moves, (model, target)):
        with contextlib.suppress(PermissionError), source.open("rb+") as written:
            os.fsync(written.fileno())
        source.replace(destination)
    shutil.rmtree(model.parent, ignore_errors=True)


async def _fetch_and_convert(files: RepositoryFiles, model: Path, reporter: Reporter) -> None:
    entry, workshop = files.entry, model.parent
    try:
        from weebill.engine import convert
    except ModuleNotFoundError as error:  # Alpine has no wheel of ml_dtypes.
        raise ModelUnavailable(
            f"{entry.repo} has no GGUF file, and converting it needs {error.name}. "
            "Install that, or name a repository that has it as GGUF."
        ) from None
    for file in files.descriptions:
        await reporter.fetch(entry.name, file, workshop / file.name)
    with _refusing_what_cannot_be_converted(entry.repo, workshop):
        await call_blocking(lambda: convert.check(workshop), own_thread=True)
    for file in files.weights:
        await reporter.fetch(entry.name, file, workshop / file.name)

    latest: list[int] = []
    cancelled = threading.Event()

    def progress(done: int, total: int) -> None:
        latest[:] = done, total
        if cancelled.is_set():
            raise InterruptedError

    def work() -> None:
        title = entry.repo.partition("/")[2]
        with _refusing_what_cannot_be_converted(entry.repo, workshop):
            convert.convert(
                workshop,
                model,
                name=title,
                quantisation=entry.quantisation,
                adapter=entry.adapter,
                progress=progress,
            )

    job = asyncio.create_task(call_blocking(work, own_thread=True))
    try:
        while not job.done():
            await asyncio.wait([job], timeout=_REPORT_SECONDS)
            if latest:
                reporter.send(entry.name, "convert", *latest, always=True)
        await job
    finally:
        cancelled.set()
        await asyncio.gather(job, return_exceptions=True)  # The lock outlasts the last write.


@contextlib.contextmanager
def _refusing_what_cannot_be_converted(repo: str, workshop: Path) -> Iterator[None]:
    from safetensors import SafetensorError

    try:
        yield
    except (ValueError, LookupError, TypeError, SafetensorError) as error:
        shutil.rmtree(workshop, ignore_errors=True)
        cause = f"its files lack {error}" if isinstance(error, KeyError) else error
        raise ModelUnavailable(
            f"{repo} has no GGUF file and cannot be converted: {cause}. "
            "Name a repository that has it as GGUF."
        ) from None
