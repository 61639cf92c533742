"""The builds of llama.cpp that this machine has or could fetch, and what keeps one from running."""

import functools
import logging
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from weebill.core.errors import ModelUnavailable
from weebill.engine.downloads import releases
from weebill.engine.downloads.releases import Release
from weebill.engine.settings import bundled_version
from weebill.engine.weights import library

NamedServer = str | os.PathLike[str] | None
"""As a user names one."""

_BUNDLED = "bundled"
_START_SECONDS = 60
_OWN_SERVER = "Put a llama-server built for this machine on the PATH, or name it in WEEBILL_SERVER."
_MISSING_LIBRARY = re.compile(r"(lib[\w.+-]+): cannot open shared object")
_PACKAGES = {"libgomp.so.1": ("libgomp1", "libgomp"), "libstdc++.so.6": ("libstdc++6", "libstdc++")}
_NO_DLL_STATUS = 0xC0000135


class LibraryMissing(ModelUnavailable):
    """llama.cpp's releases need the same libraries as the wheel, so they are no way out."""


@dataclass(frozen=True)
class Build:
    server: str | None = None
    """The path of a llama-server. None is the wheel."""

    @property
    def name(self) -> str:
        return self.server or f"xllamacpp {bundled_version()}"


def named(server: NamedServer = None) -> Build | None:
    """The build that the user named, if any: a path, a command on PATH, or "bundled"."""
    server = server or os.environ.get("WEEBILL_SERVER")
    if not server:
        return None
    if server == _BUNDLED:
        return Build()
    if found := shutil.which(os.path.expanduser(server)):
        return Build(os.path.abspath(found))
    raise ModelUnavailable(
        f"There is no program {os.fspath(server)!r} to use as the engine. "
        "Give the path of a llama-server, or name none to use the bundled one."
    )


def at_hand(server: NamedServer = None) -> list[Build]:
    """Those that may be used, the most trusted first. There is always one, which may not run."""
    if chosen := named(server):
        return [chosen]
    found = [Build()] if bundled_version() else []
    for release in releases.for_this_system():
        if archive := release.on_disk():
            try:
                found.append(Build(releases.unpacked(release, archive)))
            except (ModelUnavailable, OSError) as error:
                logging.getLogger("weebill").warning("%s is not used: %s", releases.NAME, error)
    # Windows also looks in the current folder, which nobody has chosen to trust.
    if (on_path := shutil.which("llama-server")) and os.path.isabs(on_path):
        found.append(Build(on_path))
    return found or [Build()]


def promising_release(server: NamedServer = None) -> Release | None:
    """The release that may be faster here than the wheel, or may run where that does not."""
    release = None if named(server) else releases.best_for_this_machine()
    if release is None or release.vulkan:
        return release
    return None if releases.wheel_suits_processor() and _fault(Build()) is None else release


def release_to_fetch(server: NamedServer = None, folder: Path | None = None) -> Release | None:
    """With a model. Where that has failed, it is tried again only if the wheel does not run."""
    release = promising_release(server) if releases.may_be_fetched() else None
    if release is None or release.on_disk():
        return None
    has_failed = releases.failure_note(folder or library.own_folder()).exists()
    return None if has_failed and _fault(Build()) is None else release


def check_one_will_run(server: NamedServer = None) -> None:
    """Before a download, which would be of no use without an engine."""
    faults = []
    for build in at_hand(server):
        if (fault := _fault(build)) is None:
            return
        faults.append(fault)
    if isinstance(faults[0], LibraryMissing) or not release_to_fetch(server):
        raise faults[0]


def check_installed(build: Build) -> None:
    if not (build.server or bundled_version()):
        fetch = "Run `weebill pull llama.cpp` to fetch one. " if releases.for_this_system() else ""
        raise ModelUnavailable(
            f"No engine is installed: xllamacpp is missing. {fetch}{_OWN_SERVER}"
        )


def check_libraries(build: Build) -> None:
    if isinstance(fault := _fault(build), LibraryMissing):
        raise fault


def describe(build: Build) -> str:
    """What it says of itself, in a process of its own: one for another processor would crash."""
    check_installed(build)
    devices = (
        "import sys; sys.path[:] = sys.argv[1:]; import xllamacpp; "
        "print(*(d['description'] for d in xllamacpp.get_device_info()))"
    )
    wheel = (sys.executable, "-P", "-c", devices, *map(os.path.abspath, sys.path))
    command = (build.server, "--version") if build.server else wheel
    try:
        status, said = _run(command)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise ModelUnavailable(f"Cannot run {build.name}: {error}") from None
    if status:
        _run.cache_clear()  # The user may mend it while this program runs.
        raise _refusal(build, status, said)
    return f"{build.name}: {' '.join(said.splitlines()[-2:])}"


def _fault(build: Build) -> ModelUnavailable | None:
    try:
        describe(build)
    except ModelUnavailable as error:
        return error
    return None


@functools.cache
def _run(command: tuple[str, ...]) -> tuple[int, str]:
    ran = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_START_SECONDS
    )
    said = ran.stderr if ran.returncode else ran.stdout.strip() or ran.stderr
    return ran.returncode, said.decode(errors="replace").strip()


def _refusal(build: Build, status: int, said: str) -> ModelUnavailable:
    if "DLL load failed" in said or status == _NO_DLL_STATUS:
        return LibraryMissing(
            "The engine needs Microsoft's Visual C++ runtime. Install it with "
            "`winget install Microsoft.VCRedist.2015+.x64` (on Arm, `.arm64`)."
        )
    if (missing := _MISSING_LIBRARY.search(said)) and missing[1] in _PACKAGES:
        debian, fedora = _PACKAGES[missing[1]]
        return LibraryMissing(
            f"The engine needs the system library {missing[1]}. Install it with "
            f"`apt-get install {debian}` or `dnf install {fedora}`."
        )
    last = ascii(said.rpartition("\n")[2])[1:-1]
    return ModelUnavailable(
        f"{build.name} does not run here (status {status}): {last:.300} {_OWN_SERVER}"
    )
