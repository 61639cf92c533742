import asyncio
import subprocess
import sys
import textwrap
import time

import psutil

from weebill import engine
from weebill.core.messages import Message
from weebill.models import Request, Sampling
from weebill.models.http import HttpTransport

ENDLESS = 'root ::= "a" root'


def request(text="Hello", *, system=None, grammar=None, max_tokens=2):
    messages = (*([Message("system", system)] if system else []), Message("user", text))
    return Request(messages, grammar=grammar, sampling=Sampling(max_tokens=max_tokens))


async def works(model):
    """Of classes, since the model would not be asked for a text that is forced."""
    return (await model.complete(request(grammar="root ::= [o] [k]", max_tokens=9))).text == "ok"


async def until(condition):
    """The limit only keeps a failure from hanging; nothing here is timed."""
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        await asyncio.sleep(0.02)


def alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def the_engine():
    (only,) = engine.running()
    return only


async def ask_engine(running, path, body=None):
    headers = {"authorization": f"Bearer {running.api_key}"}
    transport = HttpTransport("http://engine", headers=headers, socket=running.socket)
    return await transport.request(path, body)


def start_script(folder, source, *arguments, **options):
    """A user's script, with no `__main__` guard."""
    script = folder / "app.py"
    text = "import asyncio, os, sys\nfrom weebill import engine\n" + textwrap.dedent(source)
    if not script.exists() or script.read_text() != text:
        script.write_text(text)
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, script, *arguments], text=True, **streams | options)


def output_of(process):
    """Also shows that the engine holds none of the script's streams, and writes to none."""
    out, err = process.communicate(timeout=300)
    assert (process.returncode, err) == (0, "")
    return out.strip()
