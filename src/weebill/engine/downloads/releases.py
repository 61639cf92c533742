"""llama.cpp's own builds, which choose their CPU code at run time and can use a GPU by Vulkan.

The archive lies with the models, so it moves with them. It is checked each time it is unpacked.
"""

import ctypes.util
import functools
import os
import platform
import shutil
import tarfile
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

from weebill.core.digests import digest_of
from weebill.core.errors import ModelUnavailable
from weebill.core.files import make_folder
from weebill.core.paths import cache_dir
from weebill.engine.downloads.hub import RemoteFile
from weebill.engine.weights import library

TAG = "b11146"
PROJECT = "llama.cpp"
"""What `weebill pull` calls it."""
NAME = f"{PROJECT} {TAG}"
_ADDRESS = "https://github.com/ggml-org/llama.cpp/releases/download"
_ARCHITECTURES = {"x86_64": "x64", "amd64": "x64", "aarch64": "arm64", "arm64": "arm64"}
_LEAST_GLIBC = {"x64": (2, 34), "arm64": (2, 38)}


@dataclass(frozen=True)
class Release:
    system: str
    architecture: str
    vulkan: bool
    size: int
    sha256: str

    @property
    def file_name(self) -> str:
        if self.system == "Windows":
            return (
                f"llama-{TAG}-bin-win-{'vulkan' if self.vulkan else 'cpu'}-{self.architecture}.zip"
            )
        return f"llama-{TAG}-bin-ubuntu{'-vulkan' * self.vulkan}-{self.architecture}.tar.gz"

    @property
    def remote(self) -> RemoteFile:
        address = (os.environ.get("WEEBILL_RELEASES") or _ADDRESS).rstrip("/")
        url = f"{address}/{TAG}/{self.file_name}"
        return RemoteFile(PROJECT, self.file_name, self.size, self.sha256, url)

    def on_disk(self) -> Path | None:
        paths = (folder / self.file_name for folder in library.folders())
        return next((path for path in paths if os.path.isfile(path)), None)


# macOS has none: its wheel is built for the processor, and has Metal.
RELEASES = (
    Release("Linux", "x64", False, 16_998_357,
            "c150306eb16b5ab696f76a8bdf810c35fd98a24e82158742e6fa28f420ff8410"),
    Release("Linux", "x64", True, 30_598_492,
            "d3ce40fce7403cc93bcf5718fc46c6efb61ed9709f8e5d9f10c86bf0e30e8fb3"),
    Release("Linux", "arm64", False, 13_598_346,
            "4aeda6fe68831547e49b7fa87607383ca5352b3d72ca5f70d52ed265f58c131f"),
    Release("Linux", "arm64", True, 24_410_274,
            "5dcebe3ecbcb43a1ed85e3284453f9edf54dcca833e1cb1f54b4022b753c1da5"),
    Release("Windows", "x64", False, 18_560_055,
            "14cf1303ca9ac3abd94816850532f9f9a69ac66fbaca3776fc6f9061c2fac1d1"),
    Release("Windows", "x64", True, 32_127_004,
            "55a378aa095b466979d85075234f66d7655c7a7483222af0c006c0e55b4d7bd6"),
    Release("Windows", "arm64", False, 12_034_624,
            "1727d241f3bf6d27360e984e851cf013928fd655bf89f8628e70da027f377b7d"),
)  # fmt: skip


def for_this_system() -> list[Release]:
    system, architecture = platform.system(), _ARCHITECTURES.get(platform.machine().lower())
    if system == "Linux" and architecture:
        libc, version = platform.libc_ver()
        if libc != "glibc" or tuple(map(int, version.split(".")[:2])) < _LEAST_GLIBC[architecture]:
            return []
    return [each for each in RELEASES if (each.system, each.architecture) == (system, architecture)]


def best_for_this_machine() -> Release | None:
    """The one for a GPU, if there is both such a release and a GPU."""
    usable = [each for each in for_this_system() if has_vulkan_gpu() or not each.vulkan]
    return max(usable, key=lambda each: each.vulkan, default=None)


def may_be_fetched() -> bool:
    """Who names a mirror for models does not expect traffic to any other host."""
    return bool(os.environ.get("WEEBILL_RELEASES") or not os.environ.get("HF_ENDPOINT"))


def failure_note(folder: Path) -> Path:
    """It exists if the last download into that folder failed."""
    return library.workshop(folder, NAME) / "failed"


@functools.cache
def has_vulkan_gpu() -> bool:
    if platform.system() == "Windows":  # A graphics driver brings this.
        return bool(ctypes.util.find_library("vulkan-1"))
    devices = [*Path("/dev").glob("dri/renderD*"), *Path("/dev").glob("nvidia0")]
    return bool(devices and ctypes.util.find_library("vulkan"))


def wheel_suits_processor() -> bool:
    """The wheel is built for AVX2 on x86, and uses no dot products on Arm."""
    import numpy

    extensions = numpy.show_config(mode="dicts")["SIMD Extensions"]
    found = {*extensions.get("baseline", ()), *extensions.get("found", ())}
    if found & {"ASIMDDP", "X86_V4", "AVX512_SKX"}:
        return False
    return bool(found & {"ASIMD", "X86_V3", "AVX2"})


def unpacked(release: Release, archive: Path) -> str:
    """The path of its llama-server."""
    folder = cache_dir() / "builds" / release.sha256[:16]
    if not _server_in(folder):
        make_folder(folder.parent)
        with tempfile.TemporaryDirectory(dir=folder.parent) as draft:
            # A copy, since others may be able to write where the archive lies.
            copy, content = Path(shutil.copy(archive, draft)), Path(draft, "content")
            if digest_of(copy) != release.sha256:
                raise ModelUnavailable(f"{archive} is damaged. Delete it, and run `weebill pull`.")
            _extract(copy, content)
            if not _server_in(content):
                raise ModelUnavailable(f"{archive} holds no llama-server.")
            if not _server_in(folder):  # Another process may have been quicker.
                shutil.rmtree(folder, ignore_errors=True)
                content.rename(folder)
    return str(_server_in(folder))


def _extract(archive: Path, folder: Path) -> None:
    if archive.suffix == ".zip":
        with zipfile.ZipFile(archive) as zipped:
            zipped.extractall(folder)
        return
    try:
        with tarfile.open(archive) as tar:
            # Python has it since 3.11.4. Before that, the pinned checksum is the only guard.
            tar.extraction_filter = getattr(tarfile, "data_filter", None)
            tar.extractall(folder)
    except tarfile.TarError as error:
        raise ModelUnavailable(f"{archive.name} cannot be unpacked: {error}") from None


def _server_in(folder: Path) -> Path | None:
    paths = (folder / f"llama-{TAG}" / "llama-server", folder / "llama-server.exe")
    return next((path for path in paths if path.is_file()), None)
