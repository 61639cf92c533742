"""`python -m benchmarks.engine_settings FILE.gguf ...`: what llama.cpp's settings do to speed."""

import multiprocessing
import statistics
from pathlib import Path
from typing import Any

import click
import xllamacpp

_FLASH, _TYPE = xllamacpp.llama_flash_attn_type, xllamacpp.ggml_type
_BASE = {"n_batch": 32, "n_ubatch": 32, "n_ctx": 4096, "n_parallel": 1, "ui": False}
_VARIANTS: dict[str, dict[str, Any]] = {
    "Defaults": {},
    "One thread": {"threads": 1},
    "Batch of 256": {"n_batch": 256, "n_ubatch": 256},
    "No flash attention": {"flash_attn_type": _FLASH.LLAMA_FLASH_ATTN_TYPE_DISABLED},
    "8-bit cache": dict.fromkeys(("cache_type_k", "cache_type_v"), _TYPE.GGML_TYPE_Q8_0),
}
# A typical request: a cached beginning, a tool's card and the user's words, and a short call.
_CACHED, _READ, _WRITTEN = 200, 128, 24


def _speeds(file: str, variant: str, threads: int, repeats: int) -> tuple[float, float]:
    settings = {**_BASE, "threads": threads, **_VARIANTS[variant]}
    params = xllamacpp.CommonParams()
    params.model.path, params.verbosity = file, 1
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = settings.pop("threads")
    for name, value in settings.items():
        setattr(params, name, value)
    server = xllamacpp.Server(params)

    def timings(prompt: list[int], written: int) -> dict[str, float]:
        request = {"prompt": prompt, "n_predict": written, "ignore_eos": True, "temperature": 0}
        return server.handle_completions(request)["timings"]

    start = list(range(1000, 1000 + _CACHED))
    timings(start, 1)
    runs = [timings(start + [2000 + run] * _READ, _WRITTEN) for run in range(repeats)]
    return (
        statistics.median(each["prompt_per_second"] for each in runs),
        statistics.median(each["predicted_per_second"] for each in runs),
    )


@click.command(context_settings={"show_default": True})
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False))
@click.option("--threads", default=2)
@click.option("--repeats", default=3)
def main(files: tuple[str, ...], threads: int, repeats: int) -> None:
    """Try each setting on the first file, and the defaults on the others."""
    trials = [(files[0], name) for name in _VARIANTS] + [(file, "Defaults") for file in files[1:]]
    for file, variant in trials:
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            read, written = pool.apply(_speeds, (file, variant, threads, repeats))
        click.echo(f"{Path(file).name}, {variant}: reads {read:.1f}, writes {written:.1f} tokens/s")


if __name__ == "__main__":
    main()
