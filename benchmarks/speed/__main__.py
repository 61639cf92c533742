"""`python -m benchmarks.speed`: prints a Markdown table. Run it on a quiet machine."""

import asyncio
import os
import tempfile
from pathlib import Path
from unittest import mock

import click

from benchmarks.speed.agent_figures import batch, call, first_token, task
from benchmarks.speed.engine_figures import (
    batch_size,
    flash_attention,
    quantisation,
    reading,
)
from benchmarks.speed.timing import HEADING, Setting, raw_speed
from weebill import engine
from weebill.engine import EmbeddedModel
from weebill.engine.weights import library

_TARGETS = (reading, first_token, call, task, batch)
_SETTINGS = (batch_size, flash_attention, quantisation)
MEASURES = {each.__name__: each for each in (*_TARGETS, *_SETTINGS)}


@click.command(context_settings={"show_default": True})
@click.option("-m", "--model", default="granite-3.3-2b")
@click.option("-k", "only", multiple=True, type=click.Choice(MEASURES), help="Only this measure.")
@click.option("--server", "servers", multiple=True, help="Another llama-server to read against.")
@click.option("--to-quantise", default="granite-4.0-350m", help="A model at Q8_0 or better.")
@click.option("--results", default=".cache/bench", type=click.Path(path_type=Path))
def main(
    model: str, only: tuple[str, ...], servers: tuple[str, ...], to_quantise: str, results: Path
) -> None:
    """Measure the engine in a home of its own, so that it starts cold and stops no other."""

    async def measure(scratch: Path) -> None:
        raw = await raw_speed(EmbeddedModel(model))
        click.echo(f"{model} reads {raw.reads:.1f} and writes {raw.writes:.1f} tokens a second.\n")
        click.echo(HEADING)
        setting = Setting(model, raw, servers, to_quantise, results, scratch)
        for name in only or MEASURES:
            async for figure in MEASURES[name](setting):
                click.echo(figure)

    models = os.pathsep.join(map(str, library.folders()))
    with (
        tempfile.TemporaryDirectory() as home,
        mock.patch.dict(os.environ, WEEBILL_HOME=home, WEEBILL_MODELS=models),
    ):
        try:
            asyncio.run(measure(Path(home)))
        finally:
            engine.stop()


if __name__ == "__main__":
    main()
