"""`python -m weebill.teaching`: trains the general adapter, for any application's tools."""

from __future__ import annotations

import dataclasses
import json
import shutil
from pathlib import Path

import click

from weebill.core import bridge
from weebill.core.errors import WeebillError
from weebill.core.files import make_folder
from weebill.teaching import general
from weebill.teaching.base_model import Base
from weebill.teaching.course import Course
from weebill.teaching.curriculum import general_lessons
from weebill.teaching.training.trainer import RATE

_HELD_BACK = 120
_POSITIVE = click.FloatRange(0, min_open=True)
_base = click.option("--base", default="granite-4.0-350m", show_default=True)


@click.group()
def main() -> None:
    """Train the general adapter, and make GGUF files of it. The base is downloaded if need be."""


@main.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@_base
@click.option("--minutes", type=_POSITIVE, required=True, help="Of training, over all sittings.")
@click.option("--snapshot-every", type=_POSITIVE, default=20, show_default=True, metavar="MINUTES")
@click.option("--seed", default=0, show_default=True)
@click.option("--rate", type=_POSITIVE, default=RATE, show_default=True)
def train(
    folder: Path, base: str, minutes: float, snapshot_every: float, seed: int, rate: float
) -> None:
    """Write adapter.safetensors and model.gguf into FOLDER, or go on from its checkpoint.

    A snapshot is an adapter, named after its number of lessons. steps.jsonl has the losses.
    """
    make_folder(folder)
    model = _open(base)
    course = Course(model, folder / "checkpoint.pt", rate)
    held_back = general.held_back(seed, _HELD_BACK)
    snapshots = course.standing.seconds // (60 * snapshot_every)
    for standing in course.teach(general_lessons(seed), 60 * minutes):
        line = json.dumps({k: round(v, 3) for k, v in dataclasses.asdict(standing).items()})
        click.echo(line)
        with (folder / "steps.jsonl").open("a", encoding="utf-8") as log:
            print(line, file=log)
        if (due := standing.seconds // (60 * snapshot_every)) > snapshots:
            snapshots = due
            course.save(folder / f"snapshot-{standing.lessons:06}.safetensors", held_back, {})
    adapter = folder / "adapter.safetensors"
    taught = course.save(adapter, held_back, {})
    shutil.copyfile(adapter, folder / f"snapshot-{course.standing.lessons:06}.safetensors")
    model.write(folder / "model.gguf", adapter)
    click.echo(f"Wrote {folder / 'model.gguf'}. Thresholds: {json.dumps(taught.thresholds)}")


@main.command()
@click.argument("adapter", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@_base
def merge(adapter: Path, base: str) -> None:
    """Write the GGUF file of a snapshot, beside it."""
    _open(base).write(adapter.with_suffix(".gguf"), adapter)
    click.echo(f"Wrote {adapter.with_suffix('.gguf')}.")


def _open(name: str) -> Base:
    try:
        return bridge.block(lambda: Base.open(name, download=True))
    except WeebillError as error:
        raise click.ClickException(str(error)) from None


if __name__ == "__main__":
    main()
