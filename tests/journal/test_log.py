import codecs
import datetime as dt
import shutil
import tracemalloc
from decimal import Decimal
from pathlib import Path

import pytest
from journal.shop import Shop
from storage.support import full_disk, python

from weebill.core.errors import FormatError
from weebill.journal import Journal, JournalError

SAMPLE = Path(__file__).with_name("format_1")
WRITER = """
import sys
from weebill.journal import Journal
@Journal(sys.argv[1]).track
def note(writer: str, number: int, padding: str) -> None: ...
for number in range(int(sys.argv[3])):
    note(sys.argv[2], number, "x" * 9000)
    print(number, flush=True)
"""


def test_writers_share_a_journal_and_one_of_them_is_killed(tmp_path):
    path, damaged = tmp_path / "j", []
    others = [python(WRITER, path, name, 25) for name in "ab"]
    with python(WRITER, path, "killed", 10**9) as victim:
        confirmed = [victim.stdout.readline() for _ in range(5)]
        victim.kill()
        confirmed += victim.stdout.readlines()
    assert [len(each.communicate()[0].split()) for each in others] == [25, 25]
    numbers = {"a": [], "b": [], "killed": []}
    for change in Journal(path, on_damage=damaged.append).changes():
        numbers[change.arguments["writer"]].append(change.arguments["number"])
    assert numbers["a"] == numbers["b"] == list(range(25))
    assert numbers["killed"][: len(confirmed)] == list(range(len(confirmed)))
    assert len(damaged) <= 1


@pytest.mark.parametrize("kept", [1, 5, 40, -2])
@pytest.mark.parametrize("whole_lines", [0, 2])
def test_a_torn_last_line_is_reported_and_loses_nothing_else(tmp_path, whole_lines, kept):
    damaged = []
    shop = Shop(tmp_path, on_damage=damaged.append)
    shop.set_price("tea", Decimal(1))
    lines = shop.journal.path.read_bytes().splitlines(keepends=True)
    shop.journal.path.write_bytes(b"".join(lines[:whole_lines]) + lines[0][:kept])
    shop.set_price("jam", Decimal(2))
    assert [each.target for each in shop.journal.changes()] == ["tea"] * (whole_lines // 2) + [
        "jam"
    ]
    assert damaged == [whole_lines + 1]


def test_a_full_disk_refuses_the_call_and_leaves_the_log_whole(shop):
    shop.set_price("tea", Decimal(1))
    before = shop.journal.path.read_bytes()
    with full_disk(at=len(before) + 20), pytest.raises(JournalError, match="cannot be written"):
        shop.set_price("tea", Decimal(2))
    assert (shop.prices, shop.journal.path.read_bytes()) == ({"tea": 1}, before)


def test_a_disk_that_fills_during_the_call_leaves_its_plan(shop):
    with full_disk(at=300), pytest.raises(JournalError, match="ran, so do not retry"):
        shop.set_price("tea", Decimal(2))
    assert [plan.arguments["price"] for plan in shop.journal.unfinished()] == [shop.prices["tea"]]


@pytest.fixture
def sample(tmp_path):
    return Shop(shutil.copytree(SAMPLE, tmp_path / "sample"))


def test_format_1_opens_and_is_undone(sample):
    book, tea = sample.journal.changes()
    assert book.arguments == {"when": dt.date(2026, 3, 1), "key": b"\0\xff", "seats": 10**30}
    assert book.result == "long " * 200
    assert (tea.before, tea.after) == (None, Decimal("2.50"))
    assert sample.journal.undo_sync() == [tea]
    assert sample.prices == {}


def test_a_journal_that_an_editor_has_saved_reads_the_same(sample):
    clean, path = list(sample.journal.events()), sample.journal.path
    path.write_bytes(codecs.BOM_UTF8 + path.read_bytes().replace(b"\n", b"\r\n\r\n").strip())
    sample.set_price("rye", Decimal(1))
    assert list(Journal(path, on_damage=pytest.fail).events())[:-2] == clean


@pytest.mark.parametrize(
    ("rewrite", "message"),
    [
        (lambda text: text.replace('"format":1', '"format":2'), "version 2 of the journal"),
        (lambda text: text + '{"format":2,"x":"' + "y" * 9000 + '"}\n', "version 2 of the journal"),
        (lambda _: "Dear diary,\n", "not a journal"),
        (lambda _: '{"format":"weebill.session","version":1}', "not a journal"),
    ],
)
def test_other_files_are_refused_untouched(sample, rewrite, message):
    path, prices = sample.journal.path, sample.prices
    path.write_text(text := rewrite(path.read_text()))
    for act in (sample.journal.undo_sync, lambda: sample.set_price("jam", Decimal(1))):
        with pytest.raises(FormatError, match=message):
            act()
    assert (path.read_text(), sample.prices) == (text, prices)


def test_filtering_holds_one_line_at_a_time(shop):
    shop.set_price("tea", Decimal(1))
    shop.journal.path.write_bytes(shop.journal.path.read_bytes() * 2500)
    tracemalloc.start()
    count = sum(1 for _ in shop.journal.events(phase="commit"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 2500
    assert peak < shop.journal.path.stat().st_size / 5


@pytest.mark.parametrize(
    "line", ['{"format":1e999}', '{"format":1,"id":5,"time":3,"phase":"commit","tool":null}']
)
def test_a_line_of_the_wrong_types_counts_as_damaged(tmp_path, line):
    path, damaged = tmp_path / "journal.ndjson", []
    journal = Journal(path, on_damage=damaged.append)

    @journal.track
    def note() -> None: ...

    note()
    path.write_text(f"{path.read_text()}{line}\n")
    assert ([event.tool for event in journal.changes()], damaged) == (["note"], [3])
