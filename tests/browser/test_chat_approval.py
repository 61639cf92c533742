"""Approval in the chat: what the card shows and takes, and which clicks count."""

import pytest
from browser.chat import FOR_EVER, button, converse, new_chat, pay, press, settled, stopped
from browser.pages import say, script, seen, visit
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

# Clicks each such button in the very moment that it is shown.
HASTY = """(chat, selector) => {
  window.hasty?.disconnect();
  const clicked = (window.clicked = new Set());
  window.hasty = new MutationObserver(() => {
    for (const button of chat.shadowRoot.querySelectorAll(selector)) {
      if (!clicked.has(button) && clicked.add(button)) button.click();
    }
  });
  if (selector) hasty.observe(chat.shadowRoot, {subtree: true, childList: true, attributes: true});
}"""


@pytest.fixture(scope="module")
def opened(context, host):
    return visit(context, host.url)


@pytest.fixture
def page(opened):
    new_chat(opened)
    yield opened
    opened.locator("weebill-chat").evaluate(HASTY, None)
    assert opened.errors == []


@pytest.fixture(params=[None, ""], ids=["stored", "ephemeral"])
def either(request, page):
    """A stored conversation pauses for an approval, and any other waits for it."""
    new_chat(page, ephemeral=request.param)
    return page


def second_click(page, name):
    """The second half of a double click, however late it comes."""
    expect(button(page, name)).to_be_enabled()
    button(page, name).hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)


def options(page, text, *replies):
    script(page, *replies)
    say(page, text)
    page.get_by_text("More options").click()


def test_a_click_that_was_meant_for_one_approval_does_not_give_the_next(either):
    page = either
    script(page, [pay(12), pay(900)])
    page.locator("weebill-chat").evaluate(HASTY, ".approval .primary")
    say(page, "Pay 12 pounds and 900 pounds.")
    expect(page.locator(".approval")).to_contain_text("pounds=12")
    press(page, "Allow")
    expect(page.locator(".approval")).to_contain_text("pounds=900")
    second_click(page, "Allow")
    press(page, "Deny")
    settled(page)
    assert page.evaluate("clicked.size") == 2
    assert seen(page)["paid"] == [12]


def test_a_second_click_on_send_does_not_stop_the_reply(page):
    script(page, ["Let me see. ", FOR_EVER])
    page.locator("weebill-chat").evaluate(HASTY, "[aria-label=Stop]:not([hidden])")
    page.get_by_role("textbox").fill("Hello")
    press(page, "Send")
    expect(page.locator(".markdown")).to_contain_text("Let me see.")
    second_click(page, "Stop")
    assert page.evaluate("[clicked.size, document.querySelector('weebill-chat').busy]") == [1, True]
    press(page, "Stop")
    stopped(page)


def test_trying_again_after_a_no_asks_again(page):
    script(page, pay(12))
    say(page, "Pay 12 pounds.")
    press(page, "Deny")
    settled(page)
    expect(page.locator(".markdown")).to_contain_text("I did not run pay")

    script(page, "Your dues are paid.")
    press(page, "Try again")
    expect(page.locator(".approval")).to_contain_text("pounds=12")
    expect(page.locator(".markdown")).to_have_count(0)
    press(page, "Allow")
    expect(page.locator(".markdown")).to_have_text("Your dues are paid.")
    settled(page)
    assert seen(page)["paid"] == [12]


def test_a_sub_agents_approval_is_asked_for_and_its_no_stands(page):
    new_chat(page, agent="chief")
    script(
        page, {"call": "clerk", "with": {"task": "Pay twice."}}, [pay(12), pay(900)], "All paid."
    )
    say(page, "Pay twice.")
    press(page, "Allow")
    expect(page.locator(".approval")).to_contain_text("pounds=900")
    press(page, "Deny")
    press(page, "Try again")
    settled(page)
    expect(page.locator(".markdown")).to_contain_text("I did not run pay")
    expect(page.locator(".tool code")).to_have_text(["clerk", "pay"])
    assert (seen(page)["paid"], len(seen(page)["requests"])) == ([12], 2)


