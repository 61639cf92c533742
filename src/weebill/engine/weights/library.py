"""The models on this device: plain GGUF files, named after the models, in folders that can move."""

import contextlib
import hashlib
import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote

from weebill.core.digests import digest_of
from weebill.core.paths import cache_dir, data_dir
from weebill.engine.settings import identity

_PROJECTOR = ".mmproj.gguf"


@dataclass(frozen=True)
class Installed:
    name: str
    path: Path
    bytes: int


def own_folder() -> Path:
    return data_dir() / "models"


def folders() -> list[Path]:
    """Where models are looked for. Only the first is ever written to."""
    extra = os.environ.get("WEEBILL_MODELS", "").split(os.pathsep)
    others = [Path(os.path.abspath(os.path.expanduser(each))) for each in extra if each]
    return [own_folder(), *(folder for other in others for folder in (other / "models", other))]


def file_name(name: str) -> str:
    return quote(name, safe=":/").replace(":", "+").replace("/", "+") + ".gguf"


def locate(name: str, *also: Path) -> Path | None:
    paths = (folder / file_name(name) for folder in (*folders(), *also))
    return next((path for path in paths if os.path.isfile(path)), None)


def projector_path(model: Path) -> Path:
    return model.with_name(model.name.removesuffix(".gguf") + _PROJECTOR)


def projector_beside(model: Path) -> Path | None:
    """Under our name for it, or under llama.cpp's."""
    paths = (projector_path(model), model.with_name(f"mmproj-{model.name}"))
    return next((path for path in paths if os.path.isfile(path)), None)


def workshop(folder: Path, name: str) -> Path:
    """Where a model's files lie until it is whole."""
    return folder / ".unfinished" / file_name(name).removesuffix(".gguf")


def installed() -> list[Installed]:
    """Every model on disk that can be used by name, the embedder included."""
    found: dict[str, Installed] = {}
    for path in (path for folder in folders() for path in sorted(folder.glob("*.gguf"))):
        name = unquote(path.stem.replace("+", ":", 1).replace("+", "/"))
        if not path.name.endswith(_PROJECTOR) and name not in found and path.is_file():
            size = sum(file.stat().st_size for file in (path, projector_beside(path)) if file)
            found[name] = Installed(name, path, size)
    return list(found.values())


def delete(name: str) -> int:
    """Delete a model of our own folder, and any unfinished download of it. The bytes freed."""
    path, unfinished = own_folder() / file_name(name), workshop(own_folder(), name)
    freed = 0
    for file in (path, projector_path(path), *unfinished.glob("*")):
        if file.is_file():
            freed += file.stat().st_size
            file.unlink()
    shutil.rmtree(unfinished, ignore_errors=True)
    return freed


def sha256(path: Path) -> str:
    """The file's hash, remembered for as long as the file is unchanged."""
    key = hashlib.sha256(ascii((str(path), identity(path))).encode()).hexdigest()[:32]
    note = cache_dir() / "hashes" / key
    with contextlib.suppress(OSError, ValueError):
        if len(known := note.read_text(encoding="ascii")) == 64:
            return known
    digest = digest_of(path)
    with contextlib.suppress(OSError):  # A read-only home only makes it slower.
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_text(digest, encoding="ascii")
    return digest
