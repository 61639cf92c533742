"""The scoring of the `rows` suite, on its development questions."""

import pytest
from click.testing import CliRunner

from benchmarks.rows import development, scale
from benchmarks.rows.questions import largest, where
from weebill import Agent
from weebill.evals import evaluate
from weebill.testing import ScriptedModel, call

FARE = largest(where(development.expenses(123), merchant="Uber"), "amount")["amount"]
QUERY = call("query_rows", get="max(amount)", merchant="Uber")


@pytest.mark.parametrize(
    ("steps", "profile", "passed", "unsaid"),
    [
        ([QUERY, f"It cost {FARE}."], None, True, 0),
        ([QUERY, f"It cost 1{FARE}."], None, False, 0),
        (["It cost 14.16."], None, False, 0),
        (["It cost 14.16."], "off", False, 1),
    ],
)
def test_a_wrong_answer_from_the_sample_counts_unless_it_says_so(steps, profile, passed, unsaid):
    agent = Agent(model=ScriptedModel([call("list_expenses"), *steps]), profile=profile)
    [record] = evaluate(agent, development.CASES[:1], progress=False)
    assert (record.passed, record.metrics["wrong_for_lack_of_rows"]) == (passed, unsaid)


def test_the_scale_benchmark_checks_each_total_and_prints_a_row_for_it():
    ran = CliRunner().invoke(scale.main, ["--rows", "30", "--runs", "1"])
    assert (ran.exit_code, len(ran.output.splitlines())) == (0, 11)