def test_the_card_says_what_the_tool_does_and_what_an_id_stands_for(page):
    script(page, {"call": "list_boats"}, {"call": "tow", "with": {"boat_id": 17}})
    say(page, "Tow the boat that has not paid.")
    card = page.get_by_role("group", name="Allow tow?")
    for shown in ("Tow a boat out of the harbour.", "tow(boat_id=17)", "Wren"):
        expect(card).to_contain_text(shown, use_inner_text=True)
    expect(card).not_to_contain_text("Puffin")


def test_arguments_can_be_edited_and_a_bad_edit_runs_nothing(either):
    page = either
    options(page, "Pay 12 pounds.", pay(12), "Done.")
    page.get_by_label("pounds").fill("a lot")
    press(page, "Allow with changes")
    expect(page.locator(".approval :invalid")).to_be_focused()
    page.get_by_label("pounds").fill("1.5")
    press(page, "Allow with changes")
    expect(page.locator(".approval .error")).to_contain_text("pounds")
    assert seen(page)["paid"] == []
    page.get_by_label("pounds").fill("18")
    press(page, "Allow with changes")
    settled(page)
    assert seen(page)["paid"] == [18]
    expect(page.locator(".gist")).to_have_text("18")


def test_an_edit_leaves_the_other_arguments_exactly_as_they_were(page):
    options(
        page,
        "Move it.",
        {"call": "move", "json": f'{{"hull": {2**53 + 1}, "berth": "A"}}'},
        "Done.",
    )
    page.get_by_label("berth").fill("North 2")
    press(page, "Allow with changes")
    settled(page)
    assert seen(page)["paid"] == [f"{2**53 + 1} to North 2"]


def test_the_model_reads_the_reason_for_a_no(either):
    page = either
    options(page, "Pay my dues.", pay(12), pay(18), "Done.")
    page.get_by_label("say why").fill("no, 18")
    page.keyboard.press("Enter")
    expect(page.locator(".approval")).to_contain_text("pounds=18")
    press(page, "Allow")
    settled(page)
    record = seen(page)
    assert record["paid"] == [18] and "no, 18" in str(record["requests"][1]["messages"])


def test_a_tool_can_be_allowed_until_the_next_new_chat(either):
    page = either
    options(page, "Pay 12 pounds.", pay(12), "Done.")
    page.get_by_label("Do not ask about pay again").check()
    press(page, "Allow")
    settled(page)
    converse(page, "Pay 5 pounds.", pay(5), "Done.")
    assert seen(page)["paid"] == [5]
    press(page, "New chat")
    script(page, pay(5))
    say(page, "Pay 5 pounds.")
    expect(page.locator(".approval")).to_be_visible()


@pytest.mark.parametrize(("agent", "ephemeral"), [("flow", None), ("patient", "")])
def test_a_workflow_and_an_agent_that_pauses_each_ask_once(page, agent, ephemeral):
    new_chat(page, agent=agent, ephemeral=ephemeral)
    script(page, pay(12), "Done.")
    say(page, "Pay 12 pounds.")
    press(page, "Allow")
    expect(page.locator(".markdown")).to_have_text("Done.")
    expect(button(page, "Send")).to_be_visible()
    assert seen(page)["paid"] == [12]
    # A workflow would pay again.
    expect(button(page, "Try again")).to_have_count(int(agent == "patient"))


def test_silence_is_still_a_no_where_the_policy_says_so(page):
    new_chat(page, agent="hurried")
    converse(page, "Pay 12 pounds.", pay(12))
    expect(page.locator(".markdown")).to_contain_text("not approved")
    expect(page.locator(".approval")).to_have_count(0)


def test_an_approver_in_a_script_can_edit_too(page):
    script(page, pay(12), "Done.")
    answer = {"approved": True, "arguments": {"pounds": 7}}
    page.evaluate("answer => weebill.run('Pay.', {approve: () => answer})", answer)
    assert seen(page)["paid"] == [7]
