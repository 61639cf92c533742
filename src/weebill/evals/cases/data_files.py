"""Reads a JSON, YAML or TOML file into plain data, keeping text as it was typed."""

from __future__ import annotations

import json
import re
import tomllib
from pathlib import Path
from typing import Any

from weebill.tables import TableError
from weebill.tables.json_text import parse_json
from weebill.tables.lines import encoding_of, lines_of

_LARGEST = 64 << 20


def read_document(path: Path, encoding: str | None) -> Any:
    encoding = encoding_of(path, encoding)
    if path.stat().st_size > _LARGEST:
        raise TableError([f"{path} is over {_LARGEST >> 20} MB. Use JSON Lines or CSV."])
    text = "".join(lines_of(path, encoding))
    try:
        if path.suffix.lower() == ".toml":
            return tomllib.loads(text, parse_float=_Typed)
        return parse_json(text) if path.suffix.lower() == ".json" else _yaml(text)
    except json.JSONDecodeError as error:
        raise TableError([f"{path}, line {error.lineno}: not JSON: {error.msg}."]) from None
    except (ValueError, RecursionError) as error:
        raise TableError([f"{path}: {error}."]) from None


class _Typed(float):
    """A number that reads as it was typed, so that `contains: 12.50` looks for 12.50."""

    def __init__(self, text: str) -> None:
        self._text = text

    def __str__(self) -> str:
        return self._text


def _yaml(text: str) -> Any:
    import yaml

    class Loader(yaml.SafeLoader):
        def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
            keys = [key.value for key, _ in node.value]
            for index, (key, _) in enumerate(node.value):
                if key.value in keys[:index]:
                    problem = f"the key {key.value!r} is there twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            return super().construct_mapping(node, deep)

    # YAML 1.1 would turn no into False, 007 into 7 and 12:30 into 750.
    for kind in ("bool", "int", "float", "timestamp", "value"):
        Loader.add_constructor(f"tag:yaml.org,2002:{kind}", lambda _, node: _scalar(node.value))
    try:
        documents = [each for each in yaml.load_all(text, Loader) if each is not None]
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise ValueError(f"{line}{error.problem}") from None
    except yaml.YAMLError as error:
        raise ValueError(" ".join(str(error).split())) from None
    return documents[0] if len(documents) == 1 else documents


def _scalar(text: str) -> Any:
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if re.fullmatch(r"0|-?[1-9]\d*", text):
        return int(text)
    return _Typed(text) if re.fullmatch(r"-?(0|[1-9]\d*)\.\d+([eE][-+]?\d+)?", text) else text
