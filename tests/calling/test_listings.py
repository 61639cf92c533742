"""A list is checked alike, in whatever shape a tool gives it."""

import pytest
from calling.small_model import asked, call, made, run

from weebill.calling.checks.listings import lists_in

SHAPES = {
    "lines": "Ana (38 ms)\nBen (417 ms)\nCy (140 ms)",
    "labels": "- Ana, ms: 38\n- Ben, ms: 417\n- Cy, ms: 140",
    "csv": "name,ms\nAna,38\nBen,417\nCy,140",
    "strings": ["Ana: 38 ms", "Ben: 417 ms", "Cy: 140 ms"],
    "objects": {"hits": [{"n": "Ana", "ms": 38}, {"n": "Ben", "ms": 417}, {"n": "Cy", "ms": 140}]},
    "keyed": {"Ana": {"ms": 38}, "Ben": {"ms": 417}, "Cy": {"ms": 140}},
}
LIST = call("find_players")


def kick(player: str) -> str:
    return "gone"


def kicked(listed, prompt, *names, **answers):
    def find_players():
        return listed

    steps = [LIST, *(call("kick", player=name) for name in names), "Done."]
    result = run(prompt, [find_players, kick], steps, "transcript", **answers)
    return [each[1] for each in made(result)[1:]], result


@pytest.mark.parametrize("shape", SHAPES)
def test_the_users_rule_is_applied_to_any_shape(shape):
    gone, result = kicked(SHAPES[shape], "Kick the slowest.", "Cy", "Ben", rule="largest ms")
    assert gone == ["Ben"]
    assert '"\\"Ben\\""' in asked(result, "decide")[2].constraint


def test_a_rule_that_points_to_the_other_end_than_the_model_is_put_to_the_user():
    gone, result = kicked(SHAPES["lines"], "Kick the worst.", "Ben", rule="smallest ms")
    assert not gone and result.text.endswith("(player: Ben)?")


def test_a_tuple_is_picked_by_the_users_words():
    listed = [["a41", "castle"], ["e7b", "dragon"]]
    means = lambda question: "yes" if "e7b" in question else "no"  # noqa: E731
    assert kicked(listed, "The dragon one.", "a41", "e7b", rule="by name", means=means)[0] == [
        "e7b"
    ]


def test_a_condition_is_tested_on_the_line_that_the_call_is_about():
    def outcome(name):
        prompt, test = f"Kick {name} if over 100.", "if ms is more than 100"
        return kicked(SHAPES["lines"], prompt, name, conditional="yes", test=test)[0]

    assert (outcome("Ana"), outcome("Cy")) == ([], ["Cy"])


@pytest.mark.parametrize("text", ["a: 900 MB\nb: 2 GB", "a: 1.200\nb: 900", "a: 007\nb: 012"])
def test_figures_that_cannot_be_compared_stay_text(text):
    (rows,) = lists_in(text)
    assert any(isinstance(row["column 2"], str) for row in rows)


@pytest.mark.parametrize("text", ["", "One line.", "\n\n", '"\n"', "a\0b\nc\0d", ",\n,", "(\n)"])
def test_text_that_is_no_list_has_no_record_with_a_figure(text):
    assert all(isinstance(v, str) for rows in lists_in(text) for r in rows for v in r.values())


def test_a_name_that_was_looked_up_is_written_as_its_id():
    def find_staff() -> list:
        return [{"id": "usr_562", "name": "Eleni Pappas"}, {"id": "usr_204", "name": "Ola Wrona"}]

    def assign(staff_id: str) -> str:
        return "ok"

    steps = [call("find_staff"), call("assign", staff_id="eleni"), "Done."]
    assert made(run("Give it to Eleni.", [find_staff, assign], steps))[1] == ("assign", "usr_562")


@pytest.mark.parametrize("given", ["ana@x.com", "Bob", "4411"])
def test_what_a_record_only_mentions_is_not_replaced_by_its_id(given):
    def find_users() -> list:
        return [{"id": "u7", "name": "Ana", "mail": "ana@x.com", "boss": "Bob", "at": "4411 Main"}]

    def notify(user_id: str) -> str:
        return "ok"

    steps = [call("find_users"), call("notify", user_id=given), "Done."]
    assert ("notify", "u7") not in made(run(f"Tell {given}.", [find_users, notify], steps))


def test_an_open_quotation_in_a_long_list_is_no_error():
    assert len(list(lists_in(['"a', *["b" * 1000] * 200]))) == 1
