"""The pinned npm packages and wheels that a site carries, fetched once with npm and pip."""

from __future__ import annotations

import base64
import hashlib
import importlib.util
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from weebill.core.errors import WeebillError
from weebill.core.paths import cache_dir


class BuildError(WeebillError):
    """A site or an extension could not be built."""


@dataclass(frozen=True)
class Package:
    """An npm package. `files` maps a path under `vendor/` to a path in the package."""

    spec: str
    sha512: str
    licence: str
    files: Mapping[str, str]


_PYODIDE_FILES = "pyodide.mjs pyodide.asm.mjs pyodide.asm.wasm python_stdlib.zip pyodide-lock.json"

ALWAYS = (
    Package(
        "pyodide@314.0.8",
        "74Wq1kXOC+CCEzAfxuRAO701nAcCMLjf8NrwvWpu8S41dVMXwXmLQ05dYB+F4e46AdnGo0oq7YHSVUpHsoarLQ==",
        "MPL-2.0",
        {f"pyodide/{name}": name for name in _PYODIDE_FILES.split()},
    ),
    # js/host/slots-in-worker.js holds addresses within this very build.
    Package(
        "@wllama/wllama@3.13.0",
        "ZvoRdQAn+E+18EvQ9qS036gudiI9rbZRBJgG/qNICPPwrA0Y6SMMdbziz/j7K/0WxcbJlhaRraVIYsnEy732NA==",
        "MIT",
        {
            "wllama/wllama.js": "esm/index.min.js",
            "wllama/emscripten.js": "src/wasm/wllama.js",
            "wllama/wllama.wasm": "esm/wasm/wllama.wasm",
            "wllama/LICENCE": "LICENCE",
        },
    ),
    Package(
        "marked@18.4.2",
        "EHujIgGWudiac7qfNcbxZNaxyQej0dGsZhcxGzbnO4HeqaAntrvOnVE5RGrDRMMLjnmooblSINei/xD05Ma0wQ==",
        "MIT",
        {"marked/marked.js": "lib/marked.esm.js", "marked/LICENSE": "LICENSE"},
    ),
    Package(
        "@mcp-b/webmcp-polyfill@5.1.0",
        "KL09hniFssPY8HBO3qzurWPqm+1JYRwV3wx6x2XSySgo+6BL1XHGsHGIoAO7U9zzigv7TA5keNBoZ+3P1jq18g==",
        "MIT",
        {"webmcp/polyfill.js": "dist/index.iife.js", "webmcp/LICENSE": "LICENSE"},
    ),
)

_ORT = "ort-wasm-simd-threaded.asyncify"
_TRANSFORMERS = (
    Package(
        "@huggingface/transformers@4.3.2",
        "V3+dqf3iWlRYJ9I9GreM3zGQd0lAXnnoPeddmkOQYWAEE4l/+Fi6p7tx/qVUJlKQgLXGim2W76rTOzz+eC0i7g==",
        "Apache-2.0",
        {"onnx/transformers.js": "dist/transformers.min.js", "onnx/LICENSE": "LICENSE"},
    ),
    Package(
        "@huggingface/transformers-structured-output@4.3.0",
        "xtXd+gYnWqDYp2B/97hsPeBKDcwNTcAeT1+2K63iCsKXiTXLxGRCyPSKVjM241YdFurN+1oRg+WSpXk5EFYEcg==",
        "Apache-2.0",
        {"onnx/structured.js": "dist/index.js"},
    ),
    Package(
        "onnxruntime-web@1.31.0-dev.20260914-8d85527a0",
        "Iy7rtadoBgxS/LLvDr3QW38DB1PNXRnr0GJMcL0TAt7c9qjgVQl83UlGCVyeAnK2InpmW8Uc3PL8XIuqtDeF6g==",
        "MIT",
        {f"onnx/{_ORT}.{kind}": f"dist/{_ORT}.{kind}" for kind in ("mjs", "wasm")},
    ),
)

