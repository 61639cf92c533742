"""From a row to its prompt."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from weebill.core.errors import UsageError
from weebill.core.jsonable import Json, as_text
from weebill.tables import Row, column_key

DEFAULT_COLUMN = "prompt"

# Not str.format, which would let a column's name hold no "." or ":", and reach into objects.
_SLOT = re.compile(r"\{\{|\}\}|\{([^{}]+)\}")

PromptTemplate = str | Callable[[Json], str] | None


def columns_named(template: PromptTemplate) -> list[str]:
    if template is None:
        return [DEFAULT_COLUMN]
    return [] if callable(template) else [name for name in _SLOT.findall(template) if name]


def prompter(
    template: PromptTemplate, columns: Sequence[str], source: str
) -> Callable[[Json], str]:
    """What it returns gives "" for a row that has nothing in any of the template's columns."""
    if callable(template):
        return lambda row: as_text(template(dict(row)) or "")
    names = columns_named(template)
    if not names:
        raise UsageError(
            "The template names no column, so every row would get the same prompt. "
            f"Write one in braces, as in {{{''.join(columns[-1:])}}}."
        )
    for name in names:
        if column_key(name) not in map(column_key, columns):
            raise _missing(name, columns, source, template)
    text = template or f"{{{DEFAULT_COLUMN}}}"

    def fill(row: Json) -> str:
        cells = {name: cell_text(Row(0, row).get(name)) for name in names}
        if not any(cell.strip() for cell in cells.values()):
            return ""
        return _SLOT.sub(lambda slot: cells[slot[1]] if slot[1] else slot[0][0], text)

    return fill


def cell_text(value: object) -> str:
    return "" if value is None else str(value) if isinstance(value, str) else as_text(value)


def _missing(
    name: str, columns: Sequence[str], source: str, template: PromptTemplate
) -> UsageError:
    advice = "Write {{ and }} for plain braces."
    if template is None:
        advice = f'Give a template, such as "Summarise: {{{"".join(columns[-1:])}}}".'
    listed = ", ".join(columns[:30]) or "none"
    return UsageError(f"{source} has no column {name!r:.60}. It has {listed:.400}. {advice}")
