"""The mark that a taught model carries: its calling style, and what it was taught.

The mark is a comment at the head of the GGUF's chat template. That is the one piece of metadata
that the embedded engine, a llama.cpp server and a browser all report.
"""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Self

from weebill.core.digests import digest
from weebill.core.errors import ModelUnavailable
from weebill.core.jsonable import Json

STYLE = "transcript-1"
"""Names the prompts that were taught. Prompts that read differently need a new name."""

_MARK = re.compile(r"\{# weebill (\{.*?\}) #\}")


@dataclass(frozen=True, kw_only=True)
class Taught:
    style: str = STYLE
    tools: Mapping[str, str] = field(default_factory=dict)
    """The fingerprint of each tool that it was taught. Empty for a general model."""
    thresholds: Mapping[str, float] = field(default_factory=dict)
    """By question, the log odds above which it was seldom wrong on held-back lessons."""
    names_days: bool = False
    """It has learnt to say which day a message names, so that Python can count."""

    def __hash__(self) -> int:
        return hash(self.to_json())

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        try:
            data = json.loads(text)
            if data["style"] == STYLE:
                thresholds = {name: float(value) for name, value in data["thresholds"].items()}
                days = bool(data.get("names_days"))
                return cls(tools=dict(data["tools"]), thresholds=thresholds, names_days=days)
        except (ValueError, LookupError, TypeError, AttributeError):
            raise ModelUnavailable("The model's note of what it was taught is damaged.") from None
        raise ModelUnavailable(
            f"The model was taught the calling style {data['style']!r:.40}, and this weebill "
            f"knows {STYLE!r}. Upgrade weebill."
        )

    @classmethod
    def in_template(cls, template: str) -> Self | None:
        mark = _MARK.match(template)
        return cls.from_json(mark[1]) if mark else None

    def marked(self, template: str) -> str:
        return f"{{# weebill {self.to_json()} #}}{template}"


def fingerprint(description: str, parameters: Json) -> str:
    return digest([description, parameters])[:12]
