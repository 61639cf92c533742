"""Decides whether the answers of an earlier run of a batch still hold."""

from __future__ import annotations

import contextlib
import dataclasses
import datetime as dt
import json
import logging
import os
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from numbers import Number
from pathlib import PurePath
from types import MappingProxyType, SimpleNamespace
from typing import Any
from uuid import UUID

from weebill.core.digests import digest
from weebill.core.errors import UsageError
from weebill.core.jsonable import Json
from weebill.core.runnable import Runnable
from weebill.core.shape import shape_of
from weebill.fleet.code import is_users
from weebill.fleet.identity import describe
from weebill.fleet.progress_file import ProgressFile
from weebill.models.registry import named_default

log = logging.getLogger("weebill")

_SCALARS = (str, bytes, Number, Enum, PurePath, UUID, dt.date, dt.time, dt.timedelta)


@dataclass(frozen=True)
class Author:
    """All that an answer depends on beside its prompt. `models` is None if they cannot be had."""

    app: Runnable
    output: Any
    deps: Any
    models: dict[str, str] | None

    def definition(self) -> str:
        schema = None if self.output is None else shape_of(self.output).schema
        default = None if getattr(self.app, "model", None) else named_default()
        return digest(describe([self.app, schema, _plain(self.deps), default]))


def _plain(value: Any, depth: int = 6) -> Any:
    """The data in `deps`. A connection, a file or an iterator is not read: its type counts."""
    if value is None or isinstance(value, _SCALARS):
        return repr(value)
    if depth and isinstance(value, dict | MappingProxyType):
        return _plain(sorted(_plain(item, depth) for item in [*value.items()]))
    if depth and isinstance(value, list | tuple | deque | set | frozenset):
        items = [str(_plain(item, depth - 1)) for item in [*value]]
        return digest(sorted(items) if isinstance(value, set | frozenset) else items)
    kind = type(value)
    if depth and hasattr(kind, "__array__"):  # an array or a frame
        return _plain([[*getattr(value, "columns", ())], value.__array__().tolist()], depth)
    is_data = dataclasses.is_dataclass(kind) or hasattr(kind, "model_fields") or is_users(kind)
    if depth and (is_data or kind is SimpleNamespace):
        slots = (name for each in kind.__mro__ for name in vars(each).get("__slots__", ()))
        held = {name: getattr(value, name, None) for name in slots if name[:2] != "__"}
        return _plain(getattr(value, "__dict__", {}) | held, depth)
    return kind.__qualname__


@contextlib.contextmanager
def answering_as(author: Author, ledger: ProgressFile, *, keep: bool) -> Iterator[None]:
    """Inside, the ledger gives this author's answers alone. Others' last until the job is whole."""
    known: list[Json] = json.loads(ledger.fact("authors") or "[]")
    now = author.definition()
    own = next((each for each in known if _is_the_same(each, now, author.models)), None)
    if own is None:
        own = {"id": _id_for_another(ledger, known, keep), "definitions": [now], "models": None}
    own["models"] = author.models or own["models"]
    others = [each for each in known if each["id"] != own["id"]]
    ledger.author = own["id"]
    ledger.set_fact("authors", json.dumps([*others, own]))
    try:
        yield
        ledger.forget_other_authors()
        others = []
    finally:
        with contextlib.suppress(Exception):  # the job's own error matters more
            # Its tools may have changed `deps`.
            own["definitions"] = sorted({*own["definitions"], author.definition()})
            ledger.set_fact("authors", json.dumps([*others, own]))


def _is_the_same(stored: Json, definition: str, models: dict[str, str] | None) -> bool:
    same_models = None in (models, stored["models"]) or models == stored["models"]
    return same_models and definition in stored["definitions"]


def _id_for_another(ledger: ProgressFile, known: list[Json], keep: bool) -> str:
    if not known:
        if ledger.has_answers() and not keep:
            message = "%s does not say which agent began it. If that was another, use --restart."
            log.warning(message, ledger.path)
        return ""
    if keep or not ledger.has_answers():
        return str(known[-1]["id"])
    if tools := ledger.fact("writes"):
        raise UsageError(
            f"The agent, its model or its options have changed since {ledger.path} was begun, and "
            f"its rows may have run {tools}. Use --restart to run every row again, or --keep to "
            "leave the finished ones as they are."
        )
    log.warning("The agent, its model or its options have changed, so every row runs again.")
    return os.urandom(4).hex()
