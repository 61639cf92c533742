import shutil
import threading

import pytest
from engine.fake_hub import FakeHub
from engine.toy import write_checkpoint

from weebill import engine
from weebill.engine.convert import convert
from weebill.engine.weights import library


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty home, whose engines end with the test."""
    monkeypatch.setenv("WEEBILL_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("WEEBILL_THREADS", "1")
    yield tmp_path / "home"
    engine.stop()


@pytest.fixture(scope="session")
def checkpoint(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkpoint")
    write_checkpoint(folder)
    return folder


@pytest.fixture(scope="session")
def toy_original(checkpoint, tmp_path_factory):
    path = tmp_path_factory.mktemp("toy") / "toy.gguf"
    convert(checkpoint, path, name="Toy")
    return path


@pytest.fixture
def toy(toy_original, tmp_path, home):
    """A GGUF file of the test's own, in an empty home."""
    return shutil.copyfile(toy_original, tmp_path / "toy.gguf")


@pytest.fixture(scope="session")
def real_folder(tiny_model):
    """The folder that holds SmolLM2 135M and the embedder."""
    return library.locate(tiny_model).resolve().parent


@pytest.fixture
def smollm(real_folder, tiny_model, home, monkeypatch):
    """SmolLM2 135M and the embedder by name, in a home with no engine running."""
    monkeypatch.setenv("WEEBILL_MODELS", str(real_folder))
    return tiny_model


@pytest.fixture
def granite(native_model, real_folder, home, monkeypatch):
    """Granite 4.0 350M by name, in a home with no engine running."""
    monkeypatch.setenv("WEEBILL_MODELS", str(real_folder))
    return native_model


@pytest.fixture
def hub(home, toy_original, checkpoint, monkeypatch):
    """Has `acme/toy-GGUF` and `acme/toy` (safetensors), and refuses all else."""
    server = FakeHub()
    server.repos["acme/toy-GGUF"] = {"toy-Q8_0.gguf": toy_original.read_bytes()}
    server.add_folder("acme/toy", checkpoint)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(home.parent / "hf"))
    monkeypatch.setattr("weebill.engine.downloads.hub._PAUSES", (0, 0, 0))
    yield server
    server.proceed.set()
    server.shutdown()
    server.server_close()
