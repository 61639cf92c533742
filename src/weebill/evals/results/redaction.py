"""What of a run may be written to a file. Under WEEBILL_PRIVATE, that is its scores alone."""

from __future__ import annotations

import dataclasses

from weebill.core.digests import digest
from weebill.core.privacy import is_private
from weebill.evals.checks.trial import Verdict
from weebill.evals.results.records import Record, Setup

_WITHHELD = "(private)"


def storable(record: Record) -> Record:
    if not is_private():
        return record
    return dataclasses.replace(
        record,
        case=f"case {digest(record.case)}",  # by default an id is the start of the prompt
        prompts=[],
        text=record.text and _WITHHELD,
        replies=[],
        output=None,
        error=record.error and _WITHHELD,
        verdicts=[Verdict(v.check, v.passed, v.reason and _WITHHELD) for v in record.verdicts],
        calls=[{**call, "arguments": {}} for call in record.calls],
        unsupported=[_WITHHELD for _ in record.unsupported],
        trace=[],
    )


def storable_setup(setup: Setup) -> Setup:
    if not is_private():
        return setup
    return dataclasses.replace(setup, settings={"digest": digest(setup.settings)})
