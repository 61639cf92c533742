"""What the endpoints of one server share."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import Any

from weebill.core.result import Usage
from weebill.server.limits import Places
from weebill.server.offer import Offer


@dataclass(frozen=True)
class ServerState:
    offer: Offer
    places: Places
    deps: Any
    shared: bool
    """Whether its clients may be different people."""

    def told(self, usage: Usage) -> Usage:
        """The count of cached tokens would let a client guess how another's prompt begins."""
        return dataclasses.replace(usage, cached_tokens=0) if self.shared else usage
