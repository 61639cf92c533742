import gc
import itertools
import shutil
import sqlite3
import subprocess
import sys
import threading
import time
import tracemalloc
from pathlib import Path

import pytest
from evals.support import desk

from weebill import Agent, chain, router, summarizer, tool
from weebill.core.apps import load_app
from weebill.errors import FormatError, UsageError
from weebill.evals import Case, Report, Turn, contains, evaluate, evaluate_async, final_state
from weebill.strategies import Retrieve
from weebill.testing import Delayed, ScriptedModel, call
from weebill.tools import Toolbox

SAMPLES = Path(__file__).parent / "samples"
CASES = [{"prompt": f"say {n}", "contains": str(n)} for n in range(4)]


def interrupted(agent, cases, **options):
    """Runs the cases, and is stopped before one more."""

    def stop(record):
        if next(seen) == len(cases):
            raise InterruptedError

    seen = itertools.count(1)
    with pytest.raises(InterruptedError):
        evaluate(agent, [*cases, {"prompt": "more", "contains": "x"}], on_record=stop, **options)


def test_every_model_meets_every_case_in_every_trial():
    models = [desk(name="echo").model, ScriptedModel(lambda _: "0", name="zero")]
    report = evaluate(desk(), CASES, models=models, trials=2)
    found = [(s.label, s.cases, s.trials, s.passed) for s in report.summaries()]
    assert found == [("echo", 4, 8, 8), ("zero", 4, 8, 2)]
    assert [setup.models for setup in report.setups] == [{"echo": "echo"}, {"zero": "zero"}]
    assert not report


async def test_workflows_and_functions_of_a_model_can_be_evaluated():
    def flow(model):
        return chain(Agent(model=model), str.upper)

    cases = [{"prompt": "a", "matches": "A"}]
    assert await evaluate_async(flow, cases, models=[desk().model])
    with pytest.raises(UsageError, match="no one model to swap"):
        await evaluate_async(flow(None), cases, models=[desk().model])


def test_a_crash_or_a_hang_fails_that_case_alone():
    turns = {"say 0": RuntimeError("boom"), "say 1": Delayed(600), "say 2": "say 2"}
    model = ScriptedModel(lambda request: turns[request.messages[-1].content])
    cases = [CASES[0], CASES[1] | {"timeout": 0.05}, CASES[2]]
    errors = [record.error for record in evaluate(Agent(model=model), cases)]
    assert "boom" in errors[0] and errors[1:] == ["The time limit of 0.05 s ran out.", None]


def test_each_trial_starts_from_its_own_state():
    def tools(state):
        def add() -> str:
            """Add one."""
            state["count"] += 1
            return "ok"

        return [add]

    case = Case("Add", [final_state(count=1)], state={"count": 0}, tools=tools)
    assert evaluate(Agent(model=ScriptedModel([call("add"), "Fine."] * 2)), [case], trials=2)
    assert case.state == {"count": 0}


def test_the_warm_up_is_not_one_of_the_cases():
    model = ScriptedModel(lambda _: "0", grammar=True)
    (record,) = evaluate(Agent("Count.", model=model), CASES[:1])
    assert [request.sampling.max_tokens == 1 for request in model.requests] == [True, False]
    assert record.output_tokens == 1


def test_an_interrupted_run_resumes_even_from_half_a_line(tmp_path):
    def stop(record):
        if record.case == "say 1":
            raise InterruptedError

    out = tmp_path / "out.jsonl"
    with pytest.raises(InterruptedError):
        evaluate(desk(), CASES, out=out, on_record=stop)
    with out.open("ab") as file:
        file.write(b'{"type": "trial", "se')
    agent = desk()
    report = evaluate(agent, CASES, out=out)
    assert (report.resumed, len(agent.model.requests), len(report)) == (2, 2, 4)
    assert list(Report.load(out)) == list(report)


@pytest.mark.parametrize(
    ("agent", "options", "resumed"),
    [
        (desk(), {}, 4),
        (desk("Another instruction."), {}, 0),
        (desk(name="another"), {}, 0),
        (desk(temperature=1), {}, 0),
        (desk(), {"settings": {"data": 2}}, 0),
        (desk(), {"resume": False}, 0),
        (desk(), {"cases": [CASES[0] | {"contains": "say"}, *CASES[1:]]}, 3),
    ],
)
def test_nothing_resumes_across_a_change(tmp_path, agent, options, resumed):
    interrupted(desk(), CASES, out=tmp_path / "out")
    assert evaluate(agent, **{"cases": CASES, **options}, out=tmp_path / "out").resumed == resumed


APP = """
import helpers
from helpers import RATES
ROLE = "Be brief."
PRICES = {"tea": 2}

class Till:
    def total(self):
        return 1

till = Till()

def price(item: str) -> float:
    return helpers.rounded(PRICES[item] * RATES["tax"]) + till.total()

agent = desk(lambda state: ROLE).replace(tools=[price])
"""
HELPERS = "RATES = {'tax': 1.1}\ndef rounded(value):\n    return round(value, 2)\n"


