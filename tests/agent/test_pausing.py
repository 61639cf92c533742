import asyncio
import subprocess
import sys
from types import SimpleNamespace

import pytest
from agent.support import DictStore, SwappingStore

from weebill import Agent, tool
from weebill.errors import ModelUnavailable, SessionConflict, UsageError
from weebill.testing import ScriptedModel, call
from weebill.tools import Policy, approval


def agent_for(tools, *turns, **options):
    return Agent(tools=tools, model=ScriptedModel(turns), approve="pause", **options)


async def test_each_call_waits_for_its_own_answer(pay, paid):
    chat = agent_for([pay], [call("pay", amount=1), call("pay", amount=2)]).session()
    assert (await chat.run("Pay both.")).stop_reason == "paused"
    assert (paid, chat.pending.preview) == ([], "pay(amount=1)")
    assert (await chat.resume(True)).stop_reason == "paused"
    assert (paid, chat.pending.preview) == ([1], "pay(amount=2)")
    assert (await chat.resume(False)).stop_reason == "denied"
    assert (paid, chat.pending) == ([1], None)
    with pytest.raises(UsageError, match="not waiting"):
        await chat.resume(True)


async def test_a_new_message_is_a_no_and_a_fork_cannot_say_yes(pay, paid):
    chat = agent_for([pay], call("pay", amount=1), "Fine.").session()
    await chat.run("Pay.")
    assert chat.fork().pending is None
    await chat.run("Never mind.")
    assert (paid, chat.pending) == ([], None)
    assert chat.history[2].content == "Not run: it was not approved."


async def test_a_retry_after_a_no_asks_again_and_not_the_model(pay, paid):
    chat = agent_for([pay], call("pay", amount=5), "It is paid.").session()
    await chat.run("Pay 5.")
    assert (await chat.resume(False)).stop_reason == "denied"
    assert ((await chat.retry()).stop_reason, paid) == ("paused", [])
    assert ((await chat.resume(True)).text, paid) == ("It is paid.", [5])
    assert [each.role for each in chat.history] == ["user", "assistant", "tool", "assistant"]


async def test_a_changed_preview_is_asked_again(pay, paid):
    fees = [1, 9, 9]
    shown = pay.replace(preview=lambda _: f"Fee: {fees.pop(0)}")
    chat = agent_for([shown], call("pay", amount=1), "Paid.").session()
    await chat.run("Pay.")
    assert ((await chat.resume(True)).stop_reason, chat.pending.preview) == ("paused", "Fee: 9")
    assert ((await chat.resume(True)).text, paid) == ("Paid.", [1])


async def test_the_request_survives_a_model_that_is_down(pay, paid):
    class Down(ScriptedModel):
        async def prepare(self, notify=None):
            raise ModelUnavailable("Down.")

    chat = agent_for([pay], call("pay", amount=1)).session(id="a", store=DictStore())
    await chat.run("Pay.")
    chat.switch(Down([]))
    with pytest.raises(ModelUnavailable):
        await chat.resume(True)
    chat.switch(ScriptedModel(["Paid."]))
    await chat.load()
    assert ((await chat.resume(True)).text, paid) == ("Paid.", [1])


@pytest.mark.parametrize("kind", [DictStore, SwappingStore])
async def test_two_resumers_pay_once(pay, paid, kind):
    store = kind()
    await agent_for([pay], call("pay", amount=1)).session(id="a", store=store).run("Pay.")
    both = [await agent_for([pay], "Paid.").session(id="a", store=store).load() for _ in "12"]
    results = await asyncio.gather(*(each.resume(True) for each in both), return_exceptions=True)
    assert paid == [1]
    assert [type(each) for each in results].count(SessionConflict) == 1


async def test_a_call_whose_process_died_is_not_made_again(paid):
    store, snapshot = DictStore(), {}

    @tool(confirm=True)
    def pay(amount: int) -> None:
        paid.append(amount)
        snapshot.update(store.data)

    chat = agent_for([pay], call("pay", amount=1), "Paid.").session(id="a", store=store)
    await chat.run("Pay.")
    await chat.resume(True)

    agent = agent_for([pay], call("pay", amount=1), "I cannot tell.")
    revived = await agent.session(id="a", store=DictStore(snapshot)).load()
    assert revived.pending is None
    await revived.retry()
    assert paid == [1]
    assert "outcome unknown" in revived.history[2].content


async def test_a_sub_agent_pauses_and_goes_on_where_it_was(pay, paid):
    def open_account() -> None:
        paid.append("opened")

    def desk(outer, inner):
        clerk = Agent(name="clerk", tools=[open_account, pay], model=ScriptedModel(inner))
        return agent_for([clerk], *outer)

    first = desk([call("clerk", task="Pay 7.")], [call("open_account"), call("pay", amount=7)])
    chat = first.session()
    assert (await chat.run("Pay 7.")).stop_reason == "paused"
    assert chat.pending.path == ("agent", "clerk")

    result = await desk(["All done."], ["Paid 7."]).restore(chat.to_json()).resume(True)
    assert (paid, result.text) == (["opened", 7], "All done.")
    assert [(each.name, each.result) for each in result.calls] == [("clerk", "Paid 7.")]


@pytest.mark.parametrize(("later", "reason"), [(59, "done"), (61, "denied")])
async def test_a_yes_after_the_approval_timeout_is_a_no(pay, paid, monkeypatch, later, reason):
    agent = agent_for([pay], call("pay", amount=1), "Paid.", policy=Policy(approval_timeout=60))
    chat = agent.session()
    await chat.run("Pay.")
    now = chat.pending.expires - 60 + later
    monkeypatch.setattr(approval, "time", SimpleNamespace(time=lambda: now))
    result = await agent.restore(chat.to_json()).resume(True)
    assert (result.stop_reason, paid) == (reason, [1] * (reason == "done"))


SCRIPT = """
import sys
from weebill import Agent, local_memory, tool
from weebill.testing import ScriptedModel, call

@tool(confirm=True)
def pay(amount: int) -> None:
    print("paid", amount)

first = sys.argv[1] == "first"
model = ScriptedModel([call("pay", amount=3) if first else "Done."])
agent = Agent(tools=[pay], model=model, approve="pause")
chat = agent.session(id="bill", store=local_memory("pausing"))
print((chat.run_sync("Pay 3.") if first else chat.resume_sync(True)).stop_reason)
"""


def test_another_process_resumes():
    said = [
        subprocess.run([sys.executable, "-c", SCRIPT, part], capture_output=True, text=True)
        for part in ("first", "second")
    ]
    assert [each.stdout or each.stderr for each in said] == ["paused\n", "paid 3\ndone\n"]
