"""Chooses among several builds by running the model on each, once, and remembers the result."""

import asyncio
import contextlib
import dataclasses
import json
import logging
import math
import platform
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from weebill.core.bridge import call_blocking
from weebill.core.digests import digest
from weebill.core.errors import EngineError, ModelError
from weebill.core.files import make_folder, replacing
from weebill.core.messages import Message
from weebill.core.paths import cache_dir, runtime_dir
from weebill.engine.errors import DoesNotFit
from weebill.engine.process import launch, records
from weebill.engine.process.builds import Build
from weebill.engine.process.connection import http_to
from weebill.engine.settings import EngineSettings, bundled_version, identity
from weebill.engine.weights import locks
from weebill.models.contract import Notify, Request, Sampling, ignore
from weebill.models.llamacpp import LlamaCpp
from weebill.models.transport import Transport

_log = logging.getLogger("weebill")
_WINDOW = 509  # No user's, so that a trial never ends an engine that is in use.
_TRIAL_SECONDS = 120
_READ, _WRITTEN = 48, 8
_STEP_READS, _STEP_WRITES = 100, 25  # Tokens in a usual step of an agent.
_CLEAR_WIN = 0.9  # A smaller gain could be noise.


@dataclass(frozen=True)
class BuildTrial:
    server: str | None
    reads: float = 0
    """Tokens a second."""
    writes: float = 0
    fault: str = ""

    @property
    def seconds_a_step(self) -> float:
        return math.inf if self.fault else _STEP_READS / self.reads + _STEP_WRITES / self.writes


async def ranked(
    name: str, settings: EngineSettings, builds: Sequence[Build], notify: Notify = ignore
) -> list[Build]:
    """The build to use, and then those to fall back on."""
    if len(builds) == 1:
        return list(builds)
    trials = remembered(settings, builds)
    if trials is None:
        listed = " and ".join(build.name for build in builds)
        reason = f"Timing {name} on {listed}, to choose the fastest. This is done once."
        notify("model_loading", {"model": name, "reason": reason})
        async with locks.holding(runtime_dir() / "trials.lock"):  # Two at once would be no measure.
            trials = remembered(settings, builds) or await _try_all(name, settings, builds)
    # The most trusted stays as the last resort: a slow disk or a busy moment can fail a trial.
    return list(dict.fromkeys([*(Build(trial.server) for trial in best_first(trials)), builds[0]]))


def best_first(trials: Sequence[BuildTrial]) -> list[BuildTrial]:
    """Those that worked. The first of them is the most trusted, and has to be clearly beaten."""
    working = [trial for trial in trials if not trial.fault]
    return sorted(working, key=lambda t: t.seconds_a_step * (_CLEAR_WIN if t is working[0] else 1))


def remembered(settings: EngineSettings, builds: Sequence[Build]) -> list[BuildTrial] | None:
    with contextlib.suppress(OSError, ValueError, TypeError):
        return [BuildTrial(**each) for each in json.loads(_note(settings, builds).read_bytes())]
    return None


def _note(settings: EngineSettings, builds: Sequence[Build]) -> Path:
    files = [str(settings.model), *(build.server for build in builds if build.server)]
    facts = [platform.node(), bundled_version(), settings.gpu_layers == 0]
    return cache_dir() / "trials" / digest([facts, [(file, identity(file)) for file in files]])


async def _try_all(
    name: str, settings: EngineSettings, builds: Sequence[Build]
) -> list[BuildTrial]:
    trials = [await _try(name, settings, build) for build in builds]
    _log.info("The engines that were tried for %s: %s", name, trials)
    if best_first(trials):  # Else the fault is likely the model's, or one that will be mended.
        with contextlib.suppress(OSError):
            make_folder((note := _note(settings, builds)).parent)
            with replacing(note) as file:
                file.write(json.dumps([vars(trial) for trial in trials]).encode())
    return trials


async def _try(name: str, settings: EngineSettings, build: Build) -> BuildTrial:
    small = dataclasses.replace(
        settings, server=build.server, window=_WINDOW, chat_template=None, draft=False
    )
    try:
        async with asyncio.timeout(_TRIAL_SECONDS):
            http = http_to(await launch.find_or_start(name, small, runtime_dir()))
            await _check_features(name, http)
            # Twice, since a GPU compiles its code during the first.
            reads, writes = zip(await _speeds(http), await _speeds(http), strict=True)
        return BuildTrial(build.server, max(reads), max(writes))
    except DoesNotFit:
        raise
    except (ModelError, TimeoutError, LookupError, TypeError) as error:
        return BuildTrial(build.server, fault=str(error) or f"It took over {_TRIAL_SECONDS} s.")
    finally:
        for engine in records.running_in(runtime_dir(), small.key()):
            await call_blocking(lambda: records.end(engine), own_thread=True)  # noqa: B023


async def _check_features(name: str, http: Transport) -> None:
    """The checks need grammars, probabilities and token counts."""
    adapter, sampling = LlamaCpp(http, name=name), Sampling(max_tokens=4)
    asked = Request((Message("user", "Hi"),), (), None, 'root ::= "ok"', sampling, alternatives=2)
    reply = await adapter.complete(asked)
    if not (reply.text == "ok" and reply.pieces[0].probabilities and await adapter.tokens(asked)):
        raise EngineError("It does not keep to a grammar, or gives no probabilities.")


async def _speeds(http: Transport) -> tuple[float, float]:
    body = {
        "prompt": list(range(100, 100 + _READ)),
        "n_predict": _WRITTEN,
        "grammar": 'root ::= "a" root',  # It can neither end early nor write half a character.
        "cache_prompt": False,
    }
    timings = (await http.request("/completion", body))["timings"]
    return timings["prompt_per_second"], timings["predicted_per_second"]
