"""What the commands that build a site and an extension share."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from weebill.cli.display.output import F
from weebill.cli.inputs.params import LINE, PATH

if TYPE_CHECKING:
    from weebill.browser.build import Built

_models = click.option(
    "--model",
    "models",
    type=LINE,
    multiple=True,
    help="Carry this model, and offer it instead of the app's: a name, a .gguf file or an ONNX "
    "folder.",
)
_include = click.option(
    "--include",
    type=PATH,
    multiple=True,
    help="Publish this file or folder from beside the app, for the app to read.",
)
_require = click.option(
    "--require",
    type=LINE,
    multiple=True,
    help="Add this package, in pip's notation. It has to run in Pyodide.",
)


def app_options(command: F) -> F:
    """What goes into a page beside the app."""
    return _models(_include(_require(command)))


def built_text(folder: Path, built: Built) -> str:
    from weebill.engine.errors import size_text

    carried = f", and {size_text(built.model_bytes)} of models" if built.model_bytes else ""
    return f"Built {folder}: {size_text(built.bytes)}{carried}."
