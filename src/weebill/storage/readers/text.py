"""Plain text and Markdown, with the tables that are typed into them."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from weebill.core.decoding import decode, encoding_of
from weebill.storage.readers.blocks import Block, Grid, Heading, PageBreak
from weebill.storage.readers.sections import FIGURE

_UNDERLINED = re.compile(r"(?:\A|(?<=\n\n))(\w.*)\n([=-])\2{2,} *$", re.MULTILINE)
_RULE = re.compile(r"[+|: ]*[-=][-=+|: ]*")
_FEWEST_ROWS = 5
_MOST_WORDS_IN_A_ROW = 16


def text_of(path: Path, encoding: str | None) -> str:
    with path.open("rb") as file:
        encoding_of(file, encoding)  # refuses a binary file by its start
    return decode(path.read_bytes(), encoding).readable


def plain(path: Path, encoding: str | None) -> Iterator[Block]:
    whole = text_of(path, encoding)
    return paged(whole.split("\f")) if "\f" in whole else with_tables(whole.split("\n"))


def paged(pages: Iterable[str]) -> Iterator[Block]:
    header = ""
    for number, page in enumerate(pages, 1):
        yield PageBreak(number)
        lines = page.strip("\n").split("\n")
        if header and _is_row(lines[0]):  # a table that runs on from the page before
            lines.insert(0, header)
        blocks = list(with_tables(lines))
        last = [block for block in blocks[-3:] if isinstance(block, Grid)]
        header = " ".join(last[-1].rows[0]) if last else ""
        yield from blocks


def markdown(path: Path, encoding: str | None) -> Iterator[Block]:
    fenced = False
    body: list[str] = []
    for line in _UNDERLINED.sub(_with_hashes, text_of(path, encoding)).split("\n"):
        fenced ^= line.lstrip().startswith(("```", "~~~"))
        if heading := not fenced and re.match(r"(#{1,6})\s+(\S.*)", line):
            yield from with_tables(body)
            yield Heading(len(heading[1]), heading[2].rstrip("# \t"))
            body = []
        else:
            body.append(line)
    yield from with_tables(body)


def _with_hashes(heading: re.Match[str]) -> str:
    return f"{'#' if heading[2] == '=' else '##'} {heading[1]}"


def with_tables(lines: Sequence[str]) -> Iterator[Block]:
    """A table is drawn with bars and a rule, or is a run of short lines full of figures."""
    for drawn, group in itertools.groupby(lines, lambda line: "|" in line or "-+-" in line):
        run = list(group)
        rows = [line for line in run if not _RULE.fullmatch(line)] if drawn else run
        if 1 < len(rows) < len(run):
            yield Grid([_cells(row) for row in rows])
        else:
            yield from _with_columns(run)


def _cells(row: str) -> list[str]:
    inner = row.strip().removeprefix("|")
    return [cell.replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", inner)]


def _with_columns(lines: Sequence[str]) -> Iterator[Block]:
    marks = "".join(
        "r" if _is_row(line) else "-" if _RULE.fullmatch(line) else "t" if line.strip() else " "
        for line in lines
    )
    done = 0
    for table in re.finditer(rf"[tr]-?r(?:t?r){{{_FEWEST_ROWS - 1},}}", marks):
        yield from lines[done : table.start()]
        # Spaces do not say which column a word is in, so each row stays one cell.
        yield Grid([[lines[at]] for at in range(*table.span()) if marks[at] != "-"])
        done = table.end()
    yield from lines[done:]


def _is_row(line: str) -> bool:
    words = line.split(None, _MOST_WORDS_IN_A_ROW)
    figures = sum(bool(FIGURE.fullmatch(word)) for word in words[1:])  # the first may number a list
    return 0 < len(words) <= min(5 * figures, _MOST_WORDS_IN_A_ROW) and words[-1][-1] not in ".,;"
