"""The core's own scripted tests, run by pytest inside the page's Python."""

import zipfile
from pathlib import Path

import pytest
from browser.pages import python, visit

from weebill.browser.build import bundle, vendor

pytestmark = pytest.mark.browser

TESTS = Path(__file__).parents[1]
FILES = [
    "agent/test_going_back.py",
    "agent/test_loop.py",
    "agent/test_pausing.py",
    "agent/test_plans.py",
    "agent/test_policy.py",
    "agent/test_session.py",
    "agent/test_strategies.py",
    "agent/test_sub_agents.py",
    "rows/test_queries.py",
    "tools/test_definitions.py",
    "tools/test_dispatch.py",
    "workflows/test_chain_and_parallel.py",
    "workflows/test_router_and_refine.py",
]
SUPPORT = ["agent/conftest.py", "agent/support.py", "browser/in_pyodide.py"]


@pytest.fixture(scope="module")
def page(context, host):
    return visit(context, host.url)


def test_the_scripted_tests_of_the_core_pass(page, host, site):
    files = {name: (TESTS / name).read_bytes() for name in FILES + SUPPORT}
    for wheel in vendor.wheels(["pytest"]):
        if wheel.name not in {own.name for own in vendor.wheels()}:
            with zipfile.ZipFile(wheel) as archive:
                files |= {name: archive.read(name) for name in archive.namelist()}
    bundle.write_archive(site / "tests.zip", files)
    report = python(
        page,
        f"""
import sys, pyodide.http
await (await pyodide.http.pyfetch("{host.url}tests.zip")).unpack_archive(extract_dir="/tests")
sys.path.append("/tests")
from browser import in_pyodide
return in_pyodide.run({[f"/tests/{name}" for name in FILES]})
""",
    )
    assert report["status"] == 0, report["output"]
    assert report["passed"] > 100


def test_string_formats_are_checked_as_on_a_laptop(page):
    accepted = python(
        page,
        """
async def accepts(format):
    schema = {"type": "object", "properties": {"x": {"type": "string", "format": format}}}
    tool = weebill.Tool(name="take", parameters=schema, function=lambda x: x)
    return (await weebill.tools.call_tool(tool, {"x": "{not one"})).ok
return [f for f in ("hostname", "date-time", "uri", "uri-template", "unknown") if await accepts(f)]
""",
    )
    assert accepted == ["unknown"]


@pytest.mark.parametrize("kind", ["def", "async def"])
@pytest.mark.parametrize(
    "hang", ["while True: pass", r"re.match(r'(\w+\s?)*$', 'a' * 90 + '!')", "time.sleep(3600)"]
)
def test_a_tool_that_blocks_is_ended_at_its_limit(page, kind, hang):
    source = f"""
import re, time
{kind} pay() -> None:
    {hang}
return (await weebill.tools.call_tool(pay, timeout=0.2)).text
"""
    assert "timed out after 0.2 s; outcome unknown" in python(page, source)


def test_a_pattern_with_a_look_around_has_the_limit_too(page):
    source = """
title = {"properties": {"x": {"pattern": "^(?=a)(a|aa)+$"}}}
tool = weebill.Tool(name="file", parameters=title, function=lambda x: x)
return [(await weebill.tools.call_tool(tool, {"x": x})).text for x in ("aaa", "a" * 90 + "!")]
"""
    accepted, refused = python(page, source)
    assert accepted == "aaa" and "took over 1 s" in refused


def test_a_blocking_call_names_the_async_one(page):
    message = python(
        page,
        """
try:
    weebill.Agent().run_sync("Hello")
except weebill.WeebillError as error:
    return str(error)
""",
    )
    assert "await x.run" in message


def test_memory_tools_search_what_is_in_indexeddb(page):
    found = python(
        page,
        """
remember, *_ = weebill.memory_tools(weebill.local_memory("log"))
for key, value in (("boat", "The Wren is moored at the north pier."), ("tea", "No sugar.")):
    await weebill.tools.call_tool(remember, {"key": key, "value": value})
_, recall, _ = weebill.memory_tools(weebill.local_memory("log"))
return (await weebill.tools.call_tool(recall, {"query": "where is it moored"})).result
""",
    )
    assert found == "boat: The Wren is moored at the north pier."
