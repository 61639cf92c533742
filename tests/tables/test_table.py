import csv
import io
import json
import tracemalloc

import pytest
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from weebill.tables import Table, TableError, inert

CLEAN = 'prompt,contains\n"Où, ça?",café €5\n"two\nlines",x\n'
ROWS = [("Où, ça?", "café €5"), ("two\nlines", "x")]
SEMICOLONS = 'prompt;contains\nOù, ça?;café €5\n"two\nlines";x\n'
PROPERTY = settings(
    max_examples=150, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)


@pytest.fixture
def table(tmp_path):
    def make(content, name="t.csv", require=("prompt",), **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return Table(tmp_path / name, require=require, **options)

    return make


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        CLEAN + "\x1a",
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        *(CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")),
        CLEAN.encode("utf-32"),
        SEMICOLONS,
        SEMICOLONS.replace(";", "\t"),
        SEMICOLONS.replace(";", "|"),
        "sep=;\n" + SEMICOLONS,
        "Cases, as of May;\n;\n\n" + SEMICOLONS + ";\n\n",
        'Prompt\nThe 5" set\n' + CLEAN,
        CLEAN.replace("prompt,contains", ' PROMPT , "Contains",,'),
        CLEAN.replace("€5\n", "€5,,\n\ufeffprompt,contains\n"),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(table, content):
    assert [(row.get("prompt"), row.get("contains")) for row in table(content)] == ROWS


def test_columns_keep_their_names_and_rows_know_their_lines(table):
    found = table('Title\n,Order No,Prompt\n0,007,"a\nb"\n\n1\n')
    assert found.columns == ["column 1", "Order No", "Prompt"]
    assert [(row.line, list(row.cells.values())) for row in found] == [
        (3, ["0", "007", "a\nb"]),
        (6, ["1", "", ""]),
    ]
    assert found.count() == 2


def test_in_a_single_column_a_comma_is_text(table):
    rows = table('prompt\nHello, you; all\n"Say ""hi"", please"\n')
    assert [row.get("prompt") for row in rows] == ["Hello, you; all", 'Say "hi", please']


@pytest.mark.parametrize("require", [("prompt",), ()])
@pytest.mark.parametrize(
    "rows",
    [
        ["Be polite, prompt, and brief"],
        ["Hello", "Be polite, prompt, and brief", "Thanks"],
        ["Be polite, prompt, and brief", "One, two, three", "Red, green, blue"],
        ["fast;prompt;kind", "Hello", "Thanks"],
    ],
)
def test_a_row_that_holds_the_column_s_name_is_no_header(table, rows, require):
    found = table("\n".join(["prompt", *rows]), require=require)
    assert [row.cells for row in found] == [{"prompt": row} for row in rows]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Proszę", "cp1250"),
        ("Dvořák z Čech", "cp1250"),
        ("Привет", "cp1251"),
        ("こんにちは", "shift_jis"),
        ("Müller aus Köln", "cp1252"),
        ("Łukasz z Łodzi", "cp1250"),
        ("Don’t – it’s “fine”", "cp1252"),
        ("Crème brûlée à 6 €", "cp1252"),
    ],
)
def test_an_old_encoding_is_recognised_however_late_it_shows(table, text, encoding):
    *_, last = table(("prompt\n" + "a plain line of English\n" * 10_000 + text).encode(encoding))
    assert last.get("prompt") == text


def test_without_required_columns_titles_are_still_skipped(table):
    assert table("Report\n\na;b\n1;2\n3;4\n", require=()).columns == ["a", "b"]


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("Artikel;Preis, netto\na;1,5\nb;2,5\n", ["Artikel", "Preis, netto"]),
        ("Name, Vorname, Titel;Alter\nA;1\nB;2\n", ["Name, Vorname, Titel", "Alter"]),
        ("shop,size (S|M|L)\na,S\nb,M\n", ["shop", "size (S|M|L)"]),
    ],
)
def test_a_name_may_hold_another_delimiter(table, text, columns):
    assert table(text, require=()).columns == columns


@pytest.mark.parametrize("rows", [1, 100])
@pytest.mark.parametrize("item", ["tea", "Café", "Baker’s dozen"])
@pytest.mark.parametrize(
    ("column", "price"), [("Price", "£0.50"), ("Price", "-£ 3"), ("Price (£)", "1"), ("£m", "2")]
)
def test_a_british_price_list_is_read(table, item, rows, column, price):
    text = f"prompt,{column}\r\n" + f"{item},{price}\r\n" * rows
    assert next(iter(table(text.encode("cp1252")))).cells == {"prompt": item, column: price}


@pytest.mark.parametrize(
    ("names", "encoding"), [(["José", "Zoë"], "cp1252"), (["Ł. Nowak"], "cp1250")]
)
def test_a_few_names_are_read(table, names, encoding):
    content = "\n".join(["name", *names]).encode(encoding)
    assert [row.get("name") for row in table(content, require=())] == names


def test_a_json_array_is_not_taken_for_a_header(table):
    with pytest.raises(TableError, match="Save it as JSON Lines"):
        table('[{"a": 1}, {"b": 2}]', "t.json", require=())


