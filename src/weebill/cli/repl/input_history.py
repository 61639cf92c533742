"""The lines that were typed in `chat`, for the arrow keys and Ctrl-R."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterable, Sequence

from prompt_toolkit.history import History

from weebill.cli.display.output import Output
from weebill.core import files
from weebill.core.paths import data_dir

KEPT_LINES = 1000


class InputHistory(History):
    """With `on_disk`, it is a file that only its owner can read. Else it starts from `earlier`."""

    def __init__(self, out: Output, earlier: Sequence[str], *, on_disk: bool) -> None:
        super().__init__()
        self.on_disk = on_disk
        self._out = out
        self._earlier = earlier
        self._path = data_dir() / "chat-history.ndjson"

    def load_history_strings(self) -> Iterable[str]:
        lines = list(self._earlier)
        if self.on_disk:
            with contextlib.suppress(OSError):  # it is reported when a line is to be kept
                lines = self._read()
        return reversed(lines)

    def store_string(self, string: str) -> None:
        # A space in front keeps a line out, as in a shell. An address may hold a key.
        secret = string.startswith(" ") or (string.startswith("/model") and "://" in string)
        if secret or not self.on_disk:
            return
        try:
            files.make_private(self._path)
            with open(self._path, "ab", opener=files.privately) as file:
                file.write(_encoded([string]))
        except OSError as error:
            self.on_disk = False
            self._out.note(f"  What you type is not kept for next time: {error}", "yellow")

    def _read(self) -> list[str]:
        lines = []
        for stored in self._path.read_bytes().splitlines():
            with contextlib.suppress(ValueError):  # its writer was killed
                lines.append(str(json.loads(stored)))
        if len(lines) > KEPT_LINES:
            del lines[:-KEPT_LINES]
            files.save(self._path, _encoded(lines))
        return lines


def _encoded(lines: Iterable[str]) -> bytes:
    return "".join(f"{json.dumps(line)}\n" for line in lines).encode()
