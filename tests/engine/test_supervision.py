import asyncio
import contextlib
import os
import shutil
import signal
import stat
from pathlib import Path

import psutil
import pytest
from engine.helpers import (
    ENDLESS,
    alive,
    ask_engine,
    output_of,
    request,
    start_script,
    the_engine,
    until,
    works,
)

from weebill import engine
from weebill.core.errors import EngineError, ModelError, ModelUnavailable
from weebill.core.paths import runtime_dir
from weebill.engine import EmbeddedModel
from weebill.models import Progress, TextDelta
from weebill.models.http import HttpTransport

SAY_OK = """
    from weebill.core.bridge import block
    model = engine.EmbeddedModel(sys.argv[1])
    def say():
        return block(lambda: model.chat("Hi", max_tokens=1)).usage.output_tokens
"""


@pytest.fixture(params=["bundled", "llama-server"])
def server(request):
    if request.param == "bundled":
        return None
    assert shutil.which("llama-server"), "these tests need llama-server on PATH"
    return "llama-server"


async def test_the_engine_is_private(toy, server):
    assert await works(EmbeddedModel(toy, server=server, window=256))
    running = the_engine()
    process = psutil.Process(running.server_pid)
    assert process.name().startswith(server or "python")
    assert process.net_connections("inet") == []
    assert running.api_key not in " ".join(process.cmdline())
    assert os.getsid(running.pid) != os.getsid(0)
    for folder in (runtime_dir(), Path(running.socket).parent):
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    with pytest.raises(ModelError, match="401"):
        await HttpTransport("http://engine", socket=running.socket).request("/slots")
    assert [slot["n_ctx"] for slot in await ask_engine(running, "/slots")] == [256] * running.slots


async def test_without_unix_sockets_it_listens_on_loopback(toy, monkeypatch):
    monkeypatch.setattr("weebill.engine.process.launch._UNIX_SOCKETS", False)
    assert await works(EmbeddedModel(toy))
    connections = psutil.Process(the_engine().server_pid).net_connections("inet")
    assert {connection.laddr.ip for connection in connections} == {"127.0.0.1"}


async def test_no_proxy_is_used(toy, hub, monkeypatch):
    for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"):
        monkeypatch.setenv(name, hub.url)
    monkeypatch.setattr("weebill.engine.process.launch._UNIX_SOCKETS", False)
    assert await works(EmbeddedModel(toy))
    assert hub.requests == []


async def test_engines_are_keyed_by_file_and_settings(toy):
    for model in (EmbeddedModel(toy), EmbeddedModel(str(toy)), EmbeddedModel(toy, window=2048)):
        await model.prepare()
    assert len(engine.running()) == 1
    await EmbeddedModel(toy, window=512).prepare()
    os.utime(toy, (1, 1))
    await EmbeddedModel(toy).prepare()
    assert len(engine.running()) == 3
    assert engine.stop("another") == []
    assert len(engine.stop("toy")) == 3


async def test_an_idle_engine_goes_and_comes_back(toy, server, monkeypatch):
    monkeypatch.setenv("WEEBILL_IDLE", "1")
    model = EmbeddedModel(toy, server=server)
    starting = asyncio.create_task(model.prepare())
    seen = []
    await until(lambda: seen.extend(e for e in engine.running() if e.server_pid) or seen)
    await starting
    await until(lambda: not alive(seen[0].pid))
    assert not alive(seen[0].server_pid)
    assert not os.path.exists(seen[0].scratch)
    assert await works(model)


@pytest.mark.parametrize("victims", [["server_pid"], ["pid"], ["pid", "server_pid"]], ids=str)
async def test_a_killed_engine_heals(toy, victims):
    model = EmbeddedModel(toy)
    await model.prepare()
    first = the_engine()
    for victim in victims:
        with contextlib.suppress(ProcessLookupError):
            os.kill(getattr(first, victim), signal.SIGKILL)
    await until(lambda: not alive(first.server_pid))
    assert await works(model)
    assert the_engine().pid != first.pid
    assert not os.path.exists(first.scratch)


async def test_a_named_server_that_lost_its_supervisor_is_cleared_away(toy):
    await EmbeddedModel(toy, server="llama-server").prepare()
    first = the_engine()
    os.kill(first.pid, signal.SIGKILL)
    await until(lambda: not alive(first.pid))
    assert engine.running() == []
    assert not alive(first.server_pid)


