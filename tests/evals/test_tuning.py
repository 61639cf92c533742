import json
import shutil
from pathlib import Path

import pytest
from evals.support import desk

from weebill import Agent
from weebill.cli import main
from weebill.errors import ModelError
from weebill.evals import RecordedModel, evaluate
from weebill.evals.tuning import cases as tuning_cases
from weebill.evals.tuning import tuner
from weebill.testing import FakeServer, ScriptedModel, call

SAMPLE = Path(__file__).parent / "samples" / "tuning-v1.json"
RESERVE_377, RESERVE_918 = (call("reserve_book", book_id=id) for id in ("B-377", "B-918"))
SOLUTIONS = {
    "look-up": [call("find_book", title="Salt Orchard"), "On shelf F12."],
    "choice": [call("opening_hours", branch="hilltop"), "At 11:00."],
    "action": [RESERVE_918, "Reserved."],
    "optional given": [call("renew_loan", loan_id="L-61", weeks=3), "Renewed."],
    "optional absent": [call("renew_loan", loan_id="L-83"), "Renewed."],
    "number words": [call("book_study_room", people=4, hours=2), "You have Linnet."],
    "chain": [call("find_book", title="Winter Beekeeping"), RESERVE_377, "Reserved."],
    "several": [call("reserve_book", book_id="B-204"), call("renew_loan", loan_id="L-61"), "Done."],
    "condition": [call("find_book", title="Winter Beekeeping"), "No copy is free."],
    "no tool needed": ["Shakespeare."],
    "small talk": ["Goodbye!"],
    "no tool fits": ["I can't do that."],
    "failing tool": [call("renew_loan", loan_id="L-17"), "It cannot be renewed."],
    "missing argument": ["For how many people?"],
    "follow-up": ["From 11.", call("opening_hours", branch="harbour"), "9:00 to 17:00."],
    "follow-up action": ["Yes.", RESERVE_918, "Reserved."],
}


@pytest.fixture(autouse=True)
def file(tmp_path, monkeypatch):
    monkeypatch.setenv("WEEBILL_HOME", str(tmp_path))
    return tmp_path / "tuning.json"


def is_native(agent, model=None):
    agent.run_sync("Hello")
    return bool((model or agent.model).requests[0].tools)


def only_native():
    """It says that it has no native tools, and yet solves the suite with them alone."""
    cases = {case.conversation[0].prompt: case.id for case in tuning_cases.suite()}

    def play(request):
        if not request.tools:
            return "Hm."
        first = next(each.content for each in request.messages if each.role == "user")
        said = sum(each.role == "assistant" for each in request.messages)
        return [*SOLUTIONS[cases[first]], "Hm."][min(said, len(SOLUTIONS[cases[first]]))]

    return ScriptedModel(play, native_tools=False)


def test_each_case_has_a_solution_and_fails_without_it():
    script = [turn for case in tuning_cases.suite() for turn in SOLUTIONS[case.id]]
    right = evaluate(Agent(model=ScriptedModel(script)), tuning_cases.suite())
    assert [(record.case, record.failures) for record in right.failures()] == []
    idle = evaluate(Agent(model=ScriptedModel(lambda _: "Done.")), tuning_cases.suite())
    assert [record.case for record in idle if record.passed] == ["small talk"]


async def test_the_winner_is_remembered_and_agents_use_it():
    tuned = await tuner.tune(only_native(), timeout=60)
    assert (tuned.winner.calling, tuned.winner.passed, len(tuned.scores)) == ("native", 16, 4)

    def agent(name="scripted", **options):
        model = ScriptedModel(lambda _: "Hi.", name=name, native_tools=False)
        return desk(**options).replace(model=model)

    assert not is_native(agent())
    tuner.remember(tuned)
    assert is_native(agent())
    assert not is_native(agent(calling="guided")) and not is_native(agent("other"))
    tuner.forget("scripted")
    assert not is_native(agent())


@pytest.mark.parametrize(("passed", "winner"), [(9, "gentle"), (11, "gentle"), (12, "strict")])
def test_one_case_does_not_unseat_the_default(passed, winner):
    same = {"calling": "native", "cases": 16, "errors": 0, "seconds": 1}
    own = tuner.Score(profile="gentle", is_default=True, passed=10, **same)
    other = tuner.Score(profile="strict", is_default=False, passed=passed, **same)
    assert tuner.best_of([own, other]).profile == winner


async def test_a_model_that_keeps_failing_is_not_tuned():
    with pytest.raises(ModelError, match=r"nothing is remembered.*down"):
        await tuner.tune(ScriptedModel(lambda _: ModelError("down")), timeout=60)


def test_version_1_applies_and_stops_a_resume(file, tmp_path):
    cases = [{"prompt": "Hello", "contains": "Hello"}]
    evaluate(desk(), cases, out=tmp_path / "out")
    shutil.copy(SAMPLE, file)
    assert not is_native(desk())
    assert evaluate(desk(), cases, out=tmp_path / "out").resumed == 0


def test_a_recording_replays_where_nothing_is_tuned(file, tmp_path):
    shutil.copy(SAMPLE, file)
    real = desk().model
    assert not is_native(desk().replace(model=RecordedModel(tmp_path / "r", real)), real)
    file.unlink()
    assert desk().replace(model=RecordedModel(tmp_path / "r")).run_sync("Hello").text


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [('"version": 1', '"version": 2', "version 2"), ('"guided"', "", "damaged")],
)
def test_an_unreadable_file_stops_no_agent_and_is_left_alone(file, capsys, old, new, cause):
    file.write_text(text := SAMPLE.read_text().replace(old, new, 1))
    notices = [e for e in desk().run_sync("Hello").events if e.type == "notice"]
    assert notices[0].kind == "tuning_ignored" and cause in notices[0].data["reason"]
    assert main(["tune", "smollm2-135m"]) == main(["tune", "scripted", "--forget"]) == 64
    assert cause in capsys.readouterr().err and file.read_text() == text


def test_the_command_tunes_a_server_and_forgets_it(file, capsys):
    with FakeServer(lambda _: "Sorry, no.") as server:
        assert main(["tune", server.url]) == 0
    assert "That is its own setting" in capsys.readouterr().out
    (name,) = json.loads(file.read_text())["models"]
    assert main(["tune", "unknown", "--forget"]) == 64 and name in capsys.readouterr().err
    assert main(["tune", name, "--forget"]) == 0
    assert json.loads(file.read_text())["models"] == {}
