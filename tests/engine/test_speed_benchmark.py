"""The speed benchmark runs. What it prints for a toy means nothing."""

import re

from click.testing import CliRunner
from engine.toy import write_checkpoint

from benchmarks.speed.__main__ import main
from weebill.engine.convert import convert


def test_each_figure_stands_beside_its_baseline(home, tmp_path, monkeypatch):
    write_checkpoint(tmp_path, max_position_embeddings=4096)
    convert(tmp_path, toy := tmp_path / "toy.gguf", name="Toy")
    monkeypatch.setattr("benchmarks.speed.engine_figures._BATCH_SIZES", (32,))
    monkeypatch.setattr("benchmarks.speed.engine_figures._COMPARED_TOKENS", 4)
    monkeypatch.setattr("benchmarks.speed.engine_figures._QUANTISATIONS", ("Q4_0",))
    monkeypatch.setattr("benchmarks.speed.agent_figures._CALLS", 1)
    options = ["-m", toy, "--to-quantise", toy, "--results", tmp_path]
    ran = CliRunner().invoke(main, list(map(str, options)), catch_exceptions=False)
    rows = [line.split(" | ") for line in ran.stdout.splitlines()[4:]]
    assert [len(row) for row in rows] == [6] * 13
    read, whole = (int(re.search(r"\((\d+) ", rows[1][cell])[1]) for cell in (0, 2))
    assert read < whole / 10
    assert "No dev results" in ran.stderr
