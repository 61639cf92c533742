"""The columns that a batch adds to its input's."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from weebill.core import schemas
from weebill.core.jsonable import Json
from weebill.core.shape import shape_of
from weebill.fleet.attempt import COLUMNS
from weebill.tables import column_key
from weebill.tables.workbook_writer import as_cell

_DEEPEST = 3

Field = tuple[str, ...]


class Columns:
    """`output` is the type of the rows' output, whose fields each get a column."""

    def __init__(self, given: Sequence[str], output: Any, extras: Sequence[str]) -> None:
        self.given = given
        taken = set(map(column_key, given))
        # They are numbered if the input has any of them, as when it is another batch's output.
        suffix = next(s for s in _suffixes() if not taken & {name + s for name in COLUMNS})
        self._fields: dict[str, Field] = {name + suffix: (name,) for name in COLUMNS}
        taken |= self._fields.keys()
        schema = {} if output is None else shape_of(output).schema
        self._kinds: dict[Field, set[str]] = defaultdict(set)
        for field, kind in _fields(schema, schema, _DEEPEST):
            self._kinds["output", *field].add(kind)
        typed = [field for field in self._kinds if field[1:]]
        for field in (*typed, *((name,) for name in extras)):
            wanted = ".".join(field[1:] or field)
            name = next(wanted + s for s in _suffixes() if column_key(wanted + s) not in taken)
            self._fields[name] = field
            taken.add(column_key(name))

    @property
    def names(self) -> list[str]:
        return [*self.given, *self._fields]

    def added(self, answer: Json) -> Json:
        return {name: _at(answer, field) for name, field in self._fields.items()}

    def cells(self, row: Json, answer: Json) -> list[Any]:
        return [*map(row.get, self.given), *self.added(answer).values()]

    def typed_cells(self, row: Json, answer: Json) -> list[Any]:
        """With the dates and decimals, which JSON holds as text, as a workbook holds them."""
        added = (as_cell(_at(answer, f), self._kinds.get(f, ())) for f in self._fields.values())
        return [*map(row.get, self.given), *added]


def _suffixes() -> Iterator[str]:
    return itertools.chain([""], (f"_{number}" for number in itertools.count(2)))


def _fields(schema: Any, root: Json, depth: int) -> list[tuple[Field, str]]:
    """Each field, once for every format or type that it may have."""
    options = schemas.alternatives(schema, root)
    inner = [
        ((name, *field), kind)
        for option in (options if depth else [])
        for name, member in option.get("properties", {}).items()
        for field, kind in _fields(member, root, depth - 1)
    ]
    return inner or [((), each.get("format") or each.get("type", "")) for each in options or [{}]]


def _at(value: Any, field: Field) -> Any:
    for key in field:
        value = value.get(key) if isinstance(value, dict) else None
    return value
