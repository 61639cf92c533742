"""What the tests of <weebill-chat> do to it."""

from browser.pages import say, script
from playwright.sync_api import expect

TIDE = {"call": "tide", "with": {"port": "Brest"}}
FOR_EVER = {"wait": 600}


def pay(pounds):
    return {"call": "pay", "with": {"pounds": pounds}}


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def press(page, name):
    button(page, name).click()


def settled(page):
    expect(page.locator("article").last.get_by_role("button", name="Try again")).to_be_visible()
    expect(button(page, "Send")).to_be_visible()


def stopped(page):
    expect(page.locator(".footer .note")).to_have_text("Stopped.")


def converse(page, text, *replies):
    script(page, *replies)
    say(page, text)
    expect(page.locator(".user").last).to_contain_text(text)
    settled(page)


def set_attributes(page, **values):
    page.locator("weebill-chat").evaluate(
        """(chat, values) => Object.entries(values).forEach(([name, value]) =>
          value === null ? chat.removeAttribute(name) : chat.setAttribute(name, value))""",
        {name.replace("_", "-"): value for name, value in values.items()},
    )


def new_chat(page, **attributes):
    set_attributes(page, **dict.fromkeys(["agent", "language", "ephemeral"]) | attributes)
    page.evaluate("document.querySelector('weebill-chat').newChat()")


def on_screen(page):
    """The text of each turn, with that of its closed traces and results."""
    return page.locator("article").all_text_contents()
