"""llama.cpp's server from the xllamacpp wheel. Run as a script, by the supervisor."""

import json
import os
import sys
from typing import Any


def serve(options: dict[str, Any]) -> None:
    sys.path[:] = options["import_path"]  # Find the wheel wherever the user's program found it.
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = options["model"]
    params.model_alias = {options["name"]}
    params.mmproj.path = options["projector"]
    params.chat_template = options["chat_template"]
    params.hostnames = [options["host"]]
    params.port = options["port"]
    params.api_keys = [os.environ["LLAMA_API_KEY"]]
    params.ui = False
    params.offline = True
    params.embedding = options["embedding"]

    params.n_parallel = options["slots"]
    params.n_ctx = options["slots"] * options["window"]
    params.kv_unified = False
    params.cache_ram_mib = options["cache_mib"]
    params.slot_save_path = options["slot_folder"]
    if options["draft"]:
        kinds, lookup = xllamacpp.common_speculative_type, params.speculative.ngram_simple
        params.speculative.types = [kinds.COMMON_SPECULATIVE_TYPE_NGRAM_SIMPLE]
        lookup.size_n, lookup.size_m = options["draft"]

    cpu = xllamacpp.ggml_backend_dev_type
    on_cpu = (cpu.GGML_BACKEND_DEVICE_TYPE_CPU, cpu.GGML_BACKEND_DEVICE_TYPE_ACCEL)
    has_gpu = any(device["type"] not in on_cpu for device in xllamacpp.get_device_info())
    if options["gpu_layers"] is not None:
        params.n_gpu_layers = options["gpu_layers"]
    use_gpu = has_gpu and options["gpu_layers"] != 0
    params.fit_params = use_gpu
    params.n_batch = params.n_ubatch = options["gpu_batch" if use_gpu else "cpu_batch"]
    if not (use_gpu or options["cpu_flash_attention"]):
        params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = options["threads"]

    _server = xllamacpp.Server(params)
    sys.stdin.read()  # Returns when the supervisor has gone.
    os._exit(0)


if __name__ == "__main__":
    with open(sys.argv[1], encoding="utf-8") as file:
        serve(json.load(file))
