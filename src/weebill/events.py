"""The classes of the events that a run emits, for `match` and `isinstance`."""

from weebill.core.events import (
    Draft,
    ModelCall,
    Notice,
    RunEnd,
    RunStart,
    StepEnd,
    StepStart,
    Text,
    Thinking,
    ToolCall,
    ToolResult,
)
from weebill.core.result import CallRecord, Event, StopReason, Usage

__all__ = [
    "CallRecord",
    "Draft",
    "Event",
    "ModelCall",
    "Notice",
    "RunEnd",
    "RunStart",
    "StepEnd",
    "StepStart",
    "StopReason",
    "Text",
    "Thinking",
    "ToolCall",
    "ToolResult",
    "Usage",
]
