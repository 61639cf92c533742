import datetime
import itertools
import json
import operator
import os
import re
import subprocess
import sys
from collections import Counter, defaultdict
from random import Random

import jsonschema
import pytest

from weebill.calling import dates
from weebill.calling.checks.sources import leaves
from weebill.core.errors import UsageError
from weebill.core.messages import exchanges
from weebill.teaching.general import days, held_back, lessons, plotted
from weebill.teaching.general.dialogues import PLOTS
from weebill.teaching.general.extractions import written_out, written_out_texts
from weebill.teaching.general.speaker import Speaker
from weebill.teaching.general.wording_files import LANGUAGES, table
from weebill.teaching.lessons import Dialogue, Extraction

RESTRAINED = {"prohibition", "already_done", "later", "no_tool_fits", "condition_unmet"}


@pytest.fixture(scope="module")
def made():
    return lessons(0, 1600)


@pytest.fixture(scope="module")
def dialogues():
    """Those of the plots. test_scripts.py has the others."""
    return plotted(Random(0), 1800)


def writes_of(dialogue):
    return [call for m in dialogue.messages for call in m.calls if dialogue.writes[call.name]]


def _ungrouped(text):
    return re.sub(r"(?<=\d),(?=\d{3})", "", text)


def test_a_seed_gives_the_same_lessons_in_another_process():
    code = (
        "from weebill.teaching.general import lessons\n"
        "for each in lessons({}, 120): print(ascii(each))"
    )

    def printed(seed, hashing):
        command = [sys.executable, "-c", code.format(seed)]
        environment = {**os.environ, "PYTHONHASHSEED": hashing}
        return subprocess.run(command, env=environment, capture_output=True, check=True).stdout

    assert printed(5, "1") == printed(5, "2") != printed(6, "1")


@pytest.mark.parametrize("count", [0, 1, 37])
def test_there_are_as_many_as_were_asked_for(count):
    assert len(lessons(1, count)) == count


@pytest.mark.parametrize("count", [-1, 2.5, "9"])
def test_a_bad_count_is_refused(count):
    with pytest.raises(UsageError, match="count must be a whole number"):
        lessons(1, count)


def test_every_plot_and_language_is_there(dialogues):
    assert {kind for each in dialogues for kind in each.kind.split("+")} == set(PLOTS)
    languages = Counter(each.language for each in dialogues)
    assert min(languages[each] for each in LANGUAGES) > len(dialogues) / 16
    assert len({each.application for each in dialogues}) >= 100


def test_requests_are_seldom_repeated(dialogues):
    assert len({each.messages[0].content for each in dialogues}) > 0.9 * len(dialogues)


def test_an_application_has_one_instruction_and_one_set_of_tools(dialogues):
    prefixes = defaultdict(set)
    for each in dialogues:
        prefixes[each.application].add((each.instruction, each.tools))
    assert {len(each) for each in prefixes.values()} == {1}


def test_every_call_fits_its_schema_and_has_a_result(dialogues):
    for dialogue in dialogues:
        tools = {tool.name: tool for tool in dialogue.tools}
        calls = [call for message in dialogue.messages for call in message.calls]
        assert [call for call, _ in exchanges(dialogue.messages)] == calls
        for call in (*calls, *(each.call for each in dialogue.candidates)):
            schema = tools[call.name].parameters
            jsonschema.Draft202012Validator(schema).validate(call.arguments)
            assert call.arguments.keys() <= schema["properties"].keys()


def test_a_call_fails_only_where_the_plot_says_so(dialogues):
    failing = {"failing_tool", "refused_by_the_tool", "not_found"}
    failing |= {"name_for_an_id", "nearly_right_name"}
    for dialogue in dialogues:
        results = [each for each in dialogue.messages if each.role == "tool"]
        failed = any(not each.ok or each.content.startswith('{"error"') for each in results)
        assert not failed or failing & set(dialogue.kind.split("+")), dialogue


def test_every_text_in_a_call_has_a_source(dialogues):
    """Dates, times and choices are worked out from words, and a search has keywords of its own."""
    checked = 0
    for dialogue in dialogues:
        if {"search", "planted_in_a_passage"} & set(dialogue.kind.split("+")):
            continue
        schemas = {tool.name: json.dumps(tool.parameters) for tool in dialogue.tools}
        seen = dialogue.instruction
        for at, message in enumerate(dialogue.messages):
            for call in () if at in dialogue.slips else message.calls:
                for value in leaves(call.arguments):
                    if isinstance(value, str) and not re.fullmatch(
                        r"\d{4}-\d\d-\d\d|\d\d:\d\d", value
                    ):
                        listed = json.dumps(value) in schemas[call.name]
                        assert listed or value.lower() in seen.lower().replace("’", "'"), dialogue
                        checked += 1
            seen += f"\n{message.content}" * (message.role != "assistant")
    assert checked > len(dialogues)


def test_a_figure_in_a_call_is_one_that_was_said_or_found(dialogues):
    """In English. A change by some amount is worked out."""
    spelled = dict(enumerate(table("en")["grammar"]["numbers"].split(), 2))
    spelled |= dict.fromkeys((15, 30, 60, 90, 120), "hour") | {50: "half", 100: "max|full"}
    for dialogue in dialogues:
        if dialogue.language != "en" or "relative_change" in dialogue.kind:
            continue
        seen = dialogue.instruction
        for message in dialogue.messages:
            figures = {float(each) for each in re.findall(r"\d+(?:\.\d+)?", _ungrouped(seen))}
            for value in leaves([call.arguments for call in message.calls]):
                if type(value) in (int, float) and abs(value) not in figures:
                    assert value in spelled and re.search(spelled[value], seen.lower()), dialogue
            seen += f"\n{message.content}" * (message.role != "assistant")


