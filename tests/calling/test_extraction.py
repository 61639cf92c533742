"""A typed answer holds no optional fact that the text does not."""

import json

import pytest
from calling.small_model import asked, notices, run
from pydantic import BaseModel

from weebill import Agent
from weebill.testing import ScriptedModel


class Parcel(BaseModel):
    sender: str
    boxes: int
    kilos: int | None = None
    fee: float | None = None
    phone: str | None = None
    note: str | None = None
    fragile: bool | None = None


def extract(text, written, output=Parcel, **answers):
    answer = json.dumps({"sender": "Eva Lund", "boxes": 3, **written})
    return run(text, [], [answer], agent={"output": output}, **answers)


def test_invented_and_placeholder_values_come_back_as_none():
    written = {"kilos": 3, "fee": 100.0, "phone": "555-0100", "note": "N/A", "fragile": False}
    result = extract("Eva Lund sends 3 boxes.", written)
    assert result.output == Parcel(sender="Eva Lund", boxes=3)
    assert notices(result, "fields_dropped")[0]["fields"] == written


def test_stated_values_stay():
    written = {"kilos": 12, "phone": "555 0123", "fragile": True}
    text = "Eva Lund (555-0123) schickt 3 Kisten Glas, zwölf Kilo."
    result = extract(text, written, given="yes", flag="yes")
    assert result.output == Parcel(sender="Eva Lund", boxes=3, **written)


def test_a_lost_decimal_point_is_put_back():
    assert extract("Eva Lund, 3 boxes, 4.99 fee", {"fee": 499.0}).output.fee == 4.99


def test_the_model_has_to_go_through_every_field():
    result = extract("Eva Lund sends 3 boxes.", {})
    assert asked(result, "output")[0].constraint["required"] == list(Parcel.model_fields)


def test_a_field_that_may_be_absent_but_not_null_is_left_out():
    fields = {"sender": {"type": "string"}, "boxes": {"type": "integer"}, "to": {"type": "string"}}
    schema = {"type": "object", "properties": fields, "required": ["sender", "boxes"]}
    for guess in (None, "unknown"):
        result = extract("Eva Lund sends 3 boxes.", {"to": guess}, output=schema)
        assert result.output == {"sender": "Eva Lund", "boxes": 3}


def test_what_is_to_be_made_up_is_not_checked():
    assert extract("Invent a parcel.", {"kilos": 9}, from_text="no").output.kilos == 9


def test_every_model_is_told_to_write_null():
    with ScriptedModel(['{"sender": "Eva", "boxes": 3}']) as model:
        Agent(model=model, output=Parcel).run_sync("Eva sends 3 boxes.")
    assert "write null" in model.requests[0].messages[0].content


@pytest.mark.parametrize(("flag", "kept"), [("no", False), ("unknown", None)])
def test_a_flag_that_the_text_denies_stays_false(flag, kept):
    assert (
        extract("Eva Lund, 3 boxes, sturdy.", {"fragile": False}, flag=flag).output.fragile is kept
    )


@pytest.mark.parametrize(
    ("text", "note", "kept"),
    [
        ("Eva Lund sends 3 boxes, 1,280 yen.", "2021-01-01", False),
        ("Eva Lund sends 3 boxes on 9 May.", "2021-05-09", True),
        ("It is 2021. Eva Lund sends 3 boxes tomorrow.", "2021-05-09", True),
    ],
)
def test_a_yes_does_not_keep_a_date_of_which_the_text_has_nothing(text, note, kept):
    assert extract(text, {"note": note}, given="yes").output.note == (note if kept else None)


def test_a_figure_is_not_copied_into_a_second_field_as_text():
    assert extract("Eva Lund, 3 boxes.", {"phone": "3"}).output.phone is None


@pytest.mark.parametrize(("text", "kilos"), [("Eva Lund, 3 boxes.", None), ("Invent a parcel.", 9)])
def test_a_model_that_cannot_judge_is_held_to_a_text_that_has_its_subject(text, kilos):
    written = json.dumps({"sender": "Eva Lund", "boxes": 3, "kilos": 9})
    model = ScriptedModel([written], name="smollm2-360m", family="smollm2-360m", profile="strict")
    assert Agent(model=model, output=Parcel).run_sync(text).output.kilos == kilos


def test_a_figure_that_stands_twice_may_fill_two_fields():
    assert extract("Eva Lund, 3 boxes, 3 kilos.", {"kilos": 3}).output.kilos == 3
