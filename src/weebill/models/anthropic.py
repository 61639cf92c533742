"""Anthropic's Messages API."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import AsyncGenerator, Mapping
from typing import Any

from weebill.core.bridge import IN_BROWSER
from weebill.core.errors import UsageError
from weebill.core.local_only import LOCAL_ONLY
from weebill.models.anthropic_wire import (
    ALWAYS_THINKS,
    DISABLED,
    STALE_THINKING,
    EventReader,
    encode,
    thinking_off,
)
from weebill.models.contract import Capabilities, ModelEvent, Notify, Request, ignore
from weebill.models.portable import Portable
from weebill.models.probe import Probe
from weebill.models.served import EARLIER_THINKING, ServedModel, key_header, refused_field
from weebill.models.transport import read_reply

_VERSION = "2023-06-01"
_OPTIONAL = ("top_p", "top_k", "temperature", "adaptive", "effort", "thinking")
_ABOUT_A_BLOCK = re.compile(
    r"bound to a different conversation|invalid .?(signature|data).? in", re.I
)


class Anthropic(ServedModel):
    """A model behind the Messages API. The other keywords are those of `OpenAICompatible`.

    The key is never read from the environment: nothing goes to a cloud by accident.
    """

    def __init__(
        self,
        model: str,
        api_key: str | None = None,
        *,
        url: str = "https://api.anthropic.com/v1",
        window: int | None = None,
        timeout: float = 300,
        retries: int = 2,
        headers: Mapping[str, str] | None = None,
        extra_body: Mapping[str, Any] | None = None,
    ) -> None:
        if not (isinstance(model, str) and model) or model.startswith(("sk-", "http:", "https:")):
            raise UsageError("Name the model first: Anthropic(model, api_key=..., url=...).")
        ours = {"anthropic-version": _VERSION, **key_header("x-api-key", api_key)}
        if IN_BROWSER:
            ours["anthropic-dangerous-direct-browser-access"] = "true"
        super().__init__(
            url,
            model,
            headers={**ours, **(headers or {})},
            extra_body=extra_body,
            window=window,
            timeout=timeout,
            retries=retries,
        )
        if "?" not in url and not url.rstrip("/").endswith("/v1"):  # as their SDK takes it
            self._url = f"{url.rstrip('/')}/v1"

    async def prepare(self, notify: Notify = ignore) -> Capabilities:
        if LOCAL_ONLY.get() and not self.remote:  # Ollama speaks this API too
            probe = Probe(self._ask, self._url, self._timeout)
            self.remote = await probe.relays(self._extra_body.get("model") or self.name)
        return Capabilities(window=self._window, media=frozenset({"image"}))

    def _attempt(self, request: Request, refused: set[str]) -> AsyncGenerator[ModelEvent, None]:
        if "schema" in refused:
            request = dataclasses.replace(request, schema=None)
        portable = Portable(request, object_root=True, ids=r"[A-Za-z0-9_-]+")
        body, prefix = encode(portable.request, self.name, refused)
        events = self._connect(self._url).stream("/messages", self._body(body, refused))
        return portable.restore(read_reply(events, EventReader(self.name, prefix), self.name))

    def _blame(self, request: Request, complaint: str, refused: set[str]) -> str | None:
        if _ABOUT_A_BLOCK.search(complaint):
            return EARLIER_THINKING if STALE_THINKING in refused else STALE_THINKING
        off = None if request.sampling.thinking else thinking_off(refused)
        if off and off in complaint:
            return DISABLED if off == DISABLED and "between_tools" in complaint else ALWAYS_THINKS
        if request.schema is not None and re.search(r"output.*format|schema", complaint, re.I):
            return "schema"
        return refused_field(complaint, [field for field in _OPTIONAL if field not in refused])
