"""From `--agent` and `--model` to the Runnable that a command runs."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from weebill.cli.inputs.params import LINE

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

    from weebill.core.runnable import Runnable


def complete_model(ctx: click.Context, param: click.Parameter, typed: str) -> list[CompletionItem]:
    from click.shell_completion import CompletionItem

    from weebill.models.catalogue import CATALOGUE

    names = [CompletionItem(name) for name in CATALOGUE if name.startswith(typed)]
    return names or [CompletionItem(typed, type="file")]


model_option = click.option(
    "--model",
    "-m",
    type=LINE,
    metavar="MODEL",
    shell_complete=complete_model,
    help="A name from `weebill models`, a .gguf path, hf:owner/repo or a server's address.",
)


def open_app(target: str, model: str | None = None) -> Runnable:
    """Load `app.py[:name]`, sending what it prints meanwhile to standard error.

    `model` replaces an agent's model. In a workflow it serves each part that names none.
    """
    from weebill.core.apps import load_app, with_model

    with loading_with(model):
        return with_model(load_app(target), model)


@contextlib.contextmanager
def loading_with(model: str | None) -> Iterator[None]:
    """`model` stays the default until the command ends."""
    if model:
        click.get_current_context().with_resource(_default_model(model))
    with contextlib.redirect_stdout(sys.stderr):
        yield


@contextlib.contextmanager
def _default_model(model: str) -> Iterator[None]:
    before = os.environ.get("WEEBILL_MODEL")
    os.environ["WEEBILL_MODEL"] = model
    try:
        yield
    finally:
        if before is None:
            del os.environ["WEEBILL_MODEL"]
        else:
            os.environ["WEEBILL_MODEL"] = before
