"""What travels to a node of a cluster, and the worker that unpacks it there."""

from __future__ import annotations

import importlib
import os
import pickle
import sys
import tempfile
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from weebill.core.apps import load_app, split_target, with_model
from weebill.core.errors import UsageError


@dataclass(frozen=True)
class AppFiles:
    """An app's file, with the modules that it imported from its own folder."""

    folder: str
    target: str
    files: dict[str, bytes]


@dataclass(frozen=True)
class AppBundle:
    app: AppFiles | bytes
    model: str | None


def pack(app: Any, model: str | None) -> AppBundle:
    if isinstance(app, str | os.PathLike):
        return AppBundle(_app_files(app), model)
    cloudpickle = importlib.import_module("ray.cloudpickle")

    try:
        return AppBundle(cloudpickle.dumps(app), model)
    except Exception as error:
        raise UsageError(
            f"{app!r:.80} cannot be sent to a cluster ({error}). Name its file instead, as "
            '"app.py:name", and each node makes its own.'
        ) from None


class Worker:
    async def load(self, bundle: AppBundle) -> None:
        if bundle.model:
            os.environ["WEEBILL_MODEL"] = bundle.model
        if isinstance(bundle.app, bytes):
            app = pickle.loads(bundle.app)
        else:
            app = load_app(self._folder_of(bundle.app) / bundle.app.target)
        self._app = with_model(app, bundle.model)

    async def call(self, function: Callable[..., Awaitable[Any]], *args: Any) -> Any:
        return await function(self._app, *args)

    def _folder_of(self, app: AppFiles) -> Path:
        """The app's own folder if this node has the same files there, with its data beside them."""
        there = {Path(app.folder, name): data for name, data in app.files.items()}
        if all(os.path.isfile(path) and path.read_bytes() == data for path, data in there.items()):
            return Path(app.folder)
        self._copy = tempfile.TemporaryDirectory(prefix="weebill-app-")
        for name, data in app.files.items():
            path = Path(self._copy.name, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
        return Path(self._copy.name)


def _app_files(target: str | os.PathLike[str]) -> AppFiles:
    path, name = split_target(target)
    file = path.resolve()
    if str(file) not in _module_files().values():
        load_app(target)
    files = {file.name: file.read_bytes()}
    for module, location in _module_files().items():
        # Only those that are found through this folder, which may also hold a whole environment.
        stem = Path(*module.split("."))
        for relative in (stem.with_name(f"{stem.name}.py"), stem / "__init__.py"):
            if location == str(file.parent / relative) and module.split(".")[0] != "weebill":
                files[relative.as_posix()] = Path(location).read_bytes()
    return AppFiles(str(file.parent), f"{file.name}:{name}", files)


def _module_files() -> dict[str, str]:
    modules = list(sys.modules.items())
    named = {name: getattr(module, "__dict__", {}).get("__file__") for name, module in modules}
    return {name: file for name, file in named.items() if isinstance(file, str)}
