"""Any server that speaks OpenAI's chat completions or, where it insists, the Responses API."""

from __future__ import annotations

import asyncio
import contextlib
import copy
import dataclasses
import re
from collections.abc import AsyncGenerator, Mapping
from typing import Any

from weebill.core.errors import ModelError, ModelUnavailable
from weebill.core.jsonable import Json
from weebill.models import chat_completions, effort, ollama, responses
from weebill.models.chat_stream import read_chunks, stream_reply
from weebill.models.contract import Capabilities, ModelEvent, Notify, Request, ignore
from weebill.models.llamacpp import LlamaCpp
from weebill.models.markers import Markers
from weebill.models.portable import NINE_CHARACTERS, Portable, needs_wrapping, with_plain_tools
from weebill.models.probe import Probe, ProbedServer, root_of
from weebill.models.served import (
    EARLIER_THINKING,
    ServedModel,
    key_header,
    names_a_cloud_model,
    refused_field,
)
from weebill.models.templates import ChatTemplate, arranged, only_alternating
from weebill.models.transport import read_reply

_OPTIONAL = (
    *("stream_options", "top_k", "top_p", "seed", "temperature", "stop", "reasoning_effort"),
    *("top_logprobs", "logprobs", "chat_template_kwargs", "max_tokens", "min_p"),
    *("presence_penalty", *chat_completions.REASONING_FIELDS),
)
_CHAT = "chat completions"
_ABOUT_THE_API = re.compile(r"v1/responses|responses api|not a chat model", re.I)
_ABOUT_THE_SCHEMA = re.compile(
    r"(response|text).?(format|schema)|json.schema|structured output", re.I
)
_ABOUT_REASONING = re.compile(r"encrypted.content|reasoning.summar|input\[\d+\]\.id", re.I)
_ABOUT_ROLES = re.compile(
    r"roles must alternate|(system|tool) role not supported|only user and assistant roles", re.I
)
_MARKERS = Markers()
_ABOUT_TOOLS = re.compile(r"not support tools|enable-auto-tool-choice|support tool use", re.I)


