"""pydantic-ai. Typed output takes its native mode, in which the engine enforces the schema."""

from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Any

import openai
import pydantic_ai
from pydantic_ai.exceptions import ModelHTTPError, UnexpectedModelBehavior, UsageLimitExceeded
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.providers.openai import OpenAIProvider

from benchmarks.peers.base import MAX_STEPS, MAX_TOKENS, Log, Peer
from benchmarks.peers.server import client_for, with_tools
from weebill import Message, Tool
from weebill.core.jsonable import as_text
from weebill.core.run import Outcome
from weebill.core.shape import Invalid


@dataclass(frozen=True, kw_only=True)
class PydanticAI(Peer):
    def remembered(self, message: Message) -> pydantic_ai.ModelMessage:
        if message.role == "assistant":
            calls = [pydantic_ai.ToolCallPart(c.name, c.arguments, c.id) for c in message.calls]
            return pydantic_ai.ModelResponse(calls or [pydantic_ai.TextPart(message.content)])
        if message.role == "tool":
            result = pydantic_ai.ToolReturnPart(message.name, message.content, message.call_id)
            return pydantic_ai.ModelRequest([result])
        return pydantic_ai.ModelRequest([pydantic_ai.UserPromptPart(message.content)])

    @property
    def model_name(self) -> str:
        return self.model.name

    def client(self, log: Log) -> AbstractAsyncContextManager[openai.AsyncOpenAI]:
        return client_for(self.model, log)

    async def answer(self, prompt: str, tools: list[Tool], log: Log) -> Outcome:
        wanted = log.run.output
        async with self.client(log) as client:
            profile = OpenAIModelProfile(
                supports_json_schema_output=True,
                native_output_requires_schema_in_instructions=True,
                openai_supports_strict_tool_definition=False,
            )
            provider = OpenAIProvider(openai_client=client)
            agent = pydantic_ai.Agent(
                OpenAIChatModel(self.model_name, provider=provider, profile=profile),
                instructions=self.instruction,
                tools=[_adapted(each, log) for each in tools],
                output_type=pydantic_ai.NativeOutput(wanted) if wanted else str,
                model_settings={
                    "temperature": 0,
                    "max_tokens": MAX_TOKENS,
                    "parallel_tool_calls": True,
                },
            )
            limits = pydantic_ai.UsageLimits(request_limit=MAX_STEPS + 1)
            try:
                result = await agent.run(prompt, message_history=self.memory, usage_limits=limits)
            except (UsageLimitExceeded, UnexpectedModelBehavior, ModelHTTPError) as error:
                log.run.notice("gave_up", {"reason": str(error)})
                return Outcome(stop_reason="gave_up")
        self.memory.extend(result.new_messages())
        return Outcome(as_text(result.output), result.output if wanted else None)


def _adapted(tool: Tool, log: Log) -> pydantic_ai.Tool:
    async def function(**arguments: Any) -> str:
        try:
            tool.keywords(arguments)
        except Invalid as error:  # as it does itself for a typed function
            raise pydantic_ai.ModelRetry(str(error)) from None
        return log.call(tool, tool.name, arguments)

    return pydantic_ai.Tool.from_schema(function, tool.name, tool.description, tool.parameters)


def make(model: str) -> PydanticAI:
    return PydanticAI(name="pydantic-ai", release=pydantic_ai.__version__, model=with_tools(model))
