import os

import gguf
import numpy as np
import pytest

from weebill import engine
from weebill.engine import names
from weebill.engine.convert.adapter import Adapter
from weebill.engine.downloads.checkpoints import fetch_checkpoint
from weebill.errors import DownloadRequired
from weebill.models.catalogue import Entry
from weebill.models.taught import Taught


async def test_an_entry_with_an_adapter_is_merged_as_it_is_pulled(hub, tmp_path, monkeypatch):
    layer = "model.layers.0.self_attn.v_proj"
    weights = {
        f"{layer}.lora_A.weight": np.ones((1, 64)),
        f"{layer}.lora_B.weight": np.ones((32, 1)),
    }
    Adapter(weights, 2, Taught()).write(tmp_path / "adapter")
    entry = Entry(name="ours", repo="acme/toy", adapter=tmp_path / "adapter")
    monkeypatch.setitem(names._KNOWN, "ours", entry)

    def mean(installed):
        tensors = {each.name: each for each in gguf.GGUFReader(installed.path).tensors}
        stored = tensors["blk.0.attn_v.weight"]
        return gguf.dequantize(stored.data, stored.tensor_type).mean()

    ours, plain = await engine.pull("ours"), await engine.pull("hf:acme/toy")
    assert mean(ours) - mean(plain) == pytest.approx(2, abs=0.01)
    assert (await engine.EmbeddedModel("ours").prepare()).taught == Taught()


async def test_a_checkpoint_needs_consent_once(hub, checkpoint, monkeypatch):
    entry = names.interpret("hf:acme/toy")
    with pytest.raises(DownloadRequired, match="--yes"):
        await fetch_checkpoint(entry, download=None)
    folder = await fetch_checkpoint(entry, download=True)
    assert sorted(os.listdir(folder)) == sorted(os.listdir(checkpoint))
    monkeypatch.setenv("WEEBILL_OFFLINE", "1")
    assert await fetch_checkpoint(entry, download=False) == folder
