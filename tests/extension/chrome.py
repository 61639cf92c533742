"""Chromium with the extension loaded, driven as a user drives it."""

import contextlib
import shutil

import pytest
from browser.pages import FLAGS, PATIENCE_MS, say
from playwright.sync_api import expect, sync_playwright

RUNTIME = "import('/js/weebill.js')"
COUNT_CONNECTIONS = """() => {
  const connect = chrome.runtime.connect;
  window.connections = 0;
  chrome.runtime.connect = () => (connections++, connect());
}"""


@contextlib.contextmanager
def chrome_with(extension, profile):
    path = shutil.which("chromium")
    assert path, "These tests need chromium on the PATH."
    loaded = [f"--disable-extensions-except={extension}", f"--load-extension={extension}"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PW_CHROMIUM_ATTACH_TO_OTHER", "1")  # or Playwright sees no side panel
        with sync_playwright() as playwright:
            context = playwright.chromium.launch_persistent_context(
                profile,
                executable_path=path,
                headless=True,
                no_viewport=True,
                args=[*FLAGS, *loaded, "--window-size=1200,860"],
            )
            context.set_default_timeout(PATIENCE_MS)
            yield Chrome(context)
            context.close()


class Chrome:
    def __init__(self, context):
        self.context = context
        worker = next(iter(context.service_workers), None)
        self.id = (worker or context.wait_for_event("serviceworker")).url.split("/")[2]
        self._devtools = context.browser.new_browser_cdp_session()
        # A page of the extension's, to ask Chrome about its tabs from.
        self._inside = self.visit(f"chrome-extension://{self.id}/manifest.json")

    def visit(self, url):
        page = self.context.new_page()
        page.goto(url)
        return page

    def click_icon(self, page):
        """The panel that a click on the toolbar's icon opens."""
        page.bring_to_front()
        tabs = self._devtools.send("Target.getTargets", {"filter": [{"type": "tab"}]})
        (target,) = (each["targetId"] for each in tabs["targetInfos"] if each["url"] == page.url)
        with self.context.expect_page() as opened:
            self._devtools.send("Extensions.triggerAction", {"id": self.id, "targetId": target})
        opened.value.wait_for_url("**/panel.html?tab=*")
        return Panel(opened.value)

    def close_panel(self, panel):
        with panel.page.expect_event("close"):
            self.ask("tabId => chrome.sidePanel.close({tabId})", panel.tab_id)

    def stop_service_worker(self, panel):
        """As Chrome does with an idle one. It returns once the panel has told the next."""
        panel.page.evaluate(COUNT_CONNECTIONS)
        devtools = self.context.new_cdp_session(self._inside)
        devtools.send("ServiceWorker.enable")
        devtools.send("ServiceWorker.stopAllWorkers")
        self.until(lambda: panel.page.evaluate("connections"))
        devtools.detach()
        # It turns away all but panels, and in order: so it has heard the panel by then.
        self.ask(
            "() => new Promise((done) => chrome.runtime.connect().onDisconnect.addListener(done))"
        )

    def ask(self, function, argument=None):
        return self._inside.evaluate(function, argument)

    def groups(self):
        """Each web tab's group, by the last part of its address. None is no group."""
        tabs = self.ask("() => chrome.tabs.query({url: 'http://*/*'})")
        return {
            t["url"].rpartition("/")[2]: None if t["groupId"] < 0 else t["groupId"] for t in tabs
        }

    def until(self, holds):
        for _ in range(PATIENCE_MS // 100):
            if holds():
                return
            self._inside.wait_for_timeout(100)
        raise AssertionError(f"It never came to pass. The groups are {self.groups()}.")


class Panel:
    def __init__(self, page):
        self.page = page
        self.tab_id = int(page.url.rpartition("=")[2])
        self.errors = []
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.tabs = page.get_by_role("list", name="Tabs in this group").get_by_role("button")
        self.questions = page.locator(".user")
        self.reply = page.locator(".reply").last

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    @contextlib.contextmanager
    def answering_with(self, source):
        menu = self.page.get_by_label("Answer with")
        menu.select_option(label=source)
        try:
            yield
        finally:
            menu.select_option(label="Auto")

    def python(self, name, **keywords):
        call = f"async ([name, given]) => (await {RUNTIME}).callPython(name, given)"
        return self.page.evaluate(call, [name, keywords])

    def begin(self, message, *replies, label="write"):
        """Send a message, to which the scripted model gives this label and these replies."""
        self.python("script", replies=list(replies), label=label)
        expect(self.button("Send")).to_be_visible()
        asked = self.questions.count()
        say(self.page, message)
        expect(self.questions).to_have_count(asked + 1)

    def finish(self, timeout=PATIENCE_MS):
        """The text of the reply, once it has ended."""
        expect(self.reply.get_by_role("button", name="Try again")).to_be_visible(timeout=timeout)
        assert self.reply.get_by_role("alert").all_inner_texts() == []
        return "\n".join(self.reply.locator(".markdown").all_inner_texts())

    def ask(self, message, *replies, **label):
        self.begin(message, *replies, **label)
        return self.finish()
