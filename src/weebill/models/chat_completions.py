"""A request in OpenAI's chat-completions wire protocol."""

from __future__ import annotations

from weebill.core.jsonable import Json, as_json
from weebill.core.messages import Media, Message
from weebill.models.contract import Request

# Gemini 3 refuses an unsigned call, such as one that another model made, without this mark.
_UNSIGNED = "skip_thought_signature_validator"

REASONING_FIELDS = ("reasoning_content", "reasoning", "reasoning_details")
"""Where servers put a message's reasoning. It goes back in the field that it came in."""


def encode(request: Request, model: str = "", *, gemini: bool = False) -> Json:
    """The body of a streamed request. Thinking goes back only to the `model` that it came from."""
    sampling = request.sampling
    body: Json = {
        "messages": [_encode_message(message, model, gemini) for message in request.messages],
        "stream": True,
        "stream_options": {"include_usage": True},
        "temperature": sampling.temperature,
        "top_p": sampling.top_p,
        "top_k": sampling.top_k,
        "min_p": sampling.min_p,
        "presence_penalty": sampling.presence_penalty,
        "seed": sampling.seed,
        "max_tokens": sampling.max_tokens,
        "stop": list(sampling.stop) or None,
        "reasoning_effort": sampling.thinking if isinstance(sampling.thinking, str) else None,
    }
    if request.tools:
        body["tools"] = [{"type": "function", "function": tool.to_dict()} for tool in request.tools]
    if request.schema is not None:
        named = {"name": "output", "schema": request.schema}
        body["response_format"] = {"type": "json_schema", "json_schema": named}
    if request.alternatives:
        body |= {"logprobs": True, "top_logprobs": request.alternatives}
    return {key: value for key, value in body.items() if value is not None}


def _encode_message(message: Message, model: str, gemini: bool) -> Json:
    kept = message.provider_data or {}
    kept = kept if kept.get("model") == model else {}
    encoded: Json = {"role": message.role, "content": message.content}
    encoded |= {key: kept[key] for key in REASONING_FIELDS if key in kept}
    if message.media:
        parts = [_encode_media(media) for media in message.media]
        words = [{"type": "text", "text": message.content}] if message.content else []
        encoded["content"] = [*parts, *words]
    signer = kept.get("signed_by") or ("google" if gemini else None)
    for position, call in enumerate(message.calls):
        function = {"name": call.name, "arguments": as_json(call.arguments)}
        entry = {"id": call.id, "type": "function", "function": function}
        signature = call.signature or (_UNSIGNED if position == 0 else None)
        if signer and signature:
            entry["extra_content"] = {signer: {"thought_signature": signature}}
        encoded.setdefault("tool_calls", []).append(entry)
    if message.role == "tool":
        encoded["tool_call_id"] = message.call_id
        if gemini and message.name:
            encoded["name"] = message.name
    return encoded


def _encode_media(media: Media) -> Json:
    if media.kind == "audio":
        data = media.to_dict()["data"]
        form = "mp3" if media.mime_type.endswith(("mpeg", "mp3")) else "wav"
        return {"type": "input_audio", "input_audio": {"data": data, "format": form}}
    return {"type": "image_url", "image_url": {"url": data_url(media)}}


def data_url(media: Media) -> str:
    return f"data:{media.mime_type};base64,{media.to_dict()['data']}"
