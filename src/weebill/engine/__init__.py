"""Models on this device: consent and download, conversion, and the supervised llama.cpp engine."""

from weebill.engine.doctor import Finding, diagnose
from weebill.engine.downloads.consent import progress_bar
from weebill.engine.embedder import provide_embedder
from weebill.engine.errors import DoesNotFit, DownloadFailed
from weebill.engine.model import EmbeddedModel
from weebill.engine.process.records import Engine, running, stop
from weebill.engine.pulling import pull, remove
from weebill.engine.weights.library import Installed, installed
from weebill.models.contract import Model
from weebill.models.registry import ModelOptions

__all__ = [
    "DoesNotFit",
    "DownloadFailed",
    "EmbeddedModel",
    "Engine",
    "Finding",
    "Installed",
    "diagnose",
    "installed",
    "progress_bar",
    "provide_embedder",
    "pull",
    "remove",
    "running",
    "stop",
]


def provide(spec: str | None, options: ModelOptions) -> Model:
    """The model for a name that `model=` was given. None is the default."""
    return EmbeddedModel(spec, window=options.window, download=options.download)
