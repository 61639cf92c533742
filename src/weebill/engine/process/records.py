"""The engines that are running: one small file each, in the user's private runtime folder."""

import contextlib
import dataclasses
import json
import os
import shutil
import time
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from weebill.core.paths import runtime_dir

_BUSY_SECONDS = 3.0  # A request in progress marks its engine as used every second.


@dataclass(frozen=True, kw_only=True)
class Engine:
    """A running engine. `pid` is its supervisor; `server_pid` holds the weights."""

    model: str
    path: str
    pid: int
    server_pid: int | None = None
    started: float
    started_by: int
    ready: bool = False
    window: int
    slots: int
    threads: int
    memory: int
    """The bytes set aside for it in the memory budget."""
    log: str
    record: str = field(repr=False)
    scratch: str = field(repr=False)
    socket: str | None = field(repr=False)
    port: int = field(repr=False)
    api_key: str = field(repr=False)

    @property
    def _key(self) -> str:
        """Of its settings, which cover the weights and llama.cpp's version."""
        return Path(self.log).stem

    @property
    def _slot_folder(self) -> Path:
        """Where the server saves the state of a slot, and restores it from."""
        return Path(self.scratch, "slots")

    @property
    def idle_seconds(self) -> float:
        try:
            return max(0.0, time.time() - os.stat(self.record).st_mtime)
        except OSError:
            return 0.0

    @property
    def busy(self) -> bool:
        return not self.ready or self.idle_seconds < _BUSY_SECONDS


def mark_used(engine: Engine) -> bool:
    """Put off its idle exit. False if it has gone."""
    try:
        os.utime(engine.record)
    except OSError:
        return False
    return True


def load(record: str | Path) -> Engine | None:
    """The engine of a record, if it is alive. What a dead one left behind is cleared away."""
    try:
        stored = json.loads(Path(record).read_bytes())
        stored["record"] = str(record)
        stored["ready"] = os.path.exists(os.path.join(stored["scratch"], "ready"))
        engine = Engine(**{each.name: stored[each.name] for each in dataclasses.fields(Engine)})
    except OSError:
        return None
    except (ValueError, LookupError, TypeError):
        Path(record).unlink(missing_ok=True)  # A supervisor that loses its record exits.
        return None
    if _process(engine, engine.pid):
        return engine
    end(engine)
    return None


def running() -> list[Engine]:
    """The engines of this user and this WEEBILL_HOME, oldest first."""
    return running_in(runtime_dir())


def running_in(folder: Path, key: str = "*") -> list[Engine]:
    engines = filter(None, map(load, folder.glob(f"{key}-*.json")))
    return sorted(engines, key=lambda engine: engine.started)


def stop(model: str | None = None) -> list[Engine]:
    """Stop the engines of a model, given by name or path, or all of them. Returns those stopped."""
    wanted = model and {model, model.lower(), os.path.realpath(os.path.expanduser(model))}
    engines = [each for each in running() if not wanted or wanted & {each.model, each.path}]
    for engine in engines:
        end(engine)
    return engines


def end(engine: Engine) -> None:
    """Return once its processes have gone and its memory is free."""
    with contextlib.suppress(
        FileNotFoundError, PermissionError
    ):  # Windows, while it is being read.
        os.unlink(engine.record)
    if supervisor := _process(engine, engine.pid):
        with contextlib.suppress(psutil.Error):
            supervisor.terminate()
        wait_for_exit(engine, engine.pid, 3)
    for pid in (engine.pid, engine.server_pid):
        if process := _process(engine, pid):
            with contextlib.suppress(psutil.Error):
                process.kill()
            wait_for_exit(engine, pid, 3)
    shutil.rmtree(engine.scratch, ignore_errors=True)


def wait_for_exit(engine: Engine, pid: int | None, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while _process(engine, pid) and time.monotonic() < deadline:
        time.sleep(0.01)


def last_words(engine: Engine) -> str:
    """Why it ended, as far as its log tells, and where that log is."""
    try:
        lines = Path(engine.log).read_text(encoding="utf-8", errors="replace").splitlines()
    except OSError:
        return "It left no log."
    errors = [line.partition(" E ")[2] for line in lines if " E " in line[:20]]
    telling = [*errors[:2], *lines[-1:]] if errors else lines[-2:]
    said = "".join(f"\n  {ascii(line)[1:-1]:.300}" for line in telling)
    return f"Its log is {engine.log}{':' if said else '.'}{said}"


def _process(engine: Engine, pid: int | None) -> psutil.Process | None:
    """The engine's process, unless it has ended. Its id may since have gone to another."""
    if pid is None:
        return None
    try:
        process = psutil.Process(pid)
        # Each of an engine's processes names its unique folder. A zombie names nothing.
        return process if any(engine.scratch in word for word in process.cmdline()) else None
    except psutil.Error:
        return None
