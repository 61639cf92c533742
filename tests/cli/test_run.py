import json
import os
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest

from weebill.errors import ModelError
from weebill.testing import FakeServer, cut_off


def test_in_a_pipe_standard_output_holds_the_answer_alone(desk):
    assert desk("find_order A-1") == (0, "It is shipped.\n", "noise from the tool\n")


def test_verbose_shows_the_workings_on_standard_error(desk):
    _, out, err = desk("-v", "find_order A-1")
    assert out == "It is shipped.\n"
    assert 'find_order(id="A-1")' in err
    assert "tokens: " in err


def test_with_both_streams_in_one_log_the_totals_start_a_line():
    with FakeServer(["It is shipped."]) as server:
        command = [sys.executable, "-m", "weebill", "run", "-v", "--no-log", "-m", server.url, "Hi"]
        logged = subprocess.check_output(command, stderr=subprocess.STDOUT, text=True)
    assert "It is shipped.\ntokens: " in logged


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_the_prompt_can_come_from_standard_input(desk, encoding):
    piped = "café\r\nau lait\r\n".encode(encoding)
    assert desk(stdin=piped).out == "Heard: café\nau lait\n"
    assert desk("Read:", "-", stdin=piped).out == "Heard: Read:\n\ncafé\nau lait\n"


def test_json_gives_one_document_whatever_a_tool_prints(desk):
    result = desk("find_order A-1", "--output", "json").json
    assert (result["text"], result["stop_reason"]) == ("It is shipped.", "done")
    assert result["calls"][0]["arguments"] == {"id": "A-1"}
    assert (result["totals"]["model_calls"], result["totals"]["tool_calls"]) == (2, 1)


def test_every_line_of_ndjson_fits_the_published_schema(weebill):
    events = weebill("run", "-a", "desk.py:flow", "find_order A-1", "--output", "ndjson").lines
    validator = jsonschema.Draft202012Validator(weebill("schema").json)
    for event in events:
        validator.validate(event)
    assert {"model_call", "tool_call", "tool_result", "draft"} < {each["type"] for each in events}
    assert events[-1]["result"]["text"] == "IT IS SHIPPED."
    assert not validator.is_valid(events[0] | {"type": "tool_call"})


def test_fields_choose_from_the_result(desk):
    chosen = ("find_order A-1", "--fields", "stop_reason,totals.tool_calls")
    assert desk(*chosen).out == "done\t1\n"
    assert desk(*chosen, "--output", "json").json == {"stop_reason": "done", "totals.tool_calls": 1}


def test_a_dry_run_asks_no_model_and_writes_nothing(weebill, home):
    with FakeServer([]) as server:
        plan = weebill("run", "-a", "desk.py", "-m", server.url, "--dry-run", "--output=json", "Hi")
    assert (plan.json["model"], plan.json["prompt"]) == (server.url, "Hi")
    assert plan.json["tools"] == ["find_order", "refund", "nap"]
    assert not home.exists()


def test_a_json_request_carries_history_and_a_schema(weebill):
    history = [{"role": "user", "content": "Two"}, {"role": "assistant", "content": "Noted."}]
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
    with FakeServer(['{"n": 2}']) as server:
        request = {"prompt": "Which?", "history": history, "schema": schema, "model": server.url}
        jsonschema.validate(request, weebill("schema", "request").json)
        ran = weebill("run", "--json", "--output", "json", stdin=json.dumps(request))
    assert ran.json["output"] == {"n": 2}
    assert history[0] in server.requests[0]["messages"]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("session", "../../etc/x"),
        ("session", "a?b=c"),
        ("session", "a%2e"),
        ("session", "x" * 65),
        ("log", "a\x1b[2J"),
        ("docs", "nowhere"),
        ("model", "a\nb"),
    ],
)
def test_ids_and_paths_are_checked_alike_as_flags_and_as_json(desk, home, name, value):
    as_flag = desk("Hi", f"--{name}", value)
    as_json = desk("--json", stdin=json.dumps({"prompt": "Hi", name: value}))
    assert (as_flag.code, as_json.code) == (64, 64)
    assert as_json.err.partition(f"'{name}': ")[2] in as_flag.err.partition("': ")[2] != ""
    assert not home.exists()