@pytest.mark.parametrize(
    ("old", "new", "resumed"),
    [
        ("class Till", "# A comment.\nclass Till", 4),
        ("brief", "kind", 0),
        ('"tea": 2', '"tea": 3', 0),
        ("return 1", "return 5", 0),
        ("1.1", "1.2", 0),
        ("value, 2", "value, 0", 0),
    ],
)
def test_nothing_resumes_across_a_change_to_what_a_tool_uses(
    tmp_path, monkeypatch, old, new, resumed
):
    def agent_in(folder, *edit):
        folder.mkdir()
        (folder / "helpers.py").write_text(HELPERS.replace(*edit))
        (folder / "app.py").write_text("from evals.support import desk" + APP.replace(*edit))
        monkeypatch.syspath_prepend(folder)
        sys.modules.pop("helpers", None)
        return load_app(folder / "app.py")

    interrupted(agent_in(tmp_path / "before", old, old), CASES, out=tmp_path / "out")
    report = evaluate(agent_in(tmp_path / "after", old, new), CASES, out=tmp_path / "out")
    del sys.modules["helpers"]
    assert report.resumed == resumed


def test_a_finished_run_is_run_again_and_takes_the_place_of_the_last(tmp_path):
    out = tmp_path / "new" / "out"
    interrupted(desk(), CASES, out=out)
    runs = [evaluate(desk(), cases, out=out) for cases in (CASES, CASES, CASES[:2])]
    assert [report.resumed for report in runs] == [4, 0, 0]
    assert list(Report.load(out)) == list(runs[-1])
    assert [path.stat().st_mode & 0o777 for path in (out, out.parent)] == [0o600, 0o700]


def test_a_report_shows_the_reply_of_the_turn_that_failed():
    case = Case(
        turns=[Turn("first words", [contains("x")]), "last words"], checks=[contains("last")]
    )
    report = evaluate(desk(), [case], traces="none")
    assert "turn 1 reply: first words" in str(report) and "reply: last" not in str(report)
    assert "<dt>Reply 1</dt><dd><pre>\nfirst words" in report.to_html()


def test_a_tool_that_is_cut_off_by_the_time_limit_has_its_time_and_ends():
    threads = []

    def hang() -> None:
        threads.append(threading.current_thread())
        while True:
            time.sleep(0.01)

    agent = Agent(tools=[hang], model=ScriptedModel([call("hang")]), step_timeout=3600)
    (record,) = evaluate(agent, CASES[:1], timeout=1, warm_up=False)
    (ended,) = [event for event in record.trace if event["type"] == "tool_result"]
    assert (record.stop_reason, record.tool_seconds) == ("timeout", ended["seconds"])
    assert "unfinished" not in Report([record]).to_html()
    threads[0].join()


def says(name="scripted"):
    return ScriptedModel(lambda _: "a", name=name)


def calls_itself(text):
    box = Toolbox()
    agent = Agent(text, tools=box, model=says())
    for name in "xyz":
        box.register(agent, name=name)
    return agent


@pytest.mark.parametrize(
    "made",
    [
        lambda text: router({"a": str}, {"a": text}, model=says()),
        lambda text: router({"a": str}, model=says(text)),
        lambda text: summarizer(model=says(text)),
        lambda text: desk().replace(tools=[Agent(text, description="Helps.", model=says())]),
        lambda text: desk().replace(tools=Toolbox([tool(lambda: 1, name="n", description=text)])),
        lambda text: desk(strategy=Retrieve(lambda query, limit: [], nothing=text)),
        calls_itself,
    ],
)
def test_nothing_resumes_across_a_change_to_a_part(tmp_path, made):
    for text, resumed in (("x", 1), ("y", 0)):
        interrupted(made("x"), CASES[:1], out=tmp_path / text)
        assert evaluate(made(text), CASES[:1], out=tmp_path / text).resumed == resumed


def test_the_models_of_all_parts_are_recorded_without_credentials():
    helper = Agent(name="helper", model=says("sub"), escalate_to="https://me:secret@example.com/v1")
    flow = chain(
        helper, desk().replace(tools=[Agent(model=says("inner"))]), summarizer(model=says("s"))
    )
    report = evaluate(flow, CASES[:1])
    assert set(report.setups[0].models) == {"sub", "scripted", "inner", "s"}
    assert "secret" not in report.to_json()


def test_a_case_can_make_and_check_a_sqlite_database():
    def tools(state):
        db = state["db"] = sqlite3.connect(":memory:")

        def find_order(id: str) -> str:
            db.execute("CREATE TABLE seen AS SELECT ?", (id,))
            return "shipped"

        return [find_order]

    def was_seen(trial):
        return trial.state["db"].execute("SELECT * FROM seen").fetchall() == [("A-1",)]

    (record,) = evaluate(desk(), [Case("Find A-1", [was_seen], tools=tools)])
    assert record.failures == []


def test_a_check_that_exits_fails_only_its_case():
    report = evaluate(desk(), [Case("hi", [lambda _: sys.exit(1)]), CASES[0]])
    assert [record.passed for record in report] == [False, True]


