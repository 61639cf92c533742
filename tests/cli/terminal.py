"""The real command in a pseudo-terminal, with the screen that a person would see."""

import os
import signal
import sys
import time

import pexpect
import pyte

_PATIENCE = 90  # It only keeps a failure from hanging.


class Terminal:
    def __init__(self, *words, columns=80, rows=60, **environment):
        self.raw = ""
        self.screen = pyte.Screen(columns, rows)
        self.screen.write_process_input = self.type  # it answers when asked where its cursor is
        self._parser = pyte.Stream(self.screen)
        inherited = {k: v for k, v in os.environ.items() if k not in ("NO_COLOR", "COLUMNS")}
        self._child = pexpect.spawn(
            sys.executable,
            ["-m", "weebill", *map(str, words)],
            dimensions=(rows, columns),
            env=inherited | {"TERM": "xterm-256color", **environment},
            encoding="utf-8",
            # A shell's background job ignores Ctrl-C, and so would the command.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display).rstrip()

    def wait_for(self, text, *, last=False):
        deadline = time.monotonic() + _PATIENCE  # a screen that redraws never falls silent
        while not (self.text.endswith(text) if last else text in self.text):
            assert self._read(), f"It ended without showing {text!r}:\n{self.text}"
            assert time.monotonic() < deadline, f"It never showed {text!r}:\n{self.text}"

    def type(self, keys):
        self._child.send(keys)

    def say(self, line):
        """Enter a line at the prompt of `chat`, and wait for the next prompt."""
        self.wait_for("\n›", last=True)
        self.type(line)
        self.wait_for(line, last=True)
        self.type("\r")
        self.wait_for("\n›", last=True)

    def exit_code(self):
        while self._read():
            pass
        return self._child.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._child.close(force=True)

    def _read(self):
        try:
            piece = self._child.read_nonblocking(65536, _PATIENCE)
        except pexpect.EOF:
            return False
        except pexpect.TIMEOUT:
            raise AssertionError(f"It hangs on this screen:\n{self.text}") from None
        self.raw += piece
        self._parser.feed(piece)
        return True