class OpenAICompatible(ServedModel):
    """A model at an address such as `http://127.0.0.1:8080/v1`.

    Args:
        model: By default, the first that the server lists.
        api_key: No key is sent unless one is given.
        window: The context size in tokens, for a server that does not state its own.
        timeout: The longest silence, in seconds.
        retries: How often a request is sent again if the server was busy and nothing had come.
        headers: Sent with every request.
        extra_body: Fields for every chat request. None takes one of ours out.
    """

    def __init__(
        self,
        url: str,
        model: str | None = None,
        api_key: str | None = None,
        *,
        window: int | None = None,
        timeout: float = 300,
        retries: int = 2,
        headers: Mapping[str, str] | None = None,
        extra_body: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(
            url,
            model,
            headers={**key_header("authorization", api_key, "Bearer "), **(headers or {})},
            extra_body=extra_body,
            window=window,
            timeout=timeout,
            retries=retries,
        )
        # As copied from a curl line.
        self._url = re.sub(r"/(chat/completions|responses)/?(?=$|\?)", "", url)
        if re.search(r"/responses/?($|\?)", url):
            self._refused.add(_CHAT)
        self._model = model
        self._server: ProbedServer | None = None
        self._llamacpp: LlamaCpp | None = None
        self._probes: dict[asyncio.AbstractEventLoop, asyncio.Future[ModelError | None]] = {}

    async def prepare(self, notify: Notify = ignore) -> Capabilities:
        if self._server is None or not self._server.settled:
            await self._probe_once()
        assert self._server
        found = self._server.capabilities
        limits = [self._window, found.window if self._server.settled or not self._window else None]
        if self._llamacpp:
            native = (await self._llamacpp.template()).shows_tools
            found = dataclasses.replace(found, native_tools=native)
        return dataclasses.replace(found, window=min(filter(None, limits), default=None))

    async def _probe_once(self) -> None:
        """Runs that start together wait for one probe, and share its failure."""
        loop = asyncio.get_running_loop()
        while (other := self._probes.get(loop)) is not None:
            await asyncio.wait([other])
            if not other.cancelled():
                if failure := other.result():
                    raise copy.copy(failure)  # each run puts its own result on it
                return
        outcome = self._probes[loop] = loop.create_future()
        try:
            await self._probe()
            outcome.set_result(None)
        except ModelError as error:
            outcome.set_result(error)
            raise
        finally:
            outcome.cancel()
            del self._probes[loop]

    async def _probe(self) -> None:
        probe = Probe(self._ask, self._url, self._timeout)
        model = self._model or await probe.first_model()
        if model is None:
            raise ModelUnavailable(
                f"{self.name} lists no model. Load one, or name it: "
                "OpenAICompatible(url, model=...)."
            )
        self.name = self._model = model
        self._server = await probe.server(self._extra_body.get("model") or model)
        self.remote = self.remote or self._server.relays or names_a_cloud_model(model)
        if self._server.kind == "llama.cpp":
            self._llamacpp = LlamaCpp(
                self._connect(root_of(self._url)),
                name=model,
                markers=None,
                props=self._server.props,
                extra_body=self._extra_body,
            )

    async def count_tokens(self, request: Request) -> int | None:
        if self._llamacpp:
            with contextlib.suppress(ModelError, LookupError):  # a proxy may pass on only chat
                return await self._llamacpp.count_tokens(request)
        return None

    def _needs_no_listing(self) -> bool:
        return self._model is not None

    async def _attempt(
        self, request: Request, refused: set[str]
    ) -> AsyncGenerator[ModelEvent, None]:
        if self._server is None:
            await self.prepare()
        assert self._server
        try:
            async with contextlib.aclosing(self._send(self._server, request, refused)) as events:
                async for event in events:
                    yield event
        except ModelError as error:
            if request.tools and _ABOUT_TOOLS.search(str(error)):
                error.args = (f'{error} Agent(calling="guided") needs no tool support.',)
            raise

    def _send(
        self, server: ProbedServer, request: Request, refused: set[str]
    ) -> AsyncGenerator[ModelEvent, None]:
        if self._llamacpp:
            return self._llamacpp.generate(request)
        if "schema" in refused:
            request = dataclasses.replace(request, schema=None)
        if server.kind == "ollama":  # its templates are not given these keywords
            request = with_plain_tools(request)
        ids = NINE_CHARACTERS if server.kind == "mistral" else ".{1,40}" if server.hosted else ".+"
        level = effort.choose(server, request.sampling, refused)
        request = dataclasses.replace(request, sampling=effort.with_room(request.sampling, level))
        portable = Portable(request, object_root=server.hosted or "any root" in refused, ids=ids)
        transport = self._connect(self._url)
        if _CHAT in refused:
            body = responses.encode(portable.request, self.name, level, refused)
            body = self._body(_for_a_template(server, body, "input"), refused - {"reasoning"})
            events = transport.stream("/responses", {"model": self._model} | body)
            reader = responses.ResponseReader(self.name)
            return portable.restore(read_reply(events, reader, self.name))
        body = self._chat_body(server, portable.request, level, refused)
        if server.kind == "ollama" and ollama.needs_own_api(body):
            chunks = ollama.chunks(self._connect(root_of(self._url)), body)
            return portable.restore(read_chunks(chunks, self.name))
        return portable.restore(stream_reply(transport, body, self.name))

    def _chat_body(
        self, server: ProbedServer, request: Request, level: str | None, refused: set[str]
    ) -> Json:
        body = chat_completions.encode(request, self.name, gemini=server.kind == "gemini")
        body = server.sampling | body | {"model": self._model, "reasoning_effort": level}
        if server.kind == "vllm":
            body["chat_template_kwargs"] = {"enable_thinking": bool(request.sampling.thinking)}
        if not server.hosted:
            body["messages"] = arranged(body["messages"], ChatTemplate())
        body = _for_a_template(server, body, "messages")
        if "roles" in refused:
            body["messages"] = only_alternating(body["messages"])
        if "max_tokens" in refused:
            body["max_completion_tokens"] = request.sampling.max_tokens
        for field in refused.intersection(chat_completions.REASONING_FIELDS):
            for message in body["messages"]:
                message.pop(field, None)
        return self._body(body, refused)

    def _blame(self, request: Request, complaint: str, refused: set[str]) -> str | None:
        if self._llamacpp or not self._server:
            return None
        level = effort.choose(self._server, request.sampling, refused)
        if _CHAT not in refused and _ABOUT_THE_API.search(complaint):
            # Staying is better where it is offered, since a gateway may lack the other API.
            may_stay = level is None and "'none'" in complaint and effort.UNSAID not in refused
            return effort.UNSAID if may_stay else _CHAT
        if feature := effort.blame(level, request.sampling, complaint):
            return feature
        if _ABOUT_ROLES.search(complaint):
            return "roles"
        if request.schema is not None and _ABOUT_THE_SCHEMA.search(complaint):
            about_root = needs_wrapping(request.schema) and "object" in complaint.lower()
            return "any root" if about_root and "any root" not in refused else "schema"
        if _CHAT in refused and _ABOUT_REASONING.search(complaint):
            return "summary" if "summar" in complaint.lower() else EARLIER_THINKING
        # Ollama's and the Responses API's words for it.
        complaint = re.sub(r"thinking|reasoning\.effort", "reasoning_effort", complaint)
        return refused_field(complaint, [field for field in _OPTIONAL if field not in refused])


def _for_a_template(server: ProbedServer, body: Json, conversation: str) -> Json:
    """Unless the server is a known cloud, a chat template will render the request."""
    keys = () if server.hosted else (conversation, "tools")
    return body | {key: _MARKERS.defuse(body.get(key)) for key in keys}
