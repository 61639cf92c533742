"""Users' data reaches the model whole and labelled, and the model's values reach the tool exact."""

import collections
import contextlib
import dataclasses
import json
import sqlite3
from decimal import Decimal
from typing import Annotated, Any

import numpy as np
import pandas as pd
import pytest
from pydantic import Field

from weebill import Agent, tool
from weebill.calling import Profile
from weebill.testing import ScriptedModel, call
from weebill.tools import call_tool

Ride = collections.namedtuple("Ride", "city fare")
FRAME = pd.DataFrame({"city": ["Oslo", "Lima"], "fare": [5, 7]})
RIDES = [{"city": "Oslo", "fare": 5}, {"city": "Lima", "fare": 7}]


@dataclasses.dataclass
class Report:
    rides: Any


def shown(function):
    model = ScriptedModel([call("look"), "Ok."])
    Agent(tools=[tool(function, name="look")], model=model).run_sync("Look.")
    return json.loads(model.requests[1].messages[-1].content)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (FRAME, RIDES),
        (FRAME.set_index("city"), RIDES),
        (FRAME.set_index("city")["fare"], RIDES),
        (FRAME.iloc[1], RIDES[1]),
        (FRAME[FRAME.fare > 5], [{"index": 1, **RIDES[1]}]),
        (FRAME.iloc[:0], []),
        (
            FRAME.iloc[:1].groupby("city").agg({"fare": ["sum", "max"]}),
            [{"city": "Oslo", "fare sum": 5, "fare max": 5}],
        ),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), [{"a": 1, "a (2)": 2}]),
        (
            pd.DataFrame({"day": pd.to_datetime(["2026-03-01", None]), "n": [np.nan, 1.5]}),
            [{"day": "2026-03-01T00:00:00", "n": None}, {"day": None, "n": 1.5}],
        ),
        (
            pd.Series([1, 2], index=["a", "a"]),
            [{"index": "a", "value": 1}, {"index": "a", "value": 2}],
        ),
        (pd.Series([0.1, None], dtype="float32"), [0.1, None]),
        (pd.Series([1, None], dtype="Int64"), [1, None]),
        ([Ride("Oslo", 5), Ride("Lima", 7)], RIDES),
        (Report([Ride("Oslo", np.int64(5))]), {"rides": RIDES[:1]}),
        ({"rides": FRAME, "last": pd.NaT}, {"rides": RIDES, "last": None}),
        (np.array([("Oslo", 5), ("Lima", 7)], dtype=[("city", "U4"), ("fare", int)]), RIDES),
        ([np.float32(0.1), np.bool(True), np.eye(1)], [0.1, True, [[1.0]]]),
        (np.array(["2026-03-01", "NaT"], "M8[ns]"), ["2026-03-01T00:00:00.000000000", None]),
    ],
)
def test_a_result_keeps_its_labels(value, expected):
    assert shown(lambda: value) == expected


async def test_a_call_s_text_has_the_labels_too():
    record = await call_tool(tool(lambda: [Ride("Oslo", 5)], name="look"))
    assert json.loads(record.text) == RIDES[:1]


def test_database_rows_and_cursors_keep_every_column():
    query = "SELECT 1 AS id, 2 AS id, 'Oslo' AS city"
    expected = [{"id": 1, "id (2)": 2, "city": "Oslo"}]
    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        assert shown(lambda: database.execute(query)) == expected
        database.row_factory = sqlite3.Row
        assert shown(lambda: database.execute(query).fetchall()) == expected


def test_text_in_annotated_describes_a_parameter():
    def book(
        nights: Annotated[int, "How long.", Field(gt=0)],
        floor: Annotated[int, "Which floor."] | None = None,
        room: Annotated[str, "ignored", Field(description="The room.")] = "",
    ): ...

    fields = tool(book).parameters["properties"]
    assert [each["description"] for each in fields.values()] == [
        "How long.",
        "Which floor.",
        "The room.",
    ]


DIGITS = "1.234567890123456789"
AS_JSON = f'{{"exact": {DIGITS}, "near": {DIGITS}, "free": {{"n": [{DIGITS}]}}}}'


@pytest.mark.parametrize(
    ("first", "options"),
    [
        (f'<tool_call>{{"name": "pay", "arguments": {AS_JSON}}}</tool_call>', {}),
        (f'[{{"name": "pay", "arguments": {AS_JSON}}}]', {"native_tools": False}),
        (
            f'Call: pay(exact={DIGITS}, near={DIGITS}, free={{"n": [{DIGITS}]}})',
            {"native_tools": False, "grammar": True},
        ),
    ],
    ids=["native", "guided", "transcript"],
)
def test_a_decimal_keeps_every_digit(first, options):
    got = []

    def pay(exact: Decimal, near: float, free: dict):
        got.extend([exact, near, free["n"][0]])

    model = ScriptedModel(lambda _: "[]" if got else first, **options)
    profile = Profile.named("off", small_questions=True)
    Agent(tools=[pay], model=model, profile=profile).run_sync("Pay.")
    assert got == [Decimal(DIGITS), float(DIGITS), float(DIGITS)]
    assert [type(each) for each in got] == [Decimal, float, float]
