"""Each test process has a home, and so engines, of its own. Only the models are shared."""

import asyncio
import gc
import os
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

MODELS = Path(__file__).parent.parent / ".cache" / "models"
_HOME = pytest.StashKey[Path]()


def pytest_configure(config):
    for name in list(os.environ):
        if name.startswith("WEEBILL_") and name != "WEEBILL_THREADS":
            del os.environ[name]
    home = config.stash[_HOME] = Path(tempfile.mkdtemp(prefix="weebill-tests-"))
    MODELS.mkdir(parents=True, exist_ok=True)
    (home / "models").symlink_to(MODELS, target_is_directory=True)
    os.environ["WEEBILL_HOME"] = str(home)
    os.environ["PATH"] += os.pathsep + str(MODELS.parent / "tools" / "bin")  # See .ci/tools.
    os.environ["WEEBILL_SERVER"] = "bundled"  # So no other build is fetched, or timed against it.
    # A Ray that starts by itself is not held to loopback, as tests/fleet/local_ray.py's is.
    os.environ["RAY_ENABLE_AUTO_CONNECT"] = "0"
    # Bounds the life of an engine that a test starts in a home of its own.
    os.environ["WEEBILL_IDLE"] = "60"


def pytest_collection_finish():
    # A collection of all that is imported by now would outlast some tests' time limits.
    gc.freeze()


def pytest_unconfigure(config):
    home = config.stash[_HOME]
    if sys.platform != "emscripten" and (home / "run").exists():
        from weebill import engine

        os.environ["WEEBILL_HOME"] = str(home)
        engine.stop()
    shutil.rmtree(home, ignore_errors=True)


def _pulled(config, name):
    from weebill import engine

    # On another thread, since a test may ask for the fixture while its own loop is running.
    with pytest.MonkeyPatch.context() as patch, ThreadPoolExecutor(1) as pool:
        patch.setenv("WEEBILL_HOME", str(config.stash[_HOME]))
        pool.submit(asyncio.run, engine.pull(name)).result()
    return name


@pytest.fixture(scope="session")
def tiny_model(pytestconfig):
    return _pulled(pytestconfig, "smollm2-135m")


@pytest.fixture(scope="session")
def small_model(pytestconfig):
    return _pulled(pytestconfig, "smollm2-360m")


@pytest.fixture(scope="session")
def native_model(pytestconfig):
    """One that was trained on tools."""
    return _pulled(pytestconfig, "granite-4.0-350m")


@pytest.fixture(scope="session")
def own_model(pytestconfig):
    """Granite 4.0 350M with the package's adapter. A file with another's mark is made anew."""
    from weebill.engine.convert.adapter import Adapter
    from weebill.models.catalogue import CATALOGUE

    kept = MODELS / "weebill-350m.gguf"
    mark = Adapter.read(CATALOGUE["weebill-350m"].adapter).taught
    if kept.exists() and mark.to_json().encode() not in kept.read_bytes():
        kept.unlink()
    return _pulled(pytestconfig, "weebill-350m")


@pytest.fixture(scope="session")
def english_embedder(pytestconfig):
    return _pulled(pytestconfig, "minilm")
