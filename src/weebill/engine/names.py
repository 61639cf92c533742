"""What a model's name stands for: a file, or something on the hub."""

import difflib
import os
import re
from pathlib import Path

from weebill.core.errors import ModelUnavailable, UsageError
from weebill.engine.process import budget
from weebill.engine.weights import library
from weebill.models import catalogue
from weebill.models.catalogue import CATALOGUE, EMBEDDERS, Entry

_KNOWN = CATALOGUE | EMBEDDERS
_HUB_NAME = re.compile(r"hf:(\w[\w.-]*/\w[\w.-]*)(?:/((?:\w[\w. +=-]*/)*\w[\w. +=-]*))?/?", re.A)
_LONGEST_HUB_NAME = 200  # It becomes a file's name.


def interpret(name: str | None) -> Entry | Path:
    """None is the default model. Nothing is contacted."""
    if name is None:
        return default()
    if name.lower() in _KNOWN:
        return _KNOWN[name.lower()]
    if name.startswith("hf:"):
        return _hub_entry(name)
    path = os.path.expanduser(name)
    if os.path.isfile(path):
        return Path(os.path.abspath(path))
    if os.path.isdir(path):
        raise UsageError(f"{name} is a folder. Name the .gguf file in it.")
    if name.lower().endswith(".gguf"):
        raise ModelUnavailable(f"There is no model file {os.path.abspath(path)}.")
    if gathered := library.locate(name):
        return gathered
    near = difflib.get_close_matches(name.lower(), CATALOGUE, n=1)
    guess = f"hf:{name}" if _HUB_NAME.fullmatch(f"hf:{name}") else next(iter(near), None)
    raise UsageError(
        f"There is no model called {name!r:.100}. {f'Did you mean {guess!r}? ' if guess else ''}"
        f"Give a .gguf path, hf:owner/repo, a server's address, or one of: {', '.join(CATALOGUE)}."
    )


def default() -> Entry:
    """The best model on disk of the default's class; else the default that suits the memory."""
    for entry in catalogue.DEFAULT_CLASS:
        if library.locate(entry.name) and budget.could_load(entry.disk_bytes):
            return entry
    fits = budget.could_load(catalogue.DEFAULT.disk_bytes)
    return catalogue.DEFAULT if fits else catalogue.SMALL_DEFAULT


def name_of(source: Entry | Path) -> str:
    return source.stem if isinstance(source, Path) else source.name


def on_disk(source: Entry | Path) -> Path | None:
    return source if isinstance(source, Path) else library.locate(source.name)


def _hub_entry(name: str) -> Entry:
    parts = _HUB_NAME.fullmatch(name)
    if not parts or len(name) > _LONGEST_HUB_NAME:
        raise UsageError(
            f"{name!r:.100} is not a hub name. Write hf:owner/repo or hf:owner/repo/file.gguf."
        )
    repo, file = parts.groups()
    for entry in _KNOWN.values():
        if entry.repo.lower() == repo.lower() and file in (None, entry.file) and not entry.adapter:
            return entry
    return Entry(name=name.rstrip("/"), repo=repo, file=file)
