"""What Word works out from styles, and keeps in no text: headings and the numbers of clauses."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"

_DEEPEST_STYLE = 10
_BODY_TEXT = 9  # as an outline level
_ROMAN_UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")


def setting(element: Any, path: str) -> str | None:
    """None if it is absent, and "" if it has no value."""
    found = element.find(W + path.replace("/", f"/{W}"))
    return None if found is None else str(found.get(W + "val", ""))


class Styles:
    def __init__(self, styles: Sequence[Any], numbering: Sequence[Any]) -> None:
        self._styles = _by("styleId", styles, "style")
        self._lists = _by("numId", numbering, "num")
        self._formats = _by("abstractNumId", numbering, "abstractNum")
        self._counts: dict[str, dict[int, int]] = {}
        self._begun: set[str] = set()

    def heading_level(self, paragraph: Any) -> int:
        """0 for body text."""
        level = int(self._inherited(paragraph, "pPr/outlineLvl") or _BODY_TEXT)
        return 0 if level >= _BODY_TEXT else level + 1

    def next_number(self, paragraph: Any) -> str:
        """Such as "4.2" or "(b)". Ask once for each paragraph, in their order."""
        id = self._inherited(paragraph, "pPr/numPr/numId") or ""
        if id not in self._lists:
            return ""
        family = setting(self._lists[id], "abstractNumId") or ""
        formats = [self._formats[family]] if family in self._formats else []
        levels = {int(at): level for at, level in _by("ilvl", formats, "lvl").items()}
        depth = int(self._inherited(paragraph, "pPr/numPr/ilvl") or 0)
        if depth not in levels or setting(levels[depth], "numFmt") == "bullet":
            return "-"
        counts = self._counts.setdefault(family, {})
        if id not in self._begun:
            self._begun.add(id)
            for at, override in _by("ilvl", [self._lists[id]], "lvlOverride").items():
                if start := setting(override, "startOverride"):
                    counts[int(at)] = int(start) - 1
        first = {at: int(setting(level, "start") or 0) for at, level in levels.items()}
        counts[depth] = counts.get(depth, first[depth] - 1) + 1
        for deeper in [at for at in counts if at > depth]:
            del counts[deeper]

        def written(mark: re.Match[str]) -> str:
            if (at := int(mark[1]) - 1) not in levels:
                return ""
            return _spelt(counts.get(at, first[at]), setting(levels[at], "numFmt") or "")

        return re.sub(r"%(\d)", written, setting(levels[depth], "lvlText") or "")

    def _inherited(self, paragraph: Any, path: str) -> str | None:
        holder, parent = paragraph, setting(paragraph, "pPr/pStyle")
        for _ in range(_DEEPEST_STYLE):
            if (value := setting(holder, path)) is not None or parent not in self._styles:
                return value
            holder = self._styles[parent]
            parent = setting(holder, "basedOn")
        return None


def _by(key: str, roots: Sequence[Any], tag: str) -> dict[str, Any]:
    return {each.get(W + key): each for root in roots for each in root.iterfind(W + tag)}


def _spelt(number: int, style: str) -> str:
    if style.endswith("Letter") and 0 < number <= 26:
        text = chr(ord("a") + number - 1)
    elif style.endswith("Roman") and 0 < number < 40:
        text = "x" * (number // 10) + _ROMAN_UNITS[number % 10]
    else:
        text = str(number)
    return text.upper() if style.startswith("upper") else text
