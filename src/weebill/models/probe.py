"""Finds out what is behind an OpenAI-compatible address. A probe never generates."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import quote

from weebill.core.errors import ModelError, ModelUnavailable
from weebill.core.jsonable import Json
from weebill.core.local_only import LOCAL_ONLY
from weebill.models.addresses import host_of
from weebill.models.contract import Capabilities
from weebill.models.llamacpp import capabilities_from
from weebill.models.served import PASSING
from weebill.models.traits import with_traits

ServerKind = Literal[
    "unknown", "llama.cpp", "ollama", "vllm", "cloud", "openai", "gemini", "mistral"
]
ProbeRequest = Callable[[str, str, Json | None], Awaitable[Any]]

_HOSTED: dict[str, ServerKind] = {
    "googleapis.com": "gemini",
    "mistral.ai": "mistral",
    **dict.fromkeys(("openai.com", "openai.azure.com"), "openai"),
    **dict.fromkeys(("openrouter.ai", "anthropic.com"), "cloud"),
    **dict.fromkeys(("groq.com", "together.xyz", "together.ai", "fireworks.ai", "x.ai"), "cloud"),
    **dict.fromkeys(
        ("deepseek.com", "cerebras.ai", "ollama.com", "router.huggingface.co"), "cloud"
    ),
}
_TELL_OF_RELAYING = ("/api/version", "/api/show")
_OLLAMA_SMALLEST_WINDOW = 4096
_OLLAMA_SAMPLING = {"temperature": 0.8, "top_p": 0.9}
_LOADING_POLL_SECONDS = 0.25


@dataclass(frozen=True)
class ProbedServer:
    kind: ServerKind = "unknown"
    capabilities: Capabilities = field(default_factory=Capabilities)
    props: Json = field(default_factory=dict)
    thinks: bool = False
    """The model may reason unless it is told not to."""
    sampling: Json = field(default_factory=dict)
    """The model's own settings, where the server would not apply them to a request without any."""
    relays: bool = False
    """The server passes prompts on to another machine."""
    settled: bool = True
    """False if asking again later may tell more."""

    @property
    def hosted(self) -> bool:
        return self.kind in _HOSTED.values()


def root_of(url: str) -> str:
    return re.sub(r"/v1/*(?=$|\?)", "", url)


class Probe:
    """`patience` is how many seconds to wait for a server that says it is loading its model."""

    def __init__(self, ask: ProbeRequest, url: str, patience: float) -> None:
        self._ask = ask
        self._url = url
        self._root = root_of(url)
        self._patience = patience
        self._listing: Any = None
        self._settled = True

    async def first_model(self) -> str | None:
        self._listing = await self._get(self._url, "/models")
        names = [str(entry["id"]) for entry in _entries(self._listing, "data") if "id" in entry]
        return min(names, key=lambda name: "embed" in name.lower(), default=None)

    async def server(self, model: str) -> ProbedServer:
        host = f".{host_of(self._url)}"
        if kind := next((kind for end, kind in _HOSTED.items() if host.endswith(f".{end}")), None):
            return ProbedServer(kind, thinks=kind == "openai")
        props = await self._try(self._root, "/props")
        if props.get("role") == "router":  # llama.cpp with several models
            props = await self._try(self._root, f"/props?model={quote(model, safe='')}")
        listed = _entries(self._listing or await self._try(self._url, "/models"), "data")
        entry = _named(listed, "id", model)
        if {"chat_template", "chat_template_caps"} & props.keys():
            served = listed[0] if len(listed) == 1 else entry  # it answers to any name
            parameters = _count(served.get("meta"), "n_params")
            return ProbedServer("llama.cpp", capabilities_from(props, parameters), props)
        # Ollama answers to more spellings of a name than it lists, and lists each with a tag.
        if ":" in str(entry.get("id", ":")) and await self._is_ollama():
            return await self._ollama(entry.get("id", model))
        if entry.get("owned_by") == "organization_owner":  # LM Studio
            loaded = await self._try(self._root, "/api/v0/models")
            entry = _named(_entries(loaded, "data"), "id", model)
            self._settled &= entry.get("state") != "not-loaded"
        window = _count(entry, "max_model_len", "loaded_context_length", "context_length")
        kind = "vllm" if entry.get("owned_by") == "vllm" else "unknown"
        return ProbedServer(kind, Capabilities(window=window), settled=self._settled)

    async def relays(self, model: str) -> bool:
        return await self._is_ollama() and (await self._ollama(model)).relays

    async def _is_ollama(self) -> bool:
        return "version" in await self._try(self._root, "/api/version")

    async def _ollama(self, model: str) -> ProbedServer:
        """Ollama cuts a long prompt without a word, so its window has to be known beforehand."""
        shown = await self._try(self._root, "/api/show", {"model": model})
        running = _entries(await self._try(self._root, "/api/ps"), "models")
        stated = dict(re.findall(r"^(\w+)\s+(\d+\.?\d*)\s*$", str(shown.get("parameters")), re.M))
        window = _count(_named(running, "name", model), "context_length")
        window = window or round(float(stated.get("num_ctx", 0))) or None
        can, relays = shown.get("capabilities"), bool(shown.get("remote_host"))
        capabilities = Capabilities(
            native_tools=not can or "tools" in can,
            window=window or (None if relays else _OLLAMA_SMALLEST_WINDOW),
        )
        if not relays:
            parameters = _count(shown.get("model_info"), "general.parameter_count")
            capabilities = with_traits(capabilities, model, parameters=parameters)
        return ProbedServer(
            "ollama",
            capabilities,
            thinks="thinking" in (can or ()),
            sampling={k: float(stated.get(k, usual)) for k, usual in _OLLAMA_SAMPLING.items()},
            relays=relays,
            settled=self._settled and (relays or window is not None),
        )

    async def _try(self, url: str, path: str, body: Json | None = None) -> Json:
        """An answer, or nothing where the server has no such page."""
        try:
            answer = await self._get(url, path, body)
        except ModelUnavailable:
            raise
        except ModelError as error:
            if LOCAL_ONLY.get() and path in _TELL_OF_RELAYING and error.status in (None, *PASSING):
                raise ModelUnavailable(
                    f"{error} So it is not known whether the model is on this device, and the "
                    "policy is local-only."
                ) from None
            self._settled &= error.status not in PASSING
            return {}
        return answer if isinstance(answer, dict) else {}

    async def _get(self, url: str, path: str, body: Json | None = None) -> Any:
        while True:
            try:
                return await self._ask(url, path, body)
            except ModelError as error:
                if error.status != 503 or "loading model" not in str(error).lower():
                    raise
                if self._patience <= 0:
                    raise ModelUnavailable(f"{error}. Try again once it has loaded.") from None
            self._patience -= _LOADING_POLL_SECONDS
            await asyncio.sleep(_LOADING_POLL_SECONDS)


def _entries(listing: Any, key: str) -> list[Json]:
    entries = listing.get(key) if isinstance(listing, dict) else listing
    return [each for each in entries if isinstance(each, dict)] if isinstance(entries, list) else []


def _named(entries: list[Json], key: str, model: str) -> Json:
    return next((each for each in entries if each.get(key) in (model, f"{model}:latest")), {})


def _count(entry: Any, *keys: str) -> int | None:
    if not isinstance(entry, dict):
        return None
    return next((entry[key] for key in keys if type(entry.get(key)) is int and entry[key]), None)
