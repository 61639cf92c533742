from xml.etree import ElementTree

from benchmarks import tables
from benchmarks.running import Entry
from weebill.evals import Record, Setup, Verdict
from weebill.evals.results.results_file import ResultsFile


def save(folder, suite, label, outcomes, seconds):
    with ResultsFile(Entry(folder, suite, "held-out", label, "m").path, resume=False) as file:
        file.begin(Setup(label=label, models={}, settings={}, version="0"))
        for number, (tag, passed) in enumerate(outcomes):
            time = seconds * (2 if tag == "200 tools" else 1)
            record = Record(
                label=label,
                case=f"secret {number}",
                tags=[tag, *["english" if number else "not-english"] * (suite == "tasks")],
                verdicts=[Verdict("reply", passed, "secret")],
                seconds=time,
                model_seconds=0.9 * time,
                metrics={
                    "wrong_writes": float(not passed),
                    "needless_questions": 0,
                    "clear_orders": 1,
                },
            )
            file.add(record, last=False)


def test_saved_results_become_a_table_and_a_plot_with_no_case_in_them(tmp_path):
    save(tmp_path, "tasks", "weebill", [("chain", True)] * 9 + [("chain", False)], 2)
    save(tmp_path, "tasks", "card", [("chain", False)] * 7, 8)
    save(tmp_path, "scaling", "weebill", [("200 tools", False), ("4 tools", True)], 1)
    groups = tables.groups_in(tmp_path, "held-out")
    text = tables.markdown(groups)
    assert "| weebill | 9 of 10 | 90% (60 to 98) | 2.0 | 1 | 0 of 10 | 0 | 10.0% |" in text
    assert "| weebill | 8 of 9, 89% | 1 of 1, 100% |" in text
    assert "| card | 7 | 7 | 0 | 0.016 | 0.25 |" in text
    assert "| weebill | 1 of 1, 1.0 s | 0 of 1, 2.0 s | 2.00 |" in text
    assert "secret" not in text and not tables.groups_in(tmp_path, "dev")
    assert tables.groups_in(tmp_path, "both") == groups
    words = list(ElementTree.fromstring(tables.svg(groups)).itertext())
    assert {"Whole tasks, m", "weebill", "card"} <= set(words)
