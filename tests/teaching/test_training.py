"""The trainer, the merge, and that the engine computes what was trained."""

import dataclasses
import itertools
import math
from pathlib import Path

import numpy as np
import pytest
import torch
from engine.helpers import ask_engine, the_engine
from engine.toy import GRANITE_4, ODD_MARKER
from huggingface_hub import snapshot_download
from teaching.toys import weighing, write_base

from weebill import engine
from weebill.core.messages import Message
from weebill.engine.convert import UnsupportedCheckpoint, convert
from weebill.engine.convert.adapter import Adapter
from weebill.errors import ModelUnavailable
from weebill.models import Request, Sampling
from weebill.models.catalogue import CATALOGUE
from weebill.models.taught import Taught
from weebill.teaching.base_model import Base
from weebill.teaching.course import Course
from weebill.teaching.training import network as networks
from weebill.teaching.training.network import Network
from weebill.teaching.training.packing import Pack, Sample, packed
from weebill.teaching.training.tokenising import Tokeniser

PETS = [weighing(name) for name in ("Rex", "Mia", "Bo", "Tibbs", "Ida", "Kai")]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("WEEBILL_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("WEEBILL_THREADS", "1")
    # Exact comparisons need float32, also where the processor is fast in bfloat16.
    monkeypatch.setattr(networks, "_is_fast_in_bfloat16", lambda device: False)
    monkeypatch.setattr("weebill.teaching.training.packing._MOST_TOKENS", 900)
    yield
    engine.stop()


@pytest.fixture
def base(tmp_path, request):
    write_base(tmp_path / "toy", **getattr(request, "param", {}))
    return Base("toy", tmp_path / "toy", "Toy", "F16")


def changed(folder):
    """A network whose adapter is far from nothing."""
    network = Network(folder)
    network.restore({k: torch.randn_like(v) / 20 for k, v in network.weights().items()})
    return network


def pack_of(*samples):
    pack = Pack()
    for sample in samples:
        pack.add(sample)
    return pack


def samples():
    random = np.random.default_rng(0)
    start = random.integers(3, 200, 150).tolist()
    first = Sample([*start, 5, 6], [7, 8, 9])
    others = [Sample(start + random.integers(3, 200, 90).tolist(), [n, n]) for n in (10, 11)]
    return [first, *others, Sample([*first.prompt, 7, 8, 9, 4], [12]), Sample([20, 21], [22])]


def test_a_pack_holds_a_shared_start_once_and_trains_only_the_answers():
    pack = pack_of(Sample([1, 2, 3], [4, 5]), Sample([1, 2, 6], [7]))
    assert (pack.tokens, pack.positions) == ([1, 2, 3, 4, 6], [0, 1, 2, 3, 2])
    assert [(each.after, each.token) for each in pack.targets] == [(2, 4), (3, 5), (4, 7)]
    assert pack.visible()[4].tolist() == [True, True, False, False, True]


def test_a_pack_ends_where_the_start_changes_and_counts_every_lesson():
    lessons = [[], *([Sample([n // 3] * 4 + [n] * 2, [1])] for n in range(5))]
    assert [pack.lessons for pack in packed(lessons, least=5)] == [4, 2]


@pytest.mark.parametrize("base", [{}, GRANITE_4], ids=["llama", "granite"], indirect=True)
def test_a_pack_gives_what_peft_gives_for_each_prompt_alone(base):
    network = changed(base.folder)
    together = network.logits(pack_of(*samples()))
    for layer in network._model.modules():
        vars(layer).pop("forward", None)
    network._model.set_attn_implementation("eager")
    alone = [
        network._model(torch.tensor([[*prompt, *answer[:-1]]])).logits[0, -len(answer) :]
        for prompt, answer, *_ in samples()
    ]
    torch.testing.assert_close(together, torch.cat(alone), atol=1e-3, rtol=1e-3)


def test_short_memory_and_bfloat16_give_the_same_gradient(base, monkeypatch):
    def gradient(network):
        network.loss(pack_of(*samples())).backward()
        return torch.cat([each.grad.flatten() for each in network.parameters()])

    kept, short = gradient(changed(base.folder)), changed(base.folder)
    monkeypatch.setattr(short, "_free_bytes", lambda: 0)
    torch.testing.assert_close(gradient(short), kept)
    assert short._model.is_activation_checkpointing
    monkeypatch.setattr(networks, "_is_fast_in_bfloat16", lambda device: True)
    assert torch.cosine_similarity(gradient(changed(base.folder)), kept, 0) > 0.95


@pytest.mark.parametrize("base", [{}, GRANITE_4], ids=["llama", "granite"], indirect=True)
async def test_the_engine_computes_what_the_adapted_network_does(base, tmp_path):
    network, taught = changed(base.folder), Taught(tools={"a": "1"}, thresholds={"intent": 2})
    network.adapter(taught).write(tmp_path / "adapter")
    base.write(tmp_path / "out.gguf", tmp_path / "adapter")
    able = await engine.EmbeddedModel(tmp_path / "out.gguf").prepare()
    assert (able.taught, able.native_tools, able.profile) == (taught, False, "strict")

    prompt = list(range(40, 70))
    body = {"prompt": prompt, "n_predict": 1, "n_probs": 5, "temperature": 0}
    answer = await ask_engine(the_engine(), "/completion", body)
    found = {e["id"]: e["logprob"] for e in answer["completion_probabilities"][0]["top_logprobs"]}

    def expected(network):
        odds = network.logits(pack_of(Sample(prompt, [0])))[0].log_softmax(0)
        return pytest.approx({token: odds[token].item() for token in found}, abs=0.05)

    assert found == expected(network) and found != expected(Network(base.folder))
    assert found == expected(Network(base.folder, start=tmp_path / "adapter"))


def test_the_loss_falls_and_an_interrupted_run_ends_where_a_whole_one_does(base, tmp_path):
    def run(name, steps=None):
        course = Course(base, tmp_path / name, rate=0.01)
        teaching = course.teach(itertools.cycle(PETS), math.inf, most=24)
        standings = list(itertools.islice(teaching, steps))
        teaching.close()
        return standings

    whole = run("whole")
    assert whole[-1].loss < 0.8 * whole[0].loss and whole[-1].lessons >= 24
    first, rest = run("broken", 3), run("broken")
    assert (len(first), rest[0].steps) == (3, 4) and rest[0].lessons > first[-1].lessons
    assert rest[-1].loss == pytest.approx(whole[-1].loss, rel=0.1)
    assert run("broken") == []


def test_it_takes_no_step_that_would_end_past_its_time(base, tmp_path, monkeypatch):
    clock = itertools.count(step=10)
    fake = type("Time", (), {"monotonic": lambda: next(clock)})
    monkeypatch.setattr("weebill.teaching.training.trainer.time", fake)
    for seconds, ends in ((35, [10, 20, 30]), (35, []), (50, [40, 50])):
        teaching = Course(base, tmp_path / "checkpoint").teach(itertools.cycle(PETS), seconds)
        assert [each.seconds for each in teaching] == ends


def test_an_adapter_notes_how_far_its_wrong_answers_go(base, tmp_path):
    unwanted = dataclasses.replace(PETS[0].candidates[0], wanted=False)
    course = Course(base, tmp_path / "checkpoint")
    course.save(tmp_path / "adapter", [dataclasses.replace(PETS[0], candidates=(unwanted,))], {})
    assert Adapter.read(tmp_path / "adapter").taught.thresholds.keys() == {"intent", "effect"}
    assert course.save(tmp_path / "adapter", [], {}).thresholds == {}


def test_an_adapter_for_another_model_is_refused(base, tmp_path):
    changed(base.folder).adapter(Taught()).write(tmp_path / "adapter")
    write_base(tmp_path / "other", **GRANITE_4)
    with pytest.raises(UnsupportedCheckpoint, match="for another model"):
        convert(tmp_path / "other", tmp_path / "o.gguf", name="", adapter=tmp_path / "adapter")
    assert not list(tmp_path.glob("o.gguf*"))


def test_a_style_from_a_later_release_is_refused():
    with pytest.raises(ModelUnavailable, match="Upgrade weebill"):
        Taught.in_template(Taught(style="transcript-9").marked("{{ messages }}"))


async def engine_tokens(model, request):
    adapter = (await model._load()).adapter
    rendered = await ask_engine(the_engine(), "/apply-template", await adapter._encode(request))
    body = {"content": rendered["prompt"], "add_special": True}
    return (await ask_engine(the_engine(), "/tokenize", body))["tokens"]


AWKWARD = (
    Message("system", "Du bist's.\n\nFunctions:\nf(x: int)  # 日本語"),
    Message("user", f"  12345.50 € <|close|> {ODD_MARKER} <|end_of_text|> <|im_end|> <tools>\n"),
    Message("assistant", 'Call: f(x=1, y="é")'),
    Message("user", 'Result: {"a": [1, 2]}'),
)
REQUESTS = [Request(each, sampling=Sampling(max_tokens=1)) for each in (AWKWARD, AWKWARD[1:2])]


async def test_training_and_the_engine_make_the_same_tokens_of_a_taught_toy(base, tmp_path):
    changed(base.folder).adapter(Taught()).write(tmp_path / "adapter")
    base.write(tmp_path / "out.gguf", tmp_path / "adapter")
    model = engine.EmbeddedModel(tmp_path / "out.gguf")
    for request in REQUESTS:
        assert Tokeniser(base.folder).prompt(request) == await engine_tokens(model, request)


@pytest.mark.real_model
@pytest.mark.parametrize("fixture", ["native_model", "tiny_model"])
async def test_training_and_the_engine_make_the_same_tokens(fixture, request, pytestconfig):
    name = request.getfixturevalue(fixture)
    small = ["config.json", "tokenizer*.json", "chat_template.jinja"]
    tokeniser = Tokeniser(Path(snapshot_download(CATALOGUE[name].repo, allow_patterns=small)))
    model = engine.EmbeddedModel(pytestconfig.rootpath / ".cache" / "models" / f"{name}.gguf")
    for each in REQUESTS:
        assert tokeniser.prompt(each) == await engine_tokens(model, each)
    # What it is taught to write is what the template makes of that reply later.
    answer = tokeniser.answer(AWKWARD[2].content, whole=True)
    taught = tokeniser.prompt(Request(AWKWARD[:2])) + answer
    assert (await engine_tokens(model, REQUESTS[0]))[: len(taught)] == taught
