"""Hears of the writes in a run that is no tool's call, as a session hears of its sub-agents'."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from weebill.tools.ledger import Ledger, Save, Underway
from weebill.tools.policy import SCOPE, scoped

_AS_A_CALL = "run"


@contextlib.contextmanager
def tracking_writes(save: Save | None = None, ledger: Ledger | None = None) -> Iterator[Underway]:
    """Yields what gathers the `writes`. `save` is awaited before and after each."""
    ledger = ledger or Ledger()
    heard = ledger.underway[_AS_A_CALL] = Underway()
    with scoped(callers=(*SCOPE.get().callers, (ledger, _AS_A_CALL))), ledger.saved_by(save):
        yield heard
