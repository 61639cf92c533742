import asyncio
from decimal import Decimal
from pathlib import Path

import pytest
from journal.shop import Shop

from weebill import Agent
from weebill.core.errors import UsageError
from weebill.journal import Journal, JournalError, Reverse, UndoRefused
from weebill.plans import Plan, Step
from weebill.testing import ScriptedModel, call


def run(tools, *calls):
    agent = Agent(tools=tools, model=ScriptedModel([*calls, "Done."]))
    assert all(each.ok for each in agent.run_sync("Price tea at 2 or 3, and jam at 4.").calls)


def price(item, amount):
    return call("store", item=item, price=amount)


def test_undo_walks_back_one_change_at_a_time_after_a_restart(shop, tmp_path):
    shop.set_price("tea", Decimal("1.10"))
    shop.set_price("tea", Decimal(2))
    for expected in ({"tea": Decimal("1.10")}, {}):
        (undone,) = Shop(tmp_path).journal.undo_sync()
        assert shop.prices == expected
    with pytest.raises(UndoRefused, match="nothing to undo"):
        shop.journal.undo_sync()
    with pytest.raises(UndoRefused, match="undone already"):
        shop.journal.undo_sync(undone.id)
    with pytest.raises(UndoRefused, match="no event 'abc'"):
        shop.journal.undo_sync("abc")


def test_a_whole_run_is_undone_and_no_other(shop):
    run([shop.set_price], price("tea", 2))
    run([shop.set_price], price("tea", 3), price("jam", 4), price("tea", 2))
    log = shop.journal.path.read_bytes()
    assert len(shop.journal.undo_sync(run="last", dry_run=True)) == 3
    assert shop.journal.path.read_bytes() == log
    assert [e.arguments["price"] for e in shop.journal.undo_sync(run="last")] == [2, 4, 3]
    assert shop.prices == {"tea": 2}


def test_what_has_changed_since_refuses_the_whole_run(shop):
    run([shop.set_price], price("tea", 3), price("jam", 4))
    shop.store("tea", Decimal(9))
    with pytest.raises(UndoRefused, match="tea has changed since"):
        shop.journal.undo_sync(run="last")
    assert shop.prices == {"tea": 9, "jam": 4}
    shop.journal.undo_sync(run="last", force=True)
    assert shop.prices == {}
    assert list(shop.journal.events(target="tea"))[-1].before == 9


def test_an_undo_is_recorded_only_once_its_reverse_has_worked(journal):
    rooms, outage = [], [True]

    def cancel(room: int) -> None:
        if outage:
            raise ConnectionError("the desk is closed")
        rooms.remove(room)

    @journal.track(reverse=lambda change: Reverse(cancel, room=change.result), target=lambda _: "x")
    def book() -> int:
        rooms.append(len(rooms) + 1)
        return rooms[-1]

    book(), book()
    first, second = journal.changes()
    with pytest.raises(UndoRefused, match="needs the tool 'cancel'"):
        journal.undo_sync()
    with pytest.raises(UndoRefused, match="Undo that first"):
        journal.undo_sync(first.id, tools=[cancel])
    with pytest.raises(JournalError, match=r"not undone.*the desk is closed"):
        journal.undo_sync(tools=[cancel])
    assert list(journal.changes()) == [first, second]
    outage.clear()
    journal.undo_sync(tools=[cancel])
    assert (rooms, list(journal.changes())) == ([1], [first])


def test_an_irreversible_change_is_passed_over_only_on_request(shop):
    @shop.journal.track
    def announce() -> None: ...

    run([shop.set_price, announce], price("tea", 2), call("announce"))
    with pytest.raises(UndoRefused, match="has no reverse"):
        shop.journal.undo_sync(run="last")
    shop.journal.undo_sync(run="last", skip_irreversible=True)
    assert shop.prices == {}


async def test_two_undos_of_one_change_run_its_reverse_once(shop, tmp_path):
    shop.set_price("tea", Decimal(1))
    (change,) = shop.journal.changes()
    undos = [Shop(tmp_path).journal.undo(change.id) for _ in "12"]
    outcomes = await asyncio.gather(*undos, return_exceptions=True)
    assert {type(each) for each in outcomes} == {list, UndoRefused}


