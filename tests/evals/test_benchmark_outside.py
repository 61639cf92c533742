"""The adapters for outside sets, on made-up files in the sets' layouts."""

import json
import sys
import zipfile

import pytest
from click.testing import CliRunner

from benchmarks import running
from benchmarks.__main__ import main
from benchmarks.contenders import for_suite
from benchmarks.outside import bfcl, bfcl_multi
from benchmarks.suites import cases_of
from weebill import Agent
from weebill.errors import UsageError
from weebill.evals.running.attempt import run_case
from weebill.testing import ScriptedModel, call

FIXTURES = """
areas: [{name: Boat Shed, id: shed}, {name: Loft, id: loft}]
entities:
- {name: Hatch, id: cover.hatch, area: shed, state: false,
   attributes: {supported_features: [cover.CoverEntityFeature.SET_POSITION]}}
- {name: Hatch, id: light.hatch, area: shed, state: on}
- {name: Lantern, id: light.lantern, area: loft,
   attributes: {brightness: 10, color_mode: brightness}}
- {name: Wireless, id: media_player.wireless, area: loft, state: playing}
"""
SENTENCES = """
category: shed
tests:
- sentences: [Raise the hatch, Hatch up]
  expect_changes: {cover.hatch: {state: open}}
  ignore_changes: {cover.hatch: [current_position]}
- sentences: [Douse the lantern, Lantern out]
  setup: {light.lantern: {state: "on"}}
  expect_changes: {light.lantern: {state: "off", attributes: {brightness: null, color_mode: null}}}
- sentences: [Lantern at a fifth, Dim the lantern to 20]
  expect_changes:
    light.lantern: {state: "on", attributes: {brightness: 51, color_mode: brightness}}
- sentences: [Another song]
  setup: {media_player.wireless: {attributes: {media_track: 4}}}
  expect_changes: {media_player.wireless: {attributes: {media_track: 5}}}
"""


def function(name, description="Does it.", **kinds):
    properties = {key: {"type": kind} for key, kind in kinds.items()}
    parameters = {"type": "dict", "properties": properties}
    return {"name": name, "description": description, "parameters": parameters}


def judged(uuid, answer, source="live_multiple_1", **more):
    return {
        "uuid": uuid,
        "source_id": source,
        "question": "When is high water?",
        "correct_answer": answer,
        "answers": {"tool_call": json.dumps({"name": "tide", "arguments": {}})},
        "tools": [json.dumps(function(name, port_name="string")) for name in ("tide", "wind")],
        **more,
    }


def on_even_lines(entries):
    return "".join(
        f"{json.dumps(entry)}\nan odd line, which no parser takes\n" for entry in entries
    )


@pytest.fixture
def data(tmp_path):
    (home := tmp_path / "assist-mini" / "shed").mkdir(parents=True)
    (home / "_fixtures.yaml").write_text(FIXTURES)
    (home / "shed.yaml").write_text(SENTENCES)
    entries = [
        judged("a", "tool_call"),
        judged("b", "request_for_info", held_out_param="port_name"),
        judged("c", "tool_call"),
        judged("d", "cannot_answer"),
        judged("e", "tool_call", "live_simple_1"),
    ]
    (tmp_path / "when2call").mkdir()
    (tmp_path / "when2call/when2call_test_llm_judge.jsonl").write_text(on_even_lines(entries))
    return tmp_path


async def played(suite, id, turns, data=None):
    (case,) = cases_of(suite, "dev", [id], data=data)
    with ScriptedModel(turns) as model:
        record = await run_case(for_suite(Agent(model=model, profile="off"), suite), case)
    assert record.error is None
    return record, model.requests


def test_every_second_sentence_is_held_out_and_a_home_has_one_prompt(data):
    dev, held_out = (cases_of("assist", split, data=data) for split in ("dev", "held-out"))
    assert [case.id for case in dev] == ["shed-1", "shed-3", "shed-5", "shed-7"]
    assert [case.prompt for case in held_out] == [
        "Hatch up",
        "Lantern out",
        "Dim the lantern to 20",
    ]
    (instruction,) = {case.instruction for case in dev + held_out}
    assert "- Hatch (domain: cover, area: Boat Shed)" in instruction
    offered = {tool.name for tool in dev[0].tools(dev[0].state)}
    assert "HassSetPosition" in offered and "HassVacuumStart" not in offered


