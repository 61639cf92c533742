import asyncio
import csv
import json
import shutil
import sqlite3
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from weebill import Agent, step
from weebill.cli import main
from weebill.errors import FormatError, ModelUnavailable, UsageError
from weebill.fleet import run_batch, run_batch_sync
from weebill.testing import ScriptedModel, cut_off


class Shouter:
    """A step that remembers what it was asked, and fails on what it is told to."""

    def __init__(self, *failing):
        self.asked, self.failing = [], failing

        async def shout(text):
            self.asked.append(text)
            if text in self.failing:
                raise RuntimeError(f"cannot do {text}")
            return text.upper()

        self.app = step(shout)


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "in.csv"
    path.write_text("id,prompt\n007,a\n008,b\n009,c\n")
    return path


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.csv"


def read(path, **options):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, **options))


def replies(path):
    return [row["reply"] for row in read(path)]


async def test_rows_run_side_by_side_and_come_out_in_order_with_their_columns(source, out):
    last_has_run = asyncio.Event()

    async def first_waits_for_last(text):
        if text == "a":
            await last_has_run.wait()
        if text == "c":
            last_has_run.set()
        return text.upper()

    report = await run_batch(step(first_waits_for_last), source, out, concurrency=2)

    assert (report.rows, report.done, report.failed) == (3, 3, 0)
    assert [(row["id"], row["prompt"], row["reply"]) for row in read(out)] == [
        ("007", "a", "A"),
        ("008", "b", "B"),
        ("009", "c", "C"),
    ]


async def test_a_stuck_row_bounds_how_far_the_batch_reads_ahead(source, out):
    source.write_text("prompt\n" + "".join(f"r{n}\n" for n in range(1500)))
    others, seen_by_first = [], []

    async def work(text):
        if text != "r0":
            others.append(text)
            return text
        while len(others) < 999:
            await asyncio.sleep(0)
        for _ in range(200):
            await asyncio.sleep(0)
        seen_by_first.append(len(others))
        return text

    assert (await run_batch(step(work), source, out)).done == 1500
    assert seen_by_first == [999]


def test_each_row_starts_blank(source, out):
    model = ScriptedModel(lambda request: "ok")
    run_batch_sync(Agent(model=model), source, out)
    assert sorted([m.content for m in r.messages] for r in model.requests) == [["a"], ["b"], ["c"]]
    with pytest.raises(UsageError, match="one row into the next"):
        run_batch_sync(Agent(model=model).session(), source, out)


def test_a_failed_row_is_recorded_and_a_rerun_takes_only_that(source, out):
    report = run_batch_sync(Shouter("b").app, source, out)
    assert [(f.row, f.error) for f in report.failures] == [(2, "RuntimeError: cannot do b")]
    assert [row["stop_reason"] for row in read(out)] == ["done", "error", "done"]

    again = Shouter()
    report = run_batch_sync(again.app, source, out)

    assert (again.asked, report.kept, report.done) == (["b"], 2, 1)
    assert [(row["reply"], row["error"]) for row in read(out)] == [("A", ""), ("B", ""), ("C", "")]


def test_a_reply_that_was_cut_off_is_a_failure(source, out):
    report = run_batch_sync(Agent(model=ScriptedModel(lambda _: ["Half", cut_off()])), source, out)
    assert report.failed == 3
    assert {row["stop_reason"] for row in read(out)} == {"length"}


def test_only_new_rows_run_after_the_input_was_edited_and_twins_each_run(source, out):
    run_batch_sync(Shouter().app, source, out)
    source.write_text("id,prompt\n1,new\n2,c\n3,a\n4,a\n")
    again = Shouter()
    run_batch_sync(again.app, source, out)
    assert (again.asked, replies(out)) == (["new", "a"], ["NEW", "C", "A", "A"])


@pytest.mark.parametrize("how", ["restart", "delete"])
def test_starting_afresh(source, out, how):
    run_batch_sync(Shouter().app, source, out)
    if how == "delete":
        out.unlink()
    assert run_batch_sync(Shouter().app, source, out, restart=how == "restart").done == 3


def test_a_file_that_is_not_ours_or_was_edited_is_left_alone(source, out):
    out.write_text("precious")
    with pytest.raises(UsageError, match="exists already"):
        run_batch_sync(Shouter().app, source, out)
    assert sorted(path.name for path in out.parent.iterdir()) == ["in.csv", "out.csv"]

    run_batch_sync(Shouter().app, source, out, overwrite=True)
    out.write_text(out.read_text() + "my note")
    with pytest.raises(UsageError, match="has been changed"):
        run_batch_sync(Shouter().app, source, out)
    assert out.read_text().endswith("my note")
    with pytest.raises(UsageError, match="is the input"):
        run_batch_sync(Shouter().app, source, source, overwrite=True)


