import re

from weebill.workspace import Workspace


def test_a_line_deep_in_a_large_log_is_found_and_read(use, folder):
    (folder / "app.log").write_bytes((b"fine " * 200 + b"\n") * 11_000 + b"disk FULL\nend\n")
    assert use("grep", text="disk full").text.startswith("app.log:11001: disk FULL")
    assert use("read_file", path="app.log", start_line=11_001).text == "disk FULL\nend"


def test_one_long_line_is_paged_to_its_end(use, folder):
    line = ",".join(map(str, range(2000)))
    (folder / "data.json").write_text(line)
    pages, place = [], {}
    while True:
        page, _, note = use("read_file", path="data.json", **place).text.partition("\n")
        pages.append(page)
        if not (place := {k: int(v) for k, v in re.findall(r"(start_\w+) (\d+)", note)}):
            break
    assert "".join(pages) == line and len(pages) == 3


def test_a_match_in_a_huge_line_says_where_to_read(use, folder):
    (folder / "one").write_text("x" * (2**20 - 3) + "needle" + "y" * 99)
    column = int(re.match(r"one:1 \(from column (\d+)\)", use("grep", text="needle").text)[1])
    assert "xneedley" in use("read_file", path="one", start_column=column).text


def test_what_was_not_searched_is_said(use, folder, tmp_path):
    (folder / "recipe").write_bytes("20°C, ½ cup".encode("cp1252"))
    assert use("grep", text="cup").text.startswith("recipe:1:")
    (folder / "scan.pdf").write_bytes(b"%PDF-1.4\n\0\xff")
    missed = use("grep", text="½").text
    assert missed.startswith("No searched file") and "recipe is not UTF-8" in missed
    assert "scan.pdf" in missed and "photo.bin" not in missed
    assert "encoding=" in use("read_file", path="recipe").text
    named = Workspace(folder, journal=tmp_path / "other.ndjson", encoding="cp1252")
    assert use(named.tools("read_file")[0], path="recipe").text == "20°C, ½ cup"
