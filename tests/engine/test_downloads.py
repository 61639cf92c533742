import asyncio
import contextlib
import os
import pty
import shutil

import pytest
from engine import toy as toys
from engine.helpers import output_of, start_script, until, works
from models.wire import deaf_address

from weebill import engine
from weebill.core.errors import DownloadRequired, ModelUnavailable, UsageError
from weebill.engine import DoesNotFit, DownloadFailed, EmbeddedModel
from weebill.engine.weights import library
from weebill.models import availability
from weebill.models.catalogue import CATALOGUE, DEFAULT, EMBEDDER, FALLBACK

GGUF, SAFETENSORS = "hf:acme/toy-GGUF", "hf:acme/toy"


def names():
    return [model.name for model in engine.installed()]


async def held_download(hub):
    """A pull that has written 1,000 bytes, and waits for the rest."""
    hub.hold_after = 1000
    reports = []
    task = asyncio.create_task(engine.pull(GGUF, notify=lambda _, data: reports.append(data)))
    await until(lambda: any(report["done"] == 1000 for report in reports) or task.done())
    return task


@pytest.fixture(autouse=True)
def _every_report(monkeypatch):
    monkeypatch.setattr("weebill.engine.downloads.install._REPORT_SECONDS", 0.001)


async def test_without_consent_the_error_names_the_size_and_the_command(hub, home):
    with pytest.raises(DownloadRequired, match=r"751 MB.*`weebill pull smollm2-135m`") as caught:
        await EmbeddedModel("smollm2-135m").prepare()
    assert caught.value.bytes == CATALOGUE["smollm2-135m"].download_bytes + EMBEDDER.download_bytes
    assert hub.requests == []
    assert not home.exists()


async def test_download_false_outranks_the_environment(hub, monkeypatch):
    monkeypatch.setenv("WEEBILL_DOWNLOAD", "yes")
    with pytest.raises(DownloadRequired):
        await EmbeddedModel(GGUF, download=False).prepare()
    assert hub.downloads == []
    assert await works(EmbeddedModel(GGUF))


@pytest.mark.parametrize(("typed", "expected"), [(b"y\n", [GGUF]), (b"\n", [])])
def test_a_terminal_is_asked_once_for_runs_that_start_together(hub, tmp_path, typed, expected):
    source = f"""
        async def main():
            runs = [engine.EmbeddedModel({GGUF!r}).fingerprint() for _ in range(3)]
            await asyncio.gather(*runs, return_exceptions=True)
        asyncio.run(main())
    """
    keyboard, terminal = pty.openpty()
    script = start_script(tmp_path, source, stdin=terminal, stderr=terminal)
    os.close(terminal)
    shown = b""
    while b"[y/N]" not in shown:
        shown += os.read(keyboard, 1000)
    assert b"the download is 480 MB" in shown
    assert hub.downloads == []
    os.write(keyboard, typed)
    with contextlib.suppress(OSError):  # The script has ended. Unread, its bar would block it.
        while shown.count(b"[y/N]") == 1 and (more := os.read(keyboard, 1000)):
            shown += more
    os.close(keyboard)
    script.communicate(timeout=120)
    assert (shown.count(b"[y/N]"), names()) == (1, expected)


async def test_offline_forbids_even_a_consented_download(hub, monkeypatch):
    monkeypatch.setenv("WEEBILL_OFFLINE", "1")
    for attempt in (EmbeddedModel(GGUF, download=True).prepare(), engine.pull(GGUF)):
        with pytest.raises(ModelUnavailable, match="WEEBILL_OFFLINE"):
            await attempt
    assert await availability(GGUF) == "unavailable"
    assert hub.requests == []


async def test_safetensors_are_converted_once_with_determinate_progress(hub, home):
    reports = []
    await EmbeddedModel(SAFETENSORS, download=True).prepare(lambda *notice: reports.append(notice))
    for phase in ("download", "convert"):
        steps = [data for kind, data in reports if kind == "download" and data["phase"] == phase]
        assert [step["done"] for step in steps] == sorted(step["done"] for step in steps)
        assert {step["total"] for step in steps} == {steps[-1]["done"]}
    assert list(home.rglob("*.safetensors")) == []
    # This hub has no embedder, and that fails nothing.
    assert [kind for kind, _ in reports[-2:]] == ["no_embedder", "model_loading"]

    hub.requests.clear()
    engine.stop()
    model = EmbeddedModel(SAFETENSORS, download=True)
    assert await works(model)
    assert await model.embedder() is None
    assert hub.requests == []


