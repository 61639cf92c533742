"""The embedder knows many languages, and the English one serves where it alone is on disk."""

import math

import pytest

from weebill import engine
from weebill.engine.weights import library
from weebill.storage import MemoryStore

pytestmark = pytest.mark.real_model

MEANINGS = [
    ["Cancel my order.", "Storniere meine Bestellung.", "Отмените мой заказ.", "取消我的订单。"],
    ["Will it rain today?", "¿Lloverá hoy?", "क्या आज बारिश होगी?", "今日は雨が降りますか？"],
    ["Turn on the light.", "Allume la lumière.", "أشعل الضوء.", "불을 켜 줘."],
]


async def test_translations_land_near_each_other(smollm):
    embedder = await engine.provide_embedder()
    groups = [await embedder.embed(texts) for texts in MEANINGS]
    for own, (_, *translations) in enumerate(groups):
        for vector in translations:
            cosines = [math.fsum(map(float.__mul__, vector, group[0])) for group in groups]
            assert cosines.pop(own) > max(cosines) + 0.2


@pytest.fixture(scope="module")
def english_file(english_embedder):
    return library.locate(english_embedder).resolve()


async def test_the_english_embedder_serves_until_the_other_is_pulled(
    english_file, real_folder, home, tmp_path, monkeypatch
):
    monkeypatch.setenv("WEEBILL_OFFLINE", "1")
    (home / "models").mkdir(parents=True)
    (home / "models" / "minilm.gguf").symlink_to(english_file)
    assert (await engine.provide_embedder()).name == "all-MiniLM-L6-v2"
    store = MemoryStore(tmp_path / "memory.sqlite")
    await store.update({"Bruno": "my dog is a beagle", "car": "a blue Fiat"})
    assert (await store.search("What pet do I have?"))[0].source == "Bruno"
    store.close()

    monkeypatch.setenv("WEEBILL_MODELS", str(real_folder))
    store = MemoryStore(tmp_path / "memory.sqlite")
    assert (await store.search("Какое у меня домашнее животное?"))[0].source == "Bruno"
