"""Checks of the arguments and settings that many functions take."""

from __future__ import annotations

import os
from collections.abc import Iterable

from weebill.core.errors import UsageError


def check_count(option: str, value: object, least: int = 1) -> None:
    if type(value) is not int or value < least:
        wanted = " above 0" if least == 1 else f", {least} or more"
        raise UsageError(f"{option} must be a whole number{wanted}, not {value!r:.80}.")


def several(names: str | Iterable[str]) -> tuple[str, ...]:
    """Text is one name, and not a collection of its letters and parts."""
    return (names,) if isinstance(names, str) else tuple(names)


def switch(name: str) -> bool | None:
    """A yes or a no from the environment; None if it is not set."""
    text = os.environ.get(name, "").strip().lower()
    if text in ("1", "y", "yes", "true", "on"):
        return True
    if text in ("0", "n", "no", "false", "off"):
        return False
    if text:
        raise UsageError(f"{name} must be yes or no, not {text!r}.")
    return None