@pytest.mark.parametrize(
    ("words", "stdin", "cause"),
    [
        ([], " \n", "no prompt"),
        ([], b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\1\0", "not text"),
        ([], b"a\0\0\0b", "not text"),
        pytest.param([], b"a" * 10_000_001, "limit of 10 MB", id="huge"),
        (["--json"], "{", "not JSON"),
        pytest.param(["--json"], "[" * 100_000, "not JSON", id="deep"),
        (["--json"], '{"promt": "Hi"}', "no field 'promt'"),
        (["--json"], '{"prompt": "refund A-1", "yes": true}', "no field 'yes'"),
        (["--json"], '{"prompt": 3}', "must be a JSON string"),
        (["--json"], '{"prompt": "Hi", "history": [3]}', "message"),
        (["--json"], '{"prompt": "Hi", "schema": {"type": "nope"}}', "nope"),
        (["Hi", "--fields", "txet"], "", "no field 'txet'"),
        (["Hi", "--output", "xml"], "", "--output"),
        (["Hi", "--model", "smollm-135m"], "", "Did you mean 'smollm2-135m'"),
        (["Hi", "--log", "desk.py"], "", "not a trace"),
        (["--resume", "yes"], "", "needs the --session"),
        (["--resume", "yes", "--reason", "18"], "", "--reason goes with"),
        (["Hi", "--arguments", "{}"], "", "--arguments goes with"),
        (["--resume", "yes", "--arguments", "id=7"], "", "not JSON"),
        (["--resume", "yes", "--arguments", "null"], "", "a JSON object"),
    ],
)
def test_bad_input_exits_with_64_and_names_its_cause(desk, words, stdin, cause):
    code, out, err = desk(*words, stdin=stdin)
    assert (code, out) == (64, "")
    assert cause in err


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (None, "no file app.py"),
        ("def (", "line 1: SyntaxError"),
        ("\nimport nowhere", "line 2: ModuleNotFoundError"),
        ("raise SystemExit", "exits when imported"),
        ("agent = 3", "not an agent"),
        ("from weebill import Agent\nclerk = Agent()", "Try app.py:clerk"),
    ],
)
def test_a_bad_app_is_explained_without_a_traceback(weebill, source, cause):
    if source:
        Path("app.py").write_text(source)
    code, _, err = weebill("run", "--agent", "app.py", "Hi")
    sys.modules.pop("app", None)
    assert (code, err.count("\n")) == (64, 1)
    assert cause in err


def test_a_failed_run_exits_with_1_and_tells_a_program_why(weebill):
    with FakeServer([ModelError("No credit.", status=402), ["Half", cut_off()]]) as server:
        refused = weebill("run", "Hi", "-m", server.url, "--output", "json")
        cut = weebill("run", "Hi", "-m", server.url)
    assert (refused.code, refused.json["type"], refused.json["exit_code"]) == (1, "error", 1)
    assert "No credit." in refused.json["message"]
    assert (cut.code, cut.out) == (1, "Half\n")
    assert "length" in cut.err


@pytest.mark.parametrize("form", [["--output", "json"], ["--output=ndjson"]])
@pytest.mark.parametrize("flag", ["--bogus", "--session=../x"])
def test_a_program_is_told_of_a_flag_that_cannot_be_parsed(weebill, form, flag):
    ran = weebill("run", flag, *form, "Hi")
    assert (ran.code, ran.json["type"], ran.json["exit_code"]) == (64, "error", 64)
    assert flag.partition("=")[0] in ran.json["message"]


