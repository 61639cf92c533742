"""A request as the tokens that the engine would make of it."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from weebill.core.errors import UsageError
from weebill.engine.convert.checkpoint import Checkpoint
from weebill.models import chat_completions
from weebill.models.contract import Request
from weebill.models.markers import Markers
from weebill.models.templates import ChatTemplate, arranged


class Tokeniser:
    def __init__(self, folder: Path) -> None:
        from transformers import PreTrainedTokenizerFast

        self._template = ChatTemplate.stated(
            {"chat_template": Checkpoint(folder, []).chat_template()}
        )
        if not self._template.source:
            raise UsageError(f"{folder} has no chat template, so it is not a chat model.")
        # Not AutoTokenizer, which may rebuild the tokeniser in place of reading tokenizer.json.
        self._tokeniser: Any = PreTrainedTokenizerFast.from_pretrained(folder)
        self._markers = Markers(
            added.content
            for added in self._tokeniser.added_tokens_decoder.values()
            if added.special or added.content in self._template.source
        )

    def prompt(self, request: Request) -> list[int]:
        messages = self._markers.defuse(chat_completions.encode(request)["messages"])
        text = self._tokeniser.apply_chat_template(
            arranged(messages, self._template),
            chat_template=self._template.source,
            add_generation_prompt=True,
            enable_thinking=False,
            tokenize=False,
        )
        return self._encoded(text)

    def answer(self, text: str, *, whole: bool) -> list[int]:
        """A `whole` one ends with the token that ends a turn."""
        ending = [self._tokeniser.eos_token_id] if whole else []
        return self._encoded(self._markers.defuse(text)) + ending

    def _encoded(self, text: str) -> list[int]:
        return list(self._tokeniser.encode(text, add_special_tokens=False, verbose=False))
