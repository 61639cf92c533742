import shutil
from pathlib import Path

import pytest
from browser.pages import keep_downloads, static_host
from extension.fake_panel import FakePanel

from weebill.browser.channel import Channel
from weebill.cli import main

HERE = Path(__file__).parent


@pytest.fixture
def panel(monkeypatch):
    fake = FakePanel()
    monkeypatch.setattr(Channel, "current", fake.channel)
    return fake


@pytest.fixture(scope="session")
def web(tmp_path_factory):
    """The pages, and the search engine at search/."""
    folder = shutil.copytree(HERE / "web", tmp_path_factory.mktemp("host") / "web")
    with static_host(folder, headers={"Cache-Control": "no-store"}) as server:
        server.folder = folder
        yield server


@pytest.fixture(scope="session")
def built(tmp_path_factory, web, tiny_model):
    """The extension of app.py, and its archive."""
    keep_downloads()
    folder = tmp_path_factory.mktemp("built") / "my extension"
    options = ["--agent", str(HERE / "app.py"), "--search-url", f"{web.url}search/", "--zip"]
    assert main(["web", "extension", "-o", str(folder), *options]) == 0
    return folder
