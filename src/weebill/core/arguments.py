"""Checks of the arguments that many functions take."""

from __future__ import annotations

from collections.abc import Iterable

from weebill.core.errors import UsageError


def check_count(option: str, value: object, least: int = 1) -> None:
    if type(value) is not int or value < least:
        wanted = " above 0" if least == 1 else f", {least} or more"
        raise UsageError(f"{option} must be a whole number{wanted}, not {value!r:.80}.")


def several(names: str | Iterable[str]) -> tuple[str, ...]:
    """Text is one name, and not a collection of its letters and parts."""
    return (names,) if isinstance(names, str) else tuple(names)
