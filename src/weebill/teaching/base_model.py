"""The model that is taught: where its weights are, and how it becomes a GGUF file."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from weebill.core.errors import UsageError
from weebill.engine import convert, names
from weebill.engine.downloads.checkpoints import fetch_checkpoint
from weebill.engine.weights import library
from weebill.models.contract import Notify, ignore

DEFAULT = "weebill-350m"


@dataclass(frozen=True)
class Base:
    name: str
    folder: Path
    """Holds its safetensors."""
    title: str
    quantisation: str = "Q8_0"
    adapter: Path | None = None
    """What it has been taught already. Training goes on from there."""
    installed: Path | None = None
    """Its GGUF file, if that is on this device."""

    @classmethod
    async def open(
        cls, name: str, *, download: bool | None = None, notify: Notify = ignore
    ) -> Self:
        """`name` is from the catalogue, `hf:owner/repo`, or a folder of safetensors."""
        folder = Path(name).expanduser().resolve()
        if folder.is_dir():
            base = cls(folder.name, folder, folder.name)
        elif isinstance(entry := names.interpret(name), Path):
            raise UsageError(
                f"{name} is a file, and a GGUF file cannot be trained. Name its original: a "
                "catalogue name, hf:owner/repo, or a folder of safetensors."
            )
        else:
            folder = await fetch_checkpoint(entry, download=download, notify=notify)
            title, installed = entry.repo.partition("/")[2], library.locate(entry.name)
            base = cls(entry.name, folder, title, entry.quantisation, entry.adapter, installed)
        base._check()
        return base

    def _check(self) -> None:
        """So that no training is spent on what could not be run afterwards."""
        try:
            convert.check(self.folder)
            if not any(self.folder.glob("model*.safetensors")):
                raise ValueError("it has no model*.safetensors file")
        except (ValueError, LookupError, TypeError) as error:
            cause = f"its files lack {error}" if isinstance(error, KeyError) else error
            raise UsageError(f"{self.name} cannot be taught: {cause}.") from None

    def write(self, target: Path, adapter: Path | None) -> None:
        """The GGUF file, with the adapter merged in."""
        convert.convert(
            self.folder, target, name=self.title, quantisation=self.quantisation, adapter=adapter
        )
