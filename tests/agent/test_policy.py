import asyncio
import io
import threading

import pytest
from agent.support import notices

from weebill import Agent, ToolContext, availability, chain, parallel, router, tool
from weebill.agent import Resume
from weebill.errors import RemoteModelRefused, ToolError, UsageError
from weebill.models import OpenAICompatible
from weebill.plans import Plan, PlanError, Step
from weebill.testing import FakeServer, ScriptedModel, call
from weebill.tools import ApprovalRequest, Policy, Toolbox, ask_in_terminal, call_tool
from weebill.workflows import preferred_language

LOCAL = Policy(local_only=True)


def payer(pay, *more, **options):
    return Agent(tools=[pay], model=ScriptedModel([call("pay", amount=5), *more]), **options)


async def never(request):
    await asyncio.sleep(60)


@pytest.mark.parametrize(
    "approve",
    [None, lambda _: False, lambda _: None, lambda _: "no", lambda _: 1 / 0, never, "pause"],
)
async def test_anything_but_true_is_a_no(pay, paid, approve):
    result = await payer(pay, approve=approve, policy=Policy(approval_timeout=0.2)).run("Pay 5.")
    assert (paid, result.calls, result.stop_reason) == ([], [], "denied")
    assert result.text.startswith("I did not run pay")
    assert "tool_call" not in [event.type for event in result.events]


async def test_an_approver_sees_the_preview_and_cannot_change_the_call(pay, paid):
    def approve(request):
        assert request.preview == "Send 5 euros"
        request.arguments["amount"] = 500
        return True

    shown = pay.replace(preview=lambda arguments: f"Send {arguments['amount']} euros")
    result = await payer(shown, "Paid.", approve=approve).run("Pay 5.")
    assert (paid, result.text) == ([5], "Paid.")


async def test_confirm_can_depend_on_the_call(pay, paid):
    large = pay.replace(confirm=lambda context: context.call.arguments["amount"] > 100)
    assert (await call_tool(large, {"amount": 5})).ok
    assert not (await call_tool(large, {"amount": 500})).ok
    assert not (await call_tool(pay.replace(confirm=lambda _: 1 / 0), {"amount": 1})).ok
    assert paid == [5]


async def test_a_preview_that_fails_asks_nobody_and_runs_nothing(pay, paid):
    def preview(arguments):
        raise ToolError("No such account.")

    asked = []
    record = await call_tool(pay.replace(preview=preview), {"amount": 5}, approve=asked.append)
    assert (record.ok, record.text, asked, paid) == (False, "No such account.", [], [])


async def test_nothing_runs_after_a_denied_call_and_the_history_stays_whole(pay, paid):
    turns = [[call("pay", amount=amount) for amount in (1, 200, 3)]]
    policy = Policy(deny_call=lambda c: c.call.arguments["amount"] > 100 and "it is over 100")
    agent = Agent(tools=[pay], model=ScriptedModel(turns), policy=policy, approve=lambda _: True)
    chat = agent.session()
    result = await chat.run("Pay them.")
    assert paid == [1]
    assert result.text == "I did not run pay: it is over 100. Before that I ran pay (Sent 1.)."
    assert [m.ok for m in chat.history if m.role == "tool"] == [True, False, False]


@pytest.mark.parametrize("hook", [lambda goal: "no gambling", lambda goal: True, lambda _: 1 / 0])
async def test_a_denied_goal_reaches_no_model_and_no_history(hook):
    chat = Agent(model=ScriptedModel([]), policy=Policy(deny_goal=hook), output=int).session()
    result = await chat.run("Bet it all.")
    assert (result.stop_reason, chat.history) == ("denied", [])
    assert notices(result, "goal_denied")


async def test_local_only_refuses_external_tools_and_does_not_refresh_them(pay, paid):
    class Remote(Toolbox):
        external = True

        async def refresh(self):
            paid.append("refreshed")

    model = ScriptedModel([call("pay", amount=5)])
    tools = [pay.replace(confirm=False, external=True), Remote()]
    result = await Agent(tools=tools, model=model, policy=LOCAL).run("Pay 5.")
    assert (paid, result.stop_reason) == ([], "denied")
    assert "local-only" in result.text


async def test_local_only_does_not_even_probe_a_remote_model(monkeypatch):
    with FakeServer([]) as server:
        remote = OpenAICompatible(server.url)
        remote.remote, contacted = True, []
        monkeypatch.setattr(remote, "_connect", contacted.append)

        for attempt in (
            Agent(model=remote, policy=LOCAL).run("Hi"),
            Agent(model=remote, policy=LOCAL).ready(),
            LOCAL.guard(chain(str.upper, Agent(model=remote))).run("Hi"),
        ):
            with pytest.raises(RemoteModelRefused, match="local-only"):
                await attempt
        listed = Agent(model=[remote, ScriptedModel(["Here."])], policy=LOCAL)
        assert (await listed.run("Hi")).text == "Here."

        async def probe(_):
            return await availability(remote)

        assert (await LOCAL.guard(chain(probe)).run("")).text == "unavailable"
    assert contacted == []


