"""What a person sees and types."""

import re
import threading
from pathlib import Path

import pytest
from cli.terminal import Terminal

from weebill import trace
from weebill.evals import Report
from weebill.testing import Delayed, FakeServer, call

CTRL_C, CTRL_D = "\x03", "\x04"
COLOUR = re.compile(r"\x1b\[[\d;]*m")


def test_the_demo_shows_calls_answers_and_totals_within_a_narrow_screen():
    answer = "Your blue kettle has shipped, and it should be with you on Friday."
    with (
        FakeServer([call("find_order", id="A-1024"), answer]) as server,
        Terminal("demo", "-m", server.url, "Where is A-1024?", columns=50) as terminal,
    ):
        assert terminal.exit_code() == 0
    shown = terminal.text
    assert '› Where is A-1024?\n  ⚙ find_order(id="A-1024")\n  ↳ {"item": "blue kettle"' in shown
    assert "  Your blue kettle has shipped, and it should be\n  with you on Friday.\n" in shown
    assert re.search(r"tokens: \d+ in, \d+ out · [\d.]+ m?s", shown)
    assert "working" not in shown
    assert COLOUR.search(terminal.raw)


def test_a_tools_text_cannot_drive_the_terminal_and_no_color_is_honoured():
    with Terminal("run", "-a", "desk.py", "find_order B-2", NO_COLOR="1") as terminal:
        assert terminal.exit_code() == 0
    assert terminal.screen.title == ""
    assert "\nnoise from the tool\n" in terminal.text
    assert r"It is \x1b]0;owned\x07\x1b[2Jlost." in terminal.text
    assert not COLOUR.search(terminal.raw)


def test_chat_asks_for_approval_and_outlives_mistakes_and_ctrl_c():
    with Terminal("chat", "-a", "desk.py") as terminal:
        terminal.say("/nope")
        assert terminal.text.startswith("desk · scripted · find_order, refund, nap\n")
        assert "There is no command /nope" in terminal.text
        for id, answer in (("A-1", "n"), ("A-2", "y")):
            terminal.type(f"refund {id}\r")
            terminal.wait_for("[y/N]", last=True)
            terminal.type(f"{answer}\r")
            terminal.wait_for("\n›", last=True)
        assert Path("refunds").read_text() == "A-2"

        for message, sign in (("stall", "Let me see."), ("refund A-3", "[y/N]")):
            terminal.type(f"{message}\r")
            terminal.wait_for(sign, last=True)
            terminal.type(CTRL_C)
            terminal.wait_for("\n›", last=True)
        terminal.say("/reset")
        terminal.say("still there?")
        assert "  Heard: still there?" in terminal.text
        terminal.type(CTRL_D)
        assert terminal.exit_code() == 0
    assert Path("refunds").read_text() == "A-2"


@pytest.mark.parametrize(
    ("prompt", "sign"), [("stall", "Let me see."), ("nap A-1", "nap("), ("refund A-1", "[y/N]")]
)
def test_ctrl_c_ends_a_run_quietly_and_the_log_says_so(prompt, sign):
    with Terminal("run", "-a", "desk.py", "--log", "run.ndjson", prompt) as terminal:
        terminal.wait_for(sign)
        terminal.type(CTRL_C)
        assert terminal.exit_code() == 130
    assert "Traceback" not in terminal.raw
    assert not terminal.screen.cursor.hidden
    assert trace.read("run.ndjson")[-1]["result"]["stop_reason"] == "cancelled"


@pytest.mark.parametrize("words", [("demo", "-m"), ("tune",)])
def test_ctrl_c_ends_a_wait_for_the_model_quietly(words):
    asked = threading.Event()

    def stall(_):
        asked.set()
        return [Delayed(600), "Too late."]

    with FakeServer(stall) as server, Terminal(*words, server.url) as terminal:
        assert asked.wait(90)
        terminal.type(CTRL_C)
        assert terminal.exit_code() == 130
    assert "Traceback" not in terminal.raw
    assert not terminal.screen.cursor.hidden


def test_ctrl_c_ends_a_batch_that_is_inside_a_blocking_tool():
    Path("in.csv").write_text("prompt\nHi\nnap A-1\n")
    with Terminal("fleet", "desk.py", "in.csv", "-o", "out.csv") as terminal:
        terminal.wait_for("1/2")
        terminal.type(CTRL_C)
        assert terminal.exit_code() == 130
    assert terminal.text.endswith("The same command goes on from here.")
    assert "Heard: Hi" in Path("out.csv").read_text()


def test_ctrl_c_ends_an_eval_and_keeps_the_cases_that_are_done():
    Path("cases.csv").write_text("prompt,contains\nHi,Heard\nnap A-1,shipped\n")
    with Terminal("eval", "cases.csv", "-a", "desk.py", "-o", "results.jsonl") as terminal:
        terminal.wait_for("1/2")
        terminal.type(CTRL_C)
        assert terminal.exit_code() == 130
    assert terminal.text.endswith("The same command goes on from here.")
    assert [record.text for record in Report.load("results.jsonl")] == ["Heard: Hi"]


@pytest.mark.parametrize(
    ("words", "sign", "code"),
    [
        (("serve", "desk.py"), "Waiting for an MCP client", 130),
        (("web", "serve", ".", "--port", "0"), "Serving", 0),
    ],
)
def test_ctrl_c_ends_a_server_quietly(words, sign, code):
    Path("index.html").touch()
    with Terminal(*words) as terminal:
        terminal.wait_for(sign)
        if words[0] == "serve":  # once it answers, it is waiting for its next line
            terminal.type('{"jsonrpc": "2.0", "id": 1, "method": "ping"}\r')
            terminal.wait_for('"id":1')
        terminal.type(CTRL_C)
        assert terminal.exit_code() == code
    assert "Traceback" not in terminal.raw


def test_chat_takes_up_a_pending_approval_and_an_edit_that_is_allowed_always(desk):
    with open("desk.py", "a") as app:
        app.write("agent = agent.replace(approve='pause')")
    desk("refund A-1", "-s", "ann")
    with Terminal("chat", "-a", "desk.py", "-s", "ann") as terminal:
        for question, answer in (("[y/N]", "e"), ('["A-1"]:', "A-2"), ('"A-2")? [y/N]', "a")):
            terminal.wait_for(question, last=True)
            terminal.type(f"{answer}\r")
        terminal.say("refund A-3")
        terminal.say("/revoke")
        terminal.type("refund A-4\r")
        terminal.wait_for("[y/N]", last=True)
    assert Path("refunds").read_text() == "A-2A-3"
