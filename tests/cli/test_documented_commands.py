"""The manual's command lines. Most need a large model or a person, so they are only parsed."""

import re
import shlex

import click
import pytest
from snippets import ROOT

from weebill.cli.root import root

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
_SHELL_BLOCK = re.compile(r"^```(?:sh|console)\n(.*?)^```", re.DOTALL | re.MULTILINE)
_COMMAND = re.compile(r"(?:^|^\$ |\| )weebill (.*?)(?: [|<>] .*)?$", re.MULTILINE)


def documented():
    for page in PAGES:
        for block in _SHELL_BLOCK.findall(page.read_text(encoding="utf-8")):
            yield from _COMMAND.findall(block)


def unread(line):
    """The words that its command does not take. No file is looked at."""
    command, words = root, shlex.split(line, comments=True)
    while isinstance(command, click.Group):
        _, command, words = command.resolve_command(click.Context(command), words)
    return command.make_parser(click.Context(command)).parse_args(words)[1]


@pytest.mark.parametrize("line", list(documented()))
def test_it_parses(line):
    assert unread(line) == []


def test_lines_are_found_and_a_wrong_one_fails():
    assert "web serve site" in documented()
    assert unread("pull one two") == ["two"]
    for line in ("web sreve", "run --agnet app.py"):
        with pytest.raises(click.UsageError):
            unread(line)
