"""The Python in the README and the manual runs. snippets.py describes the markers."""

import os
import re
import subprocess
import sys

import pytest
import snippets
from snippets import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def run_page(page, folder, **variables):
    return subprocess.run(
        [sys.executable, snippets.__file__, str(page)],
        cwd=folder,
        env={**os.environ, "WEEBILL_OFFLINE": "1", "PYTHONUTF8": "1", **variables},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
    )


def has_python(page):
    return any(snippet.python or snippet.marker for snippet in snippets.snippets(page))


@pytest.mark.real_model
@pytest.mark.parametrize("page", list(filter(has_python, PAGES)), ids=lambda page: page.stem)
def test_page_runs(page, tmp_path, tiny_model):
    done = run_page(page, tmp_path, WEEBILL_MODEL=tiny_model)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_failing_snippet_is_reported_at_its_line(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "<!-- setup\nimport asyncio\n-->\n"
        "<!-- file: limit.txt -->\n```text\n3\n```\n"
        "```python\nlimit = await asyncio.sleep(0, int(open('limit.txt').read()))\n```\n"
        "```python\nassert limit == 4, limit\n```\n"
    )
    error = run_page(page, tmp_path).stderr
    assert 'page.md", line 12' in error
    assert "AssertionError: 3" in error


def test_an_excerpt_must_match_its_file(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("<!-- from: pyproject.toml -->\n```python\nname = 'other'\n```\n")
    assert "is not an excerpt of pyproject.toml" in run_page(page, tmp_path).stderr


def test_shown_output_must_be_what_was_printed(tmp_path):
    page = tmp_path / "page.md"
    for shown, code in (("4", 0), ("5", 1)):
        page.write_text(f"```python\nprint(2 + 2)\n```\n<!-- output -->\n```text\n{shown}\n```\n")
        assert run_page(page, tmp_path).returncode == code


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    broken = []
    for page in [*PAGES, ROOT / "CHANGELOG.md"]:
        text = page.read_text(encoding="utf-8")
        for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", text):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert not broken