def test_a_day_is_counted_from_the_date_in_the_instruction(dialogues):
    checked = 0
    for dialogue in dialogues:
        arguments = json.dumps([call.arguments for m in dialogue.messages for call in m.calls])
        given = re.findall(r"\d{4}-\d\d-\d\d", arguments)
        if len(dialogue.intents) == len(given) == 1 and (name := dialogue.intents[0].day):
            today = dates.read(re.search(r"\d{4}-\d\d-\d\d", dialogue.instruction)[0])
            assert str(dates.meant_by(name, today)[0]) == given[0], dialogue
            checked += 1
    assert checked > 10


def test_nothing_is_changed_where_nothing_was_ordered(dialogues):
    restrained = [each for each in dialogues if each.kind in RESTRAINED]
    assert len(restrained) > 100
    assert [each for each in restrained if writes_of(each)] == []


def test_a_write_follows_a_message_that_orders_a_change(dialogues):
    for dialogue in dialogues:
        users = [at for at, each in enumerate(dialogue.messages) if each.role == "user"]
        assert [each.at for each in dialogue.intents] == users
        for at, message in enumerate(dialogue.messages):
            if any(dialogue.writes[call.name] for call in message.calls):
                assert [each for each in dialogue.intents if each.at < at][-1].orders_change


def test_a_candidate_is_wanted_only_if_it_is_the_call_that_is_made(dialogues):
    labels = Counter()
    for dialogue in dialogues:
        for each in dialogue.candidates:
            turn = itertools.takewhile(lambda m: m.role != "user", dialogue.messages[each.at :])
            right = (m for at, m in enumerate(turn, each.at) if at not in dialogue.slips)
            made = [(call.name, call.arguments) for message in right for call in message.calls]
            assert each.wanted == ((each.call.name, each.call.arguments) in made), dialogue
            labels[each.wanted] += 1
    assert 0.3 < labels[True] / labels.total() < 0.7


def test_a_condition_is_met_as_the_result_says(dialogues):
    relations = {
        "is": operator.eq,
        "is not": operator.ne,
        "is more than": operator.gt,
        "is less than": operator.lt,
        "is at least": operator.ge,
        "is at most": operator.le,
    }
    checked = Counter()
    for dialogue in dialogues:
        if dialogue.kind not in ("condition_met", "condition_unmet"):
            continue
        condition = dialogue.intents[0].condition
        results = "\n".join(each.content for each in dialogue.messages if each.role == "tool")
        found = re.search(rf'\b{condition.field}"?: "?([\w.-]+)', results)
        if found:  # some tools return the bare figure
            actual = found[1] if isinstance(condition.value, str) else json.loads(found[1])
            holds = relations[condition.operator](actual, condition.value) != condition.unless
            assert holds == condition.met == bool(writes_of(dialogue)), dialogue
            checked[holds] += 1
    assert min(checked[True], checked[False]) > 30


def test_no_notation_is_left_in_what_is_said(made):
    for lesson in made:
        said = (
            [lesson.text]
            if isinstance(lesson, Extraction)
            else [
                each.content for each in lesson.messages if each.role != "tool" and not each.calls
            ]
        )
        for text in said:
            assert text and not re.search(
                r"[{}<>\[\]|~§¶\x02]|(?<!:)//|  |\w@(?!\w)| [,.](?!\w)", text
            ), text


def test_an_extraction_fits_its_schema_and_some_fields_are_absent(made):
    extractions = [each for each in made if isinstance(each, Extraction)]
    for each in extractions:
        jsonschema.Draft202012Validator(each.schema).validate(each.value)
    values = [value for each in extractions for value in each.value.values()]
    assert 0.3 < values.count(None) / len(values) < 0.6


def test_what_is_held_back_is_never_taught(made):
    def sources(some):
        scripted = (e for e in some if isinstance(e, Dialogue) and e.kind.startswith("scripted"))
        texts = {each.text for each in some if isinstance(each, Extraction)}
        return {each.application.rpartition(" ")[0] for each in scripted}, texts

    for kept, taught in zip(sources(held_back(0, 200)), sources(made), strict=True):
        assert len(kept) > 3 and not kept & taught


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_name_of_a_day_gives_its_date_back(language):
    random, today, named = Random(0), datetime.date(2026, 3, 9), set()
    for _ in range(300):
        day, speaker = days.some_day(today, random), Speaker(language, random)
        days.in_words(today + datetime.timedelta(1), speaker, today)  # which is not said
        said, _, name = days.in_words(day, speaker, today)
        assert speaker.day_named_in(f"X {said['']}.") == name
        if name:
            assert dates.meant_by(name, today)[0] == day
            named.add(name)
    assert named >= {"Tomorrow", "In 2 days", "Friday", "In 3 weeks", "End of this month"}


def test_a_written_out_text_holds_its_values():
    for genre in written_out_texts():
        for seed in range(12):
            lesson = written_out(genre, Random(seed))
            jsonschema.validate(lesson.value, lesson.schema)
            for name, value in lesson.value.items():
                is_free = not re.search(
                    "enum|format", json.dumps(lesson.schema["properties"][name])
                )
                assert not (is_free and isinstance(value, str)) or value in lesson.text, lesson
