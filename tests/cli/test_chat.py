"""The prompt, the commands and the flags of `weebill chat`."""

import json
import os
import sys
from pathlib import Path

import psutil
import pytest
from cli.terminal import Terminal

from weebill.cli.display.output import Output
from weebill.cli.repl import input_history
from weebill.testing import FakeServer, call

UP, CTRL_C, CTRL_D, CTRL_R = "\x1b[A", "\x03", "\x04", "\x12"
KEY = "sk-test-0123456789"
HARBOUR = f"'{sys.executable}' '{Path(__file__).parents[1] / 'mcp' / 'harbour.py'}'"


@pytest.fixture
def chat(weebill):
    return lambda lines, *words: weebill("chat", "-a", "desk.py", *words, stdin=lines)


def answered(terminal, keys, heard):
    terminal.type(keys)
    terminal.wait_for(heard)
    terminal.wait_for("\n›", last=True)


def on_disk(home):
    return b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())


def test_the_prompt_takes_several_lines_completes_and_remembers(home):
    Path("reply.md").write_text("Take **both** of:\n- oars")
    with Terminal("chat", "-a", "desk.py") as terminal:
        terminal.wait_for("\n›", last=True)
        answered(terminal, "a\\\rb\x1b\rc\r", "  Heard: a\n  b\n  c\n")
        answered(terminal, '"""\rd\re"""\r', "c | d\n  e\n")
        answered(terminal, "\x1b[200~f\rg\x1b[201~\r", "e | f\n  g\n")
        answered(terminal, f"unsent{CTRL_C}recite reply.md\r", "  Take both of:\n\n  • oars\n")
        terminal.say(" unkept")
        terminal.type("/too")
        terminal.wait_for("/tools  List the tools.")
        terminal.type("\t ref")
        terminal.wait_for("refund", last=True)
        answered(terminal, "\t\r", "› /tools refund\n  refund(id) · needs approval")
        terminal.type(CTRL_C)
        assert terminal.exit_code() == 130
    assert (home / "chat-history.ndjson").stat().st_mode & 0o077 == 0
    with Terminal("chat", "-a", "desk.py") as terminal:
        terminal.wait_for("\n›", last=True)
        terminal.type(UP)
        terminal.wait_for("› /tools refund")
        terminal.type(UP)
        terminal.wait_for("› recite reply.md")
        terminal.type(f"{CTRL_C}{CTRL_R}g")
        terminal.wait_for("› f\n… g")


@pytest.mark.parametrize(
    ("words", "environment"), [((), {"WEEBILL_PRIVATE": "1"}), (("--no-log",), {})]
)
def test_in_private_what_is_typed_is_remembered_only_until_the_end(home, words, environment):
    with Terminal("chat", "-a", "desk.py", *words, **environment) as terminal:
        terminal.say("my secret")
        answered(terminal, f"{UP}\r", "Heard: my secret | my secret")
        terminal.type(CTRL_D)
        assert terminal.exit_code() == 0
    assert b"secret" not in on_disk(home)


def test_the_history_is_bounded_survives_damage_and_keeps_no_address(home):
    history = input_history.InputHistory(Output(), [], on_disk=True)
    for line in [*map(str, range(1005)), f"/model http://ann:{KEY}@127.0.0.1/v1"]:
        history.store_string(line)
    with open(home / "chat-history.ndjson", "ab") as file:
        file.write(b'"half a li\xff\n')
    assert list(history.load_history_strings()) == [str(n) for n in range(1004, 4, -1)]
    assert len(on_disk(home).splitlines()) == 1000


def test_a_resumed_session_shows_its_last_turns_and_leaves_nothing_behind(chat, weebill, home):
    chat("first\n/save ann\nsecond\nfind_order B-2\n**last**\n")
    with Terminal("chat", "-a", "desk.py", "-s", "ann") as terminal:
        terminal.wait_for("\n›", last=True)
        assert "… 1 earlier turn\n\n› second\n  Heard: first | second\n" in terminal.text
        assert '  ⚙ find_order(id="B-2")\n  ↳ \\x1b]0;owned' in terminal.text
        assert terminal.text.endswith("| find_order B-2 | last\n\n›")
        assert terminal.screen.title == ""
        answered(terminal, f"{UP} again\r", "› **last** again")
    weebill("sessions", "--delete", "ann")
    assert not any(word in on_disk(home) for word in (b"first", b"again"))


