"""The files of `wording/`, and the templates in them. wording/README.md has the notation."""

from __future__ import annotations

import configparser
import functools
import re
from collections.abc import Mapping
from importlib import resources
from random import Random

LANGUAGES = ("en", "de", "es", "fr", "it", "pt")

WordingRow = Mapping[str, str]

_CHOICE = re.compile(r"\[([^\[\]]*)\]")
_COLUMN = re.compile(r"\n| ; ")


class Unfit(Exception):
    """What was drawn does not suit the application or the language, so another draw is made."""


class _Parser(configparser.RawConfigParser):
    def optionxform(self, optionstr: str) -> str:
        return optionstr


@functools.cache
def table(name: str) -> dict[str, WordingRow]:
    parser = _Parser(delimiters=("=",), comment_prefixes=("//",))
    file = resources.files(__package__).joinpath(f"wording/{name}.ini")
    parser.read_string(file.read_text(encoding="utf-8"), source=file.name)
    return {section: dict(parser[section]) for section in parser.sections()}


@functools.cache
def tables_in(folder: str) -> dict[str, WordingRow]:
    """The sections of all the files of a folder."""
    files = resources.files(__package__).joinpath("wording", folder).iterdir()
    names = sorted(file.name.removesuffix(".ini") for file in files if file.name.endswith(".ini"))
    return {section: row for name in names for section, row in table(f"{folder}/{name}").items()}


@functools.cache
def columns(cell: str) -> dict[str, str]:
    """A cell by language. It has a column for English alone, or one for each language."""
    parts = _COLUMN.split(cell.strip())
    if len(parts) not in (1, len(LANGUAGES)):
        raise ValueError(f"{len(parts)} columns in {cell!r}")
    return dict(zip(LANGUAGES, parts, strict=False))


def choose(template: str, random: Random | None) -> str:
    """One of a template's wordings. Without `random`, the first."""

    def one(options: str) -> str:
        return random.choice(options.split("|")) if random else options.partition("|")[0]

    template, changes = template.strip().replace("\n", "|"), 1
    while changes:
        template, changes = _CHOICE.subn(lambda found: one(found[1]), template)
    return one(template)
