"""What the endpoints of one server share."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import Any

from weebill.core.result import Usage
from weebill.server.limits import Places
from weebill.server.served_models import Offer
from weebill.tools.guests import guest_namespace


@dataclass(frozen=True)
class ServerState:
    offer: Offer
    places: Places
    deps: Any
    shared: bool
    """Whether its clients may be different people."""

    def namespace(self, user: str | None) -> str | None:
        """The default one is that of this machine's own user, and strangers must not meet in it."""
        return user or (guest_namespace() if self.shared else None)

    def told(self, usage: Usage) -> Usage:
        """The count of cached tokens would let a client guess how another's prompt begins."""
        return dataclasses.replace(usage, cached_tokens=0) if self.shared else usage