def test_a_tool_s_files_are_put_back_when_it_fails_and_when_it_is_undone(journal, tmp_path):
    @journal.track(files=lambda change: change["path"])
    def scribble(path: str, fail: bool) -> None:
        Path(path).write_text("scribble")
        if fail:
            raise RuntimeError("half-way")

    file = tmp_path / "a.bin"
    file.write_bytes(b"\0\xff")
    with pytest.raises(RuntimeError):
        scribble(str(file), True)
    assert file.read_bytes() == b"\0\xff"
    scribble(str(file), False)
    Journal(journal.path).undo_sync()
    assert file.read_bytes() == b"\0\xff"


@pytest.fixture
def busy(shop):
    for item in ("tea", "jam", "rye", "undone"):
        shop.set_price(item, Decimal("1.10"))
    shop.journal.undo_sync()
    with pytest.raises(ValueError, match="negative"):
        shop.set_price("failed", Decimal(-1))
    return shop.journal


def replica(trouble=None):
    applied = []

    def store(item: str, price: Decimal) -> None:
        if item == "jam" and trouble:
            raise trouble.pop()
        applied.append((item, price))

    return [store], applied


def test_replay_applies_standing_commits_once_for_each_destination(busy):
    tools, applied = replica()
    assert len(busy.replay_sync(tools, dry_run=True)) == 3
    assert applied == []
    busy.replay_sync(tools)
    assert Journal(busy.path).replay_sync(tools) == []
    assert applied == [(item, Decimal("1.10")) for item in ("tea", "jam", "rye")]
    assert [e.target for e in busy.replay_sync(tools, into="b", target="jam")] == ["jam"]
    with pytest.raises(UsageError, match="want of the tools store"):
        busy.replay_sync([], into="c")


def test_replay_stops_at_a_failure_and_goes_on_from_there(busy):
    tools, applied = replica([OSError("offline")])
    with pytest.raises(JournalError, match="offline") as stopped:
        busy.replay_sync(tools)
    assert [each.target for each in stopped.value.done] == ["tea"]
    busy.replay_sync(tools)
    assert [item for item, _ in applied] == ["tea", "jam", "rye"]


@pytest.mark.parametrize(("choice", "rest"), [("retry", ["jam", "rye"]), ("skip", ["rye"])])
def test_an_interrupted_replay_does_not_guess(busy, choice, rest):
    tools, applied = replica([KeyboardInterrupt()])
    with pytest.raises(KeyboardInterrupt):
        busy.replay_sync(tools)
    with pytest.raises(JournalError, match="may or may not"):
        busy.replay_sync(tools)
    busy.replay_sync(tools, interrupted=choice)
    assert busy.replay_sync(tools) == []
    assert [item for item, _ in applied] == ["tea", *rest]


def test_replaying_with_the_tracked_tool_adds_no_changes(shop, busy):
    shop.file.unlink()
    busy.replay_sync([shop.set_price])
    assert (list(shop.prices), len(list(busy.changes()))) == (["tea", "jam", "rye"], 3)


def test_undoing_a_run_reads_each_line_a_fixed_number_of_times(journal, monkeypatch):
    @journal.track(reverse=lambda c: Reverse("put", **c.arguments), target=lambda c: c["key"])
    def put(key: int) -> None: ...

    Plan([Step(f"s{n}", "put", {"key": n % 7}) for n in range(40)]).bind([put]).run_sync("")
    parsed, parse = [], journal._history.log._parse
    monkeypatch.setattr(
        journal._history.log, "_parse", lambda line: parsed.append(line) or parse(line)
    )
    assert len(journal.undo_sync(run="last")) == 40
    assert max(map(parsed.count, parsed)) <= 5


def test_without_a_target_a_later_call_of_the_tool_is_not_overwritten(journal):
    level = [0]

    @journal.track(reverse=lambda change: Reverse("dim", to=change.result))
    def dim(to: int) -> int:
        before, level[0] = level[0], to
        return before

    dim(3), dim(7)
    first, _ = journal.changes()
    with pytest.raises(UndoRefused, match="may have changed since"):
        journal.undo_sync(first.id)
    assert level == [7]
    journal.undo_sync(), journal.undo_sync(first.id)
    assert level == [0]
