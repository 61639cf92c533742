"""The command that runs llama.cpp's server: the bundled one, or one that the user named."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from weebill.core.errors import EngineError
from weebill.engine.process.budget import MemoryPlan
from weebill.engine.process.records import Engine
from weebill.engine.settings import EngineSettings
from weebill.engine.weights.gguf_header import GgufHeader

_GPU_BATCH = 512
_LONGEST_WINDOW_WITHOUT_FLASH = 8192  # The scores then take memory for batch x window x heads.
_PARAMETERS_PER_CORE_SECOND = 30e9  # How fast a core with AVX2 reads a prompt.

# When the last two tokens have occurred before, the three that followed are checked in one pass.
# A CPU pays for each drafted token, so longer drafts lose more on a miss than they gain on a hit.
_DRAFT_MATCH, _DRAFT_LENGTH = 2, 3


def environment(engine: Engine) -> dict[str, str]:
    """What the server gets on top of the supervisor's environment."""
    added = {"LLAMA_API_KEY": engine.api_key}  # A command line is public; this is not.
    if "OMP_WAIT_POLICY" not in os.environ:
        # By default a thread spins for milliseconds on a partner that has lost its core.
        added["GOMP_SPINCOUNT"] = os.environ.get("GOMP_SPINCOUNT", "1000")
        added["KMP_BLOCKTIME"] = os.environ.get("KMP_BLOCKTIME", "1")
    return added


def command(
    engine: Engine, settings: EngineSettings, header: GgufHeader, plan: MemoryPlan
) -> list[str]:
    """Writes what does not fit a command line into the engine's private folder."""
    batch = _cpu_batch(settings, header, engine.threads)
    flash = _cpu_flash_attention(settings)
    if settings.saves_slots:
        engine._slot_folder.mkdir()
    if settings.server:
        on_gpu = settings.gpu_layers != 0 and _has_gpu(settings.server)
        flags = _flags(engine, settings, plan, _GPU_BATCH if on_gpu else batch)
        return [settings.server, *flags, *([] if on_gpu or flash else ["--flash-attn", "off"])]
    options = {
        "import_path": [os.path.abspath(entry) for entry in sys.path],
        "name": ascii(engine.model)[1:-1],
        "model": str(settings.model),
        "projector": str(settings.projector or ""),
        "chat_template": settings.chat_template or "",
        "host": engine.socket or "127.0.0.1",
        "port": engine.port,
        "embedding": settings.embedding,
        "slots": plan.slots,
        "window": settings.window,
        "cache_mib": plan.prompt_cache >> 20,
        "slot_folder": _slot_folder(engine, settings) or "",
        "draft": [_DRAFT_MATCH, _DRAFT_LENGTH] if settings.draft else None,
        "gpu_layers": settings.gpu_layers,
        "gpu_batch": _GPU_BATCH,
        "cpu_batch": batch,
        "cpu_flash_attention": flash,
        "threads": engine.threads,
    }
    file = Path(engine.scratch, "options.json")
    file.write_text(json.dumps(options), encoding="utf-8")
    return [sys.executable, "-P", str(Path(__file__).with_name("bundled_server.py")), str(file)]


def _cpu_batch(settings: EngineSettings, header: GgufHeader, threads: int) -> int:
    """About a second's reading, since the server notices a cancel only between batches."""
    if settings.embedding or settings.projector:
        return _GPU_BATCH  # A text to embed, or a picture, must fit one batch.
    tokens_per_second = threads * _PARAMETERS_PER_CORE_SECOND / max(header.parameters, 1)
    return max([32, *(size for size in (64, 128, 256, 512) if size <= tokens_per_second)])


def _cpu_flash_attention(settings: EngineSettings) -> bool:
    """True leaves it to llama.cpp. A text to embed, or a picture, is read in one long batch."""
    is_long = settings.window > _LONGEST_WINDOW_WITHOUT_FLASH
    return settings.cpu_flash_attention or is_long or settings.embedding or bool(settings.projector)


def _flags(engine: Engine, settings: EngineSettings, plan: MemoryPlan, batch: int) -> list[str]:
    template = Path(engine.scratch, "template.jinja")
    if settings.chat_template:
        template.write_text(settings.chat_template, encoding="utf-8")
    valued = {
        "--model": settings.model,
        "--mmproj": settings.projector,
        "--chat-template-file": template if settings.chat_template else None,
        "--host": engine.socket or "127.0.0.1",
        "--port": engine.port or None,
        "--path": Path(engine.scratch, "empty"),  # Serves no page, and marks the process as ours.
        "--parallel": plan.slots,
        "--ctx-size": plan.slots * settings.window,
        "--cache-ram": plan.prompt_cache >> 20,
        "--slot-save-path": _slot_folder(engine, settings),
        "--batch-size": batch,
        "--ubatch-size": batch,
        "--threads": engine.threads,
        "--n-gpu-layers": settings.gpu_layers,
    }
    if settings.draft:
        valued |= {
            "--spec-type": "ngram-simple",
            "--spec-ngram-simple-size-n": _DRAFT_MATCH,
            "--spec-ngram-simple-size-m": _DRAFT_LENGTH,
        }
    Path(engine.scratch, "empty").mkdir()
    words = [str(word) for pair in valued.items() if pair[1] is not None for word in pair]
    return ["--jinja", "--offline", *words, *(["--embeddings"] if settings.embedding else [])]


def _slot_folder(engine: Engine, settings: EngineSettings) -> str | None:
    return f"{engine._slot_folder}{os.sep}" if settings.saves_slots else None


def _has_gpu(server: str) -> bool:
    try:
        listing = subprocess.run(
            [server, "--list-devices"], stdin=subprocess.DEVNULL, capture_output=True, timeout=60
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise EngineError(f"Cannot run {server}: {error}") from None
    return bool(re.search(rb"^ +(?!BLAS)\w+: .*MiB", listing.stdout, re.M))
