"""Every error that weebill raises. A message says what happened and what to do."""

from __future__ import annotations

from typing import Any

from weebill.core.result import Result


class WeebillError(Exception):
    """The root of all our errors. `result` holds what the run had done when it failed."""

    result: Result | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        # Subclasses take keyword arguments, which the default pickling would lose.
        return type(self).__new__, (type(self), *self.args), self.__dict__


class UsageError(WeebillError, ValueError):
    """An argument, a definition or a file that the caller gave cannot be used."""


class DefinitionError(UsageError, TypeError):
    """A tool or an output type cannot be described to a model."""


class FormatError(WeebillError):
    """Stored data is damaged, or was written in a newer format."""


class SessionBusy(WeebillError):
    """A session runs one turn at a time."""


class SessionConflict(WeebillError):
    """Another writer has saved this session since it was loaded."""


class PlanError(UsageError):
    """A plan cannot run: it has a cycle, or names a step, tool or capability that is missing."""


class ToolError(WeebillError):
    """Raise it in a tool to fail the call. The model reads the message just as it is."""


class OutputError(WeebillError):
    """The model gave nothing that fits the type or schema that was asked for."""


class ModelError(WeebillError):
    """A model could not be reached, or refused a request."""

    def __init__(
        self, message: str, *, status: int | None = None, retry_after: float | None = None
    ) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after


class ModelUnavailable(ModelError):
    """The model cannot run here."""


class RemoteModelRefused(ModelUnavailable):
    """The model is not on this device, and the policy is local-only."""


class DownloadRequired(ModelUnavailable):
    """The model is not on this device, and nobody has agreed to download it."""

    def __init__(self, message: str, *, bytes: int | None = None) -> None:
        super().__init__(message)
        self.bytes = bytes


class ModelTimeout(ModelError):
    """The model made no progress for too long."""


class EngineError(ModelError):
    """The embedded engine could not start, or died."""


class QueueFull(ModelError):
    """Too many requests are already waiting for this model."""


class UnsupportedInput(ModelError):
    """The model cannot take this kind of input, such as an image."""


class ContextOverflow(ModelError):
    """The prompt does not fit the model's window. The counts are in tokens."""

    def __init__(
        self, message: str, *, needed: int | None = None, window: int | None = None
    ) -> None:
        super().__init__(message)
        self.needed = needed
        self.window = window
