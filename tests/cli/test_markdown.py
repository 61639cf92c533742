"""A reply is laid out, and nothing that it says is lost or changed."""

import io
import re

import pyte
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.console import Console

from weebill.cli.display.answers import MarkdownAnswer

REPLY = """# Tides

High water is at **12:40**,
says [the table](https://tides.test/brest).

1. Check the forecast before you leave the quay.
   - twice
7. Leave

```python
if late:

    wait(minutes=30, because="of the tide")
```

| Port | Height |
|---|---:|
| Cork | 4.1 |

> Mind the gap.
"""
SHOWN = """\
  Tides

  High water is at 12:40,
  says the table
  (https://tides.test/brest).

  1. Check the forecast before you
     leave the quay.
     • twice
  7. Leave

    if late:

        wait(minutes=30, because="of
    the tide")

  Port   Height
  ─────────────
  Cork      4.1

  │ Mind the gap."""


def screen_after(pieces, rows=60):
    written = io.StringIO()
    terminal = {"force_terminal": True, "_environ": {"TERM": "xterm"}}
    answer = MarkdownAnswer(Console(file=written, width=40, height=rows, **terminal), "  ")
    for piece in pieces:
        answer.add(piece)
    answer.end_line()
    screen = pyte.HistoryScreen(40, rows, history=1000)
    pyte.Stream(screen).feed(written.getvalue().replace("\n", "\r\n"))
    return screen


def shown(*pieces, rows=60):
    screen = screen_after(pieces, rows)
    gone = ["".join(line[x].data for x in range(40)) for line in screen.history.top]
    return "\n".join(line.rstrip() for line in [*gone, *screen.display]).rstrip()


@pytest.mark.parametrize("rows", [60, 5])
@pytest.mark.parametrize("pieces", [[REPLY], REPLY, REPLY.splitlines(keepends=True)])
def test_the_screen_is_the_same_however_the_reply_comes(pieces, rows):
    assert shown(*pieces, rows=rows) == SHOWN


def test_emphasis_and_code_have_styles():
    first, _, code = (
        screen_after(["a **b** *c*\n```python\nif x: pass"]).buffer[y] for y in range(3)
    )
    assert [(first[x].bold, first[x].italics) for x in (2, 4, 6)] == [(0, 0), (1, 0), (0, 1)]
    assert code[4].fg != code[7].fg


@pytest.mark.parametrize(
    "text",
    [
        "List<String> and <think>",
        "2*3*4 and a**2 + b**2",
        "__init__.py in src/*/*.py",
        r"\\server\share\*.txt",
        "&#27;[2J &#x202e; &amp;",
        "[1]: notes.md",
        "[bold]x[/bold] :smile:",
        "42.",
        "1969. Moon\n1989. Wall",
        "| a |\n|---|\n| b | c |",
    ],
)
def test_what_only_looks_like_markup_stays(text):
    assert shown(text) == "\n".join(f"  {line}" for line in text.split("\n"))


MARKS = ["\n", "\n\n", " ", "    ", "# ", "- ", "1. ", "> ", "```\n", "`", "*", "**", "|", "|---|"]


@settings(deadline=None, max_examples=150, derandomize=True, database=None)
@given(st.lists(st.sampled_from([*MARKS, "<", ">", "[", "]", "\\", "語", "語" * 25]), max_size=30))
def test_no_letter_is_lost(parts):
    text = re.sub(r"```(?!\n)", "", "".join(parts))  # what follows a fence names a language
    assert shown(*text.splitlines(keepends=True)).count("語") == text.count("語")
