import json
from pathlib import Path

import pytest
from fleet.local_ray import two_nodes

from weebill.cli import main
from weebill.evals.checks.builtin import NAMED
from weebill.testing import FakeServer

APP = """
from weebill import Agent, chain
from weebill.evals import named_check
from weebill.testing import ScriptedModel

def echo(request):
    print("noise")
    return request.messages[-1].content

@named_check
def is_shouted():
    return lambda trial: trial.text.isupper()

agent = Agent(model=ScriptedModel(echo))
loud = chain(agent, str.upper)
"""


@pytest.fixture
def weebill(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    Path("echo_app.py").write_text(APP)
    Path("loud.csv").write_text("prompt,is_shouted\n" + "".join(f"a{n},yes\n" for n in range(7)))
    Path("plain.csv").write_text("prompt,contains\nhello,hello\n")

    def run(line):
        code = main(line.split())
        return code, *capsys.readouterr()

    yield run
    NAMED.pop("is_shouted", None)


def test_the_exit_code_says_whether_every_case_passed(weebill):
    code, out, _ = weebill("eval plain.csv --agent echo_app.py")
    assert code == 0 and "1 of 1" in out and "noise" not in out
    code, out, _ = weebill("eval . --agent echo_app.py --json --report r.html --report r.md")
    assert code == 1 and [s["passed"] for s in json.loads(out)["suites"]] == [0, 1]
    assert "<svg" in Path("r.html").read_text() and "1 of 8" in Path("r.md").read_text()


def test_runs_are_compared_from_either_kind_of_file(weebill):
    _, out, _ = weebill("eval loud.csv -a echo_app.py --json")
    Path("before.json").write_text(out, encoding="utf-16")  # as PowerShell redirects
    weebill("eval loud.csv -a echo_app.py:loud -o after.jsonl")
    assert weebill("eval loud.csv -a echo_app.py:loud -o after.jsonl")[2].count("noise") == 7
    code, out, _ = weebill("compare before.json after.jsonl")
    assert code == 0 and out.endswith("Winner: after.jsonl.\n")
    assert json.loads(weebill("compare after.jsonl before.json --json")[1])["pairs"][0]["worse"]


def test_several_models_get_a_column_each(weebill):
    with FakeServer(["hello"]) as good, FakeServer(["bye"]) as bad:
        code, out, _ = weebill(f"eval plain.csv -m {good.url} -m {bad.url}")
    assert code == 1 and ["Passed", "1", "of", "1", "0", "of", "1"] in map(
        str.split, out.split("\n")
    )


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("eval loud.csv", "loud.csv, line 2: 'is_shouted' is neither"),
        ("eval plain.csv -a echo_app.py -o plain.csv", "left as it is"),
        ("eval plain.csv -a echo_app.py --report r.pdf", "ends with"),
        ("eval plain.csv -a echo_app.py -o r.json --report r.json", "both name"),
        ("eval plain.csv -a echo_app.py:loud -m a -m b", "one --model at a time"),
        ("compare plain.csv loud.csv", "not a weebill-eval-results file"),
    ],
)
def test_bad_input_is_refused_before_any_case_runs(weebill, line, cause):
    code, _, err = weebill(line)
    assert code == 64 and cause in err and "noise" not in err


def test_a_dry_run_needs_no_model(weebill):
    code, out, _ = weebill("eval plain.csv --dry-run --json -m /no/such.gguf")
    assert code == 0 and json.loads(out)[0]["checks"] == ["contains"]


def test_cases_are_spread_over_a_cluster_and_the_results_serve_here_too(weebill):
    with Path("echo_app.py").open("a") as file:
        file.write(
            "import ray\n"
            "node = lambda: ray.is_initialized() and ray.get_runtime_context().get_node_id()\n"
            "flow = chain(loud, lambda t: f'{t} {node()}')\n"
        )
    Path("c.csv").write_text("prompt,matches\n" + "".join(f"a{n},^A{n} \n" for n in range(6)))
    with two_nodes() as cluster:
        line = f"eval c.csv -a echo_app.py:flow --ray {cluster.address} -o out.jsonl --json"
        code, out, err = weebill(line)
    assert code == 0, err + out
    records = json.loads(out)["records"]
    assert len(records) == 6 and len({record["text"].split()[1] for record in records}) == 2
    *unfinished, _ = Path("out.jsonl").read_text().splitlines(keepends=True)
    Path("out.jsonl").write_text("".join(unfinished))
    assert "5 of these came from" in weebill("eval c.csv -a echo_app.py:flow -o out.jsonl")[2]