async def test_a_second_job_is_refused_and_an_interrupted_rerun_keeps_the_old_output(source, out):
    await run_batch(Shouter("b").app, source, out)
    before, started = out.read_bytes(), asyncio.Event()

    async def hang(text):
        started.set()
        await asyncio.Event().wait()

    job = asyncio.ensure_future(run_batch(step(hang), source, out))
    await started.wait()
    with pytest.raises(UsageError, match="Another job"):
        await run_batch(Shouter().app, source, out)
    job.cancel()
    await asyncio.wait([job])

    assert out.read_bytes() == before
    assert (await run_batch(Shouter().app, source, out)).kept == 2


KILLED_APP = """
import os, pathlib, signal
from weebill import step

async def work(text):
    here = pathlib.Path(__file__).parent
    if text in ("r150", "r400") and not (here / text).exists():
        (here / text).touch()
        os.kill(os.getpid(), signal.SIGKILL)
    with open(here / "ran", "a") as ran:
        ran.write(text + "\\n")
    return text.upper()

agent = step(work)
"""


def test_after_kill_9_no_row_is_lost_or_doubled(source, out, tmp_path):
    prompts = [f"r{n}" for n in range(500)]
    source.write_text("prompt\n" + "\n".join(prompts))
    (tmp_path / "app.py").write_text(KILLED_APP)
    command = [sys.executable, "-m", "weebill", "fleet", tmp_path / "app.py", source, "-o", out]

    assert [subprocess.run(command).returncode for _ in range(3)] == [-9, -9, 0]

    assert replies(out) == [prompt.upper() for prompt in prompts]
    assert len((tmp_path / "ran").read_text().split()) <= 500 + 2 * 4  # those in flight


def test_no_cell_can_become_a_formula(source, out):
    source.write_text('=head,prompt,amount\n@cmd,"=1+1",-5\n')
    run_batch_sync(Shouter().app, source, out)
    (row,) = read(out)
    assert list(row.values())[:4] == ["'@cmd", "'=1+1", "-5", "'=1+1"]
    assert next(iter(row)) == "'=head"


def test_cells_come_through_a_second_batch_exactly(source, out, tmp_path):
    numbers = ["-1,200.50", "-5%", "+61 2 5550 1234", "+1 (555) 0100", "-1.2e-3", "-€5"]
    others = ["=1+1", "'=1+1", "''@x", "-2+3", "- item", "'tis", "+1-555-0100", " =x", "a\nb"]
    first = tmp_path / "in.jsonl"
    first.write_text("".join(json.dumps({"prompt": cell}) + "\n" for cell in numbers + others))
    run_batch_sync(step(lambda text: text), first, out)
    assert replies(out)[: len(numbers)] == numbers
    assert not any(cell.lstrip()[0] in "=+-@" for cell in replies(out)[len(numbers) :])
    again = Shouter()
    run_batch_sync(again.app, out, tmp_path / "next.csv", template="{reply}", concurrency=1)
    assert again.asked == numbers + others
    assert [row["reply"] for row in read(tmp_path / "next.csv")] == replies(out)


def test_a_template_takes_columns_and_cells_stay_text(source, out):
    source.write_text("First Name,note\nAnn,{First Name}\n,\n")
    app = Shouter()
    run_batch_sync(app.app, source, out, template="{{{first_name}}}: {note}")
    assert app.asked == ["{Ann}: {First Name}"]


@pytest.mark.parametrize(
    ("text", "template", "cause"),
    [
        ("id,text\n1,a\n", None, "no column 'prompt'. It has id, text"),
        ("id,text\n1,a\n", "{txet}", "no column 'txet'"),
        ("id,text\n1,a\n", "Hello", "names no column"),
        ('id,prompt\n1,a\n2,"open\n', None, "line 3"),
    ],
)
def test_bad_input_is_refused_before_any_row_runs(source, out, text, template, cause):
    source.write_text(text)
    app = Shouter()
    with pytest.raises(UsageError, match=cause):
        run_batch_sync(app.app, source, out, template=template)
    assert (app.asked, out.exists()) == ([], False)


def test_a_european_spreadsheet_gets_its_own_dialect_back(source, out):
    source.write_bytes(
        "Export 2026\r\n\r\nReply;Prompt\r\n1,5;café für Müller\r\n".encode("cp1252")
    )
    run_batch_sync(Shouter().app, source, out)
    (row,) = read(out, delimiter=";")
    assert (row["Reply"], row["reply_2"]) == ("1,5", "CAFÉ FÜR MÜLLER")
    assert out.read_bytes().startswith(b"\xef\xbb\xbf")


