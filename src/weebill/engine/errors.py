"""What can go wrong on the way from a model's name to its loaded weights."""

from weebill.core.errors import ModelUnavailable


class DownloadFailed(ModelUnavailable):
    """The hub refused a model, could not be reached, or sent something else."""

    @property
    def _refused(self) -> bool:
        return self.status in (401, 403, 404, 410, 451)


class DoesNotFit(ModelUnavailable):
    """The disk or the memory has no room for a model."""


def size_text(size: int) -> str:
    """A number of bytes, as people write it."""
    if 0 < size < 999.5e3:
        return f"{max(size / 1e3, 1):.0f} kB"
    return f"{size / 1e9:.1f} GB" if size >= 999.5e6 else f"{max(size / 1e6, 0):.0f} MB"
