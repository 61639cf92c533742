"""Checks all that the engine needs, and says what to do about each fault."""

import asyncio
import os
import platform
import shutil
import urllib.request
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from weebill.core.bridge import call_blocking
from weebill.core.errors import ModelUnavailable, WeebillError
from weebill.core.paths import runtime_dir
from weebill.engine.downloads import consent, hub, releases
from weebill.engine.errors import size_text
from weebill.engine.hardware import machine
from weebill.engine.process import budget, build_trials, builds, prompt_store, records
from weebill.engine.settings import DEFAULT_WINDOW, EngineSettings
from weebill.engine.weights import library
from weebill.engine.weights.gguf_header import read_whole_header
from weebill.models.addresses import without_secrets
from weebill.models.catalogue import EMBEDDER, EMBEDDERS

_HUB_SECONDS = 20


@dataclass(frozen=True)
class Finding:
    subject: str
    ok: bool
    detail: str


async def diagnose(*, network: bool = True) -> list[Finding]:
    """With `network`, the hub is asked for one listing, unless downloads are forbidden."""
    checks: dict[str, Callable[[], str]] = {
        "engine": _engine,
        "processor": lambda: f"{platform.machine()}, {machine.threads()} threads",
        "memory": _memory,
        "models folder": _models_folder,
        "runtime folder": lambda: f"{runtime_dir()}, {len(records.running())} engines running",
        "prompt cache": _prompt_cache,
        "embedder": _embedder,
        "downloads": _downloads,
    }
    checks |= {model.name: partial(_model, model) for model in library.installed()}
    findings = []
    for subject, check in checks.items():
        try:
            findings.append(Finding(subject, True, await call_blocking(check, own_thread=True)))
        except (WeebillError, OSError) as error:
            findings.append(Finding(subject, False, str(error)))
    return [*findings, await _hub()] if network else findings


def _engine() -> str:
    working, faults = [], []
    for build in builds.at_hand():
        try:
            working.append(builds.describe(build))
        except ModelUnavailable as error:
            faults.append(str(error))
    if not working:
        raise ModelUnavailable(faults[0])
    release = None if consent.offline_because() else builds.promising_release()
    offer = f"`weebill pull {releases.PROJECT}` fetches a build that may be faster here"
    return "; ".join([*working, *faults, *[offer] * bool(release and not release.on_disk())])


def _prompt_cache() -> str:
    if not (limit := prompt_store.limit()):
        return "off"
    return f"{prompt_store.folder()}, {size_text(prompt_store.size())} of {size_text(limit)}"


def _memory() -> str:
    return (
        f"{size_text(machine.total_memory())} in all, {size_text(machine.free_memory())} free; "
        f"models may use {size_text(budget.budget())}"
    )


def _models_folder() -> str:
    folder = library.own_folder()
    existing = next(path for path in (folder, *folder.parents) if os.path.exists(path))
    access = "" if os.access(existing, os.W_OK) else " (read-only, so nothing can be downloaded)"
    return f"{folder}{access}, {size_text(shutil.disk_usage(existing).free)} free"


def _embedder() -> str:
    if library.locate(EMBEDDER.name):
        return "on disk"
    if any(map(library.locate, EMBEDDERS)):
        return f"for English only; `weebill pull {EMBEDDER.name}` fetches one for 50 languages"
    return f"not on disk; models work without it, and `weebill pull {EMBEDDER.name}` fetches it"


def _model(model: library.Installed) -> str:
    facts = [f"{model.path}, {size_text(read_whole_header(model.path).size)}"]
    usual = EngineSettings(model=model.path.resolve(), window=DEFAULT_WINDOW)
    tried = build_trials.remembered(usual, builds.at_hand()) or []
    for place, trial in enumerate(build_trials.best_first(tried)):
        speeds = f"reads {trial.reads:.0f} and writes {trial.writes:.0f} tokens a second"
        name = builds.Build(trial.server).name
        facts.append(f"{name} {speeds}" if place else f"runs on {name}, which {speeds}")
    facts += [
        f"{builds.Build(t.server).name} failed its trial: {t.fault}" for t in tried if t.fault
    ]
    return "; ".join(facts)


def _downloads() -> str:
    if variable := consent.offline_because():
        return f"forbidden by {variable}"
    proxies = urllib.request.getproxies()
    proxy = proxies.get(hub.endpoint().partition(":")[0]) or proxies.get("all")
    if proxy and "://" not in proxy:
        proxy = f"http://{proxy}"
    certificates = os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR")
    if certificates and not any(map(os.path.exists, certificates.split(os.pathsep))):
        raise ModelUnavailable(
            f"SSL_CERT_FILE or SSL_CERT_DIR names {certificates}, which is missing."
        )
    return (
        f"from {without_secrets(hub.endpoint())}, "
        f"{f'through the proxy {without_secrets(proxy)}' if proxy else 'with no proxy'}, "
        f"trusting {certificates or 'the certificates of the system'}"
    )


async def _hub() -> Finding:
    try:
        if variable := consent.offline_because():
            return Finding("hub", True, f"not asked, because of {variable}")
        await asyncio.wait_for(hub.list_files(EMBEDDER.repo), _HUB_SECONDS)
    except TimeoutError:
        return Finding("hub", False, f"no answer in {_HUB_SECONDS} s; is a proxy needed here?")
    except WeebillError as error:
        return Finding("hub", False, str(error))
    return Finding("hub", True, f"{without_secrets(hub.endpoint())} answers")