async def test_a_cancelled_download_goes_on_where_it_stopped(hub, home, toy_original):
    assert await availability(GGUF) == "downloadable"
    task = await held_download(hub)
    assert await availability(GGUF) == "downloading"
    with pytest.raises(UsageError, match="being downloaded"):
        engine.remove(GGUF)
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)

    state = await availability(GGUF)
    left = toy_original.stat().st_size - 1000 + EMBEDDER.download_bytes
    assert (state, state.bytes, names()) == ("downloadable", left, [])
    hub.hold_after = None
    assert (await engine.pull(GGUF)).path.read_bytes() == toy_original.read_bytes()
    assert hub.downloads == [("toy-Q8_0.gguf", 0), ("toy-Q8_0.gguf", 1000)]
    assert await availability(GGUF) == "available"


@pytest.mark.parametrize("trouble", ["the file changed", "ranges are ignored"])
async def test_what_cannot_be_resumed_starts_afresh(hub, home, toy_original, trouble):
    workshop = library.workshop(home / "models", GGUF)
    workshop.mkdir(parents=True)
    (workshop / "model.gguf").write_bytes(b"something older")
    hub.honour_ranges = trouble == "the file changed"
    assert (await engine.pull(GGUF)).path.read_bytes() == toy_original.read_bytes()


async def test_a_connection_that_keeps_dropping_still_gets_there(hub, toy_original):
    hub.break_after = 15_000
    assert (await engine.pull(GGUF)).path.read_bytes() == toy_original.read_bytes()
    assert len(hub.downloads) > 5


@pytest.mark.parametrize("name", [GGUF, SAFETENSORS])
async def test_a_damaged_download_is_never_installed(hub, name):
    hub.corrupt = True
    with pytest.raises(DownloadFailed, match="checksum"):
        await engine.pull(name)
    assert names() == []
    hub.corrupt = False
    assert (await engine.pull(name)).name == name


async def test_a_run_without_consent_waits_for_a_download_that_has_it(hub, home):
    pulling = await held_download(hub)
    phases = []
    run = asyncio.create_task(
        EmbeddedModel(GGUF).prepare(lambda _, d: phases.append(d.get("phase")))
    )
    await until(lambda: "wait" in phases)
    hub.proceed.set()
    await asyncio.gather(pulling, run)
    assert len(hub.downloads) == 1


async def test_what_will_not_fit_is_refused_beforehand(hub, home, monkeypatch):
    hub.claimed_size = shutil.disk_usage(home.parent).total * 2
    with pytest.raises(DoesNotFit, match="of memory"):
        await engine.pull(GGUF)
    assert "of memory" in (await availability(GGUF)).reason
    monkeypatch.setenv("WEEBILL_MEMORY", "99999999GB")
    with pytest.raises(DoesNotFit, match="of disk space"):
        await engine.pull(GGUF)
    assert hub.downloads == []


@pytest.mark.parametrize("name", [GGUF, SAFETENSORS])
async def test_a_disk_that_fills_up_is_named_and_loses_nothing(hub, tmp_path, name):
    limit = 50_000
    if name == SAFETENSORS:  # Let it be the conversion that runs out.
        workshop = library.workshop(library.own_folder(), name)
        workshop.mkdir(parents=True)
        for file, content in hub.repos["acme/toy"].items():
            (workshop / file).write_bytes(content)
    source = f"""
        import resource
        resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit}))
        try:
            asyncio.run(engine.pull({name!r}))
        except engine.DoesNotFit as error:
            print(error)
    """
    assert "filled up" in output_of(start_script(tmp_path, source))
    assert names() == []
    hub.downloads.clear()
    await engine.pull(name)
    assert hub.downloads == ([("toy-Q8_0.gguf", limit)] if name == GGUF else [])


async def test_a_foreign_architecture_is_refused_before_its_weights_come(hub, tmp_path):
    toys.write_checkpoint(tmp_path / "other", model_type="mamba")
    hub.add_folder("acme/other", tmp_path / "other")
    with pytest.raises(ModelUnavailable, match=r"cannot be converted.*mamba"):
        await engine.pull("hf:acme/other")
    assert "model.safetensors" not in dict(hub.downloads)