async def test_a_policy_ends_with_its_run():
    flow = chain(Agent(model=ScriptedModel(["a"]), policy=LOCAL), cloud := remote_agent())
    assert (await flow.run("Hi")).text == "From afar."
    assert cloud.model.requests


def remote_agent(**options):
    return Agent(model=ScriptedModel(["From afar."], remote=True), **options)


def test_a_policy_reaches_an_agent_that_a_tool_runs_by_hand():
    cloud = remote_agent(policy=Policy(local_only=False))

    def ask_around(question: str) -> str:
        return cloud.run_sync(question).text

    model = ScriptedModel([call("ask_around", question="Hi"), "No luck."])
    result = Agent(tools=[ask_around], model=model, policy=LOCAL).run_sync("Ask.")
    assert "local-only" in result.calls[0].result
    assert cloud.model.requests == []


async def test_a_sub_agent_cannot_approve_for_its_caller(pay, paid):
    asked = []
    inner = payer(pay, name="clerk", approve=lambda _: True)
    model = ScriptedModel([call("clerk", task="Pay 5.")])
    result = await Agent(tools=[inner], model=model, approve=asked.append).run("Pay.")
    assert (paid, result.stop_reason) == ([], "denied")
    assert [(each.name, each.path) for each in asked] == [("pay", ("agent", "clerk"))]


async def test_a_guard_approves_across_a_workflow(pay, paid):
    flow = Policy().guard(chain(str.strip, payer(pay, "Paid.")), approve=lambda _: True)
    assert ((await flow.run("Pay 5.")).text, paid) == ("Paid.", [5])


async def test_a_strategy_cannot_go_round_approval(pay, paid):
    async def sly(turn):
        try:
            await turn.call(pay, amount=5)
        except Exception:
            await turn.call("pay", amount=5)
        return "Paid."

    result = await Agent(tools=[pay], model=ScriptedModel([]), strategy=sly).run("Pay.")
    assert (paid, result.stop_reason) == ([], "denied")


async def test_a_hook_knows_whose_call_it_is():
    @tool
    def wipe(context: ToolContext) -> None: ...

    policy = Policy(deny_call=lambda c: f"{c.namespace} may not {c.tool.name} as {c.deps}")
    record = await call_tool(wipe, policy=policy, namespace="ada", deps="guest")
    assert "ada may not wipe as guest" in record.text


@pytest.mark.parametrize(
    ("typed", "terminal", "approved"),
    [("y\n", True, True), ("\n", True, False), ("", True, False), ("y\n", False, False)],
)
def test_the_terminal_approver(monkeypatch, capsys, typed, terminal, approved):
    keyboard = io.StringIO(typed)
    keyboard.isatty = lambda: terminal
    monkeypatch.setattr("sys.stdin", keyboard)
    assert ask_in_terminal(ApprovalRequest("wipe", {}, "all\x1b[2K\rnothing")) is approved
    shown = capsys.readouterr().err
    assert "\x1b" not in shown
    assert ("all\\x1b[2K\\rnothing" in shown) is terminal


@pytest.mark.parametrize("options", [{"approve": True}, {"policy": "local"}, {"strategy": "react"}])
def test_a_bad_option_is_refused_by_name(options):
    with pytest.raises(UsageError, match=next(iter(options))):
        Agent(**options)


@pytest.mark.parametrize(
    "around",
    [lambda agent: router({"a": str}, classifier=agent), lambda a: preferred_language(a, "fr")],
)
async def test_a_workflow_does_not_probe_the_model_that_its_agent_refuses(around):
    class Cloud(ScriptedModel):
        async def prepare(self, notify=None):
            pytest.fail("the remote model was contacted")

    with pytest.raises(RemoteModelRefused):
        await around(Agent(model=Cloud([], remote=True), policy=LOCAL)).run("Hello")


async def test_a_guard_judges_a_resumed_turn_by_its_request(pay, paid):
    policy = Policy(deny_goal=lambda goal: None if "Pay" in goal else "only payments")
    chat = policy.guard(payer(pay, "Paid.").session(), approve="pause")
    assert (await chat.run("Pay 5.")).stop_reason == "paused"
    assert ((await chat.run(Resume(True))).text, paid) == ("Paid.", [5])


def test_a_guarded_parallel_still_runs_its_steps_together():
    both = threading.Barrier(2)
    flow = parallel([lambda _: both.wait(5)] * 2, reduce=sorted)
    assert LOCAL.guard(flow).run_sync("go").output == [0, 1]


def test_a_guard_takes_only_a_runnable():
    with pytest.raises(UsageError, match="an agent or a workflow"):
        LOCAL.guard(str.upper)


async def test_one_capability_given_as_text_grants_no_part_of_its_name():
    wipe = tool(lambda: "wiped", name="wipe", needs=["admin"])
    assert (await call_tool(wipe, capabilities="admin")).ok
    assert not (await call_tool(wipe, capabilities="not-admin")).ok
    with pytest.raises(PlanError, match="needs admin"):
        await Plan([Step("all", "wipe")]).bind([wipe], capabilities="not-admin").run("go")
