import json

from click.testing import CliRunner
from teaching.toys import weighing, write_base

from weebill.engine.weights.gguf_header import read_whole_header
from weebill.teaching import __main__ as command
from weebill.teaching import general


def test_it_resumes_and_leaves_a_snapshot_of_each_sitting(tmp_path, monkeypatch):
    monkeypatch.setenv("WEEBILL_THREADS", "1")
    monkeypatch.setattr(general, "lessons", lambda *_: [weighing(f"P{n}") for n in range(6)])
    monkeypatch.setattr(command, "_HELD_BACK", 1)
    clock = iter(range(0, 10_000, 30))
    fake = type("Time", (), {"monotonic": lambda: next(clock)})
    monkeypatch.setattr("weebill.teaching.training.trainer.time", fake)
    write_base(tmp_path / "toy")
    folder = tmp_path / "run"

    def run(*words):
        words = [*map(str, words), "--base", str(tmp_path / "toy")]
        assert CliRunner().invoke(command.main, words, catch_exceptions=False).exit_code == 0

    run("train", folder, "--minutes", 0.5)
    run("train", folder, "--minutes", 1.5, "--snapshot-every", 1)
    steps = [json.loads(line) for line in (folder / "steps.jsonl").read_text().splitlines()]
    assert [each["steps"] for each in steps] == [1, 2, 3]
    snapshots = sorted(folder.glob("snapshot-*"))
    assert [int(each.stem[-6:]) for each in snapshots] == [each["lessons"] for each in steps]
    run("merge", snapshots[0])
    for model in (folder / "model.gguf", snapshots[0].with_suffix(".gguf")):
        assert read_whole_header(model).title == "toy"
