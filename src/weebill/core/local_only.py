"""What the code now running may send off this device. Models and tools both ask."""

from collections.abc import Awaitable, Callable
from contextvars import ContextVar

LOCAL_ONLY: ContextVar[bool] = ContextVar("local_only", default=False)

CLOUD_CONSENT: ContextVar[Callable[[str], Awaitable[bool]] | None] = ContextVar(
    "cloud_consent", default=None
)
"""Is given a remote model's name before that model gets a prompt, and says whether it may."""

MAY_DOWNLOAD: ContextVar[bool] = ContextVar("may_download", default=True)
"""False while a server answers a request, whatever consent the agent or the environment gives."""
