"""The example shop in Chromium: `python -m benchmarks.browser start|answer|generate`."""

import contextlib
import functools
import gzip
import shutil
import statistics
import tempfile
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from mimetypes import guess_type
from pathlib import Path
from typing import Any

import click
from playwright.sync_api import BrowserContext, Page, sync_playwright

from weebill.browser.build.server import HEADERS
from weebill.cli import main as weebill

_ROOT = Path(__file__).parents[1]
CHROMIUM_FLAGS = [
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
_MESSAGES = ("Can you find me some shoes?", "Can you add the Ridge Runner to my cart?")
# The chat is usable once Python has said which model there is.
_CLOCK = """
window.marks = {};
window.events = [];
addEventListener("weebill-model", () => (marks.usable ??= performance.now()));
addEventListener("weebill-event", ({ detail }) => {
  events.push(detail);
  if (["text", "tool_call"].includes(detail.type)) marks.answer ??= performance.now();
});
customElements.whenDefined("weebill-chat").then(() =>
  requestAnimationFrame(() => (marks.box = performance.now())));
"""
_UNTIL_IT_BEGINS = """text => {
  document.querySelector("weebill-chat").send(text).finally(() => (marks.ended = true));
}"""
_MODEL = click.option("--model", default="smollm2-360m", show_default=True)


class _Host(ThreadingHTTPServer):
    """Serves as a static host does, with gzip and ETags, and counts the bytes but the model's."""

    def __init__(self, folder: Path) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.folder, self.sent = folder, 0
        self.url = f"http://127.0.0.1:{self.server_port}/"
        files = [f for f in folder.rglob("*") if f.is_file() and f.suffix != ".gguf"]
        self.packed = {file: gzip.compress(file.read_bytes()) for file in files}


class _Handler(BaseHTTPRequestHandler):
    server: _Host
    protocol_version = "HTTP/1.1"  # Chrome ignores the ETags of 1.0

    def do_GET(self) -> None:
        file = self.server.folder / (self.path[1:] or "index.html")
        packed, known = self.server.packed.get(file), self.headers["If-None-Match"]
        self.send_response(304 if known else 200)
        self.send_header("Content-Length", str(len(packed) if packed else file.stat().st_size))
        kind = guess_type(file)[0] or "application/octet-stream"
        encoding = {"Content-Encoding": "gzip"} if packed else {}
        for name, value in (HEADERS | encoding | {"ETag": '"1"', "Content-Type": kind}).items():
            self.send_header(name, value)
        self.end_headers()
        if not known:
            self.server.sent += len(packed or b"")
            self.wfile.write(packed or file.read_bytes())

    def log_message(self, format: str, *args: Any) -> None:
        pass


@contextlib.contextmanager
def _shop(model: str) -> Iterator[_Host]:
    with tempfile.TemporaryDirectory() as folder:
        app = str(_ROOT / "examples/shop/app.py")
        if status := weebill(["web", "build", app, "-o", folder, "--model", model]):
            raise SystemExit(status)
        with _Host(Path(folder)) as host:
            threading.Thread(target=host.serve_forever, daemon=True).start()
            yield host
            host.shutdown()


@contextlib.contextmanager
def _new_profile() -> Iterator[BrowserContext]:
    with tempfile.TemporaryDirectory() as profile, sync_playwright() as playwright:
        context = playwright.chromium.launch_persistent_context(
            profile,
            executable_path=shutil.which("chromium"),
            args=CHROMIUM_FLAGS,
            viewport={"width": 1240, "height": 700},
        )
        context.set_default_timeout(0)
        context.add_init_script(_CLOCK)
        yield context
        context.close()


def _visit(context: BrowserContext, host: _Host) -> Page:
    page = context.new_page()
    host.sent = 0
    page.goto(host.url)
    page.wait_for_function("marks.usable && marks.box", polling=200)
    return page


def _download(page: Page) -> None:
    page.locator(".gate button.primary").click()
    page.locator(".model[data-state=available]").wait_for()


def _send(page: Page, text: str) -> None:
    page.evaluate("text => document.querySelector('weebill-chat').send(text)", text)
    if (reason := page.evaluate("events.at(-1)?.result?.stop_reason")) == "timeout":
        raise click.ClickException(f"The run ended with {reason}. Is the machine busy?")
    if page.locator(".reply .problem").count():
        raise click.ClickException(str(page.locator(".reply .problem").text_content()))


@click.group()
def main() -> None:
    """Measure the example shop in Chromium, served from this machine."""


@main.command()
@_MODEL
@click.option("--runs", default=5, show_default=True)
def start(model: str, runs: int) -> None:
    """Bytes and seconds until the chat is usable: the medians, in new profiles and then again."""
    visits: dict[str, list[tuple[float, ...]]] = {"first visit": [], "next visit": []}
    with _shop(model) as host:
        for _ in range(runs):
            with _new_profile() as context:
                for rows in visits.values():
                    page = _visit(context, host)
                    marks = page.evaluate("marks")
                    rows.append((host.sent / 1e6, marks["box"] / 1e3, marks["usable"] / 1e3))
                    page.close()
    for name, rows in visits.items():
        size, box, usable = map(statistics.median, zip(*rows, strict=True))
        click.echo(f"{name}: {size:.2f} MB, box after {box:.2f} s, usable after {usable:.1f} s")


@main.command()
@_MODEL
def answer(model: str) -> None:
    """Seconds from opening the page, with the model stored, to a reply's first word or call."""
    with _shop(model) as host, _new_profile() as context:
        page = _visit(context, host)
        _download(page)
        for name in ("first visit", "next visit"):
            page.close()
            page = _visit(context, host)
            page.evaluate(_UNTIL_IT_BEGINS, _MESSAGES[0])
            page.wait_for_function("marks.answer || marks.ended", polling=200)
            if not page.evaluate("marks.answer"):
                raise click.ClickException(f"No answer began: {page.evaluate('events.at(-1)')}")
            click.echo(f"{name}: {page.evaluate('marks.answer') / 1e3:.1f} s")
            page.evaluate("document.querySelector('weebill-chat').newChat()")


@main.command()
@_MODEL
def generate(model: str) -> None:
    """The longest task on the page's thread while the model loads, and while it answers."""
    with _shop(model) as host, _new_profile() as context:
        page = _visit(context, host)
        _download(page)
        load = "import('./weebill/weebill.js').then((weebill) => weebill.ready())"
        phases = {"loading": functools.partial(page.evaluate, load)}
        phases |= {text: functools.partial(_send, page, text) for text in _MESSAGES}
        # A gap between ticks is never shorter than the task that caused it.
        page.evaluate("""() => {
          let last = performance.now();
          setInterval(() => {
            marks.gap = Math.max(marks.gap ?? 0, performance.now() - last);
            last = performance.now();
          }, 4);
        }""")
        for name, act in phases.items():
            began = page.evaluate("(marks.gap = 0), performance.now()")
            act()
            gap, ended = page.evaluate("[marks.gap, performance.now()]")
            click.echo(f"{name}: {(ended - began) / 1e3:.1f} s, longest pause {gap:.0f} ms")
        click.echo(f"with the engine, without the model: {host.sent / 1e6:.2f} MB")


if __name__ == "__main__":
    main()
