"""The parts of the browser's side that need no browser to be checked."""

import sys

import pytest

from weebill.browser import providers
from weebill.browser.build import bundle
from weebill.browser.service import Service
from weebill.cli.commands.web_models import locate_model
from weebill.errors import ModelUnavailable, UsageError
from weebill.models import OpenAICompatible
from weebill.models.registry import ModelOptions
from weebill.testing import FakeServer, ScriptedModel

APP = """
import asyncio
from weebill import Agent, tool
from weebill.tools import Policy, Toolbox

@tool(needs=["crane"])
def lift() -> str:
    return "lifted"

@tool(needs=["tug"])
def tow() -> str:
    return "towed"

async def drift() -> None:
    await asyncio.sleep(600)

class Abroad(Toolbox):
    external = True

    async def refresh(self):
        raise AssertionError("Another machine was contacted.")

seen = []
agent = Agent(tools=[lift, tow], capabilities=["crane"], on_event=seen.append)
hasty = Agent(tools=[drift], step_timeout=0.01)
local = Agent(tools=[drift, Abroad()], policy=Policy(local_only=True))
"""


@pytest.fixture
def service(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "quayside.py").write_text(APP)
    yield Service(str(tmp_path / "quayside.py"), [])
    del sys.modules["quayside"]


async def test_published_tools_follow_the_agents_capabilities_and_reach_its_observer(service):
    assert [each["name"] for each in await service.tools()] == ["lift"]
    assert (await service.call_tool("lift", {}, ticket=1)).result == "lifted"
    assert "tool_result" in [event.type for event in sys.modules["quayside"].seen]
    with pytest.raises(UsageError, match="no tool 'tow'"):
        await service.call_tool("tow", {}, ticket=1)


async def test_published_tools_keep_the_agents_time_limit_and_policy(service):
    assert "0.01" in (await service.call_tool("drift", {}, ticket=1, agent="hasty")).text
    assert [each["name"] for each in await service.tools("local")] == ["drift"]


class Unsteady(OpenAICompatible):
    down = True

    async def _ask(self, *request):
        if self.down:
            raise ModelUnavailable("Check CORS.")
        return await super()._ask(*request)


async def test_a_server_that_is_down_gives_way_and_is_tried_again(monkeypatch):
    monkeypatch.setattr(providers, "PICKER", picker := providers.Picker())
    picked = providers.Picked(ModelOptions())
    with FakeServer([]) as server:
        served = Unsteady(server.url)
        picker.offer([served])
        assert (await picker.overview())["reason"] == f"{server.url} is not answering."
        served.remote = True
        picker.offer([served, ScriptedModel([])])
        await picked.prepare()
        assert picked.name == "scripted"
        served.down = False
        await picked.prepare()
        assert picked.name == "fake"


def test_a_page_gets_the_style_sheets_that_its_modules_read_and_no_native_module():
    files = bundle.own_files()
    assert {"trace/page.py", "trace/page.css"} <= set(files)
    assert "engine/model.py" not in files


async def test_a_build_can_look_for_a_model_inside_a_running_loop(tmp_path, monkeypatch):
    monkeypatch.setenv("WEEBILL_OFFLINE", "1")
    with pytest.raises(ModelUnavailable, match="forbids downloads"):
        locate_model("hf:acme/toy", carried=(), home=tmp_path)