def test_json_lines_keep_their_values_and_get_typed_output(tmp_path):
    @dataclass
    class Count:
        birds: int

    source, out = tmp_path / "in.jsonl", tmp_path / "out.jsonl"
    source.write_text('{"prompt": "=two", "tags": [1]}\n{"tags": null}\n')
    run_batch_sync(Agent(model=ScriptedModel(['{"birds": 2}'])), source, out, output=Count)
    first, second = map(json.loads, out.read_text().splitlines())
    assert (first["prompt"], first["tags"], first["output"]) == ("=two", [1], {"birds": 2})
    assert second["error"] == "The row has no prompt."


def test_a_missing_model_stops_the_batch_early(source, out):
    source.write_text("prompt\n" + "".join(f"r{n}\n" for n in range(200)))
    model = ScriptedModel(lambda _: ModelUnavailable("It is gone."))
    with pytest.raises(ModelUnavailable, match="The batch stopped"):
        run_batch_sync(Agent(model=model), source, out)
    assert len(model.requests) < 30


def test_an_interrupted_output_that_was_edited_since_is_left_alone(source, out):
    def stop_after_one(report):
        if report.done:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        run_batch_sync(Shouter().app, source, out, concurrency=1, on_progress=stop_after_one)
    as_left = out.read_bytes()
    out.write_bytes(edited := as_left.replace(b'"A"', b'"Corrected"'))
    with pytest.raises(UsageError, match="has been changed"):
        run_batch_sync(Shouter().app, source, out)
    assert out.read_bytes() == edited != as_left
    out.write_bytes(as_left)
    assert run_batch_sync(Shouter().app, source, out).kept == 1


def test_progress_of_version_1_still_resumes(source, out):
    shutil.copyfile(Path(__file__).with_name("version-1.progress"), f"{out}.progress")
    again = Shouter()
    assert run_batch_sync(again.app, source, out).kept == 1
    assert (again.asked, replies(out)) == (["b", "c"], ["Kept.", "B", "C"])


def test_newer_progress_is_refused_and_untouched(source, out):
    run_batch_sync(Shouter().app, source, out)
    progress = out.with_name("out.csv.progress")
    database = sqlite3.connect(progress)
    database.execute("PRAGMA user_version = 2")
    database.close()
    before = progress.read_bytes()
    with pytest.raises(FormatError, match="version 2"):
        run_batch_sync(Shouter().app, source, out, restart=True)
    assert progress.read_bytes() == before


def test_in_private_only_the_output_is_written(source, out, monkeypatch):
    monkeypatch.setenv("WEEBILL_PRIVATE", "1")
    run_batch_sync(Shouter().app, source, out)
    assert sorted(path.name for path in out.parent.iterdir()) == ["in.csv", "out.csv"]


def test_the_command_previews_reports_and_fails_with_its_rows(source, out, tmp_path, capsys):
    app = tmp_path / "divider.py"
    app.write_text(
        "from weebill import step\n"
        "agent = step(lambda text: print('noise') or str(1 // (text != 'b')))"
    )
    command = ["fleet", app, source, "-o", out]

    assert main([*command, "--dry-run", "--fields", "rows,first_prompt"]) == 0
    assert (capsys.readouterr().out, out.exists()) == ("3\ta\n", False)
    assert main([*command, "--output", "json"]) == 1
    assert json.loads(capsys.readouterr().out)["failures"][0]["row"] == 2
    assert main(command) == 1
    assert "2 kept from before, 1 failed" in capsys.readouterr().out


def test_a_dry_run_refuses_the_output_that_a_run_would(source, out, tmp_path, capsys):
    app = tmp_path / "dry_run_app.py"
    app.write_text("from weebill import step\nagent = step(str.upper)")
    command = ["fleet", app, source, "-o", out]
    out.write_text("mine")
    assert main([*command, "--dry-run"]) == 64
    assert "exists already" in capsys.readouterr().err
    assert main([*command, "--dry-run", "--overwrite"]) == 0
    assert not out.with_name("out.csv.progress").exists()

    assert main([*command, "--overwrite"]) == main([*command, "--dry-run"]) == 0
    out.write_text("edited")
    assert main([*command, "--dry-run"]) == 64


def test_a_model_that_would_not_be_used_is_refused(source, out, monkeypatch):
    with pytest.raises(UsageError, match="no one model to replace"):
        run_batch_sync(Shouter().app, source, out, model="smollm2-135m")
    monkeypatch.setenv("WEEBILL_MODEL", "smollm2-135m")  # as the command's --model does
    assert run_batch_sync(Shouter().app, source, out, model="smollm2-135m").done == 3
