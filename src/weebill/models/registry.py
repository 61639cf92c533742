"""From what a user writes as `model=` to a model that is ready."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from weebill.core.bridge import IN_BROWSER
from weebill.core.errors import ModelError, ModelUnavailable, RemoteModelRefused, UsageError
from weebill.core.local_only import CLOUD_CONSENT, LOCAL_ONLY
from weebill.core.platform import on_device
from weebill.models.contract import Availability, Capabilities, Model, Notify, ignore
from weebill.models.openai import OpenAICompatible

OneModel: TypeAlias = Model | str | os.PathLike[str]
ModelSpec: TypeAlias = OneModel | Sequence[OneModel] | None

_BEST_FIRST = ("available", "downloading", "downloadable", "unavailable")


@dataclass(frozen=True)
class ModelOptions:
    """An agent's wishes for a model that it names. A `Model` object has its own."""

    window: int | None = None
    download: bool | None = None
    """True consents to a download, False forbids one, None asks."""


def named_default() -> str | None:
    """What `WEEBILL_MODEL` names, if anything."""
    return os.environ.get("WEEBILL_MODEL", "").strip() or None


def candidates(spec: ModelSpec) -> list[OneModel | None]:
    """The models that a spec names, in order. None stands for the default."""
    if spec is None:
        return [named_default()]
    listed: list[OneModel | None] = list(spec) if isinstance(spec, list | tuple) else [spec]  # type: ignore[list-item]
    if not listed or not all(one and isinstance(one, Model | str | os.PathLike) for one in listed):
        raise UsageError(
            f"model= takes a name, a .gguf path, an address, a Model or a list of these, "
            f"not {spec!r:.80}."
        )
    return listed


def resolve(model: OneModel | None, _options: ModelOptions | None = None) -> Model:
    """The model for one name, or the default for None. Nothing is loaded or contacted."""
    if isinstance(model, Model):
        return model
    if not isinstance(model, str | os.PathLike | None):
        raise UsageError(f"resolve takes one model's name, path or address, not {model!r:.80}.")
    name = named_default() if model is None else os.fspath(model)
    options = _options or ModelOptions()
    if name and name.lower().startswith(("http://", "https://")):
        return OpenAICompatible(name, window=options.window)
    if name == "chrome" and not IN_BROWSER:
        raise ModelUnavailable("Chrome's built-in model runs only in a browser.")
    provided: Model = on_device().provide(name, options)
    return provided


def _permitted(model: Model) -> Model:
    if model.remote and LOCAL_ONLY.get():
        raise RemoteModelRefused(
            f"{model.name} is not on this device, and the policy is local-only. "
            "Choose a local model, or drop local_only."
        )
    return model


async def _require_consent(model: Model) -> None:
    if model.remote and (agrees := CLOUD_CONSENT.get()) and not await agrees(model.name):
        raise RemoteModelRefused(f"The user did not agree to send this to {model.name}.")


class ModelChoice:
    """A spec, and the models that it has led to, so that each is probed once."""

    def __init__(self, spec: ModelSpec, options: ModelOptions | None = None) -> None:
        candidates(spec)
        self.spec = spec
        self._options = options
        self._named: dict[OneModel | None, Model] = {}

    async def open(self, notify: Notify = ignore) -> tuple[Model, Capabilities]:
        """The first usable model, ready to generate."""
        listed = candidates(self.spec)
        reasons = []
        for one in listed:
            try:
                model = _permitted(self._resolve(one))
                if len(listed) > 1 and (state := await model.availability()) == "unavailable":
                    raise ModelUnavailable(state.reason)
                capabilities = await model.prepare(notify)
                _permitted(model)  # only its probe tells that a local server relays to a cloud
                await _require_consent(model)
            except (ModelError, UsageError) as error:
                if len(listed) == 1:
                    raise
                reasons.append(str(error))
                continue
            if reasons:
                data = {"model": model.name, "remote": model.remote, "reasons": reasons}
                notify("model_fallback", data)
            return model, capabilities
        raise ModelUnavailable("None of the models can be used:\n- " + "\n- ".join(reasons))

    def _resolve(self, one: OneModel | None) -> Model:
        if isinstance(one, Model):
            return one
        if one not in self._named:
            self._named[one] = resolve(one, self._options)
        return self._named[one]


async def availability(model: ModelSpec = None) -> Availability:
    """`"unavailable"`, `"downloadable"`, `"downloading"` or `"available"`. It never raises.

    The string also has a `reason` and, for a download, its size in `bytes`.
    """
    try:
        states = [await _state_of(one) for one in candidates(model)]
    except UsageError as error:
        return Availability("unavailable", str(error))
    return min(states, key=_BEST_FIRST.index)


async def _state_of(one: OneModel | None) -> Availability:
    try:
        return await _permitted(resolve(one)).availability()
    except Exception as error:
        return Availability("unavailable", str(error) or repr(error))
