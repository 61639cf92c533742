"""Runs the Python of one Markdown page, top to bottom, in one namespace.

A comment on the line before a block changes what happens to it:

    <!-- file: app.py -->       It is written to that file; Python is then run as if imported.
    <!-- from: tests/x/y.py --> It must be an excerpt of that file, which another test runs.
    <!-- output -->             It must be what the block before it printed.

A comment that opens with a line `<!-- setup` holds Python that runs, but that readers do not see.
"""

import ast
import asyncio
import contextlib
import inspect
import io
import re
import sys
import textwrap
import types
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent
_BLOCK = re.compile(
    r"^[ ]*<!-- setup\n(?P<setup>.*?)^[ ]*-->"
    r"|(?:^[ ]*<!-- (?P<marker>file|from|output)(?:: (?P<path>\S+))? -->\n+)?"
    r"^[ ]*(?P<fence>```+)(?P<language>\w*)[^\n]*\n(?P<code>.*?)^[ ]*(?P=fence)[ ]*$",
    re.DOTALL | re.MULTILINE,
)


@dataclass(frozen=True)
class Snippet:
    code: str
    line: int
    language: str
    marker: str | None
    path: str | None

    @property
    def python(self) -> bool:
        return self.language in ("python", "py")


def snippets(page: Path) -> Iterator[Snippet]:
    text = page.read_text(encoding="utf-8")
    for block in _BLOCK.finditer(text):
        part = "code" if block["fence"] else "setup"
        language = block["language"] if block["fence"] else "python"
        line = text.count("\n", 0, block.start(part))
        yield Snippet(textwrap.dedent(block[part]), line, language, block["marker"], block["path"])


def run(page: Path) -> None:
    # A real module, because dataclasses and type hints look their module up by name.
    module = sys.modules["__page__"] = types.ModuleType("__page__")
    sys.path.insert(0, str(Path.cwd()))
    printed = ""
    for snippet in snippets(page):
        if snippet.marker == "from":
            _check_excerpt(page, snippet)
            continue
        if snippet.marker == "output" and printed.strip() != snippet.code.strip():
            raise AssertionError(f"{page.name}:{snippet.line} is not what was printed:\n{printed}")
        if snippet.marker == "file":
            Path(snippet.path).parent.mkdir(parents=True, exist_ok=True)
            Path(snippet.path).write_text(snippet.code, encoding="utf-8")
        if snippet.python:
            printed = _run_python(page, snippet, vars(module))
            print(printed, end="")


def _run_python(page: Path, snippet: Snippet, names: dict) -> str:
    source = "\n" * snippet.line + snippet.code  # so that a traceback names the page's line
    code = compile(source, page, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        if inspect.iscoroutine(pending := eval(code, names)):
            asyncio.run(pending)
    return printed.getvalue()


def _check_excerpt(page: Path, snippet: Snippet) -> None:
    source = (ROOT / snippet.path).read_text(encoding="utf-8")
    if " ".join(snippet.code.split()) not in " ".join(source.split()):
        raise AssertionError(f"{page.name}:{snippet.line} is not an excerpt of {snippet.path}.")


if __name__ == "__main__":
    run(Path(sys.argv[1]).resolve())
