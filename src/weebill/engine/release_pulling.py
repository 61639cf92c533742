"""Brings llama.cpp's own release onto this device: along with a model, or by name."""

import contextlib
import logging
from pathlib import Path

from weebill.core.bridge import call_blocking
from weebill.core.errors import ModelError, ModelUnavailable
from weebill.engine.downloads import consent, install, releases
from weebill.engine.downloads.releases import Release
from weebill.engine.errors import size_text
from weebill.engine.process import builds
from weebill.engine.weights import library
from weebill.engine.weights.library import Installed
from weebill.models.contract import Availability, Notify


async def pull_release(folder: Path, notify: Notify) -> Installed:
    """Asked for by name, it is fetched even where the wheel would do."""
    release = _for_this_machine()
    if not (release.on_disk() or (folder / release.file_name).is_file()):
        consent.check_online(releases.NAME)
    await install.install_release(release, folder, install.Reporter(notify, release.size))
    return Installed(releases.NAME, folder / release.file_name, release.size)


def release_availability() -> Availability:
    release = _for_this_machine()
    if archive := release.on_disk():
        return Availability("available", f"{releases.NAME} is at {archive}.")
    how = f"{releases.NAME} is a download of {size_text(release.size)}."
    return Availability("downloadable", how, release.size)


async def add_promising_release(folder: Path, notify: Notify) -> None:
    """The one that is on this device is copied, if the folder is bound for another."""

    def choose() -> Release | None:
        if (release := builds.promising_release()) and release.on_disk():
            return None if folder == library.own_folder() else release
        return None if consent.offline_because() else builds.release_to_fetch(folder=folder)

    if release := await call_blocking(choose, own_thread=True):
        await add_release(release, folder, notify)


async def add_release(release: Release, folder: Path, notify: Notify) -> None:
    """The model has arrived, so a failure is only told."""
    try:
        await install.install_release(release, folder, install.Reporter(notify, release.size))
    except ModelError as error:
        with contextlib.suppress(OSError):
            releases.failure_note(folder).touch()
        logging.getLogger("weebill").warning(
            "%s may be faster here, but was not fetched. %s `weebill pull %s` tries again.",
            releases.NAME,
            error,
            releases.PROJECT,
        )


def _for_this_machine() -> Release:
    if release := releases.best_for_this_machine():
        return release
    raise ModelUnavailable(f"{releases.NAME} has no build that weebill can use on this system.")