@pytest.mark.parametrize("damage", ["socket deleted", "record garbled", "home deleted"])
async def test_lost_files_heal(toy, home, damage):
    model = EmbeddedModel(toy)
    await model.prepare()
    first = the_engine()
    if damage == "socket deleted":
        os.unlink(first.socket)
    elif damage == "record garbled":
        Path(first.record).write_text("{")
        engine.running()
    else:
        shutil.rmtree(home)
    assert await works(model)
    await until(lambda: not alive(first.server_pid))


async def test_a_reused_process_id_is_left_alone(toy, tmp_path):
    await EmbeddedModel(toy).prepare()
    first = the_engine()
    record = Path(first.record).read_text()
    engine.stop()
    bystander = start_script(tmp_path, "import time; time.sleep(300)")
    Path(first.record).write_text(record.replace(f'"pid": {first.pid}', f'"pid": {bystander.pid}'))
    try:
        assert engine.stop() == []
        assert bystander.poll() is None
    finally:
        bystander.kill()
        bystander.communicate()


async def test_a_death_before_any_output_is_retried_unseen(toy):
    model = EmbeddedModel(toy)
    await model.prepare()
    first = the_engine()
    os.kill(first.server_pid, signal.SIGSTOP)
    run = asyncio.create_task(works(model))
    await asyncio.sleep(0.3)
    os.kill(first.server_pid, signal.SIGKILL)
    assert await run


@pytest.mark.real_model
async def test_a_death_in_mid_reply_is_a_clear_error_and_the_next_run_works(smollm):
    model = EmbeddedModel(smollm, window=2048)
    killed = False
    with pytest.raises(EngineError, match=r"(?s)stopped in the middle.*Killed"):
        async for event in model.generate(request(grammar=ENDLESS, max_tokens=None)):
            if isinstance(event, TextDelta) and not killed:
                os.kill(the_engine().server_pid, signal.SIGKILL)
                killed = True
    assert await works(model)


async def test_a_frozen_engine_sends_no_heartbeat(toy, monkeypatch):
    monkeypatch.setattr("weebill.engine.process.connection._BEAT_SECONDS", 0.01)
    model = EmbeddedModel(toy)
    await model.prepare()
    os.kill(the_engine().server_pid, signal.SIGSTOP)
    async with contextlib.aclosing(model.generate(request())) as events:
        first = asyncio.ensure_future(anext(events))
        await asyncio.sleep(0.5)
        assert not first.done()
        os.kill(the_engine().server_pid, signal.SIGCONT)
        assert isinstance(await first, Progress)


async def test_what_was_asked_stays_out_of_the_log(toy):
    model = EmbeddedModel(toy)
    with pytest.raises(ModelError):
        await model.complete(request("planted-secret", grammar='root ::= "planted-secret" (('))
    log = Path(the_engine().log)
    engine.stop()
    assert "loading model" in log.read_text()
    assert "planted" not in log.read_text()


async def test_a_server_that_is_missing_or_broken_is_named(toy, tmp_path):
    with pytest.raises(ModelUnavailable, match="no program 'no-such-server'"):
        await EmbeddedModel(toy, server="no-such-server").prepare()
    broken = tmp_path / "server"
    broken.write_text("#!/bin/sh\necho no driver found\nexit 3\n")
    broken.chmod(0o755)
    with pytest.raises(EngineError, match=r"(?s)no driver found.*exit status 3"):
        await EmbeddedModel(toy, server=broken).prepare()


def test_it_survives_a_fork_and_its_starter(toy, tmp_path):
    source = """
    say()
    if os.fork() == 0:
        os._exit(say() - 1)
    print(os.wait()[1], say())
    """
    script = start_script(tmp_path, SAY_OK + source, toy)
    assert output_of(script) == "0 1"
    assert the_engine().started_by == script.pid


def test_long_and_non_ascii_paths(toy, tmp_path, monkeypatch):
    deep = tmp_path / ("ünï cödé 鳥 " * 8) / ("x" * 120)
    deep.mkdir(parents=True)
    monkeypatch.setenv("WEEBILL_HOME", str(deep))
    monkeypatch.setenv("TMPDIR", str(deep))
    model = shutil.copyfile(toy, deep / "modèle.gguf")
    assert output_of(start_script(tmp_path, SAY_OK + "    print(say())", model)) == "1"
    assert the_engine().path == str(model)


def test_a_home_that_cannot_be_made(toy, tmp_path, monkeypatch):
    monkeypatch.delenv("WEEBILL_HOME")
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    monkeypatch.setenv("HOME", str(toy / "not a folder"))
    source = SAY_OK + "    print(say(), len(engine.stop()))"
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    assert output_of(start_script(tmp_path, source, toy, env=environment)) == "1 1"
    monkeypatch.setenv("WEEBILL_HOME", str(tmp_path / "home"))
