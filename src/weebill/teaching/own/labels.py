"""A labelled table as lessons in typed output."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from weebill.calling.parameters import Parameter, members
from weebill.core.errors import UsageError
from weebill.core.jsonable import as_text, jsonable
from weebill.core.shape import Invalid, shape_of
from weebill.tables import Row, Table, TableError, as_written
from weebill.teaching.lessons import Extraction
from weebill.teaching.own.application import Application

_TEXT = ("text", "prompt", "input")
_LABEL = ("label", "output")


def read_labels(app: Application, path: Path) -> list[Extraction]:
    """A text and its label in each row, or a column for each of the output's fields."""
    if app.agent.output is None:
        raise UsageError(
            "--labels teaches a typed output, and the agent has none. Give it output=."
        )
    shape = shape_of(app.agent.output)
    fields = members(shape.schema)
    whole = Parameter("", shape.schema, shape.schema, required=True)
    texts = tuple(name for name in _TEXT if all(field.name != name for field in fields))
    columns = [(field.name,) for field in fields]
    table = Table(path, require=[texts, *columns] if columns else [texts, _LABEL])
    lessons, faults = [], []
    try:
        for row in table:
            try:
                if (text := _cell(row, *texts)) is None:
                    raise Invalid("the text is empty")
                cells = _record(row, fields) if fields else _as_spelt(whole, _cell(row, *_LABEL))
                value = shape.coerce(cells)
                shape.validate(value)
            except Invalid as error:
                faults.append(f"{table.place(row.line)}: {error}.")
                continue
            label = jsonable(value)
            lessons.append(
                Extraction(
                    schema=shape.schema,
                    text=as_text(text),
                    value=label,
                    instruction=app.instruction,
                )
            )
    except TableError as error:
        faults += error.faults
    if faults or not lessons:
        raise TableError(faults or [f"{path} has no rows."])
    return lessons


def _record(row: Row, fields: list[Parameter]) -> Any:
    """An empty cell means that the text does not give the field."""
    cells = ((field, _as_spelt(field, _cell(row, field.name))) for field in fields)
    return {field.name: cell for field, cell in cells if cell is not None or field.nullable}


def _as_spelt(field: Parameter, cell: Any) -> Any:
    """A spreadsheet capitalises the first letter of a choice."""
    alike = [each for each in field.choices if as_text(each).casefold() == as_text(cell).casefold()]
    return alike[0] if len(alike) == 1 and cell is not None else cell


def _cell(row: Row, *names: str) -> Any:
    cells = (as_written(c.strip()) if isinstance(c := row.get(name), str) else c for name in names)
    return next((cell for cell in cells if cell not in (None, "")), None)
