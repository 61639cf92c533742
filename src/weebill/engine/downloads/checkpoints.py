"""A model's original weights, which teaching needs and a GGUF file no longer has."""

from pathlib import Path

from weebill.core.errors import DownloadRequired, ModelUnavailable, UsageError
from weebill.core.paths import cache_dir
from weebill.engine.downloads import consent, install, repository_files
from weebill.engine.errors import size_text
from weebill.engine.weights import library, locks
from weebill.models.catalogue import Entry
from weebill.models.contract import Notify, ignore


async def fetch_checkpoint(entry: Entry, *, download: bool | None, notify: Notify = ignore) -> Path:
    """The folder of its safetensors. They are downloaded once, if somebody agrees."""
    root = cache_dir() / "checkpoints"
    folder = root / library.file_name(entry.repo).removesuffix(".gguf")
    if folder.is_dir():
        return folder
    if variable := consent.offline_because():
        raise ModelUnavailable(
            f"The original weights of {entry.name} are not on this device, and {variable} forbids "
            f"downloads. Bring the files of {entry.repo} here, and name their folder as --base."
        )
    known = entry.download_bytes and not entry.file
    size = entry.download_bytes if known else (await _look_up(entry)).download_bytes
    try:
        await consent.require(f"The checkpoint of {entry.name}", size, download)
    except DownloadRequired:
        raise DownloadRequired(
            f"Teaching needs the original weights of {entry.name}, a download of "
            f"{size_text(size)}. Pass --yes, or set WEEBILL_DOWNLOAD=yes.",
            bytes=size,
        ) from None

    wanted = await _look_up(entry)
    reporter = install.Reporter(notify, wanted.download_bytes)
    async with locks.downloading(root, entry.repo, lambda: reporter.send(entry.name, "wait", 0, 1)):
        if not folder.is_dir():
            workshop = library.workshop(root, entry.repo)
            workshop.mkdir(exist_ok=True)
            for file in wanted.files:
                await reporter.fetch(entry.name, file, workshop / file.name)
            workshop.replace(folder)
    return folder


async def _look_up(entry: Entry) -> repository_files.RepositoryFiles:
    if entry.file or not (found := await repository_files.look_up(entry)).descriptions:
        raise UsageError(f"{entry.name} comes as a GGUF file, and only safetensors can be taught.")
    return found
