"""Tries each calling style and profile on a model, and remembers which did best."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from weebill.agent import Agent
from weebill.calling import tuning
from weebill.calling.profiles import Style
from weebill.core.errors import ModelError, UsageError
from weebill.core.files import make_folder, replacing
from weebill.core.jsonable import Json, Plain
from weebill.evals.formats import lock_for
from weebill.evals.running.runner import evaluate_async
from weebill.evals.tuning import cases as tuning_cases
from weebill.models.contract import Capabilities, Model

# "off" is not tried: it would let a reply claim an action that failed.
_PROFILES = ("strict", "gentle")
_LONGEST_REPLY = 128  # tokens: under a setting that does not suit it, a model rambles
LEAD = 2
"""How many more cases another setting must pass to replace the model's own."""


@dataclass(frozen=True, kw_only=True)
class Score(Plain):
    calling: Style
    profile: str
    is_default: bool
    passed: int
    cases: int
    errors: int
    seconds: float


@dataclass(frozen=True, kw_only=True)
class Tuned(Plain):
    model: str
    hash: str
    scores: list[Score]
    winner: Score


async def tune(model: Model, *, timeout: float) -> Tuned:
    settings = _settings(await model.prepare())
    agent = Agent(tuning_cases.INSTRUCTION, model=model, max_tokens=_LONGEST_REPLY)
    agents = {
        f"{calling} {profile}": agent.replace(calling=calling, profile=profile)
        for calling, profile in settings
    }
    report = await evaluate_async(agents, tuning_cases.suite(), timeout=timeout, traces="none")
    scores = [
        Score(
            calling=calling,
            profile=profile,
            is_default=(calling, profile) == settings[0],
            passed=summary.passed,
            cases=summary.cases,
            errors=summary.errors,
            seconds=summary.mean_seconds,
        )
        for (calling, profile), summary in zip(settings, report.summaries(), strict=True)
    ]
    winner = best_of(scores)
    # Otherwise a busy machine or a server that went away would pick the winner.
    if 2 * max(winner.errors, min(each.errors for each in scores)) > winner.cases:
        cause = next(record.error for record in report if record.error)
        raise ModelError(f"Most cases could not be run, so nothing is remembered. {cause}")
    return Tuned(model=model.name, hash=await model.fingerprint(), scores=scores, winner=winner)


def _settings(stated: Capabilities) -> list[tuple[Style, str]]:
    """The model's own comes first."""
    own: Style = "native" if stated.native_tools else "guided"
    styles: list[Style] = ["native", "guided"]
    tried = [(style, profile) for style in styles for profile in _PROFILES]
    return list(dict.fromkeys([(own, stated.profile), *tried]))


def best_of(scores: list[Score]) -> Score:
    default = next(score for score in scores if score.is_default)
    best = max(scores, key=lambda score: (score.passed, -score.seconds))
    return best if best.passed >= default.passed + LEAD else default


def remember(tuned: Tuned) -> None:
    winner = tuned.winner
    with _editing() as models:
        models[tuned.model] = {
            "calling": winner.calling,
            "profile": winner.profile,
            "hash": tuned.hash,
            "scores": [score.to_dict() for score in tuned.scores],
        }


def forget(model: str) -> str:
    """Takes a model's name or its file's path, and returns the name."""
    with _editing() as models:
        name = model if model in models else Path(model).name.removesuffix(".gguf")
        if name not in models:
            known = f"These are: {', '.join(models)}." if models else "No model is."
            raise UsageError(f"{model} is not tuned. {known}")
        del models[name]
    return name


@contextlib.contextmanager
def _editing() -> Iterator[dict[str, Json]]:
    path = tuning.tuning_file()
    with lock_for(path):
        models = tuning.tunings()
        yield models
        whole = {"format": tuning.FORMAT, "version": tuning.VERSION, "models": models}
        make_folder(path.parent)
        with replacing(path) as file:
            file.write(json.dumps(whole, indent=2).encode() + b"\n")
