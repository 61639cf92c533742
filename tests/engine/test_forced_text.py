"""What a grammar forces is appended, and the reply still fits the grammar."""

import asyncio
import json

import pytest

from weebill import Message
from weebill.calling.request.grammar import Grammar
from weebill.core.errors import ContextOverflow
from weebill.engine import EmbeddedModel, forced_text
from weebill.engine.grammar_place import GrammarPlace, UnknownGrammar
from weebill.engine.process.connection import EngineConnection
from weebill.models import Request, Sampling

CALLS = Grammar().text(
    '"Call: " ("set_price(sku=" string ", price=" number | "set_stock(sku=" string) ")"'
)


@pytest.mark.parametrize(
    ("written", "forced"),
    [
        ("", "Call: set_"),
        ("Call: set_p", 'rice(sku="'),
        ('Call: set_price(sku="a', ""),
        ('Call: set_price(sku="a\\"', ""),
        ('Call: set_price(sku="a"', ", price="),
        ('Call: set_price(sku="a", price=1', ""),
        ('Call: set_stock(sku="é"', ")"),
    ],
)
def test_only_what_every_way_goes_on_with_is_forced(written, forced):
    place = GrammarPlace.at_start(CALLS).after(written)
    assert place.forced() == forced
    assert GrammarPlace.at_start(place.grammar()).forced() == forced


def test_repeats_are_counted():
    start = GrammarPlace.at_start('root ::= ("ab"){2,3} "."')
    assert [start.after(each).forced() for each in ("", "abab", "ababab")] == ["abab", "", "."]
    assert start.after("abab.").is_end and not start.after("abab").is_end
    with pytest.raises(UnknownGrammar):
        start.after("ab.")


@pytest.mark.parametrize(
    "grammar",
    [
        'root ::= "a" root?',
        'root ::= "a" # why',
        'root ::= "a" .',
        'root ::= "a" ((',
        'root ::= "a" | ? )',
        'root ::= (\n"a")',
        r'root ::= "\x41"',
        'root ::= x\nx ::= x "a"',
    ],
)
def test_a_grammar_that_is_not_understood_is_left_to_the_engine(grammar):
    assert forced_text.start_of(asking(grammar)) is None


def asking(grammar, text="Hello", alternatives=0, **sampling):
    return Request(
        (Message("user", text),),
        grammar=grammar,
        sampling=Sampling(**{"max_tokens": 120} | sampling),
        alternatives=alternatives,
    )


@pytest.fixture
def steps(monkeypatch):
    """The tokens that each request to the engine may write. Every model counts as slow."""
    sent, stream = [], EngineConnection.stream

    def watched(self, path, body, *rest):
        sent.append(body.get("n_predict", path))
        return stream(self, path, body, *rest)

    monkeypatch.setattr(EngineConnection, "stream", watched)
    monkeypatch.setattr(forced_text, "_SLOW_TOKEN_MS", -1)
    return sent


FORM = 'root ::= "The parcel number is " [0-9] ", and its colour is " ("red" | "green") "."'


@pytest.mark.real_model
async def test_the_model_writes_only_where_it_has_a_choice(smollm, steps):
    reply = await EmbeddedModel(smollm).complete(asking(FORM))
    assert GrammarPlace.at_start(FORM).after(reply.text).is_end and not reply.cut_off
    assert len(steps) <= 5 and set(steps) == {1} and reply.usage.output_tokens >= 12


@pytest.mark.real_model
async def test_the_first_token_keeps_its_probabilities(smollm, steps):
    reply = await EmbeddedModel(smollm).complete(asking(FORM, alternatives=5))
    assert len(reply.pieces[0].probabilities) >= 5


@pytest.mark.real_model
async def test_forced_text_counts_against_the_limit(smollm, steps):
    reply = await EmbeddedModel(smollm).complete(asking(FORM, max_tokens=2))
    assert (reply.text, reply.cut_off, reply.usage.output_tokens) == ("The parcel", True, 2)


@pytest.mark.real_model
async def test_a_character_of_several_tokens_arrives_whole(smollm, steps):
    grammar = 'root ::= "{\\"sign\\": \\"" [龘-龜]{2} "\\", \\"鬱\\": true}"'
    reply = await EmbeddedModel(smollm).complete(asking(grammar))
    written = json.loads(reply.text)
    assert len(written["sign"]) == 2 and written["鬱"] is True and not reply.cut_off


@pytest.mark.real_model
async def test_sampled_replies_and_a_busy_engine_go_without_steps(smollm, steps):
    model = EmbeddedModel(smollm)
    await model.complete(asking(FORM, temperature=0.8, seed=1))
    assert steps == ["/chat/completions"]
    async with (await model._load()).link._slots.place():
        reply = await asyncio.wait_for(model.complete(asking(FORM)), 60)
    assert steps == ["/chat/completions"] * 2 and reply.text.endswith(".")


@pytest.mark.real_model
async def test_a_prompt_beyond_the_window_is_refused(smollm, steps):
    with pytest.raises(ContextOverflow):
        await EmbeddedModel(smollm, window=256).complete(asking(FORM, "Hello there. " * 200))
