"""A byte-level BPE tokeniser and its chat template, in llama.cpp's terms."""

from typing import Any

import gguf

from weebill.engine.convert.checkpoint import Checkpoint, UnsupportedCheckpoint

# llama.cpp has each way of splitting text built in, under a name. A wrong name does not fail; it
# quietly makes the model worse. So only the splitters that we recognise are converted.
_GPT4_SPLIT = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
_SPLITTERS = {
    ("words",): "gpt-2",
    ("each digit", "words"): "smollm",
    (_GPT4_SPLIT, "bytes"): "dbrx",
    (_GPT4_SPLIT, "bytes", "known words whole"): "llama-bpe",
}


def describe(source: Checkpoint, writer: gguf.GGUFWriter) -> None:
    tokeniser = source.json("tokenizer.json")
    settings = source.json("tokenizer_config.json")
    steps = _steps(tokeniser.get("pre_tokenizer") or {})
    if tokeniser.get("model", {}).get("ignore_merges"):
        steps += ("known words whole",)
    splitter = _SPLITTERS.get(steps)
    if splitter is None or tokeniser.get("normalizer") or tokeniser["model"].get("type") != "BPE":
        raise UnsupportedCheckpoint("its tokeniser is not a byte-level BPE that we know")

    size = source.config["vocab_size"]
    tokens = [f"[PAD{index}]" for index in range(size)]
    kinds = [gguf.TokenType.UNUSED] * size
    for text, index in tokeniser["model"]["vocab"].items():
        tokens[index], kinds[index] = text, gguf.TokenType.NORMAL
    for added in tokeniser.get("added_tokens", ()):
        tokens[added["id"]] = added["content"]
        special = added.get("special")
        kinds[added["id"]] = gguf.TokenType.CONTROL if special else gguf.TokenType.USER_DEFINED

    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(splitter)
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    merges = tokeniser["model"]["merges"]
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    for role, add in (
        ("bos_token", writer.add_bos_token_id),
        ("eos_token", writer.add_eos_token_id),
        ("unk_token", writer.add_unk_token_id),
        ("pad_token", writer.add_pad_token_id),
    ):
        token = settings.get(role)
        if token := token.get("content") if isinstance(token, dict) else token:
            add(tokens.index(token))
    writer.add_add_bos_token(_starts_with_a_token(tokeniser.get("post_processor") or {}))
    if template := source.chat_template():
        writer.add_chat_template(template)


def _steps(splitter: dict[str, Any]) -> tuple[str, ...]:
    """A pre-tokeniser, reduced to what tells it from the others."""
    match splitter:
        case {"type": "Sequence", "pretokenizers": parts}:
            return tuple(step for part in parts for step in _steps(part))
        case {"type": "Digits", "individual_digits": True}:
            return ("each digit",)
        case {"type": "ByteLevel", "add_prefix_space": False}:
            return ("words" if splitter.get("use_regex", True) else "bytes",)
        case {"type": "Split", "pattern": {"Regex": pattern}}:
            return (pattern,)
    return ("unknown",)


def _starts_with_a_token(processor: dict[str, Any]) -> bool:
    match processor:
        case {"type": "Sequence", "processors": parts}:
            return any(map(_starts_with_a_token, parts))
        case {"type": "TemplateProcessing", "single": [{"SpecialToken": _}, *_]}:
            return True
    return False
