// llama.cpp as WebAssembly. wllama starts a worker of its own; this thread only passes messages.

import { Inbox } from "../channel.js";
import { importVendor, locate } from "../site.js";
import { device } from "./device.js";
import { open } from "./files.js";
import { PromptCache } from "./prompt-cache.js";
import { evict, withEngine } from "./resident.js";
import { equip } from "./slots.js";

/** @import { Source } from "./files.js" */

// A cancel is noticed, and progress is reported, only between batches.
const BATCH = { gpu: 512, cpu: 16 };
const LARGEST_WIDE_CACHE = 400e6;

let mayKeepPrompts = true;

/** @param {Source} source */
export const load = (source) =>
  withEngine(
    source,
    () => start(source),
    ({ facts }) => [{ facts }],
  );

/**
 * @param {{source: Source, body: object, opening: object | null}} request Chat completions, as
 *   llama-server takes them. `opening` is the start of `body` that may be kept.
 * @param {{signal: AbortSignal}} options
 */
export async function* chat({ source, body, opening }, { signal }) {
  if (opening && mayKeepPrompts) {
    yield* streamed(source, async ({ prompts }, onData) => {
      try {
        await prompts?.load(opening, { signal, onData });
      } catch (error) {
        if (signal.aborted) throw error;
        // The request meets any real fault itself, on a new engine if this one has crashed.
        console.debug("Going on without the stored prompts:", error);
        mayKeepPrompts = false;
        if (Object(error).name === "RuntimeError" || typeof error === "string") evict();
      }
    });
  }
  yield* streamed(source, ({ wllama }, onData) =>
    wllama.createChatCompletion({ ...body, onData, abortSignal: signal }),
  );
}

/**
 * @param {Source} source
 * @param {(engine: Awaited<ReturnType<typeof start>>, onData: (chunk: object) => void) => Promise<void>} work
 */
const streamed = (source, work) =>
  withEngine(
    source,
    () => start(source),
    async function* (engine) {
      const chunks = new Inbox();
      const finished = work(engine, (chunk) => chunks.push(chunk)).then(
        () => chunks.close(),
        (/** @type {Error} */ error) => {
          if (error.name === "RuntimeError") evict();
          chunks.close(error);
        },
      );
      try {
        yield* chunks;
      } finally {
        await finished;
      }
    },
  );

/** @param {Source} source */
async function start(source) {
  const { gpu } = await device();
  try {
    return await startOn(source, gpu);
  } catch (error) {
    if (gpu) return startOn(source, false);
    throw error;
  }
}

/**
 * WebAssembly has no 16-bit floats, so attention is faster on a cache of twice the size.
 * Flash attention takes a slow path for batches as short as ours.
 * @param {Source} source
 */
function onCpu({ cacheBytes = Number.POSITIVE_INFINITY }) {
  const type = 2 * cacheBytes <= LARGEST_WIDE_CACHE ? "f32" : "f16";
  return { n_gpu_layers: 0, flash_attn: false, cache_type_k: type, cache_type_v: type };
}

/**
 * @param {Source} source
 * @param {boolean} gpu
 */
async function startOn(source, gpu) {
  const { Wllama } = await importVendor("wllama/wllama.js");
  const quiet = () => {};
  const logger = { debug: quiet, log: quiet, warn: quiet, error: console.debug };
  const paths = { default: locate("vendor/wllama/wllama.wasm") };
  const wllama = new Wllama(paths, { logger, suppressNativeLog: true });
  wllama.setCompat(null); // or it would fetch another build from a CDN
  const batch = gpu ? BATCH.gpu : BATCH.cpu;
  const settings = {
    n_ctx: source.window,
    n_batch: batch,
    n_ubatch: batch,
    ...(gpu ? {} : onCpu(source)),
    jinja: true,
    warmup: false,
  };
  const build = Wllama.getLibllamaVersion();
  const prompts = gpu ? null : new PromptCache(wllama, { build, source, settings });
  try {
    if (prompts) await equip(wllama);
    await wllama.loadModel([await open(source, source.files[0])], settings);
    const { metadata, n_ctx, n_ctx_train } = wllama.getLoadedContextInfo();
    if (!n_ctx) throw new Error("llama.cpp could not load the file.");
    // In the form of llama-server's /props.
    const facts = {
      chat_template: wllama.getChatTemplate(),
      model_path: `${source.name} ${metadata["general.name"] ?? ""}`,
      default_generation_settings: { n_ctx: Math.min(n_ctx, n_ctx_train) },
    };
    return { wllama, facts, prompts, unload: () => wllama.exit() };
  } catch (error) {
    await wllama.exit();
    throw error;
  }
}
