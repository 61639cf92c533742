"""Ctrl-C, `sys.exit` and forgotten streams, in a script and in a real notebook kernel."""

import asyncio
import gc
import signal
import subprocess
import sys
import threading

import pytest
from jupyter_client.manager import start_new_kernel

from weebill import Agent, chain, parallel
from weebill.core.bridge import iterate
from weebill.testing import Delayed, ScriptedModel

STUCK = """
import asyncio, time
from weebill import Agent, tool
from weebill.testing import Delayed, ScriptedModel, call

def blocks(*_):
    print("stuck", flush=True)
    while True:
        time.sleep(0.05)

async def awaits():
    print("stuck", flush=True)
    while True:  # ipykernel sees an interrupt only when its loop next wakes
        await asyncio.sleep(0.05)

def watch(event):
    if event.type == "text" and event.text == "stuck":
        print("stuck", flush=True)
    elif event.type == "run_end":
        print(event.result.stop_reason, flush=True)

def chat_stuck_in(first_turn):
    tools = [
        tool(lambda: blocks(), name="blocks"),
        tool(lambda: blocks(), name="threaded", timeout=600),
        tool(lambda: None, name="asks", confirm=True),
        awaits,
    ]
    model = ScriptedModel([first_turn, "Again."])
    return Agent(tools=tools, model=model, approve=blocks, on_event=watch).session()
"""
PLACES = {
    "model": '["stuck", Delayed(600)]',
    **{name: f'call("{name}")' for name in ("blocks", "threaded", "awaits", "asks")},
}
WAYS = {
    "run_sync": 'chat.run_sync("Go.")',
    "stream_sync": 'list(chat.stream_sync("Go."))',
    "run": 'asyncio.run(chat.run("Go."))',
}


@pytest.mark.parametrize(
    ("place", "way"),
    [*((place, "run_sync") for place in PLACES), ("model", "stream_sync"), ("blocks", "run")],
)
def test_ctrl_c_cancels_the_run_and_the_session_goes_on(place, way):
    program = f"""{STUCK}
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts without it
chat = chat_stuck_in({PLACES[place]})
try:
    {WAYS[way]}
except KeyboardInterrupt:
    print(chat.run_sync("Go on."))
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as child:
        try:
            assert child.stdout.readline() == "stuck\n"
            child.send_signal(signal.SIGINT)
            printed, errors = child.communicate(timeout=120)
        finally:
            child.kill()
    assert (printed.split(), errors) == (["cancelled", "done", "Again."], "")


def test_a_notebook_runs_blocks_and_interrupts():
    manager, kernel = start_new_kernel(startup_timeout=120)

    def cell(code):
        printed = []

        def watch(message):
            printed.append(message["content"].get("text", ""))
            if "stuck" in printed[-1]:
                manager.interrupt_kernel()

        reply = kernel.execute_interactive(
            code, output_hook=watch, timeout=120, stop_on_error=False
        )
        return reply["content"]["status"], "".join(printed).split()

    try:
        assert cell(STUCK)[0] == "ok"
        for run in ('chat.run_sync("Go.")', 'await chat.run("Go.")'):
            assert cell(f"chat = chat_stuck_in({PLACES['awaits']})\n{run}")[0] == "error"
            status, printed = cell(f"print({run})")
            assert (status, printed[-1]) == ("ok", "Again.")
    finally:
        kernel.stop_channels()
        manager.shutdown_kernel(now=True)


async def _interrupts(_):
    raise KeyboardInterrupt


@pytest.mark.parametrize(
    ("flow", "raised"),
    [
        (chain(sys.exit), SystemExit),
        (parallel([len, sys.exit]), SystemExit),
        (chain(_interrupts), KeyboardInterrupt),
    ],
)
def test_an_exit_reaches_the_caller_and_later_runs_work(flow, raised):
    with pytest.raises(raised):
        flow.run_sync("Stop.")
    assert chain(str.upper).run_sync("a").text == "A"


def test_a_forgotten_stream_is_cancelled_even_if_collected_on_the_loop():
    ends, ended = [], threading.Event()

    def watch(event):
        if event.type == "run_end":
            ends.append(event.result.stop_reason)
            ended.set()

    async def collect(text):
        gc.collect()
        return text

    gc.disable()
    try:
        cycle = [Agent(model=ScriptedModel([Delayed(600)]), on_event=watch).stream_sync("")]
        cycle.append(cycle)
        next(cycle[0])
        del cycle
        assert chain(collect).run_sync("a").text == "a"
    finally:
        gc.enable()
    assert ended.wait(60)
    assert ends == ["cancelled"]


def test_ctrl_c_just_as_the_work_is_handed_over_still_cancels_it(monkeypatch):
    started, ended = threading.Event(), threading.Event()

    async def items():
        try:
            started.set()
            yield await asyncio.sleep(600)
        finally:
            ended.set()

    hand_over = asyncio.BaseEventLoop.call_soon_threadsafe

    def interrupted(loop, *arguments):
        monkeypatch.undo()
        hand_over(loop, *arguments)
        started.wait(60)
        raise KeyboardInterrupt

    monkeypatch.setattr(asyncio.BaseEventLoop, "call_soon_threadsafe", interrupted)
    with pytest.raises(KeyboardInterrupt):
        next(iterate(items()))
    assert ended.is_set()
