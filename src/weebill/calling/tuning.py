"""The calling style and profile that `weebill tune` found best for each model."""

from __future__ import annotations

import dataclasses
import functools
import json
from pathlib import Path

from weebill.calling.profiles import Profile
from weebill.core.bridge import IN_BROWSER
from weebill.core.errors import FormatError, UsageError
from weebill.core.jsonable import Json
from weebill.core.paths import data_dir
from weebill.core.versions import check_version
from weebill.models.contract import Capabilities, Model, Notify, ignore

FORMAT, VERSION = "weebill-tuning", 1


def tuning_file() -> Path:
    return data_dir() / "tuning.json"


def tunings() -> dict[str, Json]:
    """By model name: its `calling` and `profile`, and the evidence. Raises `FormatError`."""
    if IN_BROWSER:
        return {}
    path = tuning_file()
    try:
        status = path.stat()
    except OSError:
        return {}
    return dict(_read(path, (status.st_ino, status.st_mtime_ns, status.st_size)))


async def tuned(model: Model, stated: Capabilities, notify: Notify = ignore) -> Capabilities:
    """What the model says of itself, corrected by what was measured on this device."""
    try:
        entry = tunings().get(model.name)
    except FormatError as error:  # an agent works untuned, so this must not stop it
        notify("tuning_ignored", {"reason": str(error)})
        return stated
    if entry is None:
        return stated
    if entry.get("hash") != await model.fingerprint():
        notify("tuning_ignored", {"reason": f"{model.name} is not the model that was tuned."})
        return stated
    native = entry["calling"] == "native"
    return dataclasses.replace(stated, native_tools=native, profile=entry["profile"])


@functools.lru_cache(maxsize=4)
def _read(path: Path, identity: tuple[int, ...]) -> dict[str, Json]:
    try:
        whole = json.loads(path.read_bytes())
        if whole["format"] != FORMAT:
            raise ValueError(f"it is not a {FORMAT} file")
        check_version(path, FORMAT, whole["version"], VERSION)
        for entry in whole["models"].values():
            Profile.named(entry["profile"])
            if entry["calling"] not in ("native", "guided"):
                raise UsageError(f"there is no calling style {entry['calling']!r:.40}")
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise FormatError(
            f"{path} is damaged ({type(error).__name__}: {error}). Delete it, and tune again."
        ) from None
    return dict(whole["models"])
