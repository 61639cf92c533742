"""Agents and models over HTTP: OpenAI's API, MCP, and a chat page."""

import importlib.util

from weebill.core.errors import UsageError

if not all(map(importlib.util.find_spec, ("cachetools", "mcp", "starlette", "uvicorn"))):
    raise UsageError('The HTTP server needs its extra: pip install "weebill[serve]"')

from weebill.server.app import asgi_app

__all__ = ["asgi_app"]
