"""What a request can name as its model. It is never a path, an address or a download."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from weebill import engine
from weebill.agent import Session
from weebill.core.errors import UsageError
from weebill.core.jsonable import Json
from weebill.core.runnable import Runnable
from weebill.models.catalogue import CATALOGUE, EMBEDDERS
from weebill.models.contract import Model
from weebill.models.registry import OneModel, candidates, resolve
from weebill.server.discovery import parts_of
from weebill.server.failures import HttpFailure, bad_request
from weebill.server.wire import json_response


class Offer:
    """With `installed`, every model on this device is offered beside `models`."""

    def __init__(
        self,
        apps: Runnable | Sequence[Runnable] | Mapping[str, Runnable],
        models: OneModel | Sequence[OneModel] | None,
        *,
        installed: bool,
    ) -> None:
        self.apps = _by_name(apps)
        self.main = next(iter(self.apps.values()), None)
        self.models: dict[str, Model] = {}
        self._embedders: list[str] = []
        for each in candidates(models) if models else ():
            if isinstance(each, str) and each in EMBEDDERS:
                self._embedders.append(each)
            else:
                model = resolve(each)
                self.models[listed_name(model)] = model
        self._installed = installed
        self._resolved = dict(self.models)
        self._created = int(time.time())

    async def prepare(self) -> None:
        """Load the models that were named. An address is then listed under what it serves."""
        for model in self.models.values():
            await model.prepare()
        self.models = {listed_name(model): model for model in self.models.values()}
        self._resolved |= self.models

    def names(self) -> list[str]:
        """The agents and workflows, the models that were named, and then those on disk."""
        on_disk = [each.name for each in engine.installed()] if self._installed else []
        return list(dict.fromkeys([*self.apps, *self.models, *self._embedders, *on_disk]))

    def chat_names(self) -> list[str]:
        return [name for name in self.names() if name in self.apps or name not in EMBEDDERS]

    def find(self, name: str) -> Runnable | Model:
        if found := self.apps.get(name) or self._resolved.get(name):
            return found
        self.require(name)
        if name in EMBEDDERS:
            raise bad_request(f"{name} makes embeddings, and cannot chat.", "model")
        return self._resolved.setdefault(name, resolve(name))

    def require(self, name: str) -> None:
        if name not in (names := self.names()):
            can_pull = self._installed and name in CATALOGUE | EMBEDDERS
            advice = f" To fetch it, run `weebill pull {name}` on the server." if can_pull else ""
            there = ", ".join(names) or "none"
            message = f"There is no model {name!r:.80} here. The models: {there}.{advice}"
            raise HttpFailure(404, message, code="model_not_found", param="model")

    def routes(self) -> list[Route]:
        return [Route("/v1/models", self._list), Route("/v1/models/{name:path}", self._one)]

    async def _list(self, _: Request) -> Response:
        return json_response({"object": "list", "data": list(map(self._entry, self.names()))})

    async def _one(self, request: Request) -> Response:
        self.require(name := request.path_params["name"])
        return json_response(self._entry(name))

    def _entry(self, name: str) -> Json:
        return {"id": name, "object": "model", "created": self._created, "owned_by": "weebill"}


def listed_name(model: Model) -> str:
    """A file goes by its own name, without the server's folders."""
    if model.name.endswith(".gguf") and not model.name.startswith("hf:"):
        return model.name.replace("\\", "/").rpartition("/")[2].removesuffix(".gguf")
    return model.name


def _by_name(apps: Runnable | Sequence[Runnable] | Mapping[str, Runnable]) -> dict[str, Runnable]:
    listed = list(apps.values()) if isinstance(apps, Mapping) else apps
    listed = listed if isinstance(listed, list | tuple) else [listed]  # type: ignore[list-item]
    for app in listed:
        if not isinstance(app, Runnable):
            raise UsageError(f"An agent or a workflow can be served, not {app!r:.80}.")
        if any(isinstance(part, Session) for part in (app, *parts_of(app))):
            raise UsageError(
                f"{app.name} is or holds a session, whose history every client would share. "
                "Serve the agent itself."
            )
    named = dict(apps) if isinstance(apps, Mapping) else {app.name: app for app in listed}
    if len(named) < len(listed):
        raise UsageError("Two agents or workflows have the same name. Give each its own name=.")
    return named
