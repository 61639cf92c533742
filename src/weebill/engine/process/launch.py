"""Finds the running engine for some settings, or starts one."""

import asyncio
import contextlib
import dataclasses
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from filelock import FileLock

from weebill.core.arguments import switch
from weebill.core.bridge import call_blocking
from weebill.core.errors import EngineError
from weebill.core.privacy import is_private
from weebill.engine.hardware import machine
from weebill.engine.process import budget, command, records
from weebill.engine.process.records import Engine
from weebill.engine.settings import EngineSettings, number_from_environment
from weebill.engine.weights.gguf_header import read_whole_header

_IDLE_SECONDS = 300
_START_SECONDS = 300
_ROOM_SECONDS = 60
_LONGEST_SOCKET_PATH = 100  # Linux allows 107 bytes, macOS 103.
_UNIX_SOCKETS = os.name == "posix"


async def find_or_start(name: str, settings: EngineSettings, folder: Path) -> Engine:
    """An engine that is ready. Cancelling leaves one that is loading to load."""
    engine = await _claim_when_there_is_room(name, settings, folder)
    while not engine.ready:
        if time.time() - engine.started > _START_SECONDS:
            await call_blocking(lambda: records.end(engine), own_thread=True)  # noqa: B023
            raise EngineError(
                f"{name} did not load within {_START_SECONDS} s. {records.last_words(engine)}"
            )
        await asyncio.sleep(0.02)
        if (latest := records.load(engine.record)) is None:
            raise EngineError(f"The engine could not load {name}. {records.last_words(engine)}")
        engine = latest
    return engine


async def _claim_when_there_is_room(name: str, settings: EngineSettings, folder: Path) -> Engine:
    # An agent can do without the embedder, so that one never waits.
    deadline = time.monotonic() + (0 if settings.embedding else _ROOM_SECONDS)
    while True:
        try:
            return await call_blocking(lambda: _claim(name, settings, folder), own_thread=True)
        except budget.Crowded:
            if time.monotonic() >= deadline:
                raise
        except OSError as error:
            raise EngineError(f"Cannot start the engine for {name}: {error}") from None
        await asyncio.sleep(0.5)


def _claim(name: str, settings: EngineSettings, folder: Path) -> Engine:
    key = settings.key()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    # One lock for all models, so that two starts cannot both count on the same free memory.
    with FileLock(folder / "start.lock"):
        for engine in records.running_in(folder, key):
            if records.mark_used(engine):
                return engine
        scratch = _scratch_folder()
        try:
            return _start(name, settings, folder / key, scratch)
        except BaseException:
            shutil.rmtree(scratch, ignore_errors=True)
            raise


def _start(name: str, settings: EngineSettings, stem: Path, scratch: str) -> Engine:
    header = read_whole_header(settings.model)
    if settings.projector:
        read_whole_header(settings.projector)
    idle = number_from_environment("WEEBILL_IDLE", 1) or _IDLE_SECONDS
    plan = budget.make_room(
        name,
        budget.plans(name, settings, header),
        records.running_in(stem.parent),
        # The embedder must not push out the model that it is helping.
        spare=_ROOM_SECONDS if settings.embedding else 0,
    )
    engine = Engine(
        model=name,
        path=str(settings.model),
        pid=0,
        started=time.time(),
        started_by=os.getpid(),
        window=settings.window,
        slots=plan.slots,
        threads=settings.threads or machine.threads(),
        memory=plan.memory,
        log=f"{stem}.log",
        # A name of its own, so that clearing away a dead engine never touches its successor.
        record=f"{stem}-{secrets.token_hex(4)}.json",
        scratch=scratch,
        socket=os.path.join(scratch, "engine.sock") if _UNIX_SOCKETS else None,
        port=0 if _UNIX_SOCKETS else _free_port(),
        api_key=secrets.token_urlsafe(32),
    )
    orders = {
        "command": command.command(engine, settings, header, plan),
        "environment": command.environment(engine),
        "idle": idle,
        "log_everything": bool(switch("WEEBILL_ENGINE_LOG")) and not is_private(),
    }
    supervisor = _spawn(engine)
    assert supervisor.stdin
    with supervisor.stdin as pipe:
        engine = dataclasses.replace(engine, pid=supervisor.pid)
        pipe.write(json.dumps(orders | {"record": dataclasses.asdict(engine)}).encode() + b"\n")
    _await_record(engine, supervisor)
    return engine


def _spawn(engine: Engine) -> "subprocess.Popen[bytes]":
    script = Path(__file__).with_name("supervisor.py")
    with open(engine.log, "wb") as log:
        supervisor = subprocess.Popen(
            [sys.executable, "-P", "-S", str(script), engine.scratch],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            cwd=Path(engine.scratch).anchor,
            # llama-server takes any flag from these, and the engine's key would not show it.
            env={k: v for k, v in os.environ.items() if not k.startswith("LLAMA_ARG_")},
            start_new_session=True,  # Ctrl-C, and the terminal's closing, must not reach it.
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0)
            | getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
    threading.Thread(target=supervisor.wait, name="weebill-reaper", daemon=True).start()
    return supervisor


def _await_record(engine: Engine, supervisor: "subprocess.Popen[bytes]") -> None:
    """Hold the start lock until other processes can see the new engine."""
    while not os.path.exists(engine.record) and supervisor.returncode is None:
        if time.time() - engine.started > _START_SECONDS:
            supervisor.kill()
        time.sleep(0.005)


def _scratch_folder() -> str:
    """A new private folder whose path is short enough for a socket."""
    parent = tempfile.gettempdir()
    if _UNIX_SOCKETS and len(os.fsencode(parent)) + 30 > _LONGEST_SOCKET_PATH:
        parent = "/tmp"
    return tempfile.mkdtemp(prefix="weebill-", dir=parent)


def _free_port() -> int:
    with contextlib.closing(socket.socket()) as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])
