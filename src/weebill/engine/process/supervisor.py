"""The detached process that owns one llama.cpp server, and ends it when it is idle.

Run as a script, with its orders as JSON on standard input. It uses the standard library alone, so
it starts at once and stays small.
"""

import contextlib
import http.client
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import Any

# Once it is serving, llama.cpp may quote a request in a complaint. So only crashes are logged.
_CRASH = re.compile(rb"\S+\.(c|cpp|cu|m|h):\d+: |terminate called")
_CHECK_SECONDS = 15
_HUNG_SECONDS = 180


class Supervisor:
    def __init__(self, orders: dict[str, Any]) -> None:
        self.orders = orders
        self.record: dict[str, Any] = orders["record"]
        self.record_file = Path(self.record["record"])
        self.ready = False
        self.checked = time.monotonic()

    def run(self) -> None:
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        with contextlib.ExitStack() as on_exit:
            on_exit.callback(shutil.rmtree, self.record["scratch"], ignore_errors=True)
            on_exit.callback(self.withdraw)
            server = subprocess.Popen(
                self.orders["command"],
                env=os.environ | self.orders["environment"],
                stdin=subprocess.PIPE,  # Closes if we are killed, which tells our server to go.
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
            )
            on_exit.callback(server.wait)
            on_exit.callback(server.kill)  # It holds nothing that needs saving.
            logger = threading.Thread(target=self.copy_log, args=(server,), daemon=True)
            logger.start()
            self.publish(server.pid)
            while server.poll() is None and self.wanted():
                logger.join(0.5 if self.ready else 0.02)  # Its output ends when it does.
                if not logger.is_alive():
                    server.wait()
            if (status := server.poll()) is not None:
                logger.join(1)
                how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
                print(f"The server ended: {how}.", flush=True)

    def wanted(self) -> bool:
        try:
            unused_for = time.time() - self.record_file.stat().st_mtime
        except OSError:
            return False  # Nobody can find us any more.
        if not self.ready:
            if self.get("/health") is not None:
                self.ready = True
                os.utime(self.record_file)
                Path(self.record["scratch"], "ready").touch()
            return True
        if self.record["socket"] and not os.path.exists(self.record["socket"]):
            return False
        idle = unused_for >= self.orders["idle"]
        if not idle and time.monotonic() - self.checked < _CHECK_SECONDS:
            return True
        self.checked = time.monotonic()
        slots = self.get("/slots")  # Answered by the loop that runs the model, so not if it hangs.
        if slots is None:
            print("The server stopped answering.", flush=True)
            return False
        if any(slot["is_processing"] for slot in slots):
            os.utime(self.record_file)
            return True
        return not idle

    def publish(self, server_pid: int) -> None:
        """Only once: Windows refuses to replace a file that another process is reading."""
        self.record |= {"pid": os.getpid(), "server_pid": server_pid}
        draft = self.record_file.with_suffix(".new")
        draft.write_text(json.dumps(self.record), encoding="utf-8")
        draft.replace(self.record_file)

    def withdraw(self) -> None:
        with contextlib.suppress(OSError):  # Whoever is reading it on Windows will clear it away.
            self.record_file.unlink()

    def get(self, path: str) -> Any:
        """The server's answer, or None if it gives none."""
        connection = http.client.HTTPConnection(
            "127.0.0.1", self.record["port"], timeout=_HUNG_SECONDS
        )
        try:
            if self.record["socket"]:
                connection.sock = socket.socket(socket.AF_UNIX)
                connection.sock.settimeout(_HUNG_SECONDS)
                connection.sock.connect(self.record["socket"])
            headers = {"Authorization": f"Bearer {self.record['api_key']}"}
            connection.request("GET", path, headers=headers)
            response = connection.getresponse()
            return json.load(response) if response.status == 200 else None
        except (OSError, ValueError, http.client.HTTPException):
            return None
        finally:
            connection.close()

    def copy_log(self, server: "subprocess.Popen[bytes]") -> None:
        for line in server.stdout or ():
            if not self.ready or self.orders["log_everything"] or _CRASH.match(line):
                with contextlib.suppress(OSError):  # A full disk must not block the server.
                    os.write(sys.stdout.fileno(), line)


if __name__ == "__main__":
    Supervisor(json.loads(sys.stdin.readline())).run()
