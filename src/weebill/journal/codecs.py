"""The journal's codecs: it also takes objects that a tool's annotations can rebuild."""

from __future__ import annotations

import dataclasses
import enum
from typing import Any

from weebill.core import codecs
from weebill.core.errors import FormatError
from weebill.journal.errors import JournalError


class JournalCodecs(codecs.Codecs):
    def stand_in(self, value: Any) -> Any:
        if isinstance(value, enum.Enum):
            return value.value
        if hasattr(value, "model_dump"):
            return value.model_dump(by_alias=True)
        if dataclasses.is_dataclass(value):
            return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        if hasattr(value, "keys") and hasattr(value, "__getitem__"):  # database rows
            return dict(value)
        kind = type(value)
        if kind.__module__.startswith("pydantic"):  # addresses; secrets stay starred
            return str(value)
        raise JournalError(
            f"the journal has no codec for {kind.__name__}; add one with Journal(codecs=[...])"
        )

    def unknown(self, name: str) -> Exception:
        return FormatError(
            f"The journal holds a value from the codec {name!r}. Open it with "
            "Journal(codecs=[...]), or give the command --app."
        )