async def test_a_repository_gives_its_usual_quantisation_and_its_projector(hub, toy, tmp_path):
    toys.write_projector(tmp_path / "eye.gguf")
    hub.repos["acme/eye"] = {
        **dict.fromkeys(("e-BF16.gguf", "e-Q2_K.gguf", "e-Q4_K_M.gguf"), toy.read_bytes()),
        "mmproj-F16.gguf": (tmp_path / "eye.gguf").read_bytes(),
    }
    assert (await EmbeddedModel("hf:acme/eye", download=True).prepare()).media == {"image"}
    assert list(dict(hub.downloads)) == ["e-Q4_K_M.gguf", "mmproj-F16.gguf"]
    await engine.pull("hf:acme/eye/e-Q2_K.gguf")
    assert set(names()) == {"hf:acme/eye", "hf:acme/eye/e-Q2_K.gguf"}
    with pytest.raises(ModelUnavailable, match=r"e-Q9\.gguf.*It has: 'e-BF16"):
        await engine.pull("hf:acme/eye/e-Q9.gguf")


async def test_a_refused_default_falls_back_and_says_so(hub, checkpoint, caplog):
    hub.add_folder(FALLBACK.repo, checkpoint)
    with pytest.raises(DownloadRequired, match=r"qwen3-1.7b.*2.3 GB.*granite-3.3-2b \(5.1 GB\)"):
        await EmbeddedModel().prepare()
    notices = {}
    model = EmbeddedModel(download=True)
    capabilities = await model.prepare(notices.__setitem__)
    assert model.name == notices["model_fallback"]["model"] == FALLBACK.name
    assert "refused qwen3-1.7b (403)" in caplog.text
    assert capabilities.languages == FALLBACK.languages


async def test_a_model_that_was_named_is_never_swapped(hub, checkpoint):
    hub.add_folder(FALLBACK.repo, checkpoint)
    with pytest.raises(DownloadFailed, match="403"):
        await EmbeddedModel(DEFAULT.name, download=True).prepare()
    assert names() == []


async def test_pulling_no_name_fetches_what_a_run_would_use(hub, monkeypatch):
    monkeypatch.setenv("WEEBILL_MODEL", GGUF)
    assert (await engine.pull()).name == GGUF


async def test_an_unreachable_hub_is_no_refusal(hub, monkeypatch):
    with deaf_address() as url:
        monkeypatch.setenv("HF_ENDPOINT", url)
        with pytest.raises(DownloadFailed, match="Cannot fetch Qwen/"):
            await engine.pull()
        assert await availability(GGUF) == "unavailable"
        assert [f.subject for f in await engine.diagnose() if not f.ok] == ["hub"]


async def test_removing_stops_the_engine_and_frees_the_disk(hub, toy):
    assert await works(EmbeddedModel(GGUF, download=True))
    assert engine.remove(GGUF) == toy.stat().st_size
    assert (engine.running(), names()) == ([], [])
    for name in (GGUF, str(toy)):
        with pytest.raises(UsageError):
            engine.remove(name)
    assert toy.exists()


def test_eight_processes_on_an_empty_home_share_one_download_and_one_engine(hub, tmp_path):
    source = f"""
        asyncio.run(engine.EmbeddedModel({SAFETENSORS!r}, download=True).chat("Hi", max_tokens=1))
        print(*(each.pid for each in engine.running()))
    """
    scripts = [start_script(tmp_path, source) for _ in range(8)]
    assert {output_of(script) for script in scripts} == {str(engine.running()[0].pid)}
    assert hub.downloads.count(("model.safetensors", 0)) == 1


async def test_a_stale_token_does_not_block_a_public_model(hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "expired")
    assert (await engine.pull(GGUF)).name == GGUF
    assert set(hub.tokens) == {"Bearer expired", None}


async def test_the_token_is_not_sent_where_the_hubs_own_switch_forbids_it(hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "expired")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    await engine.pull(GGUF)
    assert set(hub.tokens) == {None}


async def test_a_listing_is_asked_for_again_when_the_hub_says_so(hub, monkeypatch):
    waits, sleep = [], asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: sleep(waits.append(seconds) or 0))
    hub.refusals = [(503, {}), (429, {"Retry-After": "7"}), (429, {"RateLimit": '"api";r=0;t=55'})]
    assert (await engine.pull(GGUF)).name == GGUF
    assert [each for each in waits if each >= 1] == [7, 55]

    hub.refusals = [(429, {"Retry-After": "3600"})]
    with pytest.raises(DownloadFailed, match="Try again in 3600 s"):
        await engine.pull(SAFETENSORS)