def test_save_takes_neither_a_sessions_name_nor_a_files(chat, weebill, monkeypatch):
    chat("one\n", "-s", "ann")
    Path("mine.md").write_text("Mine.")
    for name, cause in [
        ("ann", "There is a session 'ann' already"),
        ("mine.md", "is there already"),
        ("no/notes.md", "no folder"),
        ("my chat", "not an id"),
    ]:
        ran = chat(f"two\n/save {name}\n")
        assert (ran.code, cause in ran.err) == (64, True)
    assert (Path("mine.md").read_text(), chat("3", "-s", "ann").out) == (
        "Mine.",
        "Heard: one | 3\n",
    )
    assert "--session chat-2" in chat("two\n/save\n").err
    monkeypatch.setenv("WEEBILL_PRIVATE", "1")
    assert "WEEBILL_PRIVATE" in chat("two\n/save new.md\n").err
    assert not Path("new.md").exists()


def test_save_writes_markdown_that_only_its_owner_reads(chat):
    chat("/save 'my chat.md'\nfind_order A-1\n/save my chat.md\n")
    assert Path("my chat.md").read_text() == (
        "## User\n\nfind_order A-1\n\n## Assistant\n\n"
        '    find_order(id="A-1")\n    ↳ shipped\n\nIt is shipped.\n'
    )
    assert Path("my chat.md").stat().st_mode & 0o077 == 0


def test_system_shows_replaces_and_removes_the_instruction(weebill):
    with FakeServer(["1", "2"]) as server:
        lines = "/system\n/system Be a cook.\nHi\n/system -\nHi\n"
        ran = weebill("chat", "-m", server.url, "-i", "Be a pilot.", stdin=lines)
    assert ran.out.startswith("  Be a pilot.\n")
    first, second = (request["messages"] for request in server.requests)
    assert first[0] == {"role": "system", "content": "Be a cook."}
    assert [message["role"] for message in second] == ["user", "assistant", "user"]


def test_a_key_goes_to_its_own_server_only_and_is_stored_nowhere(weebill, home, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    with FakeServer(["1", "2"]) as own, FakeServer(["3"]) as other:
        flags = "-m", own.url, "--model-name", "small", "--api-key-env", "MY_KEY", "-t", "0.7"
        lines = f"Hi\n/model large:8b\nHi\n/model {other.url} third\nHi\n"
        ran = weebill("chat", *flags, "-s", "ann", stdin=lines)
    sent = [(each["model"], each["temperature"]) for each in own.requests + other.requests]
    assert sent == [("small", 0.7), ("large:8b", 0.7), ("third", 0.7)]
    keys = [each.get("authorization") for each in own.headers + other.headers]
    assert keys == [f"Bearer {KEY}", f"Bearer {KEY}", None]
    assert KEY.encode() not in on_disk(home) + (ran.out + ran.err).encode()


@pytest.mark.parametrize(
    ("words", "stdin", "cause"),
    [
        (["Hi", "--api-key", KEY], "", "go with a server's address"),
        (["Hi", "--model-name", "x", "-m", "smollm2-135m"], "", "go with a server's address"),
        (["Hi", "--api-key-env", KEY], "", "is not set"),
        (["Hi", "-t", "nan"], "", "temperature"),
        (["Hi", "-a", "desk.py:flow", "--mcp", "x"], "", "--mcp is for an Agent"),
        (["--json", "--api-key", KEY], '{"prompt": "Hi", "model": "x"}', "typed with it"),
        (["--json"], '{"prompt": "Hi", "mcp": "x"}', "no field 'mcp'"),
    ],
)
def test_flags_that_cannot_work_are_refused(weebill, words, stdin, cause):
    ran = weebill("run", *words, stdin=stdin)
    assert (ran.code, cause in ran.err, KEY in ran.err) == (64, True, False)


def test_a_request_takes_a_temperature_and_a_models_name(weebill):
    with FakeServer(["1"]) as server:
        request = {"prompt": "Hi", "model": server.url, "model_name": "small", "temperature": 1}
        weebill("run", "--json", stdin=json.dumps(request))
    assert [(each["model"], each["temperature"]) for each in server.requests] == [("small", 1)]


def test_an_mcp_servers_tools_are_listed_and_used_and_it_is_stopped(weebill):
    with FakeServer([call("tide", port="Brest"), "At 06:40."]) as server:
        ran = weebill("chat", "-m", server.url, "--mcp", HARBOUR, stdin="/tools\nTide at Brest?\n")
    assert "  tide(port) · reads only · leaves the device\n    High water at a port.\n" in ran.out
    assert "06:40" in server.requests[1]["messages"][-1]["content"]
    children = psutil.Process(os.getpid()).children()
    assert not [each for each in children if "harbour.py" in " ".join(each.cmdline())]


def test_an_mcp_server_that_cannot_start_is_told_of_at_once(chat, desk):
    ran = chat("", "--mcp", "no-such-program --stdio")
    assert (ran.code, "no-such-program" in ran.err) == (1, True)
    assert desk("Hi", "--mcp", "no-such-program", "--dry-run").code == 0