@pytest.mark.parametrize(
    ("rows", "encoding", "shown"),
    [
        (["Gdańsk", "Poznań"], "cp1250", ["Gdańsk", "Gdañsk"]),
        (["Please send it to Paweł before Monday"], "cp1250", ["Paweł", "Pawe³"]),
        (["Please send the parcel to 鈴木 充 before Monday"], "cp932", []),
        (["Größe und Maße für Müller"], "mac-roman", []),
        (["Größe und Maße für Müller"], "cp850", []),
        (["Zażółć gęślą jaźń, proszę śledzić"], "iso8859-2", []),
        # Many encodings agree on the first rows, which are more than a sample holds.
        (["Herbata €5"] * 9000 + ["Łódź €3"], "cp1250", []),
    ],
)
def test_a_doubtful_encoding_is_refused_until_it_is_named(table, rows, encoding, shown):
    content = "\n".join(["prompt", *rows]).encode(encoding)
    with pytest.raises(TableError, match=r"is not UTF-8.*--encoding") as caught:
        table(content)
    assert all(reading in str(caught.value) for reading in shown)
    assert [row.get("prompt") for row in table(content, encoding=encoding)] == rows


def test_sound_rows_come_first_and_then_every_fault(table):
    seen = []
    with pytest.raises(TableError) as caught:
        seen.extend(row.line for row in table('prompt,b\n1,2,3\nok,2\n"a"b,2\nok,2\n"open,2\nx\n'))
    assert seen == [3, 5]
    extra, stray, unclosed = caught.value.faults
    assert "t.csv, line 2: it has 3 cells" in extra
    assert "line 4: text follows a closing quote" in stray
    assert "line 6" in unclosed and "never closed" in unclosed


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("question,answer\n1,2\n", "no header with 'prompt'. It starts with 'question,answer'"),
        ("prompt,Prompt\n", "line 1: two columns are named 'prompt'"),
        (b"PK\x03\x04...", "not an xlsx workbook"),
        (b"%PDF-1.4\n\0\1\2\3\xff", "binary"),
        ("prompt\né\n".encode() + "é\n".encode("cp1252"), "line 3: .* not valid utf-8"),
        ("prompt\n20°C, ½ cup\n".encode("cp1252"), "may be .*--encoding"),
        (b"\xef\xbb\xbfprompt\ncaf\xe9\n", "line 2: this is not valid utf-8 text"),
        (CLEAN.encode("utf-16")[:-1], "not valid utf-16"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(table, content, cause):
    with pytest.raises(TableError, match=cause):
        table(content).count()


def test_paths_that_are_no_file_are_refused(tmp_path):
    with pytest.raises(TableError, match="No such file"):
        Table(tmp_path / "gone.csv")
    with pytest.raises(TableError, match="not a regular file"):
        Table(tmp_path)


def test_an_encoding_can_be_named(table):
    (row,) = table("prompt\nПривет\n".encode("cp1251"), encoding="cp1251")
    assert row.get("prompt") == "Привет"
    with pytest.raises(TableError, match="'latin-99' is not an encoding"):
        table(CLEAN, encoding="latin-99")


def test_json_lines_keep_their_values_and_report_every_bad_line(table):
    found = table('\ufeff{"Prompt": "a", "n": 1}\r\n\r\n{"prompt": "b", "m": [2]}', "t.jsonl")
    assert [row.get("prompt") for row in found] == ["a", "b"]
    assert found.columns == ["Prompt", "n", "prompt", "m"]
    with pytest.raises(TableError) as caught:
        table('{"prompt": \n[1]\n{"q": 1}\n{"prompt": 1, "prompt": 2}\n', "t.jsonl").count()
    causes = ["1: not JSON", "2: not an object", "3: there is no 'prompt'", "4: the key 'prompt'"]
    assert all(c in fault for c, fault in zip(causes, caught.value.faults, strict=True))


def test_memory_does_not_grow_with_the_rows(table):
    found = table("prompt,n\n" + "a fairly ordinary question,1\n" * 20_000)
    tracemalloc.start()
    count, (_, peak) = found.count(), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert count == 20_000 and peak < 200_000


def test_formulas_are_made_inert_and_numbers_are_left():
    assert all(inert(cell) == "'" + cell for cell in ("=1+1", " @x", "-2+3", "+A1", "\tx", "＝1"))
    assert all(inert(cell) == cell for cell in ("", "a=b", "-2", "-2.5"))


CELL = st.text("ab \"',;|\t\né€#=", max_size=8).map(str.strip)


@seed(3)
@PROPERTY
@given(
    rows=st.lists(st.tuples(CELL.filter(bool), CELL, CELL), max_size=6),
    delimiter=st.sampled_from(",;\t|"),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    titles=st.lists(st.sampled_from([[], ["Cases, May; v2"], ["", "", ""]]), max_size=3),
)
def test_whatever_a_csv_writer_saves_is_read_back(
    table, rows, delimiter, ending, encoding, quoting, titles
):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator="\n")
    writer.writerows([*titles, ["Prompt", "b; c", "d, e"], *rows])
    found = table(text.getvalue().replace("\n", ending).encode(encoding))
    assert [tuple(row.cells.values()) for row in found] == rows


@seed(4)
@PROPERTY
@given(rows=st.lists(st.fixed_dictionaries({"prompt": st.text(), "n": st.integers()}), min_size=1))
def test_json_lines_are_read_back(table, rows):
    text = "\n".join(json.dumps(row, ensure_ascii=False) for row in rows)
    assert [row.cells for row in table(text, "t.jsonl")] == rows


@seed(5)
@PROPERTY
@given(start=st.sampled_from([b"", b"prompt,a\n", b'{"', b"\xff\xfe"]), rest=st.binary())
def test_any_bytes_give_rows_or_a_fault_that_names_the_file(table, start, rest):
    try:
        assert all(row.get("prompt") is not None for row in table(start + rest))
    except TableError as error:
        assert all("t.csv" in fault for fault in error.faults)


def test_a_nul_character_is_named_as_the_cause(tmp_path):
    (path := tmp_path / "in.csv").write_bytes("prompt\ncafé\nth\0é\n".encode())
    with pytest.raises(TableError, match="line 3: it holds a NUL"):
        Table(path).count()
