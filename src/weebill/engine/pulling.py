"""Brings a model, with the embedder and a faster engine, onto this device; and removes one."""

import asyncio
import contextlib
import logging
import os
import time
from pathlib import Path

from filelock import Timeout

from weebill.core.bridge import call_blocking
from weebill.core.errors import ModelError, ModelUnavailable, UsageError
from weebill.engine import names, release_pulling
from weebill.engine.downloads import consent, install, releases, repository_files
from weebill.engine.downloads.releases import Release
from weebill.engine.downloads.repository_files import RepositoryFiles
from weebill.engine.embedder import locate_embedder
from weebill.engine.errors import DownloadFailed, size_text
from weebill.engine.process import budget, builds, records
from weebill.engine.process.builds import NamedServer
from weebill.engine.weights import library, locks
from weebill.engine.weights.gguf_header import read_whole_header
from weebill.engine.weights.library import Installed
from weebill.models import availability
from weebill.models.catalogue import EMBEDDER, EMBEDDERS, FALLBACK, Entry
from weebill.models.contract import Availability, Notify, ignore
from weebill.models.registry import named_default

_log = logging.getLogger("weebill")
_LOOK_UP_SECONDS = 15


async def pull(
    model: str | None = None, *, to: str | os.PathLike[str] | None = None, notify: Notify = ignore
) -> Installed:
    """Fetch a model, the embedder and any faster engine, unless they are here.

    Calling this is the consent. None is `WEEBILL_MODEL`, else the default; "llama.cpp" is the
    engine alone. With `to`, they are gathered in that folder, which can be moved.
    """
    model = named_default() if model is None else model
    if model == releases.PROJECT:
        return await release_pulling.pull_release(_folder(to), notify)
    if to is None and not names.on_disk(names.interpret(model)):
        await call_blocking(builds.check_one_will_run, own_thread=True)
    installed = await pull_weights(model, to, notify)
    await release_pulling.add_promising_release(_folder(to), notify)
    return installed


async def dry_run(model: str | None) -> Availability:
    """What `pull` would fetch. Even for a model that is here, that may be an engine."""
    if model == releases.PROJECT:
        return release_pulling.release_availability()
    state = await availability(model)
    if state.status != "available" or consent.offline_because():
        return state
    if not (release := await call_blocking(builds.release_to_fetch, own_thread=True)):
        return state
    more = f"The engine {releases.NAME} would be downloaded: {size_text(release.size)}."
    return Availability("available", f"{state.reason} {more}".strip(), release.size)


async def pull_weights(
    model: str | None, to: str | os.PathLike[str] | None, notify: Notify
) -> Installed:
    source, folder = names.interpret(model), _folder(to)
    name = names.name_of(source)
    path = folder / library.file_name(name)
    if isinstance(source, Entry) and not path.is_file() and not names.on_disk(source):
        consent.check_online(name)
        source, path = await _download(source, model is None, folder, notify)
        return Installed(source.name, path, path.stat().st_size)

    if to is None or not path.is_file():
        path = names.on_disk(source) or path
    await call_blocking(lambda: read_whole_header(path), own_thread=True)
    if to is not None:
        path = await install.copy(name, path, folder)
    if source not in EMBEDDERS.values():
        embedder = await _embedder_files(folder)
        reporter = install.Reporter(notify, embedder.download_bytes if embedder else 0)
        await _add_embedder(embedder, folder, reporter, notify)
    return Installed(name, path, path.stat().st_size)


async def obtain(
    entry: Entry, *, is_default: bool, download: bool | None, server: NamedServer, notify: Notify
) -> tuple[Entry, Path]:
    """Download a model that a run needs, if somebody agrees."""
    folder, since = library.own_folder(), time.monotonic()
    waiting = install.Reporter(notify, 0)
    while locks.is_downloading(folder, entry.name):  # Somebody else has agreed already.
        waiting.send(entry.name, "wait", 0, 1)
        await asyncio.sleep(0.1)
    if path := names.on_disk(entry):
        return entry, path

    size, release = await _download_bytes(entry, server)
    fallback = ""
    if is_default and _may_fall_back(entry):
        fallback = f"{FALLBACK.name} ({size_text(FALLBACK.download_bytes)})"
    await consent.require(entry.name, size, download, fallback, since, _including(release))
    with contextlib.ExitStack() as stack:
        if consent.given(download) is None:  # Whoever answered the prompt is watching.
            notify = stack.enter_context(consent.progress_bar(notify))
        found = await _download(entry, is_default, folder, notify)
        if release:  # The one that was agreed to.
            await release_pulling.add_release(release, folder, notify)
        return found


async def availability_of(entry: Entry, *, is_default: bool, server: NamedServer) -> Availability:
    """For a model that is not on disk."""
    for each in (entry, FALLBACK) if is_default else (entry,):
        if locks.is_downloading(library.own_folder(), each.name):
            left = max(0, each.download_bytes - _arrived(each)) if each.download_bytes else None
            return Availability("downloading", f"{each.name} is being downloaded.", left)
    size, release = await _download_bytes(entry, server)
    amount = size_text(size) + _including(release)
    how = f"{entry.name} is a download of {amount}: `weebill pull {entry.name}`."
    return Availability("downloadable", how, size)


