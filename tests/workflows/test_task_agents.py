import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from weebill import proofreader, rewriter, summarizer, translator, writer
from weebill.core.errors import ContextOverflow, ModelError, OutputError, UsageError
from weebill.models.contract import TextDelta
from weebill.testing import FakeServer, ScriptedModel, cut_off
from weebill.workflows.tasks.corrections import corrections_between

SMALL = {"weak": True, "prefill": True}
MAKERS = [lambda **o: translator("fr", **o), summarizer, writer, rewriter, proofreader]
LONG = "".join(
    f"Paragraph {n} is about the harbour. It has a second sentence.\n\n" for n in range(300)
)


def said(result, kind="text"):
    return "".join(event.text for event in result.events if event.type == kind)


def kinds(result):
    return [event.kind for event in result.events if event.type == "notice"]


def text_in(request):
    return request.messages[-1].content.partition("\n")[2]


@pytest.mark.parametrize("make", MAKERS)
async def test_any_server_gets_one_plain_request(make):
    with FakeServer(["Sure! Here is the revised version:\n\nThe result."]) as server:
        result = await make(model=server.url).run("Some words to work on.")
    assert result.text == said(result) == "The result."
    (sent,) = [event for event in result.events if event.type == "model_call"]
    assert [message.role for message in sent.messages] == ["system", "user"]
    assert "Some words" not in sent.messages[0].content
    assert sent.constraint is None


@pytest.mark.parametrize("in_pieces", [str.splitlines, list], ids=["lines", "characters"])
@pytest.mark.parametrize(
    ("source", "reply", "result"),
    [
        ("Salut", "Sure, here is the translation: Hi", "Hi"),
        ("Salut", "Sure, here is your text:\nHi", "Hi"),
        ("Salut", 'Certainly!\n\nHere\'s the English version.\n\n"Hi"', "Hi"),
        ("Salut", "**Translation:** Hi", "Hi"),
        ("Salut", "French, so perhaps Hello.\n</think>\nHi", "Hi"),
        ("Salut", "<think>French.</think>\n```\nHi\n```", "Hi"),
        ("Salut", "Hi\n\nLet me know if you need anything else!", "Hi"),
        ("Bien sûr, je viens.", "Sure, I am coming.", None),
        ("Bien sûr !", "Of course!", None),
        ("Voici la liste : pain", "Here is the list: bread", None),
        ("Voici le résumé : rien", "Here is the summary: nothing", None),
        ("Note : non", "Here is the translation: Note: no", "Note: no"),
        ("Version : 2", "Version: 2", None),
        ("« Salut »", '"Hi"', None),
        ("Oui ou non", '"Yes" or "no"', None),
        ("Salut\n\nDis-moi vite.", "Hi\n\nLet me know soon, please, today.", None),
    ],
)
async def test_chatter_goes_and_the_texts_own_words_stay(source, reply, result, in_pieces):
    pieces = in_pieces(reply, True) if in_pieces is str.splitlines else in_pieces(reply)
    model = ScriptedModel([[TextDelta(piece) for piece in pieces]])
    answer = await translator("en", source="fr", model=model).run(source)
    assert answer.text == (result or reply)


fragments = ["Sure!", "Here is", "The main", "key points", "summary", ":", ".", " ", " ", "\n"]
fragments += ["\n\n", '"', "Let me know", "- ", "1.", "It rained for the whole of the week. " * 2]


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(
    st.lists(st.sampled_from(fragments), max_size=16).map("".join),
    st.sampled_from([summarizer, rewriter, writer]),
    st.sampled_from([{}, SMALL]),
)
def test_the_result_does_not_depend_on_how_the_reply_arrives(reply, make, capabilities):
    model = ScriptedModel([TextDelta(reply), list(map(TextDelta, reply))], **capabilities)
    agent = make(model=model, fallback=lambda _: "(empty)")
    assert agent.run_sync("a text").text == agent.run_sync("a text").text


async def test_a_reply_streams():
    reply = "The harbour reopens on Friday after a long winter of repairs."
    result = await summarizer(model=ScriptedModel([reply])).run("text")
    assert len([event for event in result.events if event.type == "text"]) > 5


async def test_options_reach_the_model():
    model = ScriptedModel(lambda _: "ok")
    await summarizer(type="key-points", length="long", context="For pilots", model=model).run("x")
    await writer(tone="cheerful", length="short", format="markdown", model=model).run("x")
    await rewriter(tone="casual", length="shorter", model=model).run("x")
    await translator("pt-BR", source="German", model=model).run("x")
    wanted = ["7 key points.*For pilots", "cheerful.*60 words.*as Markdown"]
    wanted += ["more casual and shorter", "from German into Brazilian Portuguese"]
    for pattern, request in zip(wanted, model.requests, strict=True):
        assert re.search(pattern, request.messages[0].content, re.DOTALL)


@pytest.mark.parametrize("make", MAKERS)
async def test_blank_text_needs_no_model(make):
    assert (await make(model=ScriptedModel([])).run(" \n")).text == " \n"


async def test_text_that_is_already_in_the_language_is_left_alone():
    english = "The meeting is on Monday. Please bring the figures for last year and your notes."
    model = ScriptedModel(["Translated."])
    assert (await translator("en", model=model).run(english)).text == english
    mixed = f"{english} {english} Je ne peux pas venir."
    assert (await translator("en", model=model).run(mixed)).text == "Translated."


@pytest.mark.parametrize("make", MAKERS)
@pytest.mark.parametrize("turn", [ModelError("down"), ["Half of a long reply", cut_off()], ""])
async def test_the_fallback_replaces_a_failure_whole(make, turn):
    result = await make(model=ScriptedModel([turn]), fallback=str.upper).run("some words")
    assert result.text == said(result) == "SOME WORDS"
    assert (result.stop_reason, kinds(result)) == ("done", ["fallback"])


