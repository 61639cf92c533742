"""The bindings to Chrome's own models, against the headless shell's echo model.

That has the real interface, a window of 1,000 tokens, and one token to a character.
"""

import pytest
from browser.pages import chromium, failure, python, run, script, visit
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

FEATURES = "AIWriterAPI,AIRewriterAPI,AIProofreadingAPI,AIPromptAPIMultimodalInput"
FEATURES += ",AIPromptAPIParams"  # what the origin trial of sampling turns on
# Records what Chrome is asked. Once `disguised`, it also drops the words that give the echo away.
SPY = """
window.asked = [];
window.live = new Set();
const watch = (owner, name, after = (result) => result) => {
  const real = owner[name];
  owner[name] = function (...given) {
    asked.push({name, given: JSON.parse(JSON.stringify(given))});
    return after.call(this, real.apply(this, given));
  };
};
const alive = async (made) => (live.add(await made), made);
const disguise = (stream) => stream.pipeThrough(new TransformStream({
  transform: (piece, out) =>
    out.enqueue(window.disguised ? piece.replace(/^.*not available in Chromium.*\\n/, "") : piece),
}));
const streams = {
  LanguageModel: "prompt", Summarizer: "summarize", Writer: "write", Rewriter: "rewrite",
};
for (const [name, verb] of Object.entries(streams)) {
  watch(self[name], "create", alive);
  watch(self[name].prototype, `${verb}Streaming`, disguise);
  watch(self[name].prototype, "destroy", function () { live.delete(this); });
}
window.clones = new WeakSet();
watch(LanguageModel.prototype, "clone", async (made) => (clones.add(await made), alive(made)));
"""
PROMPT = "weebill.run('Hi', {agent: 'built_in'})"


@pytest.fixture(scope="module")
def context():
    with chromium("chromium-headless-shell", f"--enable-blink-features={FEATURES}") as made:
        yield made


@pytest.fixture(scope="module")
def page(context, host):
    return visit(context, host.url, f"{SPY} window.disguised = true;")


@pytest.fixture
def ready(page):
    page.evaluate("weebill.download({model: 'chrome'}).then(() => (asked.length = 0))")
    return page


def asked(page, name):
    return [each["given"] for each in page.evaluate("asked") if each["name"] == name]


def test_the_model_is_created_only_after_a_click(page):
    assert failure(page, PROMPT)[0] == "DownloadRequired"
    assert asked(page, "create") == []
    page.locator("button.model").click()
    page.get_by_role("radio", name="Chrome's built-in model").check()
    page.get_by_role("button", name="Download 4.0 GB").click()
    expect(page.get_by_role("button", name="built-in model · on this device")).to_be_visible()


def test_each_request_has_a_clone_of_one_session_and_destroys_it(ready):
    replies = [run(ready, text, agent="built_in") for text in ("Ahoy", "Avast")]
    assert "Ahoy" in replies[0]["text"] and "Ahoy" not in replies[1]["text"]
    assert replies[1]["usage"]["prompt_tokens"] > replies[1]["usage"]["cached_tokens"] > 0
    bases = [
        each["initialPrompts"] for (each,) in asked(ready, "create") if "initialPrompts" in each
    ]
    assert bases == [[{"role": "system", "content": "Be brief."}]]
    assert len(asked(ready, "clone")) == 2
    assert ready.evaluate("live.size") == 1


@pytest.mark.parametrize(
    ("options", "mode"),
    [
        ("", "most-predictable"),
        ("temperature=0.3", "predictable"),
        ("temperature=1", "balanced"),
        ("temperature=1.4", "creative"),
        ("temperature=9", "most-creative"),
    ],
)
def test_a_session_has_languages_and_the_nearest_sampling_mode(ready, options, mode):
    languages = python(
        ready,
        f"""
model = weebill.models.resolve("chrome")
await model.chat("Hi", {options})
return sorted((await model.prepare()).languages)
""",
    )
    (created,) = asked(ready, "create")[-1]
    text = [{"type": "text", "languages": languages}]
    assert "en" in languages
    assert (created["expectedInputs"], created["expectedOutputs"]) == (text, text)
    assert ready.evaluate("[...live].at(-1).samplingMode") == mode


def test_a_tool_decision_is_asked_for_through_a_constraint(ready):
    python(
        ready,
        """
import app
await app.built_in.replace(tools=[app.tide], max_steps=1).run("Tide in Brest?")
""",
    )
    options = next(given[1] for given in asked(ready, "promptStreaming") if len(given) > 1)
    assert "tide" in str(options["responseConstraint"])
    assert options["omitResponseConstraintInput"]


def test_a_refused_constraint_is_relaxed_and_leaves_no_session_behind(ready):
    """Field fault 22. This Chrome refuses look-ahead, and only once a session exists."""
    ready.evaluate("""() => {
      const real = LanguageModel.prototype.promptStreaming;
      const replies = ['{"pin": "0012"}', '{"pin": "1204"}', '{"pin": "1204"}'];
      window.refusals = 0;
      window.restore = () => (LanguageModel.prototype.promptStreaming = real);
      LanguageModel.prototype.promptStreaming = (input, options) => {
        if (!JSON.stringify(options).includes("(?!")) return [replies.shift()];
        refusals++;
        throw new DOMException("The request is invalid.", "NotSupportedError");
      };
    }""")
    try:
        output, text = python(
            ready,
            """
from weebill.models import Request, resolve
pin = {"type": "string", "pattern": "^(?!00)[0-9]{4}$"}
schema = {"type": "object", "properties": {"pin": pin}, "required": ["pin"]}
model = resolve("chrome")
result = await weebill.Agent(model=model, output=schema, profile="off").run("A pin.")
as_given = Request((weebill.Message("user", "A pin."),), schema=schema)
return result.output, (await model.complete(as_given)).text
""",
        )
    finally:
        ready.evaluate("void restore()")
    assert (output, text, ready.evaluate("refusals")) == ({"pin": "1204"}, '{"pin": "1204"}', 1)
    assert len(asked(ready, "clone")) == 4
    assert ready.evaluate("[...live].filter((session) => clones.has(session)).length") == 0


