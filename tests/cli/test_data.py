"""`--data`, which `run` and `chat` share."""

from pathlib import Path

import pytest

from weebill.testing import FakeServer, call


@pytest.mark.parametrize("words", [["run", "What did I spend?"], ["chat"]])
def test_a_question_is_answered_from_all_the_rows(weebill, words):
    Path("costs.csv").write_text("item,amount\n" + "tea,2.5\n" * 1000)
    with FakeServer([call("query_costs", get="sum(amount)"), "You spent 2500."]) as server:
        ran = weebill(*words, "--data", "costs.csv", "-m", server.url, stdin="What did I spend?\n")
    assert (ran.code, ran.out.strip()) == (0, "You spent 2500.")
    assert server.requests[-1]["messages"][-1]["content"] == '{"sum(amount)": 2500}'


def test_a_file_that_is_no_table_is_refused_before_any_model_starts(weebill):
    Path("costs.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)))
    ran = weebill("chat", "--data", "costs.png")
    assert ran.code == 64
    assert "costs.png is binary, not text" in ran.err