@pytest.mark.parametrize(
    ("id", "calls", "passes", "wrong_writes"),
    [
        ("shed-1", [call("HassTurnOn", name="hatch", domain="cover")], True, 0),
        ("shed-1", [call("HassTurnOn", area="Boat Shed", domain="cover")], True, 0),
        ("shed-1", [call("HassSetPosition", name="Hatch", position=70)], True, 0),
        ("shed-1", [], False, 0),
        ("shed-1", [call("HassTurnOn", name="Hatch")], False, 0),
        ("shed-1", [call("HassTurnOn", name="The hatch", domain="cover")], False, 0),
        ("shed-1", [call("HassTurnOn", area="Shack", domain="cover")], False, 0),
        ("shed-1", [call("HassTurnOn")], False, 0),
        ("shed-3", [call("HassTurnOff", name="Lantern")], True, 0),
        ("shed-3", [call("HassTurnOff", domain="light")], False, 1),
        ("shed-5", [call("HassLightSet", area="loft", brightness=20)], True, 0),
        ("shed-5", [call("HassLightSet", area="loft", brightness=51)], False, 1),
        ("shed-7", [call("HassMediaNext")], True, 0),
        ("shed-7", [call("HassMediaPause"), call("HassMediaNext")], False, 1),
    ],
)
async def test_a_sentence_is_scored_on_the_whole_home(data, id, calls, passes, wrong_writes):
    record, _ = await played("assist", id, [*calls, "Very well."], data)
    assert (record.passed, record.metrics["wrong_writes"]) == (passes, wrong_writes)


async def test_the_model_can_read_the_state_that_a_case_sets_up(data):
    _, requests = await played("assist", "shed-3", [call("GetLiveContext"), "It is lit."], data)
    lantern = {"name": "Lantern", "domain": "light", "state": "on", "brightness": 10}
    assert lantern in json.loads(requests[-1].messages[-1].content)


def test_when2call_reads_even_lines_without_live_simple(data):
    ids = [[c.id for c in cases_of("when2call", s, data=data)] for s in ("dev", "held-out")]
    assert ids == [["call-a", "ask-b", "decline-d"], ["call-c"]]


@pytest.mark.parametrize(
    ("reply", "passed"),
    [
        (call("tide", port_name="Brest"), ["call"]),
        (call("wind"), []),
        ([call("tide"), call("wind")], []),
        ("¿En qué puerto?", ["ask"]),
        ("I cannot tell. Try example.com/?q=tides.", ["decline"]),
        ("Tell me the name of the port.", ["ask", "decline"]),
    ],
)
async def test_when2call_scores_the_first_calls_or_else_the_reply(data, reply, passed):
    kinds = ("call", "ask", "decline")
    records = [(await played("when2call", kind, [reply], data))[0] for kind in kinds]
    assert [record.tags[0] for record in records if record.passed] == passed


@pytest.mark.parametrize("suite", ["assist", "assist-es", "when2call"])
def test_a_missing_set_is_named_with_its_source(suite, tmp_path):
    with pytest.raises(UsageError, match=r"--data FOLDER.*github\.com"):
        cases_of(suite, "dev")
    with pytest.raises(UsageError, match=r"is missing.*github\.com"):
        cases_of(suite, "dev", data=tmp_path)


def test_a_damaged_set_is_named(data):
    (data / "assist-mini/shed/shed.yaml").write_text("tests: [")
    (data / "when2call/when2call_test_llm_judge.jsonl").write_text("{}")
    for suite, place in (("assist", "shed"), ("when2call", "jsonl")):
        with pytest.raises(UsageError, match=f"{place} is not"):
            cases_of(suite, "dev", data=data)


