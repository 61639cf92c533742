from pathlib import Path

from weebill import trace
from weebill.cli.conversation import logs


def test_a_session_goes_on_where_it_was_and_can_be_deleted(desk, weebill, home):
    desk("one", "--session", "ann")
    desk("other", "--session", "bob")
    assert desk("two", "--session", "ann").out == "Heard: one | two\n"
    assert desk("three").out == "Heard: three\n"
    listed = weebill("sessions", "--fields", "id,turns,last").out
    assert listed == "bob\t1\tother\nann\t2\ttwo\n"
    assert len(weebill("trace", "--session", "ann", "--output", "json").json["turns"]) == 2

    assert weebill("sessions", "--delete", "ann", "--delete", "nobody").code == 64
    assert weebill("sessions", "--delete", "ann").code == 0
    assert weebill("trace", "--session", "ann").code == 64
    assert desk("four", "--session", "ann").out == "Heard: four\n"


def test_a_paused_session_is_resumed_by_a_later_command(desk, weebill):
    with open("desk.py", "a") as app:
        app.write("agent = agent.replace(approve='pause')")
    paused = desk("refund A-1", "-s", "ann")
    assert (paused.code, "--resume yes" in paused.err) == (1, True)
    assert "waits for approval of refund" in weebill("sessions").out
    assert not Path("refunds").exists()

    assert desk("--resume", "yes", "-s", "ann").out == "It is refunded.\n"
    assert desk("--resume", "yes", "-s", "ann").code == 64
    assert Path("refunds").read_text() == "A-1"


def test_a_later_command_can_explain_edit_and_allow(desk):
    with open("desk.py", "a") as app:
        app.write("agent = agent.replace(approve='pause')")
    desk("refund A-1", "-s", "ann")
    assert "said: no, A-2" in desk("--resume", "no", "--reason", "no, A-2", "-s", "ann").out
    desk("refund A-1", "-s", "ann")
    unusable = desk("--resume", "yes", "--arguments", '{"order": "A-2"}', "--yes", "-s", "ann")
    assert (unusable.code, Path("refunds").exists()) == (1, False)
    assert "Invalid arguments" in unusable.out + unusable.err
    assert desk("--resume", "always", "--arguments", '{"id": "A-2"}', "-s", "ann").code == 0
    assert desk("refund A-3", "-s", "ann").code == 0
    assert Path("refunds").read_text() == "A-2A-3"


def test_the_log_can_be_turned_off_or_sent_elsewhere(desk, weebill, home, monkeypatch):
    desk("Hi", "--no-log")
    desk("Hi", "--log", "mine.ndjson")
    monkeypatch.setenv("WEEBILL_NO_LOG", "1")
    desk("Hi")
    desk("Again", "--log", "mine.ndjson")
    assert not home.exists()
    assert "No run has been logged" in weebill("trace").err
    assert [each["input"] for each in trace.read("mine.ndjson") if "input" in each] == [
        "Hi",
        "Again",
    ]


def test_only_the_latest_logs_are_kept(desk, weebill, home, monkeypatch):
    monkeypatch.setattr(logs, "KEPT_RUNS", 2)
    desk("saved", "-s", "ann")
    for prompt in ("first", "second", "third"):
        desk(prompt)
    kept = {trace.read(path)[0]["input"] for path in (home / "logs").iterdir()}
    assert kept == {"saved", "second", "third"}
    assert "Heard: third" in weebill("trace").out


def test_a_log_that_cannot_be_written_costs_only_a_warning(desk, home):
    home.touch()
    code, out, err = desk("Hi")
    assert (code, out, err.count("not logged")) == (0, "Heard: Hi\n", 1)


def test_chat_reads_a_script_of_messages_and_commands(weebill):
    lines = "one\ntwo\n/rewind\nthree\n/reset\nfour\n/exit\nfive\n"
    ran = weebill("chat", "-a", "desk.py", stdin=lines)
    heard = [line.removeprefix("Heard: ") for line in ran.out.splitlines()]
    assert (ran.code, heard) == (0, ["one", "one | two", "one | three", "four"])


def test_in_private_a_saved_session_is_not_said_to_be_gone(desk, weebill, monkeypatch):
    desk("one", "--session", "ann")
    with monkeypatch.context() as patch:
        patch.setenv("WEEBILL_PRIVATE", "1")
        for ran in (weebill("sessions"), weebill("sessions", "--delete", "ann")):
            assert (ran.code, "WEEBILL_PRIVATE" in ran.err) == (64, True)
    assert weebill("sessions", "--fields", "id").out == "ann\n"


def test_a_script_fails_if_a_retry_in_it_stops_early(weebill):
    Path("once.py").write_text(
        "from weebill import Agent\n"
        "from weebill.testing import ScriptedModel, cut_off\n"
        "agent = Agent(model=ScriptedModel(['Whole.', ['Half', cut_off()]]))"
    )
    ran = weebill("chat", "-a", "once.py", stdin="Hi\n/retry\n")
    assert (ran.code, ran.out.split()) == (1, ["Whole.", "Half"])
