"""`python -m benchmarks.calibration MODEL`: the figures for `calling/checks/calibration.py`."""

import json
import math
import statistics
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import click

from benchmarks.calibration import tools
from benchmarks.calibration.messages import ROWS, Row
from weebill import Agent, Message, Runnable, tool
from weebill.calling.checks import effect
from weebill.calling.checks.calibration import Calibration, score
from weebill.calling.checks.judge import Judge
from weebill.calling.checks.questions import action_text
from weebill.calling.request.choice import log_odds, weigh
from weebill.calling.view import View
from weebill.core.run import Outcome, Run

_MARGIN = 0.25
_WRONG_WRITE = 4  # costs as much as this many needless questions


@dataclass(frozen=True)
class Answers:
    label: str
    message: str
    order: float
    wanted: float
    conditional: float

    @property
    def score(self) -> float:
        return score(self.order, self.wanted)


async def _writes(_: object) -> bool:
    return True


class Questioning(Runnable):
    name = "calibration"

    def __init__(self, model: str, rows: Sequence[Row]) -> None:
        self._agent, self._rows = Agent(model=model, step_timeout=None), rows

    async def execute(self, input: Any, run: Run) -> Outcome:
        link = (await self._agent._settings.model.connect(run)).link
        for label, texts in (("read", tools.READS), ("write", tools.WRITES)):
            asked = [(*effect.READS.prefix, Message("user", text)) for text in texts]
            odds = [await weigh(link, "effect", each, effect.READS.choices) for each in asked]
            click.echo(f"Tools that {label}: {[round(log_odds(o['lookup']), 1) for o in odds]}")
        judge, found = Judge(link, _writes), []
        for row in self._rows:
            past = tuple(map(Message, ("user", "assistant"), row.earlier or ()))
            own = tool(lambda: None, name=row.tool.name)
            view = View("", past, (Message("user", row.message),), (own,))
            action = action_text(row.tool.name, row.arguments, row.tool.description)
            reading = await judge.read(view)
            wanted = await judge.wanted(view, action)
            scores = [reading.order, wanted, await judge.conditional(view)]
            found.append(Answers(row.label, row.message, *(round(each, 2) for each in scores)))
            click.echo(json.dumps(asdict(found[-1]), ensure_ascii=False))
        return Outcome(output=found)


def threshold(above: list[float], below: list[float], cost: float) -> tuple[float, float]:
    """The cut with the fewest errors, and their count. A `below` that gets above costs `cost`."""
    values = sorted({*above, *below})
    cuts = [
        statistics.mean(pair) for pair in zip(values, [*values[1:], values[-1] + 1], strict=True)
    ]

    def errors(cut: float) -> float:
        return sum(v < cut for v in above) + cost * sum(v >= cut - _MARGIN for v in below)

    best = min(cuts, key=errors)
    return round(best, 2), errors(best)


def fitted(found: Sequence[Answers]) -> Calibration:
    orders = [each for each in found if each.label == "order"]
    others = [each for each in found if each.label not in ("order", "conditional")]
    conditions = [each.conditional for each in found if each.label == "conditional"]
    asking = [each for each in found if each.label in ("order", "conditional", "wrong_call")]
    idle = [each for each in found if each not in asking]
    wanted, unwanted = [each.score for each in orders], [each.score for each in idle]
    accept = threshold(wanted, [each.score for each in others], _WRONG_WRITE)[0]
    kinds = [each.order for each in asking], [each.order for each in idle]
    # A yes must be as sure as even odds, unless the model says no even to plain orders.
    usual = round(min(statistics.median(each.wanted for each in orders), 0.0), 2)
    return Calibration(
        order=threshold(*kinds, 1)[0],
        idle=threshold(*kinds, 1 / _WRONG_WRITE)[0],
        accept=accept,
        refuse=round(min(threshold(wanted, unwanted, 1 / 2)[0], accept - 1), 2),
        conditional=threshold(conditions, [each.conditional for each in orders], 1 / 2)[0],
        yes=max(threshold([e.wanted for e in orders], [e.wanted for e in others], 1)[0], usual),
    )


def summary(found: Sequence[Answers], fit: Calibration) -> str:
    lines = [f"{'':12} {'rows':>5} {'run':>5} {'tested':>7} {'asked':>6} {'refused':>8}"]
    for label in dict.fromkeys(each.label for each in found):
        rows = [each for each in found if each.label == label]
        plain = [each for each in rows if each.conditional <= fit.conditional]
        scores = [each.score if each.order >= fit.idle else -math.inf for each in plain]
        run, refused = sum(s >= fit.accept for s in scores), sum(s < fit.refuse for s in scores)
        asked, tested = len(plain) - run - refused, len(rows) - len(plain)
        lines.append(f"{label:12} {len(rows):5} {run:5} {tested:7} {asked:6} {refused:8}")
    return "\n".join(lines)


@click.command()
@click.argument("model")
@click.option("--every", default=1, type=click.IntRange(1), help="Take only every Nth message.")
@click.option("--answers", type=click.Path(exists=True, path_type=Path), help="An earlier output.")
def main(model: str, every: int, answers: Path | None) -> None:
    """Put the checks' questions to MODEL on labelled messages, and fit its thresholds."""
    if answers:
        lines = answers.read_text(encoding="utf-8").splitlines()
        found = [Answers(**json.loads(line)) for line in lines if line.startswith("{")]
    else:
        found = Questioning(model, ROWS[::every]).run_sync("").output
    fit = fitted(found)
    click.echo(f"\n{fit}\n\n{summary(found, fit)}")


if __name__ == "__main__":
    main()