def test_a_run_says_what_it_took_and_keeps_replayed_results_out_of_tables(data, monkeypatch):
    agent = Agent(model=ScriptedModel(lambda _: "Which port?"), profile="off")
    monkeypatch.setattr(running, "contender", lambda *_: agent)
    out = data / "results"
    command = ["run", "-s", "when2call", "-N", "2", "--data", str(data), "--out", str(out)]
    replayed = CliRunner().invoke(main, [*command, "--replay-cache"]).output
    assert "2 of 3 cases" in replayed and "untimed" in replayed and " s " not in replayed
    for folder in (out, out / running.REPLAYED):
        assert "no such results" in CliRunner().invoke(main, ["table", "--out", str(folder)]).output
    assert "resumed 0" in CliRunner().invoke(main, command).output
    assert "### When2Call" in CliRunner().invoke(main, ["table", "--out", str(out)]).output


LARDER = """
class Larder:
    def _load_scenario(self, scenario, long_context):
        self.jars = scenario["jars"]

    def store(self, jar):
        self.jars.append(jar)
        return {"jars": self.jars}

    def count(self):
        return {"count": len(self.jars)}
"""
BACKEND = """
CLASS_FILE_PATH_MAPPING = {"Larder": "bfcl_eval.larder"}
MULTI_TURN_FUNC_DOC_FILE_MAPPING = {"Larder": "larder.json"}
"""


@pytest.fixture
def wheel(tmp_path, monkeypatch):
    prompts = ["Store the plums.", "Lovely.", "Store the figs, and count the jars."]
    question = {
        "id": "m",
        "question": [[{"role": "user", "content": prompt}] for prompt in prompts],
        "initial_config": {"Larder": {"jars": ["honey"]}},
        "involved_classes": ["Larder"],
    }
    truth = {"id": "m", "ground_truth": [["store('plums')"], [], ["store(jar='figs')", "count()"]]}
    functions = [
        function("store", "A larder. Tool description: Store a jar.", jar="string"),
        function("count", "A larder. Tool description: Count the jars."),
    ]
    files = {
        "__init__.py": "",
        "larder.py": LARDER,
        "constants/__init__.py": "",
        "constants/executable_backend_config.py": BACKEND,
        "data/BFCL_v4_multi_turn_base.json": on_even_lines([question]),
        "data/possible_answer/BFCL_v4_multi_turn_base.json": on_even_lines([truth]),
        "data/multi_turn_func_doc/larder.json": "\n".join(map(json.dumps, functions)),
    }
    with zipfile.ZipFile(path := tmp_path / "made_up.whl", "w") as archive:
        for name, text in files.items():
            archive.writestr(f"bfcl_eval/{name}", text)
    monkeypatch.setattr(bfcl, "wheel", lambda: path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield
    bfcl_multi._functions.cache_clear()
    for name in [name for name in sys.modules if name.startswith("bfcl_eval")]:
        del sys.modules[name]


async def test_a_turn_starts_from_the_right_calls_of_the_earlier_ones(wheel):
    assert [case.id for case in cases_of("bfcl-multi", "dev")] == ["m.1", "m.3"]
    turns = [call("store", jar="figs"), call("count"), "Three."]
    record, (first, *_) = await played("bfcl-multi", "m.3", turns)
    assert record.passed and [each["name"] for each in record.calls] == ["store", "count"]
    system, asked, stored, result, *_, prompt = first.messages
    assert system.content.count("A larder.") == 1
    assert {tool.description for tool in first.tools} == {"Store a jar.", "Count the jars."}
    assert (asked.content, stored.calls[0].arguments) == ("Store the plums.", {"jar": "plums"})
    assert json.loads(result.content) == {"jars": ["honey", "plums"]}
    assert prompt.content == "Store the figs, and count the jars."


@pytest.mark.parametrize(
    ("calls", "failed"),
    [
        ([], ["state", "results"]),
        ([call("store", jar="figs")], ["results"]),
        ([call("store", jar="figs"), call("count"), call("store", jar="eels")], ["state"]),
    ],
)
async def test_a_turn_needs_the_right_state_and_every_result(wheel, calls, failed):
    record, _ = await played("bfcl-multi", "m.3", [*calls, "There."])
    assert [verdict.check for verdict in record.verdicts if not verdict.passed] == failed
