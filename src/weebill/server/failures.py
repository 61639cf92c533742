"""What a client is told when its request fails, in the shape of OpenAI's errors."""

from __future__ import annotations

import logging

from weebill.core import errors
from weebill.core.jsonable import Json

log = logging.getLogger("weebill")

_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
# The first that fits counts.
_STATUSES: dict[type[Exception], tuple[int, str]] = {
    errors.ContextOverflow: (400, "context_length_exceeded"),
    errors.UnsupportedInput: (400, "unsupported_input"),
    errors.DownloadRequired: (404, "model_not_found"),
    errors.QueueFull: (429, "queue_full"),
    errors.OutputError: (422, "invalid_output"),
    errors.ModelUnavailable: (503, "model_unavailable"),
    errors.ModelTimeout: (504, "model_timeout"),
    errors.ModelError: (502, "model_error"),
}


class HttpFailure(errors.WeebillError):
    """An error with its HTTP status. `param` names the field of the request that is at fault."""

    def __init__(
        self, status: int, message: str, *, code: str | None = None, param: str | None = None
    ) -> None:
        super().__init__(message)
        self.status, self.code, self.param = status, code, param

    @classmethod
    def of(cls, error: Exception) -> HttpFailure:
        if isinstance(error, HttpFailure):
            return error
        for kind, (status, code) in _STATUSES.items():
            if isinstance(error, kind):
                return cls(status, str(error), code=code)
        log.error("A request failed", exc_info=error)
        if isinstance(error, errors.WeebillError):
            return cls(500, str(error))
        # The application's own error may hold anything, such as another user's data.
        return cls(500, f"The application raised {type(error).__name__}. See the server's log.")

    def after_calls(self, names: list[str]) -> HttpFailure:
        """The same failure, of a run in which these tools had begun."""
        told = f"{self} These tools had been called: {', '.join(dict.fromkeys(names))}."
        return HttpFailure(500, told, code="failed_after_calls")

    def to_dict(self) -> Json:
        kind = _TYPES.get(self.status, "invalid_request_error")
        return {
            "message": str(self),
            "type": "server_error" if self.status >= 500 else kind,
            "param": self.param,
            "code": self.code,
        }

    @property
    def headers(self) -> dict[str, str]:
        if self.status == 429:
            return {"retry-after": "1"}
        if self.status == 401:
            return {"www-authenticate": "Bearer"}
        # OpenAI's clients send a request again after a 5xx, which could repeat a write.
        return {"x-should-retry": "false"} if self.status == 500 else {}


def bad_request(message: str, param: str | None = None) -> HttpFailure:
    return HttpFailure(400, message, param=param)
