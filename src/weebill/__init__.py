"""Agents that work on small on-device language models."""

from __future__ import annotations

import importlib.util
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from weebill.agent import Agent as Agent
    from weebill.agent import Session as Session
    from weebill.core.errors import WeebillError as WeebillError
    from weebill.core.messages import Media as Media
    from weebill.core.messages import Message as Message
    from weebill.core.result import Event as Event
    from weebill.core.result import Result as Result
    from weebill.core.runnable import Runnable as Runnable
    from weebill.models import Model as Model
    from weebill.models import availability as availability
    from weebill.rows.files import table_tools as table_tools
    from weebill.storage import documents as documents
    from weebill.storage import local_memory as local_memory
    from weebill.storage import memory_tools as memory_tools
    from weebill.tools import Example as Example
    from weebill.tools import Tool as Tool
    from weebill.tools import ToolContext as ToolContext
    from weebill.tools import tool as tool
    from weebill.tools.calculator import calculator as calculator
    from weebill.workflows import chain as chain
    from weebill.workflows import language_detector as language_detector
    from weebill.workflows import parallel as parallel
    from weebill.workflows import proofreader as proofreader
    from weebill.workflows import refine as refine
    from weebill.workflows import rewriter as rewriter
    from weebill.workflows import router as router
    from weebill.workflows import step as step
    from weebill.workflows import summarizer as summarizer
    from weebill.workflows import translator as translator
    from weebill.workflows import writer as writer

__version__ = "0.1.0"

# Names load on first use, so that `import weebill` and `weebill --help` stay quick.
_EXPORTS = {
    "agent": "Agent Session",
    "core.errors": "WeebillError",
    "core.result": "Event Result",
    "core.messages": "Media Message",
    "core.runnable": "Runnable",
    "models": "Model availability",
    "rows.files": "table_tools",
    "storage": "documents local_memory memory_tools",
    "tools": "Example Tool ToolContext tool",
    "tools.calculator": "calculator",
    "workflows": "chain parallel refine router step "
    "language_detector proofreader rewriter summarizer translator writer",
}
_HOMES = {name: home for home, names in _EXPORTS.items() for name in names.split()}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        value = getattr(importlib.import_module(f"weebill.{_HOMES[name]}"), name)
    elif not name.startswith("_") and importlib.util.find_spec(f"weebill.{name}"):
        value = importlib.import_module(f"weebill.{name}")
    else:
        raise AttributeError(f"module 'weebill' has no attribute {name!r}")
    globals()[name] = value
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
