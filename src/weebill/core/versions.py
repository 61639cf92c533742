"""The check that stored data is in a version of its format that this release reads."""

from __future__ import annotations

from weebill.core.errors import FormatError, WeebillError


def check_version(
    source: object, format: str, found: object, newest: int, error: type[WeebillError] = FormatError
) -> None:
    """`source` is the file or the session, as the message is to name it."""
    if found not in range(1, newest + 1):
        raise error(
            f"{source} is in version {found!r:.20} of the {format} format, and this weebill reads "
            f"up to version {newest}. Upgrade weebill. It was left as it is."
        )
