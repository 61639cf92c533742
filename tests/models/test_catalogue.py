import pytest

from weebill.models.catalogue import CATALOGUE, family_of

BASES = {name: entry for name, entry in CATALOGUE.items() if not entry.adapter}


@pytest.mark.parametrize("entry", BASES.values(), ids=BASES)
def test_a_catalogue_model_is_known_by_each_of_its_names(entry):
    for title in (entry.name, entry.repo, entry.file or entry.name):
        assert family_of(title) is entry


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ("Granite 3.3 8b Instruct granite-3.3", "granite-3.3-2b"),
        ("granite4:350m", "granite-4.0-350m"),
        ("qwen3:0.6b", "qwen3-0.6b"),
        ("Qwen3 32B", "qwen3-1.7b"),
        ("Qwen_Qwen3.5-4B-Q4_K_M.gguf", "qwen3.5-2b"),
        ("Smollm2 360M 8k Lc100K Mix1 Ep2", "smollm2-360m"),
        ("SmolLM-360M", "smollm2-360m"),
        ("C:\\smollm2\\SmolLM3-Q4_K_M.gguf", "smollm3-3b"),
        ("/models/qwen3/gemma-3-1b.gguf", None),
        ("Qwen2.5-3B", None),
        ("granite-3.2-2b", None),
    ],
)
def test_a_title_names_its_family(title, name):
    assert family_of(title) is CATALOGUE.get(name)
