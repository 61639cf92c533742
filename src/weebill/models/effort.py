"""Which `reasoning_effort` a server is sent. What a model takes is learnt from its refusals."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection

from weebill.models.contract import Sampling
from weebill.models.probe import ProbedServer
from weebill.models.served import LEAST_THINKING_TOKENS

UNSAID = "unsaid effort"
"""Refused by a model that takes tools only if it is told not to reason."""

_LEAST_FIRST = ("none", "low")


def choose(server: ProbedServer, sampling: Sampling, refused: Collection[str]) -> str | None:
    if "reasoning_effort" in refused:
        return None
    if isinstance(sampling.thinking, str):
        return sampling.thinking
    if server.kind == "vllm":  # its template has the switch
        return None
    if sampling.thinking:
        return "medium"
    levels = _LEAST_FIRST if server.thinks or UNSAID in refused else ()
    return next((level for level in levels if f"effort {level}" not in refused), None)


def blame(level: str | None, sampling: Sampling, complaint: str) -> str | None:
    """The level to give up, if it was our choice and the server quotes it."""
    ours = level is not None and not sampling.thinking
    return f"effort {level}" if ours and f"'{level}'" in complaint else None


def with_room(sampling: Sampling, level: str | None) -> Sampling:
    if sampling.thinking or level != "low" or sampling.max_tokens is None:
        return sampling
    return dataclasses.replace(sampling, max_tokens=sampling.max_tokens + LEAST_THINKING_TOKENS)