def test_a_program_that_a_tool_starts_stays_out_of_the_json(tmp_path):
    (tmp_path / "noisy.py").write_text(
        "import os, weebill\nagent = weebill.step(lambda text: str(os.system('echo noise')))"
    )
    command = [sys.executable, "-m", "weebill", "run", "-a", "noisy.py", "--output", "json", "Go"]
    ran = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert (json.loads(ran.stdout)["text"], ran.stderr) == ("0", "noise\n")


def test_a_missing_model_names_its_size_and_the_command(weebill):
    code, _, err = weebill("run", "Hi", "--model", "smollm2-135m")
    assert code == 1
    assert "MB" in err
    assert "weebill pull smollm2-135m" in err


def test_the_model_flag_serves_a_workflow_and_leaves_the_environment_alone(weebill):
    Path("loud.py").write_text("from weebill import *\nagent = chain(Agent(), str.upper)")
    with FakeServer(["hello"]) as server:
        assert weebill("run", "-a", "loud.py", "-m", server.url, "Hi").out == "HELLO\n"
    assert "WEEBILL_MODEL" not in os.environ


@pytest.mark.parametrize("form", ["text", "json", "ndjson"])
def test_control_characters_reach_neither_stream(desk, weebill, form):
    ran, traced = desk("find_order B-2", "-v", "--output", form), weebill("trace", "--full")
    for shown in (ran.out + ran.err, traced.out):
        assert "lost" in shown
        assert not set(shown) & set("\x1b\x07")
    if form == "json":
        assert ran.json["calls"][0]["result"] == "\x1b]0;owned\x07\x1b[2Jlost"


def test_without_a_terminal_only_yes_approves(desk):
    code, _, err = desk("refund A-1", stdin="y\n")
    assert (code, "--yes" in err, Path("refunds").exists()) == (1, True, False)
    assert desk("refund A-1", "--yes").code == 0
    assert Path("refunds").read_text() == "A-1"


def test_documents_are_searched_and_cited(weebill):
    Path("notes").mkdir()
    Path("notes/wifi.md").write_text("The wifi password is heron.")
    with FakeServer(lambda request: "The wifi password is heron [1].") as server:
        ran = weebill("run", "--docs", "notes", "-m", server.url, "What is the wifi password?")
    assert (ran.code, "wifi.md" in ran.out) == (0, True)
    assert "password is heron" in json.dumps(server.requests)


def test_a_reader_that_leaves_causes_no_noise():
    command = [sys.executable, "-m", "weebill", "run", "-a", "desk.py", "Hi", "--output", "ndjson"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_a_full_disk_is_named_and_a_batch_goes_on_once_there_is_room(weebill):
    Path("in.csv").write_text("prompt\n" + "".join(f"row {n}\n" for n in range(100)))
    words = ["fleet", "desk.py", "in.csv", "-o", "out.jsonl"]
    command = ["bash", "-c", 'ulimit -f 200; "$@"', "-", sys.executable, "-m", "weebill", *words]
    full = subprocess.run(command, capture_output=True, text=True)
    assert (full.returncode, full.stderr.count("\n")) == (1, 1)
    assert "free space" in full.stderr

    report = weebill(*words, "--output", "json").json
    assert 0 < report["kept"] == 100 - report["done"] < 100
    assert len(Path("out.jsonl").read_text().splitlines()) == 100


def test_a_dash_after_json_names_the_request(desk):
    assert desk("--json", "-", stdin='{"prompt": "Hi"}').out == "Heard: Hi\n"
    mixed = desk("--json", "Read:", "-", stdin="{}")
    assert (mixed.code, "standard input is the request" in mixed.err) == (64, True)


def test_an_attachment_is_not_dropped_in_silence(desk):
    ran = desk("--session", "ann", "--resume", "yes", "--attach", "desk.py")
    assert (ran.code, "--attach goes with a prompt" in ran.err) == (64, True)
