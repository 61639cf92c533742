"""Puts the limit on patterns over those that pydantic would hand to `re`, which has none."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable
from typing import Any

from pydantic import BaseModel, TypeAdapter
from pydantic_core import PydanticCustomError, PydanticKnownError, core_schema

from weebill.core.patterns import is_found

_USERS_DATA = ("default", "expected", "metadata", "serialization")


def limited(adapter: TypeAdapter[Any]) -> Callable[[str], Any]:
    """What validates JSON as the adapter does. That is the adapter, unless it would use `re`."""
    schema = _rewritten(adapter.core_schema, uses_re=False)
    if schema is adapter.core_schema:
        return adapter.validate_json

    class Limited(BaseModel, defer_build=True):
        @classmethod
        def __get_pydantic_core_schema__(cls, *_: Any) -> Any:
            return schema

    Limited.model_rebuild(force=True)  # or each model inside would bring its own validator
    return Limited.model_validate_json


def _rewritten(node: Any, uses_re: bool) -> Any:
    """The very same object, if nothing in it changes."""
    if type(node) in (list, tuple):
        items = [_rewritten(each, uses_re) for each in node]
        return node if all(a is b for a, b in zip(items, node, strict=True)) else type(node)(items)
    if not isinstance(node, dict):
        return node
    if is_schema := isinstance(node.get("type"), str):  # and not a table of fields
        if engine := node.get("config", node).get("regex_engine"):
            uses_re = engine == "python-re"
        pattern = node.get("pattern")
        if node["type"] == "str" and pattern and (uses_re or isinstance(pattern, re.Pattern)):
            rest = {key: value for key, value in node.items() if key not in ("pattern", "ref")}
            check = functools.partial(_matching, re.compile(pattern))
            return core_schema.no_info_after_validator_function(check, rest, ref=node.get("ref"))
    changed = {
        key: new
        for key, old in node.items()
        if not (is_schema and key in _USERS_DATA) and (new := _rewritten(old, uses_re)) is not old
    }
    return node | changed if changed else node


def _matching(pattern: re.Pattern[str], text: str) -> str:
    try:
        found = is_found(pattern.pattern, text, pattern.flags)
    except TimeoutError as error:
        raise PydanticCustomError("pattern_too_slow", "{why}", {"why": str(error)}) from None
    if not found:
        raise PydanticKnownError("string_pattern_mismatch", {"pattern": pattern.pattern})
    return text
