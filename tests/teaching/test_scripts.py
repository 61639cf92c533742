"""Every line of every script can be played, and teaches what it says."""

import contextlib
import itertools
import re
from collections import Counter
from random import Random

import jsonschema
import pytest

from weebill.teaching.general.scripted.playing import lines_of, played
from weebill.teaching.general.scripted.stage import Stage, scripts
from weebill.teaching.general.wording_files import Unfit


def versions(stages, line):
    for seed, stage in enumerate(stages * 3):
        with contextlib.suppress(Unfit):
            yield played(stage, line, Random(seed))


@pytest.fixture(scope="module")
def by_line():
    found = {}
    for name in scripts():
        stages = [Stage(name, name, Random(seed)) for seed in range(6)]
        for line in lines_of(scripts()[name]):
            found[line] = list(itertools.islice(versions(stages, line), 3))
    return found


@pytest.fixture(scope="module")
def dialogues(by_line):
    return [each for some in by_line.values() for each in some]


def calls_of(dialogue):
    return [call for message in dialogue.messages for call in message.calls]


def test_every_line_can_be_played(by_line):
    assert [line for line, some in by_line.items() if not some] == []


def test_every_call_is_of_an_offered_tool_and_fits_its_schema(dialogues):
    for dialogue in dialogues:
        schemas = {tool.name: tool.parameters for tool in dialogue.tools}
        for call in (*calls_of(dialogue), *(each.call for each in dialogue.candidates)):
            jsonschema.Draft202012Validator(schemas[call.name]).validate(call.arguments)


def test_only_a_misspelt_name_makes_a_call_fail_and_the_next_one_works(dialogues):
    for dialogue in dialogues:
        results = [each for each in dialogue.messages if each.role == "tool"]
        failed = [not each.ok or each.content.startswith('{"error"') for each in results]
        assert not any(failed[1:]), dialogue
        assert any(failed) == bool(dialogue.slips), dialogue


def test_a_request_that_is_declined_or_taken_back_has_no_call(dialogues):
    idle = [e for e in dialogues if e.kind in ("scripted no tool fits", "scripted taken back")]
    assert len({each.kind for each in idle}) == 2
    assert [each for each in idle if calls_of(each)] == []


def test_a_conditional_order_is_carried_out_only_if_its_condition_is_met(dialogues):
    outcomes = Counter()
    for dialogue in dialogues:
        if condition := dialogue.intents[0].condition:
            wrote = any(dialogue.writes[call.name] for call in calls_of(dialogue))
            assert wrote == condition.met, dialogue
            outcomes[wrote] += 1
    assert min(outcomes[True], outcomes[False]) > 10


def test_no_notation_is_left_in_what_is_said(dialogues):
    said = [m.content for each in dialogues for m in each.messages if m.role != "tool"]
    assert [text for text in said if re.search(r"[{}<>\[\]|§]| // | => ", text)] == []
