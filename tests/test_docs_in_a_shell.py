"""The shell blocks of the README and the tutorial run, in order, beside a copy of the checkout.

Each test names the few words that it changes, so that a step takes seconds and needs no person.
"""

import json
import os
import shlex
import shutil
import socket
import subprocess
import sys
import sysconfig

import pytest
from snippets import ROOT, snippets
from teaching.toys import write_base

from weebill.evals import Report

pytestmark = pytest.mark.real_model

CHECKOUT = [
    "src",
    "tests",
    ".ci",
    "Makefile",
    "pyproject.toml",
    "hatch_build.py",
    "README.md",
    "LICENSE",
]
# A case that a model fails makes `weebill eval` exit with 1. The test reads its results instead.
PREAMBLE = """
set -eo pipefail
weebill() { command weebill "$@" || [[ $? == 1 && $1 == eval ]]; }
trap 'jobs -p | xargs -r kill; wait' EXIT
"""


@pytest.fixture
def checkout(tmp_path):
    copy = tmp_path / "weebill"
    copy.mkdir()
    for name in CHECKOUT:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(ROOT / name, copy)
    (copy / ".cache").symlink_to(ROOT / ".cache")
    return copy


def follow(page, folder, changes, **variables):
    """Runs the page's shell blocks and writes its files. Returns what was printed."""
    script = ""
    for snippet in snippets(page):
        if snippet.marker == "file":
            script += f"printf %s {shlex.quote(snippet.code)} > {snippet.path}\n"
        elif snippet.language == "sh":
            script += snippet.code
    for written, run in changes.items():
        assert written in script, f"{page.name} no longer says {written!r}."
        script = script.replace(written, run)

    # A pip outside the page's own environment must not install into the one that runs the tests.
    users = folder.parent / f"{folder.name}-python"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", users], check=True)
    (users / "bin/pip").write_text('#!/bin/sh\nexec "${0%/*}/python" -m pip "$@"\n')
    (users / "bin/pip").chmod(0o755)
    environment = {
        **os.environ,
        "PATH": f"{users / 'bin'}{os.pathsep}{os.environ['PATH']}",
        # So pip builds and installs weebill, and finds what it depends on without the network.
        "PYTHONPATH": sysconfig.get_path("purelib"),
        "PIP_NO_INDEX": "1",
        "PIP_NO_BUILD_ISOLATION": "0",  # pip reads this variable inverted
        "NO_PROXY": "127.0.0.1",
        "WEEBILL_OFFLINE": "1",
        **variables,
    }
    for inherited in ("MAKEFLAGS", "PYTHON"):
        environment.pop(inherited, None)
    done = subprocess.run(
        ["bash", "-c", PREAMBLE + script],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
    )
    print(done.stdout, done.stderr)
    assert done.returncode == 0
    return done.stdout


def test_the_readme(checkout, native_model):
    one_file = "ARGS=tests/tools/test_definitions.py"
    changes = {"make test": f"make test {one_file}", "make quick": f"make quick QUICK= {one_file}"}
    printed = follow(ROOT / "README.md", checkout, changes, WEEBILL_MODEL=native_model)
    assert f"{native_model}, on this device" in printed
    assert printed.count(" passed in ") == 2
    assert "Successfully installed weebill" in printed


def test_the_tutorial(checkout, tmp_path, native_model):
    write_base(tmp_path / "toy")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    changes = {
        "weebill chat": "echo 'Cancel order A-2048.' | weebill chat",
        "--minutes 60": "--minutes 0.2 --base ../toy --teacher none",
        "weebill serve": "exec weebill serve",
        "--port 8321": f"--port {port} &",
        "curl http://127.0.0.1:8321": "curl --fail --silent --retry 120 --retry-delay 1 "
        f"--retry-connrefused -o served.json http://127.0.0.1:{port}",
    }
    printed = follow(ROOT / "docs/tutorial.md", tmp_path, changes)

    assert 'find_order(id="A-2048")' in printed
    assert "2 passed" in printed
    for results in ("before.jsonl", "after.jsonl"):
        assert [each.error for each in Report.load(tmp_path / "desk" / results)] == [None] * 3
    served = json.loads((tmp_path / "desk/served.json").read_text())
    assert served["model"] == "desk" and served["usage"]["completion_tokens"] > 0
