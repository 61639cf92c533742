import contextlib
import subprocess
import sys
import time

import psutil
import pytest

from weebill.core.errors import UsageError
from weebill.tools import call_tool
from weebill.workspace import Workspace

ECHO = [sys.executable, "-c", "import sys; print(sys.argv[1:])"]


def test_the_shell_runs_in_the_folder_and_is_on_record(workspace, use):
    assert use("shell", command="cat todo.txt").text == "buy milk\ncall Ann"
    failed = use("shell", command="echo oops >&2; exit 3")
    assert (failed.ok, failed.text) == (False, "Exit code 3.\noops")
    assert [each.reversible for each in workspace.journal.changes()] == [False]
    assert "cat todo.txt" in use.previews[0]


async def test_the_shell_always_needs_approval(folder):
    (shell,) = Workspace(folder, shell=True, confirm=False).tools("shell")
    assert not (await call_tool(shell, {"command": "touch made"})).ok
    assert not (folder / "made").exists()


def test_long_output_keeps_both_ends(use):
    text = use("shell", command="seq 100000").text
    assert (text[:4], text[-6:], len(text) < 3100) == ("1\n2\n", "100000", True)


def test_the_time_limit_ends_the_command_and_its_children(workspace, use):
    slow = workspace.command("slow", ["sh", "-c", "sleep 500 & echo $!; wait"], timeout=1)
    heading, child = use(slow).text.split("\n")
    assert heading == "Stopped after 1 s."
    with contextlib.suppress(psutil.NoSuchProcess):
        deadline = time.monotonic() + 60  # a killed process takes a moment to end
        while psutil.Process(int(child)).status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.01)


def test_a_fixed_command_s_blank_stays_one_argument(workspace, use):
    install = workspace.command("install", [*ECHO, "{package}", "{{kept}}"])
    assert use(install, package="a b; $(c)").text == "['a b; $(c)', '{kept}']"
    assert "does not start with" in use(install, package="--index=x").text
    assert "was not found" in use(workspace.command("gone", "no-such-program-here")).text
    for bad in ("make && ls", "{program} x", "echo 'a"):
        with pytest.raises(UsageError, match="The command 'bad'"):
            workspace.command("bad", bad)


def test_git_status(use, folder):
    assert "not a git repository" in use("git_status").text
    subprocess.run(["git", "init", "-q", folder], check=True)
    assert "?? todo.txt" in use("git_status").text
