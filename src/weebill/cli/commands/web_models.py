"""Finds the files of the models that a site or an extension names."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from pathlib import Path
from urllib.parse import quote

from weebill import engine
from weebill.browser.build.bundle import visible_files
from weebill.browser.build.models import Remote, SiteModel, onnx_files
from weebill.core import bridge
from weebill.core.errors import UsageError
from weebill.engine import names, pulling
from weebill.engine.downloads import consent, hub, repository_files
from weebill.engine.weights.gguf_header import read_whole_header
from weebill.models.catalogue import Entry
from weebill.models.contract import ignore


def locate_model(name: str, *, carried: Collection[str], home: Path) -> SiteModel | None:
    """A model that is `carried` goes into the site. So does one that the hub has no file for.

    A path in the app is taken from the app's folder, `home`.
    """
    if name == "chrome" or name.lower().startswith(("http://", "https://")):
        return None
    path = (Path() if name in carried else home) / Path(name).expanduser()
    if path.is_dir():
        return _onnx_folder(path)
    source = path if path.is_file() else names.interpret(name)
    if isinstance(source, Path):
        return _gguf(source.stem, source)
    if name not in carried and source.file and source.download_bytes:
        return None  # the page knows the catalogue too
    return bridge.block(lambda: _from_hub(source, carry=name in carried))


async def _from_hub(entry: Entry, *, carry: bool) -> SiteModel:
    if not entry.download_bytes and not (carry and names.on_disk(entry)):
        consent.check_online(entry.name)
        listed = {file.path: file for file in await hub.list_files(entry.repo)}
        if not entry.file and (wanted := onnx_files(listed, half_too=True)):
            return _linked(entry, [listed[path] for path in wanted])
        if not carry and not (found := await repository_files.look_up(entry)).descriptions:
            return _linked(entry, found.weights)
    if path := names.on_disk(entry):
        return _gguf(entry.name, path)
    size = entry.download_bytes or (await repository_files.look_up(entry)).download_bytes
    await consent.require(entry.name, size, None)
    with engine.progress_bar(ignore) as notify:
        installed = await pulling.pull_weights(entry.name, None, notify)
    return _gguf(entry.name, installed.path)


def _linked(entry: Entry, files: Sequence[hub.RemoteFile]) -> SiteModel:
    root = f"https://huggingface.co/{entry.repo}/resolve/main"
    remote = {f.path: Remote(f"{root}/{quote(f.path)}", f.size, f.digest[:12]) for f in files}
    return SiteModel(entry.name, remote, "From huggingface.co.")


def _gguf(name: str, path: Path) -> SiteModel:
    header = read_whole_header(path)
    count = header.parameters
    size = f"{count / 1e9:.1f} billion" if count >= 1e9 else f"{count / 1e6:.0f} million"
    brief = f"{size} parameters, on llama.cpp."
    return SiteModel(name, {path.name: path}, brief, header.markers, header.cache_bytes_per_token)


def _onnx_folder(folder: Path) -> SiteModel:
    there = {file.relative_to(folder).as_posix(): file for file in visible_files(folder)}
    wanted = onnx_files(there, half_too=False)
    if not wanted:
        raise UsageError(
            f"{folder} is not an ONNX chat model. That has config.json, tokenizer.json, "
            "tokenizer_config.json and onnx/model.onnx (or model_q4.onnx, model_quantized.onnx)."
        )
    files = {path: there[path] for path in wanted}
    return SiteModel(folder.resolve().name, files, "On transformers.js.")
