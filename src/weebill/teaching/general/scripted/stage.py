"""The tools and the data of a scripted application. wording/README.md has the notation."""

from __future__ import annotations

import functools
import re
from random import Random
from typing import Any

from weebill.core.jsonable import Json
from weebill.core.messages import Call
from weebill.teaching.general.applications import SimulatedApp, instruction_of
from weebill.teaching.general.functions import Function, Workshop
from weebill.teaching.general.knowledge import Knowledge
from weebill.teaching.general.services import Services
from weebill.teaching.general.speaker import Speaker
from weebill.teaching.general.values import Slot, draw, slots
from weebill.teaching.general.wording_files import Unfit, WordingRow, choose, tables_in

_NOT_TOOLS = ("role", "row", "with", "talk")
_PARAMETER = re.compile(r"([\w.]+)(\?|=[^:]*)?(?::(\w+))?")
_TYPES = "int:2..9, float:2.0..9.0, str:a|b, bool:either, ints*:2..9, floats*:2.0..9.0, strs*:a|b"
_ROWS = 4


def scripts() -> dict[str, WordingRow]:
    return tables_in("scripts")


class _Unknown(Exception):
    pass


class Stage:
    """One programmer's version of the application, which may lack some of its tools."""

    def __init__(self, script: str, name: str, random: Random) -> None:
        self.script = row = scripts()[script]
        self._columns = slots(row.get("row", ""))
        self.kinds = {slot.key: slot for slot in (*self._columns, *slots(row.get("with", _TYPES)))}
        self._workshop = workshop = Workshop(random, script.split()[-1], "en")
        self.has_values = "with" in row
        """Otherwise only the calls that are written out make sense."""
        self.variables: Json = {}
        self._rows: list[Json] = []
        self._sources: dict[str, dict[str, str]] = {}
        self.tools = {
            key.rstrip("!"): self._function(key, cell)
            for key, cell in row.items()
            if key not in _NOT_TOOLS
        }
        # Two look-ups of records may give the same fact, so neither can be missed.
        spare = [key for key, each in self.tools.items() if each.writes or not self._columns]
        lacking = random.choice([0, 0, 1] if self._columns else [0, 1, 1])
        self.lacks = set(random.sample(spare, min(lacking, len(spare) - 1)))
        workshop.functions |= {f.tool.name: f for k, f in self.tools.items() if k not in self.lacks}
        role = choose(row.get("role", ""), random)
        instruction = instruction_of(role.replace("\\n", "\n"), workshop) if role else ""
        self.today = workshop.today if str(workshop.today) in instruction else None
        offered = tuple(each.tool for each in workshop.functions.values())
        nothing = Knowledge(workshop, stated=0, searchable=False)
        self.application = SimulatedApp(
            name, instruction, offered, (), Services(workshop), nothing, workshop
        )

    def _function(self, key: str, cell: str) -> Function:
        head, *lines = cell.strip().splitlines()
        listing, about, *result = (part.strip() for part in head.split(";"))
        notes = dict(line.split(": ", 1) for line in lines)
        name, taken, style = key.rstrip("!"), [], self._workshop.style
        sources = self._sources[name] = {}
        for parameter, optional, variable in _PARAMETER.findall(listing):
            like = self.kinds[sources.setdefault(parameter, variable or parameter.split(".")[-1])]
            kind = {k: v for k, v in like.kind.items() if k != "about" or like.built}
            kind |= {"about": notes[parameter], "must_note": ""} if parameter in notes else {}
            kind |= {"usually": optional[1:]} if optional.startswith("=") else {}
            taken.append(Slot((parameter,), kind, not optional, like.many))
        writes = key != name
        body = functools.partial(self._run, result[0] if result else "")
        noun = name.removeprefix("set_")  # which may be a write too
        if writes and len(about) > 12 and noun not in self.script and style.random.random() < 0.3:
            name = noun
        described = style.description(about, name, writes=writes, needed=True)
        return Function(style, style.tool_name(name), described, taken, body, writes=writes)

    def reset(self, speaker: Speaker) -> None:
        """New records, in which no two have the same name or figure, and other new values."""
        drawn = functools.partial(draw, speaker=speaker, today=self._workshop.today)
        self._rows = []
        for _ in range(40):
            row = {slot.key: drawn(slot) for slot in self._columns}
            telling = [
                s.key for s in self._columns if s.type != "boolean" and "enum" not in s.schema()
            ]
            if all(row[key] != other[key] for other in self._rows for key in telling):
                self._rows.append(row)
            if len(self._rows) == _ROWS:
                break
        if len(self._rows) < _ROWS - 1:
            raise Unfit
        self.variables = {}
        for suffix, row in zip(("", "2", "3"), self._rows, strict=False):
            for key, slot in self.kinds.items():
                self.variables[key + suffix] = row[key] if key in row else drawn(slot)
        del self._rows[speaker.random.randint(_ROWS - 1, _ROWS) :]
        speaker.random.shuffle(self._rows)

    def value_of(self, expression: str, /, **given: Any) -> Any:
        """An expression of a script, which is this package's own text."""
        scope = {
            **self.variables,
            **{name: _Maker(self, name) for name in self.tools},
            "rows": self._listed,
            "one": self._one,
            "round": round,
            "most": lambda field: max(self._rows, key=lambda row: row[field])["id"],
            "least": lambda field: min(self._rows, key=lambda row: row[field])["id"],
        }
        return eval(expression, {"__builtins__": {}, **scope, **given})

    def calls(self, expression: str) -> list[Call]:
        """A tool's bare name stands for a call with the usual variables."""
        found = self.value_of(f"[{expression}]")
        return [each if isinstance(each, Call) else each() for each in found]

    def call(self, name: str, given: Json) -> Call:
        function, sources = self.tools[name], self._sources[name]
        needed = (key for key, slot in function.slots.items() if slot.required)
        by_path = {key.replace("__", "."): value for key, value in given.items()}
        assert by_path.keys() <= sources.keys(), (name, given)
        return function.call({key: self.variables[sources[key]] for key in needed} | by_path)

    def _listed(self, fields: str, matching: Any = "") -> Any:
        wanted = str(matching).lower()
        found = [row for row in self._rows if any(wanted in str(v).lower() for v in row.values())]
        return self._workshop.style.table([_part(row, fields) for row in found])

    def _one(self, key: Any, fields: str = "") -> Json:
        for row in self._rows:
            if key in (row.get("id"), row.get("name")):
                return _part(row, fields)
        names = ", ".join(str(row.get("name", "")) for row in self._rows)
        raise _Unknown(self._workshop.style.word("unknown_name", name=key, names=names))

    def _run(self, result: str, values: Json) -> Any:
        style = self._workshop.style
        try:
            found = self.value_of(result, **values) if result else {}
        except _Unknown as error:
            return style.failure(str(error))
        if found == {}:
            return style.receipt(values, Random(f"{self._workshop.today}"))
        is_a_record = isinstance(found, dict) and not result.startswith("rows")
        return style.record(found) if is_a_record else found


class _Maker:
    def __init__(self, stage: Stage, name: str) -> None:
        self._stage, self._name = stage, name

    def __call__(self, /, **given: Any) -> Call:
        return self._stage.call(self._name, given)


def _part(row: Json, fields: str) -> Json:
    """`hive_id=id` gives a column under another name."""
    named = (field.rpartition("=") for field in fields.split())
    return {name or column: row[column] for name, _, column in named}