def test_two_runs_cannot_share_a_file(tmp_path):
    async def again(trial):
        await evaluate_async(desk(), CASES, out=tmp_path / "out")

    (record,) = evaluate(desk(), [Case("hi", [again])], out=tmp_path / "out")
    assert "Another run is writing" in record.failures[0]


@pytest.mark.parametrize("name", ["results-v1.jsonl", "report-v1.json"])
def test_version_1_still_opens(name):
    report = Report.load(SAMPLES / name)
    assert [(r.case, r.passed, r.text, r.calls[0]["arguments"]) for r in report] == [
        ("Find A-1", True, "It is shipped.", {"id": "A-1"}),
        ("Find A-2", False, "It is delayed by 3 days.", {"id": "A-2"}),
    ]
    assert report.setups[0].settings["instruction"] == "Order desk."


def test_a_newer_or_foreign_file_is_refused_untouched(tmp_path):
    newer, foreign, report = (tmp_path / name for name in ("new.jsonl", "mine.jsonl", "r.json"))
    for path, sample in [(newer, "results-v1.jsonl"), (report, "report-v1.json")]:
        path.write_text((SAMPLES / sample).read_text().replace('"version": 1', '"version": 2', 1))
    foreign.write_text('{"prompt": "hi"}')
    before = [path.read_bytes() for path in (newer, foreign, report)]
    with pytest.raises(FormatError, match="version 2 of the weebill-eval-results"):
        evaluate(desk(), CASES, out=newer)
    with pytest.raises(FormatError, match="not a weebill-eval-results"):
        evaluate(desk(), CASES, out=foreign)
    with pytest.raises(FormatError, match="version 2 of the weebill-eval-report"):
        evaluate(desk(), CASES).save(report)
    assert [path.read_bytes() for path in (newer, foreign, report)] == before


def test_a_run_adds_to_a_file_of_version_1_and_loses_nothing(tmp_path):
    out = Path(shutil.copy(SAMPLES / "results-v1.jsonl", tmp_path))
    evaluate(desk(name="later"), CASES, out=out)
    assert [(s.label, s.trials) for s in Report.load(out).summaries()] == [
        ("scripted", 2),
        ("later", 4),
    ]


def test_private_runs_write_scores_and_no_content(tmp_path, monkeypatch):
    monkeypatch.setenv("WEEBILL_PRIVATE", "1")
    cases = [Case("Find PLANTED", [contains("PLANTED-2")]), Case("PLANTED", [contains("planted")])]
    report = evaluate(desk("PLANTED"), cases, out=tmp_path / "out", traces="all")
    for name in ("r.html", "r.md", "r.json"):
        report.save(tmp_path / name)
    assert "PLANTED" in str(report)
    assert [b"PLANTED" in file.read_bytes().upper() for file in tmp_path.iterdir()] == [False] * 4
    interrupted(desk("PLANTED"), cases, out=tmp_path / "out")
    again = evaluate(desk("PLANTED"), cases, out=tmp_path / "out")
    assert again.resumed == 2
    assert [(r.case, r.passed) for r in again] == [("Find PLANTED", False), ("PLANTED", True)]


def test_records_are_not_held_in_memory(tmp_path):
    agent = Agent(model=ScriptedModel(lambda _: "x" * 50_000, record=False), profile="off")
    sizes = []

    def measure(record):
        if record.case in ("19", "79"):
            gc.collect()
            sizes.append(tracemalloc.get_traced_memory()[0])

    cases = [{"prompt": str(n), "equals": "y"} for n in range(80)]
    tracemalloc.start()
    try:
        assert len(evaluate(agent, cases, out=tmp_path / "out", on_record=measure)) == 80
    finally:
        tracemalloc.stop()
    assert sizes[1] - sizes[0] < 500_000  # the 60 replies alone are 3 MB


def test_a_case_can_name_a_tool_that_is_in_a_toolbox():
    agent = desk()
    boxed = agent.replace(tools=Toolbox(agent.tools))
    assert evaluate(boxed, [{"prompt": "Find A-1", "tools": "find_order", "contains": "shipped"}])


def test_a_run_that_filled_the_disk_goes_on_while_its_error_is_still_held(tmp_path):
    script = f"""
import resource
from evals.support import desk
from weebill import WeebillError
from weebill.evals import evaluate

_, most = resource.getrlimit(resource.RLIMIT_FSIZE)
cases = [{{"prompt": f"say {{n}}", "contains": str(n)}} for n in range(20)]
resource.setrlimit(resource.RLIMIT_FSIZE, (5000, most))
try:
    evaluate(desk(), cases, out={str(tmp_path / "out.jsonl")!r})
except WeebillError as error:
    resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))
    report = evaluate(desk(), cases, out={str(tmp_path / "out.jsonl")!r})
    print(error, report.passed, len(report), 0 < report.resumed < 20)
"""
    said = subprocess.check_output(
        [sys.executable, "-c", script], cwd=SAMPLES.parents[1], text=True
    )
    assert said.startswith(f"Cannot write results to {tmp_path / 'out.jsonl'}: File too large.")
    assert said.endswith(" True 20 True\n")