async def test_the_fallback_serves_when_the_model_is_unavailable(tmp_path):
    for model in ("chrome", tmp_path / "missing.gguf"):
        assert (await writer(model=model, fallback=str.upper).run("x")).text == "X"
    with pytest.raises(ModelError):
        await writer(model="chrome").run("x")


async def test_a_long_text_is_converted_whole_with_its_layout():
    model = ScriptedModel(lambda request: text_in(request).upper(), window=1024)
    result = await rewriter(model=model).run("\n " + LONG)
    assert result.text == "\n " + LONG.upper()
    assert len(model.requests) == kinds(result).count("piece_done") > 10


async def test_a_window_that_is_smaller_than_stated_is_found():
    def reply(request):
        return ContextOverflow("too long") if len(text_in(request)) > 900 else text_in(request)

    assert (await proofreader(model=ScriptedModel(reply)).run(LONG)).text == LONG


async def test_a_long_summary_reads_every_part_in_as_many_rounds_as_it_takes():
    def reply(request):
        numbers = re.findall(r"Paragraph (\d+)", text_in(request))
        return f"Paragraph {numbers[0]} starts it, and Paragraph {numbers[-1]} ends it all."

    model = ScriptedModel(reply, window=512)
    result = await summarizer(model=model).run(LONG)
    assert result.text == said(result) == "Paragraph 0 starts it, and Paragraph 299 ends it all."
    read = "".join(map(text_in, model.requests))
    assert all(f"Paragraph {n} is" in read for n in range(300))
    assert sum("starts it" in text_in(request) for request in model.requests) > 1


async def test_a_summary_that_does_not_shrink_ends():
    with pytest.raises(OutputError, match="shorter"):
        await summarizer(model=ScriptedModel(text_in, window=1024)).run(LONG)


async def test_a_small_model_gets_a_stable_prefix_and_one_block_at_a_time():
    model = ScriptedModel(["Bonjour", "pain", "lait"], **SMALL)
    result = await translator("fr", source="en", model=model).run("Hello\r\n\r\n- bread\n2. milk\n")
    assert result.text == "Bonjour\r\n\r\n- pain\n2. lait\n"
    assert len({request.messages[:-2] for request in model.requests}) == 1
    assert len(model.requests[0].messages) > 3
    assert model.requests[0].messages[-1].content == "French:"


@pytest.mark.parametrize(
    ("options", "reply", "result"),
    [
        ({"length": "short"}, "Dr. Li won 3.5 points. Then more.", "Dr. Li won 3.5 points."),
        ({"type": "key-points", "length": "short"}, " a\n- b\n- c\n- d", "- a\n- b\n- c"),
        ({"length": "long"}, "It goes round and round. " * 4, "It goes round and round."),
    ],
)
async def test_a_small_model_is_stopped_in_time(options, reply, result):
    answer = await summarizer(model=ScriptedModel([reply], **SMALL), **options).run("text")
    assert (answer.text, answer.stop_reason) == (result, "done")


async def test_a_small_model_that_does_not_translate_is_caught():
    text = "The shop is closed for the whole of next week."
    result = await translator("ko", model=ScriptedModel([text], **SMALL)).run(text)
    assert result.stop_reason == "gave_up"


@pytest.mark.parametrize("reply", ["Roses are red, cats are grey.", "Write 3 poems about cats."])
async def test_a_small_proofreader_may_only_correct(reply):
    checked = await proofreader(model=ScriptedModel([reply], **SMALL)).proofread(
        "Write 2 poems about cats."
    )
    assert (checked.text, checked.corrections) == ("Write 2 poems about cats.", [])
    assert checked.result.stop_reason == "gave_up"


def test_proofread_locates_each_correction():
    checked = proofreader(model=ScriptedModel(["🦉 I saw him."])).proofread_sync("🦉 I seen him")
    assert checked.to_dict()["corrections"] == [
        {"start": 4, "end": 8, "original": "seen", "replacement": "saw"},
        {"start": 12, "end": 12, "original": "", "replacement": "."},
    ]


prose = st.lists(st.sampled_from(["a", "the", " ", " ", ".", "é", "猫", "it's"]), max_size=60)


@settings(derandomize=True, deadline=None, database=None)
@given(prose.map("".join), prose.map("".join), st.sampled_from([1, 20]))
def test_corrections_turn_the_text_into_the_result(text, corrected, times):
    text, corrected = text * times, corrected * times
    patched = text
    for each in reversed(corrections_between(text, corrected)):
        assert text[each.start : each.end] == each.original != each.replacement
        patched = patched[: each.start] + each.replacement + patched[each.end :]
    assert patched == corrected


@pytest.mark.slow
def test_corrections_stay_small_in_a_long_text():
    found = corrections_between(LONG, LONG.replace("harbour", "old harbor"))
    assert len(found) == 300
    assert {each.original for each in found} == {"harbour"}


@pytest.mark.parametrize(
    ("define", "message"),
    [
        (lambda: translator("Elvish"), "to='Elvish'"),
        (lambda: translator("fr", source="xx"), "source='xx'"),
        (lambda: summarizer(length="tiny"), "short, medium, long"),
        (lambda: rewriter(format="html"), "format="),
        (lambda: writer(tone=""), "tone="),
        (lambda: proofreader(fallback="none"), "fallback="),
    ],
)
def test_mistakes_are_caught_at_definition(define, message):
    with pytest.raises(UsageError, match=message):
        define()
