"""What a language model is told about a task, and what its reply should look like."""

from __future__ import annotations

from dataclasses import dataclass

from weebill.core.messages import Message
from weebill.workflows.tasks import chatter


@dataclass(frozen=True, kw_only=True)
class Brief:
    instruction: str
    before: str = ""
    after: str = ""
    """With `before`, the words around each text."""
    examples: tuple[tuple[str, str], ...] = ()
    """Texts and their results, shown to a small model as earlier turns."""
    prefill: str = ""
    """How a result starts, for a small model that can be made to continue."""
    cue: str = ""
    """Words put in such a model's mouth ahead of the result, and no part of it."""
    growth: float = 0
    """For a result that is a version of its text: how many times as many tokens it may take."""
    reply_tokens: int = 64
    """What a result may take besides."""
    small_piece: int | None = None
    """The most tokens of text that a small model handles well at once."""
    sentences: int | None = None
    lines: int | None = None
    """With `sentences`, where a small model is stopped."""
    addresses_reader: bool = False
    """A closing "Let me know…" belongs to the result."""

    def question(self, text: str, small: bool) -> Message:
        if small and self.growth:  # quotation marks stop a small model from obeying the text
            return Message("user", f'{self.before.rstrip()} "{text}"')
        return Message("user", f"{self.before}{text}{self.after}")

    def shown(self, cue: str) -> tuple[Message, ...]:
        return tuple(
            message
            for text, result in self.examples
            for message in (
                self.question(text, True),
                Message("assistant", f"{cue} {result}".lstrip()),
            )
        )

    def settled(self, reply: str, text: str, *, small: bool, ended: bool) -> tuple[str, bool]:
        """The result so far, and whether the model should be stopped."""
        source = text if self.growth else ""
        reply = chatter.without_opening(reply, source, ended)
        if not self.addresses_reader:
            reply = chatter.without_sign_off(reply, chatter.count_paragraphs(source), ended)
        reply = chatter.unwrapped(reply, source, ended)
        if small and not self.growth:
            return chatter.within(reply, self.sentences, self.lines, ended)
        return reply, False


def joined(*parts: str | None) -> str:
    return " ".join(filter(None, parts))


def background(context: str | None) -> str:
    return f"\nBackground: {context}" if context else ""