# What weebill imports in a browser. This jsonschema is the last that needs no rpds-py.
WHEELS = (
    "annotated-types==0.8.0",
    "attrs==26.1.0",
    "fqdn==1.6.0",
    "griffelib==2.5.0",
    "json-repair==0.64.10",
    "jsonschema==4.17.3",
    "pydantic==2.14.4",
    "pydantic-core==2.50.5",
    "pyrsistent==0.20.0",
    "rfc3339-validator==0.1.4",
    "rfc3986-validator==0.1.1",
    "six==1.17.0",
    "typing-extensions==4.16.0",
    "typing-inspection==0.4.5",
    "uri-template==1.3.0",
)
_FOR_PYODIDE = (
    "--only-binary=:all:",
    "--python-version=3.14",
    "--platform=pyemscripten_2026_0_wasm32",
)


def unpack(packages: Sequence[Package], folder: Path) -> None:
    """Write the packages' files into `folder`, with a list of their licences."""
    for package in packages:
        with tarfile.open(_tarball(package)) as archive:
            for target, source in package.files.items():
                member = archive.extractfile(f"package/{source}")
                assert member
                (folder / target).parent.mkdir(parents=True, exist_ok=True)
                (folder / target).write_bytes(member.read())
        with (folder / "LICENCES.txt").open("a", encoding="utf-8") as listing:
            listing.write(f"{package.spec} (npm): {package.licence}\n")


def unpack_transformers(folder: Path) -> None:
    """transformers.js and ONNX Runtime, which only a site with an ONNX model carries."""
    unpack(_TRANSFORMERS, folder)
    # A worker has no import map, so the add-on's one import has to become an address.
    add_on = folder / "onnx/structured.js"
    bare, beside = b'"@huggingface/transformers"', b'"./transformers.js"'
    add_on.write_bytes(add_on.read_bytes().replace(bare, beside))


def wheels(requirements: Sequence[str] = ()) -> list[Path]:
    """The wheels that weebill needs in Pyodide, and those that `requirements` ask for."""
    wanted = [*WHEELS, *requirements]

    def download(folder: Path) -> None:
        command = [*_pip(), "download", "--quiet", *_FOR_PYODIDE, "--dest", str(folder)]
        advice = "Only pure-Python wheels, and wheels built for Pyodide, can run in a browser."
        run([*command, "--", *wanted], f"pip could not fetch the wheels. {advice}")

    return sorted(_cached("\n".join(wanted), download).glob("*.whl"))


def program(name: str) -> str:
    """The path of `npm` or `node`."""
    if path := shutil.which(name):
        return path
    raise BuildError(
        f"Building for the browser needs {name}, which is not on the PATH. "
        "Install Node.js 20 or later (it comes with npm), and try again."
    )


def run(command: Sequence[str], failure: str, folder: Path | None = None) -> None:
    done = subprocess.run(
        command,
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        last = [line[:300] for line in done.stderr.strip().splitlines()[-8:]]
        raise BuildError("\n".join([failure, *last]))


def _tarball(package: Package) -> Path:
    def download(folder: Path) -> None:
        command = [program("npm"), "pack", "--ignore-scripts", package.spec]
        run(command, f"npm could not fetch {package.spec}.", folder)
        digest = hashlib.sha512(next(folder.glob("*.tgz")).read_bytes()).digest()
        if base64.b64encode(digest).decode() != package.sha512:
            raise BuildError(f"npm gave a {package.spec} that is not the published one.")

    return next(_cached(package.spec, download).glob("*.tgz"))


def _pip() -> list[str]:
    if importlib.util.find_spec("pip"):
        return [sys.executable, "-m", "pip"]
    if path := shutil.which("pip") or shutil.which("pip3"):
        return [path]
    raise BuildError("Building for the browser needs pip. Run `python -m ensurepip`.")


def _cached(key: str, fill: Callable[[Path], None]) -> Path:
    """A folder that is whole or absent, whatever else is building."""
    folder = cache_dir() / "web" / hashlib.sha256(key.encode()).hexdigest()[:16]
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            made = Path(scratch, "made")
            made.mkdir()
            fill(made)
            try:
                made.rename(folder)
            except OSError:
                if not folder.is_dir():
                    raise
    return folder
