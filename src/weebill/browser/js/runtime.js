// The page's one Python: started on first use, and again after it has failed.

import { Channel, last, WeebillError } from "./channel.js";
import { functions } from "./host/functions.js";
import { locate, settings } from "./site.js";

/** @type {Promise<Channel> | null} */
let running = null;

/** Whether this browser can run the agent at all. A model may need more: see `availability`. */
export const isSupported = () =>
  typeof WebAssembly === "object" &&
  typeof Worker === "function" &&
  "toWellFormed" in String.prototype &&
  globalThis.isSecureContext === true;

/** @param {Partial<typeof settings>} options */
export function configure(options) {
  if (running) throw new Error("Call configure() before anything else of weebill's.");
  Object.assign(settings, options);
}

/**
 * Let Python call a function of the page, with `call_page(name, argument)`.
 * @param {string} name
 * @param {import("./channel.js").Exposed} exposed
 */
export function expose(name, exposed) {
  functions.set(name, exposed);
  return () => void (functions.get(name) === exposed && functions.delete(name));
}

/** Load Python now. Every other function does so when it has to. */
export async function start() {
  await connected();
}

/**
 * @param {string} name
 * @param {object} [argument]
 * @param {{signal?: AbortSignal}} [options]
 * @returns {AsyncGenerator<any>}
 */
export async function* streamPython(name, argument, { signal } = {}) {
  signal?.throwIfAborted();
  const channel = await new Promise((resolve, reject) => {
    const abort = () => reject(signal?.reason);
    signal?.addEventListener("abort", abort);
    connected()
      .then(resolve, reject)
      .finally(() => signal?.removeEventListener("abort", abort));
  });
  yield* channel.stream(name, argument, signal);
}

/**
 * Call a function that the app has marked with `@expose`.
 * @param {string} name
 * @param {object} [argument] Its keyword arguments.
 * @param {{signal?: AbortSignal}} [options]
 */
export const callPython = (name, argument, options) => last(streamPython(name, argument, options));

function connected() {
  if (settings.link) return Promise.resolve(settings.link);
  running ??= connect(() => (running = null));
  return running;
}

/**
 * @param {() => void} forget
 * @returns {Promise<Channel>}
 */
async function connect(forget) {
  if (!isSupported()) {
    const needs = globalThis.isSecureContext
      ? "a newer browser"
      : "a page that is served over HTTPS";
    throw new WeebillError({ name: "NotSupportedError", message: `This needs ${needs}.` });
  }
  const { worker: given = locate("worker.js") } = settings;
  const worker = typeof given === "function" ? given() : new Worker(given, { type: "module" });
  const channel = new Channel((text) => worker.postMessage(text), functions);
  return new Promise((resolve, reject) => {
    const fail = (/** @type {string} */ why) => {
      const cause = why.trim().split("\n").at(-1);
      const error = new WeebillError({ name: "StartError", message: `Python failed: ${cause}` });
      console.error(why);
      worker.terminate();
      forget();
      channel.fail(error);
      reject(error);
    };
    worker.onerror = () => fail(`${given} could not be loaded. Check the address and the CSP.`);
    worker.onmessage = ({ data }) => {
      if (typeof data === "string") return channel.receive(data);
      if (data.failed) return fail(data.failed);
      worker.onerror = null;
      resolve(channel);
    };
    worker.postMessage({ base: locate("") });
  });
}
