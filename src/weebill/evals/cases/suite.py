"""A named group of cases, checked as a whole before any of them runs."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator
from typing import Any

from weebill.core.errors import UsageError
from weebill.core.jsonable import as_text
from weebill.core.trimming import clip
from weebill.evals.cases.case import Case
from weebill.evals.cases.from_data import Faults, case_from
from weebill.tables import TableError

_ID_LENGTH = 60


class Suite:
    """Cases, as `Case`s or plain dicts. All of their faults are reported together.

    `cases` is read anew for each pass, so a large suite need not be in memory.
    """

    def __init__(self, name: str, cases: Iterable[Any]) -> None:
        self.name = name
        self._cases = list(cases) if isinstance(cases, Iterator) else cases
        self._length = sum(1 for _ in self)
        if not self._length:
            raise UsageError(f"{self._source()} has no cases.")

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Case]:
        """The cases, each with an id of its own."""
        faults: list[str] = []
        taken: dict[int, int] = {}  # by hash, which is smaller than the id
        for place, spec in self._entries(faults):
            try:
                yield _identified(case_from(spec), taken)
            except Faults as error:
                faults += [f"{place}: {fault}" for fault in error.faults]
        if faults:
            raise TableError(faults)

    def __repr__(self) -> str:
        return f"<Suite {self.name!r} of {len(self)} cases>"

    def _source(self) -> str:
        return f"The suite {self.name!r}"

    def _entries(self, faults: list[str]) -> Iterator[tuple[str, Any]]:
        return ((f"Case {number}", spec) for number, spec in enumerate(self._cases, 1))


def _identified(case: Case, taken: dict[int, int]) -> Case:
    name = case.id or clip(" ".join(as_text(case.conversation[0].prompt).split()), _ID_LENGTH)
    count = taken[hash(name)] = taken.get(hash(name), 0) + 1
    if case.id and count > 1:
        raise Faults([f"The id {name!r} is already taken."])
    named = copy.copy(case)
    vars(named)["id"] = name if count == 1 else f"{name} ({count})"
    return named
