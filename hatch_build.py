"""Lets weebill install on Alpine. No dependency marker can tell its C library from glibc."""

from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from packaging import tags
from packaging.requirements import Requirement

_WITHOUT_MUSL_WHEELS = ("xllamacpp", "ml-dtypes")


class LeaveOutWhatMuslLacks(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if any(tag.startswith("musllinux") for tag in tags.platform_tags()):
            needs = self.metadata.core.dependencies
            needs[:] = [n for n in needs if Requirement(n).name not in _WITHOUT_MUSL_WHEELS]
