import dataclasses
import datetime as dt
import enum
import json
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from weebill.core.errors import FormatError, UsageError
from weebill.journal import Codec, Journal, JournalError, Reverse
from weebill.journal.codecs import JournalCodecs

ZONES = st.sampled_from([None, dt.UTC, ZoneInfo("Australia/Perth"), ZoneInfo("Europe/Oslo")])
TEXT = st.text(st.characters(), max_size=8) | st.sampled_from(["$", "value", "\ud83d\udc26"])
KEYS = TEXT | st.integers() | st.dates() | st.binary(max_size=8) | st.none()
LEAVES = st.one_of(
    KEYS,
    st.booleans(),
    st.integers(-(10**40), 10**40),
    st.floats(),
    st.decimals(),
    st.datetimes(timezones=ZONES),
    st.times(timezones=ZONES),
    st.timedeltas(),
    st.uuids(),
    st.binary(max_size=8).map(bytearray),
    st.frozensets(KEYS, max_size=1),
    st.sets(KEYS, max_size=1),
)
VALUES = st.recursive(
    LEAVES,
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(KEYS, inner),
    max_leaves=8,
)


def stored(value):
    codecs = JournalCodecs()
    return codecs.decode(json.loads(json.dumps(codecs.encode(value), allow_nan=False)))


@settings(
    derandomize=True,
    max_examples=300,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
@given(VALUES)
@example({"$": "bytes", "value": "AA=="})
@example([Decimal("1.10"), -0.0, 2**53, Path("a/b")])
@example(dt.datetime(2026, 10, 25, 2, 30, fold=1, tzinfo=ZoneInfo("Europe/Oslo")))
def test_values_come_back_with_their_types(value):
    assert repr(stored(value)) == repr(value)


def test_an_integer_too_long_to_print():
    assert stored(7**9000) == 7**9000


@dataclasses.dataclass
class Share:
    part: Fraction
    since: dt.date


FRACTION = Codec("fraction", Fraction, Fraction.as_integer_ratio, lambda pair: Fraction(*pair))
SHARE = Codec("share", Share, lambda share: [share.part, share.since], lambda pair: Share(*pair))


def test_codecs_compose_and_a_missing_one_is_named(tmp_path):
    def allot(share: Any) -> None: ...

    share, path = Share(Fraction(1, 3**50), dt.date(2026, 1, 2)), tmp_path / "j"
    Journal(path, codecs=[SHARE, FRACTION]).track(allot)(share)
    (change,) = Journal(path, codecs=[SHARE, FRACTION]).changes()
    assert change.arguments == {"share": share}
    with pytest.raises(FormatError, match="codec 'fraction'"):
        next(Journal(path, codecs=[SHARE]).changes()).arguments  # noqa: B018
    with pytest.raises(UsageError, match="already named"):
        Journal(path, codecs=[dataclasses.replace(SHARE, name="date")])


def test_what_cannot_be_written_is_refused_before_the_tool_runs(journal):
    seen, loop = [], []
    loop.append(loop)

    @journal.track
    def keep(value: Any) -> None:
        seen.append(value)

    for value, cause in ((object(), "no codec for object"), (loop, "contains itself")):
        with pytest.raises(JournalError, match=f"keep was not run.*{cause}"):
            keep(value)
    assert seen == []


class Size(enum.Enum):
    BIG = "big"


@dataclasses.dataclass
class Box:
    size: Size
    due: dt.date


def test_dataclasses_and_enums_reach_a_reverse_as_themselves(journal):
    unpacked = []

    def unpack(box: Box) -> None:
        unpacked.append(box)

    @journal.track(reverse=lambda change: Reverse(unpack, box=change["box"]))
    def pack(box: Box) -> None: ...

    pack(box := Box(Size.BIG, dt.date(2026, 1, 2)))
    journal.undo_sync(tools=[unpack])
    assert unpacked == [box]
