import errno
import json
import os
import random
from xml.etree import ElementTree

import pytest
from browser.pages import chromium
from evals.support import desk, results

from weebill import Agent
from weebill.errors import UsageError
from weebill.evals import Record, Report, compare, evaluate
from weebill.evals.reports.plot import plot
from weebill.evals.results.statistics import holm, sign_test, wilson
from weebill.testing import ScriptedModel, call, cut_off

HOSTILE = "<img src=x onerror=alert(1)> | [a](http://x) \x1b[2J\ud800"


@pytest.fixture
def report():
    cases = [
        {"prompt": "Find A-1", "contains": "shipped", "tags": "orders"},
        {"prompt": "Find A-2", "contains": "shipped", "tags": "orders"},
        {"prompt": HOSTILE, "contains": "nothing", "tags": "<b>"},
    ]
    return evaluate({"<i>one": desk(), "two": desk()}, cases)


def test_the_statistics_agree_with_known_values():
    assert wilson(0.8, 50) == pytest.approx((0.6696, 0.8876), abs=1e-4)
    assert wilson(1, 10) == pytest.approx((0.7225, 1), abs=1e-4)
    assert (sign_test(9, 1), sign_test(0, 0)) == (22 / 1024, 1)
    assert holm([0.01, 0.04, 0.03]) == pytest.approx([0.03, 0.06, 0.06])


def test_the_figures_are_those_of_the_records():
    (summary,) = Report(
        Record(case=str(n), seconds=n, model_seconds=2, output_tokens=30) for n in range(1, 22)
    ).summaries()
    assert (summary.median_seconds, summary.p95_seconds, summary.tokens_per_second) == (11, 20, 15)


def test_repeating_cases_does_not_narrow_the_interval():
    once, often = (results(marks).summaries()[0] for marks in ("+ -", "+++++ -----"))
    assert once.interval == often.interval


def test_the_text_has_the_figures_and_failures_and_no_control_codes(report):
    text = str(report)
    assert "33% (6 to 79)" in text and "FAIL Find A-2 (two)" in text
    assert "reply: It is delayed by 3 days." in text and "\x1b" not in text


def test_many_labels_fit_a_narrow_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "70")
    text = str(Report(r for n in range(6) for r in results("+", f"a-long-model-name-{n}")))
    assert max(map(len, text.splitlines())) <= 70 and text.count("a-long-model-name") == 6


def test_markdown_keeps_text_as_text(report):
    text = report.to_markdown()
    assert "| Passed | 1 of 3 | 1 of 3 |" in text
    assert r"\<img src=x onerror=alert(1)\> \| \[a\](http\://x)" in text


def test_json_and_records_hold_every_trial(report, tmp_path):
    report.save(tmp_path / "new" / "r.json")
    assert Report.load(tmp_path / "new" / "r.json").summaries() == report.summaries()
    assert json.loads(report.to_json())["records"][2]["text"] == HOSTILE
    assert [row["passed"] for row in report.to_records()] == [True, False, False] * 2


def test_a_report_replaces_no_other_json(report, tmp_path):
    (tmp_path / "cases.json").write_text("[]")
    with pytest.raises(UsageError, match="not replaced"):
        report.save(tmp_path / "cases.json")
    with pytest.raises(UsageError, match="ends with"):
        report.save(tmp_path / "r.pdf")


def test_a_notebook_gets_the_first_failures():
    html = results("- " * 25)._repr_html_()
    assert html.count("<details") == 20 and "And 5 more" in html and "<html" not in html


def test_the_plot_puts_slower_to_the_right_and_better_above():
    both = Report([*results("+ +", "<a", seconds=1), *results("+ -", "b", seconds=8)])
    svg = ElementTree.fromstring(plot({"t": both.summaries()}))
    a, b = [(float(c.get("cx")), float(c.get("cy"))) for c in svg.findall(".//{*}circle")][:2]
    assert a[0] < b[0] < float(svg.get("width")) and 0 < a[1] < b[1]


@pytest.mark.browser
def test_the_page_shows_a_trace_and_loads_nothing(report, tmp_path):
    report.save(tmp_path / "r.html")
    with chromium() as context:
        page, loaded = context.new_page(), []
        page.set_viewport_size({"width": 390, "height": 800})
        page.on("request", lambda request: loaded.append(request.url))
        page.goto((tmp_path / "r.html").as_uri())
        page.locator("summary", has_text="Find A-2").first.click()
        assert 'find_order(id="A-2")' in page.locator("details[open]").inner_text()
        assert page.locator("img, i, script").count() == 0 and page.locator("svg").is_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert len(loaded) == 1


@pytest.mark.parametrize(
    ("first", "second", "winner"),
    [
        ("-", "+", None),
        ("-" * 50, "+" * 50, None),  # one case, however often it ran
        ("- " * 5, "+ " * 5, None),
        ("- " * 6, "+ " * 6, "b"),
        ("+ " * 9 + "-", "- " * 9 + "+", "a"),
        ("+ - " * 20, "- + " * 20, None),
        ("---------- " * 9 + "+" * 10, "+--------- " * 9 + "-" * 10, None),
    ],
)
def test_a_winner_needs_evidence(first, second, winner):
    comparison = compare(results(first), results(second, "b"))
    assert comparison.winner == winner
    assert (f"Winner: {winner}." if winner else "No winner") in str(comparison)


def test_equal_runs_seldom_get_a_winner():
    chance = random.Random(1)

    def run(label):
        return results(" ".join(chance.choices("+-", k=25)), label)

    comparisons = [compare(run("a"), run("b"), run("c")) for _ in range(40)]
    assert sum(any(pair.winner for pair in each.pairs) for each in comparisons) <= 2


def test_the_winner_of_several_has_beaten_each():
    bad, good = results("- " * 9), results("+ " * 9)
    assert compare({"x": bad, "y": good, "z": bad}).winner == "y"
    tied = compare({"x": bad, "y": good, "z": good})
    assert tied.winner is None and "y beats x, and z beats x" in tied.to_markdown()


def test_only_shared_cases_count_and_time_names_no_winner():
    comparison = compare(results("+ " * 9), results("+ " * 8 + "- -", suite="copy", seconds=3))
    (pair,) = comparison.pairs
    assert (pair.cases, pair.unpaired, pair.worse, pair.time_ratio) == (9, 1, ["c8"], 3)
    assert (comparison.runs, comparison.winner) == (["run 1", "run 2"], None)


def test_what_cannot_be_compared_is_refused():
    with pytest.raises(UsageError, match="only one run"):
        compare(results("+"))
    with pytest.raises(UsageError, match="no case in common"):
        compare(results("+"), Report([Record(case="other")]))


def test_a_report_is_private_and_a_full_disk_leaves_the_earlier_one(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    results("+").save(path := tmp_path / "report.md")
    earlier = path.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(UsageError, match="No space"):
        results("- -").save(path)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], earlier)
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_pass_does_not_hide_a_failed_call_or_an_early_stop():
    def look(item: str) -> str:
        return {"lamp": "shipped"}[item]

    turns = [call("look", item="lamp"), "Ok.", call("look", item="desk"), "Ok.", ["Ok", cut_off()]]
    agent = Agent(tools=[look], model=ScriptedModel(turns))
    cases = [{"prompt": prompt, "contains": "Ok"} for prompt in ("Lamp?", "Desk?", "Hi.")]
    report = evaluate(agent, cases, warm_up=False)
    assert report.passed and "| Passed despite a fault | 2 |" in report.to_markdown()
