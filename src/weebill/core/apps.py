"""Loads the agent or workflow that a command names, as in `app.py` or `app.py:desk`."""

from __future__ import annotations

import hashlib
import importlib.util
import os
import sys
import traceback
from pathlib import Path
from types import ModuleType

from weebill.core.errors import UsageError
from weebill.core.runnable import Runnable

DEFAULT_NAME = "agent"


def load_app(target: str | os.PathLike[str]) -> Runnable:
    """The Runnable called `name` (by default `agent`) in `app.py[:name]`."""
    path, name = split_target(target)
    return runnable_in(load_module(path), path, name)


def runnable_in(module: ModuleType, path: Path, name: str) -> Runnable:
    found = getattr(module, name, None)
    if isinstance(found, Runnable):
        return found
    others = [key for key, value in vars(module).items() if isinstance(value, Runnable)]
    advice = (
        f"Try {' or '.join(f'{path}:{other}' for other in others[:5])}."
        if others
        else f"Add `{name} = Agent(...)` at its top level."
    )
    if hasattr(module, name):
        kind = type(found).__name__
        raise UsageError(f"{name!r} in {path} is a {kind}, not an agent or a workflow. {advice}")
    raise UsageError(f"{path} defines no {name!r}. {advice}")


def with_model(app: Runnable, model: str | None) -> Runnable:
    """A copy of an agent on another model. What has no model of its own comes back as it is."""
    replace = getattr(app, "replace", None)
    return replace(model=model) if model and replace and hasattr(app, "model") else app


def split_target(target: str | os.PathLike[str]) -> tuple[Path, str]:
    text = os.path.expanduser(target)
    file, colon, name = text.rpartition(":")
    if colon and file.endswith(".py"):
        return Path(file), name or DEFAULT_NAME
    return Path(text), DEFAULT_NAME


def load_module(path: str | os.PathLike[str]) -> ModuleType:
    """Run a file as a module that can import its neighbours. Its `__main__` block stays idle."""
    path = Path(path)
    if not os.path.isfile(path):
        raise UsageError(f"There is no file {path}. Name a Python file, as in app.py[:name].")
    file = path.resolve()
    name = _module_name(file)
    spec = importlib.util.spec_from_file_location(name, file)
    if spec is None or file.suffix != ".py":
        raise UsageError(f"{path} is not a Python file. Name one, as in app.py[:name].")
    if str(file.parent) not in sys.path:
        sys.path.insert(0, str(file.parent))
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        # From the source, since cached bytecode misses an edit made within the same second.
        exec(compile(file.read_bytes(), file, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        sys.modules.pop(name, None)
        raise UsageError(f"Cannot load {path}{_cause(error, file)}") from error
    return module


def _module_name(file: Path) -> str:
    """The file's own name, unless that would hide another module."""
    if file.stem.isidentifier():
        if loaded := sys.modules.get(file.stem):
            origin = getattr(loaded, "__file__", None)
        else:
            spec = importlib.util.find_spec(file.stem)
            origin = spec.origin if spec else str(file)
        if origin and Path(origin).resolve() == file:
            return file.stem
    return f"weebill_app_{hashlib.sha256(os.fsencode(file)).hexdigest()[:8]}"


def _cause(error: BaseException, file: Path) -> str:
    if isinstance(error, SyntaxError) and error.filename == str(file):
        return f", line {error.lineno}: SyntaxError: {error.msg}"
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == str(file)]
    where = f", line {lines[-1]}" if lines else ""
    if isinstance(error, SystemExit):
        return f'{where}: it exits when imported. Put that under `if __name__ == "__main__":`.'
    return f"{where}: {type(error).__name__}: {error}"
