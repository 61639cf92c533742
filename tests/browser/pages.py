"""Chromium, and a static host for the sites that the tests build."""

import contextlib
import functools
import os
import shutil
import threading
import urllib.request
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

DOWNLOADS = Path(__file__).parents[2] / ".cache" / "web"
PATIENCE_MS = 240_000
REAL_MODEL_MS = 900_000  # In a page, a model has one slow thread.
# The policy that docs/browser.md gives. Every page is served under it.
CSP = (
    "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; worker-src 'self' blob:; "
    "img-src 'self' data:"
)
FLAGS = [
    "--disable-gpu",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]

expect.set_options(timeout=PATIENCE_MS)


def keep_downloads():
    """Have what npm and pip fetch for a build outlive this run's home."""
    link = Path(os.environ["WEEBILL_HOME"], "cache", "web")
    DOWNLOADS.mkdir(parents=True, exist_ok=True)
    link.parent.mkdir(exist_ok=True)
    if not link.exists():
        link.symlink_to(DOWNLOADS, target_is_directory=True)


@contextlib.contextmanager
def static_host(folder, headers=None):
    """A host with no cross-origin isolation. It yields itself, with `url` and `requests`.

    It passes `/v1/...` on to its `upstream`, as a site's own server does for a cloud model.
    """

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            return self.do_POST() if self.path.startswith("/v1/") else super().do_GET()

        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0))) or None
            with urllib.request.urlopen(server.upstream + self.path[3:], body) as answer:
                self.send_response(answer.status)
                self.send_header("content-type", answer.headers["content-type"])
                self.end_headers()
                shutil.copyfileobj(answer, self.wfile, 1)

        def end_headers(self):
            for name, value in server.headers.items():
                self.send_header(name, value)
            super().end_headers()

        def handle(self):
            with contextlib.suppress(ConnectionError):
                super().handle()

        def log_request(self, *_):
            if self.path != "/favicon.ico":  # the browser asks for it at a time of its own
                server.requests.append(self.path)

        def log_message(self, *_):
            pass

    handler = functools.partial(Handler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.url, server.requests = f"http://127.0.0.1:{server.server_port}/", []
        server.headers = {"Content-Security-Policy": CSP} if headers is None else headers
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@contextlib.contextmanager
def chromium(program="chromium", *flags):
    """A browser context that can reach no other host."""
    path = shutil.which(program)
    assert path, f"These tests need {program} on the PATH."
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=[*FLAGS, *flags])
        context = browser.new_context()
        context.set_default_timeout(PATIENCE_MS)
        yield context
        browser.close()


def visit(context, url, init=None):
    """A page whose uncaught errors gather in `.errors`."""
    page = context.new_page()
    page.set_default_timeout(PATIENCE_MS)
    page.errors = []
    page.on("pageerror", lambda error: page.errors.append(str(error)))
    if init:
        page.add_init_script(init)
    page.goto(url)
    return page


def script(page, *replies):
    page.evaluate("replies => weebill.callPython('script', {replies})", list(replies))


def seen(page):
    return page.evaluate("() => weebill.callPython('seen')")


def python(page, source):
    return page.evaluate("source => weebill.callPython('python', {source})", source)


def run(page, text, **options):
    return page.evaluate("([text, options]) => weebill.run(text, options)", [text, options])


def failure(page, expression):
    """The name and message of the error that a promise rejects with."""
    return page.evaluate(f"() => {expression}.then(() => null, e => [e.name, e.message])")


def say(page, text):
    page.get_by_role("textbox", name="Message").fill(text)
    page.keyboard.press("Enter")