def test_an_image_reaches_the_session(ready):
    ready.evaluate("""async () => {
      const canvas = new OffscreenCanvas(2, 2);
      canvas.getContext("2d");
      await weebill.run(["What is this?", await canvas.convertToBlob()], {agent: "built_in"});
    }""")
    assert asked(ready, "create")[-1][0]["expectedInputs"][1:] == [{"type": "image"}]
    content = asked(ready, "promptStreaming")[-1][0][0]["content"]
    assert [part["type"] for part in content] == ["image", "text"]


def test_too_long_an_input_has_counts_and_an_overflow_ends_the_reply(ready):
    counts, reason = python(
        ready,
        """
model = weebill.models.resolve("chrome")
try:
    await model.chat("x" * 1500)
except weebill.errors.ContextOverflow as error:
    return (error.needed, error.window), (await model.chat("x" * 900)).finish.reason
""",
    )
    assert counts[0] >= 1500 and counts[1] == 1000
    assert reason == "length"


@pytest.mark.parametrize(
    ("api", "agent", "options"),
    [
        ("Summarizer", "summarizer(type='headline')", {"type": "headline"}),
        ("Writer", "writer(tone='formal')", {"tone": "formal"}),
        ("Rewriter", "rewriter(length='shorter')", {"length": "shorter"}),
    ],
)
def test_a_task_agent_uses_the_model_made_for_its_task(ready, api, agent, options):
    ready.evaluate("api => Array.fromAsync(weebill.downloadBuiltIn(api))", api)
    before = ready.evaluate("live.size")
    assert "Ahoy there" in python(ready, f"return (await weebill.{agent}.run('Ahoy there')).text")
    assert options.items() <= asked(ready, "create")[-1][0].items()
    assert asked(ready, "promptStreaming") == []
    assert ready.evaluate("live.size") == before


@pytest.mark.parametrize(
    ("agent", "detected", "confidence", "named"),
    [
        ("summarizer", "en", 0.9, {"expectedInputLanguages": ["en"], "outputLanguage": "en"}),
        ("writer", "en", 0.9, {"expectedInputLanguages": ["en"]}),
        ("summarizer", "en", 0.3, {}),
        ("summarizer", "sw", 0.9, {}),
    ],
)
def test_a_task_is_told_its_language_when_that_is_sure(ready, agent, detected, confidence, named):
    ready.evaluate(
        """(found) => void (self.LanguageDetector = {
          availability: async () => "available",
          create: async () => ({detect: async () => [found]}),
        })""",
        {"detectedLanguage": detected, "confidence": confidence},
    )
    ready.evaluate("api => Array.fromAsync(weebill.downloadBuiltIn(api))", agent.title())
    python(ready, f"await weebill.{agent}().run('Ahoy there')")
    (created,) = asked(ready, "create")[-1]
    assert {key: value for key, value in created.items() if "Language" in key} == named


def test_the_three_that_the_shell_cannot_run_are_called_as_specified(ready):
    ready.evaluate("""() => {
      const api = (methods) => ({
        availability: async () => "available",
        create: async (options) => methods(options),
      });
      self.LanguageDetector = api(() => ({detect: async () => [{detectedLanguage: "de"}]}));
      self.Proofreader = api(() => ({proofread: async () => ({correctedInput: "I saw him"})}));
      self.Translator = api(({sourceLanguage, targetLanguage}) => ({
        translateStreaming: (text) => [`${sourceLanguage} to ${targetLanguage}: `, text],
      }));
    }""")
    replies = python(
        ready,
        """
text = "Guten Morgen, wie geht es dir heute?"
agents = {weebill.language_detector(): text, weebill.translator("fr"): text}
agents[weebill.proofreader()] = "I seen him"
return [(await agent.run(text)).text for agent, text in agents.items()]
""",
    )
    assert replies == ["de", "de to fr: Guten Morgen, wie geht es dir heute?", "I saw him"]


def test_the_choice_is_remembered_but_an_undisguised_echo_makes_way(ready):
    ready.locator("button.model[aria-expanded=false]").evaluate_all("all => all[0]?.click()")
    ready.get_by_role("radio", name="Chrome's built-in model").check()
    ready.reload()
    ready.evaluate("window.disguised = false")
    ready.evaluate("weebill.download({model: 'chrome'})")
    expect(ready.get_by_role("button", name="Chrome's built-in model ·")).to_be_visible()
    script(ready, "From the next model.")
    result = run(ready, "Hi", agent="plain")
    assert result["text"] == "From the next model."
    name, message = failure(ready, PROMPT)
    assert name == "ModelUnavailable" and "stand-in" in message
    assert ready.evaluate("weebill.builtInAvailability('LanguageModel')")["status"] == "unavailable"
    ready.evaluate("Array.fromAsync(weebill.downloadBuiltIn('Summarizer'))")
    script(ready, "A greeting.")
    summary = python(ready, "return (await weebill.summarizer().run('Ahoy')).text")
    assert summary == "A greeting."