def remove(model: str) -> int:
    """Stop and delete a downloaded model, or an unfinished download. Returns the bytes freed."""
    entry = names.interpret(model)
    if isinstance(entry, Path):
        raise UsageError(f"{entry} was not downloaded by weebill, so it is left alone.")
    folder = library.own_folder()
    path = folder / library.file_name(entry.name)
    if not path.exists() and not library.workshop(folder, entry.name).exists():
        elsewhere = library.locate(entry.name)
        where = f" It is read from {elsewhere}, which is left alone." if elsewhere else ""
        raise UsageError(f"{entry.name} is not in {folder}.{where}")
    try:
        with locks.download_lock(folder, entry.name):
            records.stop(str(path))
            return library.delete(entry.name)
    except Timeout:
        raise UsageError(f"{entry.name} is being downloaded. Stop that first.") from None
    except OSError as error:
        raise UsageError(f"Cannot delete {path}: {error.strerror}.") from None


def _folder(to: str | os.PathLike[str] | None) -> Path:
    return library.own_folder() if to is None else Path(to).expanduser().absolute() / "models"


def _including(release: Release | None) -> str:
    return f", with {size_text(release.size)} for the engine {releases.NAME}" if release else ""


async def _download_bytes(entry: Entry, server: NamedServer) -> tuple[int, Release | None]:
    """All that is left to fetch, and the engine among it. Raises if it could not be used anyway."""
    consent.check_online(entry.name)
    await call_blocking(lambda: builds.check_one_will_run(server), own_thread=True)
    release = await call_blocking(lambda: builds.release_to_fetch(server), own_thread=True)
    sized: Entry | RepositoryFiles = entry
    if not entry.download_bytes:  # Only the hub knows the size of an hf: name.
        try:
            sized = await asyncio.wait_for(repository_files.look_up(entry), _LOOK_UP_SECONDS)
        except TimeoutError:
            raise DownloadFailed(f"The hub did not list {entry.repo} in time.") from None
    budget.check_could_load(entry.name, sized.disk_bytes)
    embedder = 0 if library.locate(EMBEDDER.name) else EMBEDDER.download_bytes
    engine = release.size if release else 0
    return max(0, sized.download_bytes - _arrived(entry)) + embedder + engine, release


def _arrived(entry: Entry) -> int:
    with contextlib.suppress(OSError):
        files = library.workshop(library.own_folder(), entry.name).iterdir()
        return sum(file.stat().st_size for file in files)
    return 0


def _may_fall_back(entry: Entry) -> bool:
    return entry is not FALLBACK and budget.could_load(FALLBACK.disk_bytes)


async def _download(
    entry: Entry, is_default: bool, folder: Path, notify: Notify
) -> tuple[Entry, Path]:
    try:
        wanted = await repository_files.look_up(entry)
        if folder == library.own_folder():  # Any other is bound for another machine.
            budget.check_could_load(entry.name, wanted.disk_bytes)
        embedder = None if entry.name in EMBEDDERS else await _embedder_files(folder)
        total = wanted.download_bytes + (embedder.download_bytes if embedder else 0)
        reporter = install.Reporter(notify, total)
        reporter.send(entry.name, "download", 0, total)
        path = await install.install(wanted, folder, reporter)
    except DownloadFailed as error:
        if not (is_default and error._refused and _may_fall_back(entry)):
            raise
        why = f"The hub refused {entry.name} ({error.status}), so {FALLBACK.name} is used instead."
        _log.warning(why)
        notify("model_fallback", {"model": FALLBACK.name, "remote": False, "reasons": [why]})
        return await _download(FALLBACK, False, folder, notify)
    if entry.name not in EMBEDDERS:
        await _add_embedder(embedder, folder, reporter, notify)
    return entry, path


async def _embedder_files(folder: Path) -> RepositoryFiles | None:
    """None if it is not needed or not to be had."""
    if library.locate(EMBEDDER.name, folder) or consent.offline_because():
        return None
    with contextlib.suppress(ModelError):
        return await repository_files.look_up(EMBEDDER)
    return None


async def _add_embedder(
    wanted: RepositoryFiles | None, folder: Path, reporter: install.Reporter, notify: Notify
) -> None:
    try:
        if wanted:
            await install.install(wanted, folder, reporter)
        elif not (here := locate_embedder(folder)):
            raise ModelUnavailable(f"{EMBEDDER.repo} could not be listed.")
        elif folder != library.own_folder():
            await install.copy(here.stem, here, folder)
    except ModelError as error:
        advice = f"Models work without it; `weebill pull {EMBEDDER.name}` tries again."
        notify("no_embedder", {"reason": f"The embedder was not fetched: {error} {advice}"})
