"""`weebill tune`: which calling style and profile suit a model."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from weebill.cli.agents.apps import complete_model
from weebill.cli.display.output import Output, with_output
from weebill.cli.inputs.params import LINE

if TYPE_CHECKING:
    from weebill.evals.tuning.tuner import Tuned


@click.command()
@click.argument("model", type=LINE, shell_complete=complete_model)
@click.option("--no-save", is_flag=True, help="Show the scores, and remember nothing.")
@click.option("--forget", is_flag=True, help="Go back to the model's own settings.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    default=120,
    metavar="SECONDS",
    help="For a case.  [default: 120]",
)
@with_output
def tune(out: Output, model: str, no_save: bool, forget: bool, timeout: float) -> None:
    """Try each calling style and profile on MODEL with a short suite, and remember the best.

    Agents on that model then use it, unless they set `calling` or `profile` themselves.

    \b
    weebill tune ./my-model.gguf
    """
    from weebill.agent import Agent
    from weebill.calling.tuning import tunings
    from weebill.cli.display.downloads import open_model
    from weebill.core import bridge
    from weebill.evals.tuning import tuner

    if forget:
        name = tuner.forget(model)
        out.record({"forgot": name}, f"{name} is back on its own settings.")
        return
    out.check_fields([*tuner.Tuned.__annotations__, "saved"])
    if not no_save:
        tunings()  # A file that cannot be added to is refused before the long run.
    opened = open_model(out, Agent(model=model))
    out.note(f"Trying each calling style and profile on {opened.name}. This can take minutes.")
    tuned = bridge.block(lambda: tuner.tune(opened, timeout=timeout))
    if not no_save:
        tuner.remember(tuned)
    out.record({**tuned.to_dict(), "saved": not no_save}, _summary(tuned, saved=not no_save))


def _summary(tuned: Tuned, *, saved: bool) -> str:
    from weebill.evals.tuning.tuner import LEAD
    from weebill.terminal_tables import plain_table
    from weebill.trace.captions import seconds_text

    rows = [
        [
            score.calling,
            score.profile,
            f"{score.passed} of {score.cases}",
            str(score.errors),
            seconds_text(score.seconds),
            "its own" if score.is_default else "",
        ]
        for score in tuned.scores
    ]
    table = plain_table([["Calling", "Profile", "Passed", "Errors", "A case", ""], *rows])
    winner = tuned.winner
    lines = [f'Best: calling="{winner.calling}", profile="{winner.profile}".']
    if winner.is_default:
        lines.append(f"That is its own setting: no other passed {LEAD} more cases.")
    lines.append(f"Agents on {tuned.model} use it from now on." if saved else "Nothing was saved.")
    return f"{table}\n\n" + "\n".join(lines)
