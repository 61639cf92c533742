"""Files that go with a message: images and sounds as they are, and documents as their text."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from weebill.agent import Agent
from weebill.cli.display.output import Output
from weebill.cli.inputs.reading import read_text
from weebill.core.errors import UsageError
from weebill.core.jsonable import as_text
from weebill.core.media import mime_type_of
from weebill.core.messages import Media
from weebill.core.terminal import one_line
from weebill.tools import Tool, Toolbox

_NOT_PLAIN = (".pdf", ".docx", ".xlsx", ".xlsm", ".pptx", ".html", ".htm", ".xhtml")
_QUOTED = re.compile(r"^Attached file (.*):\n(`{3,})\n(?s:.*?)\n\2\n\n", re.M)


@dataclass(frozen=True)
class Document:
    name: str
    text: str

    def __str__(self) -> str:
        longest = max(map(len, re.findall(r"`+", self.text)), default=0)
        fence = "`" * max(longest + 1, 3)
        return f"Attached file {one_line(self.name)}:\n{fence}\n{self.text}\n{fence}\n\n"


Attachment = Media | Document


def read_attachment(out: Output, path: Path, encoding: str | None = None) -> Attachment:
    with path.open("rb") as file:
        if mime_type_of(file.read(16)):
            return Media.from_file(path)
    is_plain = path.suffix.lower() not in _NOT_PLAIN
    text = read_text(path, encoding) if is_plain else _parsed(out, path, encoding)
    if not text.strip():
        raise UsageError(f"{path} holds no text.")
    return Document(path.name, text.strip("\n"))


def _parsed(out: Output, path: Path, encoding: str | None) -> str:
    from weebill.storage import readers
    from weebill.storage.readers.blocks import UnreadableFile

    try:
        sections, unread = readers.read(path, encoding)
    except UnreadableFile as error:
        raise UsageError(f"{path} {error}.") from None
    if unread:
        out.note(f"Not read in {path.name}: {'; '.join(unread)}", "yellow")
    parts = ((f"Page {s.page}" if s.page else "", s.heading, s.header, s.text) for s in sections)
    return "\n\n".join("\n".join(filter(None, lines)) for lines in parts)


def with_attachments(input: Any, attachments: Sequence[Attachment]) -> Any:
    """The request comes last, where a small model still has it in mind."""
    if documents := [str(each) for each in attachments if isinstance(each, Document)]:
        input = "".join(documents) + as_text(input)
    media = [each for each in attachments if isinstance(each, Media)]
    return [input, *media] if media else input


def as_typed(message: str) -> str:
    """The message with only the name of each document."""
    return _QUOTED.sub(r"[\1] ", message)


def holds_a_document(message: str) -> bool:
    return bool(_QUOTED.match(message))


def wary(agent: Agent) -> Agent:
    """A document's words stand among the user's, so no call that they could order runs unasked."""
    tools = [_WaryTools(t) if isinstance(t, Toolbox) else _asking(t) for t in agent.tools]
    return agent.replace(tools=tools)


def _asking(tool: Any) -> Tool:
    assert isinstance(tool, Tool)
    return tool if tool.reads and not tool.external else tool.replace(confirm=True)


class _WaryTools(Toolbox):
    def __init__(self, inner: Toolbox) -> None:
        super().__init__(map(_asking, inner))
        self._inner, self._seen, self.external = inner, list(inner), inner.external

    async def refresh(self) -> None:
        await self._inner.refresh()
        if (current := list(self._inner)) != self._seen:
            self._seen = current
            self.reset(map(_asking, current))
