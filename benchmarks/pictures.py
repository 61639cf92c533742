"""The manual's pictures, from real conversations: `python -m benchmarks.pictures NAME`."""

import contextlib
import os
import re
import shutil
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
from playwright.sync_api import BrowserContext, Page, sync_playwright

from benchmarks.browser import CHROMIUM_FLAGS
from weebill.browser.build.server import site_server
from weebill.cli import main as weebill
from weebill.server import asgi_app
from weebill.server.listening import listen, url_of, uvicorn_for

_ROOT = Path(__file__).parents[1]
_PATIENCE_MS = 1_800_000
_MODEL = click.option("--model", default="granite-4.0-350m", show_default=True)


@contextlib.contextmanager
def _chromium(*flags: str, **options: Any) -> Iterator[BrowserContext]:
    with tempfile.TemporaryDirectory() as profile, sync_playwright() as playwright:
        context = playwright.chromium.launch_persistent_context(
            profile,
            executable_path=shutil.which("chromium"),
            args=[*CHROMIUM_FLAGS, *flags],
            **options,
        )
        context.set_default_timeout(_PATIENCE_MS)
        yield context
        context.close()


@contextlib.contextmanager
def _hosted(folder: Path) -> Iterator[str]:
    with site_server(folder) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@contextlib.contextmanager
def _built(*command: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        if status := weebill(["web", *command, "-o", folder]):
            raise SystemExit(status)
        yield Path(folder)


def _say(page: Page, text: str) -> None:
    """Returns when the reply is complete, or waits for an approval."""
    replies = page.locator(".reply")
    reply = replies.nth(replies.count())
    page.get_by_role("textbox", name="Message").fill(text)
    page.keyboard.press("Enter")
    reply.get_by_role("button", name=re.compile("^(Try again|Allow)$")).first.wait_for()
    click.echo(f"{text}\n{reply.inner_text()}\n")


def _agree_if_asked(page: Page) -> None:
    """A small model's write is put to the user first."""
    if "Shall I do this" in page.locator(".reply").last.inner_text():
        _say(page, "Yes")


def _save(page: Page, name: str) -> None:
    page.mouse.move(0, 0)
    page.screenshot(path=_ROOT / f"docs/images/{name}.png")


@click.group()
def main() -> None:
    """Retake a picture in docs/images. Look at it, and name the model in its caption."""


@main.command()
@_MODEL
def shop(model: str) -> None:
    """The example shop, with the model running in the page."""
    with (
        _built("build", str(_ROOT / "examples/shop/app.py"), "--model", model) as site,
        _hosted(site) as url,
        _chromium(viewport={"width": 1240, "height": 700}) as context,
    ):
        page = context.new_page()
        page.goto(url)
        page.locator(".gate button.primary").click()
        page.locator(".model[data-state=available]").wait_for()
        _say(page, "Add the Ridge Runner to my cart.")
        _agree_if_asked(page)
        _save(page, "shop")


@main.command()
@_MODEL
def serve(model: str) -> None:
    """The server's chat page, with the tutorial's order desk."""
    tutorial = (_ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
    desk: dict[str, Any] = {}
    exec(tutorial.partition("```python\n")[2].partition("```")[0], desk)
    listener = listen("127.0.0.1", 0)
    server = uvicorn_for(asgi_app(desk["agent"].replace(model=model), models=[]))
    threading.Thread(target=server.run, args=([listener],), daemon=True).start()
    with _chromium(viewport={"width": 760, "height": 820}) as context:
        page = context.new_page()
        page.goto(url_of(listener))
        page.get_by_text("desk · on the server").wait_for()
        _say(page, "What did I buy in order A-2048?")
        _say(page, "Cancel order A-2048.")
        _agree_if_asked(page)
        page.locator("button[aria-disabled=true]", has_text="Allow").first.wait_for(state="hidden")
        _save(page, "serve")


@main.command()
@_MODEL
def extension(model: str) -> None:
    """The side panel, beside a page of the tests."""
    os.environ["PW_CHROMIUM_ATTACH_TO_OTHER"] = "1"  # or Playwright sees no side panel
    with (
        _built("extension", "--model", model) as folder,
        _hosted(_ROOT / "tests/extension/web") as url,
        _chromium(
            f"--disable-extensions-except={folder}",
            f"--load-extension={folder}",
            "--window-size=1200,700",
            no_viewport=True,
        ) as context,
    ):
        panel = _open_panel(context, f"{url}lighthouse.html")
        panel.locator(".model[data-state=available]").wait_for()
        panel.get_by_label("Answer with").select_option(label="This page")
        _say(panel, "How tall is the tower?")
        _save(panel, "extension")


def _open_panel(context: BrowserContext, url: str) -> Page:
    """As a click on the toolbar's icon does."""
    worker = next(iter(context.service_workers), None) or context.wait_for_event("serviceworker")
    context.new_page().goto(url)
    assert context.browser
    devtools = context.browser.new_browser_cdp_session()
    tabs = devtools.send("Target.getTargets", {"filter": [{"type": "tab"}]})["targetInfos"]
    (tab,) = (each["targetId"] for each in tabs if each["url"] == url)
    with context.expect_page() as opened:
        devtools.send("Extensions.triggerAction", {"id": worker.url.split("/")[2], "targetId": tab})
    return opened.value


if __name__ == "__main__":
    main()
