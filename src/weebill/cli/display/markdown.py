"""A reply's Markdown, drawn for a terminal. Whatever is not surely markup stays as it was written.

rich's own renderer drops tags such as `<T>`, joins lines and renumbers lists, so it is not used.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node
from rich import box
from rich.console import Console
from rich.syntax import Syntax
from rich.table import Table
from rich.text import Text

from weebill.core.terminal import printable

# An entity could spell a control character, a backslash is as often a path's or a formula's,
# and "[1]: notes.md" is a source.
_PARSER = (
    MarkdownIt("commonmark", {"html": False, "maxNesting": 100})
    .enable(["table", "strikethrough"])
    .disable(["entity", "escape", "reference", "image", "autolink", "lheading"])
)
_STYLES = {"strong": "bold", "em": "italic", "s": "strike", "link": "underline"}
_OPERAND = re.compile(r"[A-Za-z0-9)\]/]\Z")
_NARROWEST = 12


def draw(source: str, console: Console, width: int) -> list[Text]:
    """The lines to print. `source` has been made printable."""
    blocks = Node(_PARSER.parse(source)).children
    return list(_Drawing(source, console).blocks(blocks, width, spaced=True))


def settled_length(source: str) -> int:
    """How much of a growing text is whole blocks, which nothing that follows can change."""
    lines = source.split("\n")[:-1]
    tokens = _PARSER.parse("\n".join(lines))
    starts = [token.map[0] for token in tokens if token.level == 0 and token.map]
    return sum(len(line) + 1 for line in lines[: starts[-1]]) if len(starts) > 1 else 0


class _Drawing:
    def __init__(self, source: str, console: Console) -> None:
        self._lines = source.split("\n")
        self._console = console

    def blocks(self, nodes: Iterable[Node], width: int, *, spaced: bool) -> Iterator[Text]:
        for index, node in enumerate(nodes):
            if index and spaced:
                yield Text()
            yield from self._block(node, width)

    def _block(self, node: Node, width: int) -> Iterable[Text]:
        match node.type:
            case "heading" | "paragraph":
                style = "bold magenta" if node.type == "heading" else ""
                return self._wrapped(Text.assemble(_inline(node), style=style), width)
            case "fence" | "code_block":
                return self._code(node, width)
            case "bullet_list" | "ordered_list" if width > _NARROWEST:
                return self._list(node, width)
            case "blockquote" if width > _NARROWEST:
                inside = self.blocks(node.children, width - 2, spaced=True)
                return _behind("│ ", "│ ", inside)
            case "hr":
                return [Text("─" * width, "dim")]
            case "table" if self._is_regular(node, width):
                return self._table(node, width)
        return self._wrapped(Text("\n".join(self._source(node))), width)

    def _source(self, node: Node) -> list[str]:
        return self._lines[slice(*node.map or (0, 0))]

    def _wrapped(self, text: Text, width: int) -> Iterable[Text]:
        return text.wrap(self._console, width, overflow="fold", tab_size=4)

    def _code(self, node: Node, width: int) -> Iterator[Text]:
        language, _, more = node.info.strip().partition(" ")
        if more:
            yield from self._wrapped(Text(node.info.strip(), "dim"), width)
        syntax = Syntax("", language or "text", theme="ansi_dark", background_color="default")
        code = syntax.highlight(node.content)
        code.justify, code.no_wrap = "default", False
        code.rstrip()
        # Indented, and without a frame, so that it can be copied.
        yield from _behind("  ", "  ", self._wrapped(code, max(width - 2, 1)))

    def _list(self, node: Node, width: int) -> Iterator[Text]:
        marks = [f"{item.info}{item.markup} " if item.info else "• " for item in node.children]
        room = max(map(len, marks))
        for mark, item in zip(marks, node.children, strict=True):
            inside = list(self.blocks(item.children, width - room, spaced=False)) or [Text()]
            yield from _behind(mark.rjust(room), " " * room, inside, style="")

    def _is_regular(self, node: Node, width: int) -> bool:
        """The parser drops the cells that a row has too many, and rich those that have no room."""
        columns = len(node.children[0].children[0].children)
        cells = (len(line.strip("| >").split("|")) for line in self._source(node))
        return max(cells) <= columns <= width // 6

    def _table(self, node: Node, width: int) -> Iterator[Text]:
        head, *rows = (row.children for part in node.children for row in part.children)
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, border_style="dim")
        for cell in head:
            right = "right" in str(cell.attrs.get("style"))
            table.add_column(_inline(cell), justify="right" if right else "left", overflow="fold")
        for row in rows:
            table.add_row(*map(_inline, row))
        options = self._console.options.update(width=width)
        for line in self._console.render_lines(table, options, pad=False):
            yield Text.assemble(*((part.text, part.style or "") for part in line))


def _behind(first: str, rest: str, lines: Iterable[Text], style: str = "dim") -> Iterator[Text]:
    for index, line in enumerate(lines):
        yield Text.assemble((rest if index else first, style), line)


def _inline(parent: Node) -> Text:
    text = Text()
    for node in parent.children:
        inside = _inline(node)
        if node.type == "code_inline":
            text.append(node.content, "cyan")
        elif node.type in ("text", "softbreak", "hardbreak"):
            text.append(node.content if node.type == "text" else "\n")
        elif node.type in ("em", "strong") and _is_no_emphasis(node):
            text.append(node.markup).append(inside).append(node.markup)
        else:
            text.append(Text.assemble(inside, style=_STYLES.get(node.type, "")))
        if node.type == "link" and (address := str(node.attrs["href"])) != inside.plain:
            text.append(f" ({printable(address)})", "dim")
    return text


def _is_no_emphasis(node: Node) -> bool:
    """As in 2*3*4, src/*/*.py and __init__.py."""
    before = node.previous_sibling
    follows_an_operand = before is not None and _OPERAND.search(before.content[-1:])
    return node.markup == "__" or bool(follows_an_operand)
