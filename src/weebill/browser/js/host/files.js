// A model's files: fetched only by `download`, and kept in the Cache API.

import { Inbox } from "../channel.js";
import { locate, notify } from "../site.js";
import * as prompts from "./prompt-store.js";

/**
 * @typedef {{path: string, url: string, bytes: number, version?: string, dtype?: string}} File
 * @typedef {{name: string, files: File[], window: number, cacheBytes?: number}} Source
 */

const CACHE = "weebill-models";
const REPORT_MS = 100;

/** @type {Map<string, Blob>} Files that the cache would not take. */
const forThisVisit = new Map();
/** @type {Map<string, {watchers: Set<Inbox>, controller: AbortController}>} */
const downloads = new Map();

/** An extension's own files are on the device already. */
const packaged = (/** @type {File} */ file) => !locate(file.url).startsWith("http");

/**
 * A name in the cache, which is never fetched. Its query tells a file's versions apart.
 * @param {Source} source
 * @param {File} file
 */
function keyOf(source, file) {
  const home = new URL(".", locate(file.url)).href;
  const name = encodeURIComponent(`${home} ${source.name} ${file.path}`);
  return `https://weebill.invalid/${name}?${file.version ?? ""}`;
}

/**
 * @param {Source} source
 * @param {File} file
 * @returns {Promise<Blob | Response | undefined>}
 */
async function find(source, file) {
  const key = keyOf(source, file);
  try {
    return forThisVisit.get(key) ?? (await caches.match(key, { cacheName: CACHE }));
  } catch {
    return undefined; // storage is blocked
  }
}

/** @param {Source} source */
async function missing(source) {
  const here = await Promise.all(source.files.map((f) => packaged(f) || find(source, f)));
  return source.files.filter((_, index) => !here[index]);
}

const sizeOf = (/** @type {File[]} */ files) => files.reduce((sum, file) => sum + file.bytes, 0);

/** @param {Source} source */
export async function state(source) {
  return { missing: sizeOf(await missing(source)), downloading: downloads.has(source.name) };
}

/**
 * @param {Source} source
 * @param {File} file
 */
export async function open(source, file) {
  const found = packaged(file) ? await fetch(locate(file.url)) : await find(source, file);
  if (!found) throw new Error("The browser has removed it from this device. Download it again.");
  return found instanceof Blob ? found : found.blob();
}

/**
 * Callers share one download, which stops when the last of them leaves.
 * @param {Source} source
 * @param {{signal: AbortSignal}} options
 */
export async function* download(source, { signal }) {
  const shared = downloads.get(source.name) ?? begin(source);
  const inbox = new Inbox();
  shared.watchers.add(inbox);
  signal.addEventListener("abort", () => inbox.close());
  try {
    yield* inbox;
  } finally {
    shared.watchers.delete(inbox);
    if (!shared.watchers.size) {
      shared.controller.abort();
      if (downloads.get(source.name) === shared) downloads.delete(source.name);
    }
  }
}

/** @param {Source} source */
function begin(source) {
  const shared = { watchers: new Set(), controller: new AbortController() };
  const end = (/** @type {unknown} */ error) => {
    for (const watcher of shared.watchers) watcher.close(error);
  };
  const report = (/** @type {object} */ progress) => {
    for (const watcher of shared.watchers) watcher.push(progress);
  };
  downloads.set(source.name, shared);
  navigator.storage?.persist?.().catch(() => {});
  fetchAll(source, report, shared.controller.signal).then(end, end);
  return shared;
}

/**
 * @param {Source} source
 * @param {(progress: {done: number, total: number}) => void} report
 * @param {AbortSignal} signal
 */
async function fetchAll(source, report, signal) {
  const files = await missing(source);
  const total = sizeOf(files);
  let done = 0;
  let reported = 0;
  const count = (/** @type {number} */ bytes) => {
    done += bytes;
    if (performance.now() - reported < REPORT_MS) return;
    reported = performance.now();
    report({ done: Math.min(done, total), total });
  };
  for (const file of files) await keep(keyOf(source, file), await fetchOne(file, count, signal));
  report({ done: total, total });
}

/**
 * @param {File} file
 * @param {(bytes: number) => void} count
 * @param {AbortSignal} signal
 */
async function fetchOne(file, count, signal) {
  const url = locate(file.url);
  const response = await fetch(url, {
    signal,
    cache: "no-store",
    referrerPolicy: "no-referrer",
  }).catch(() => {
    throw new Error(`${url} cannot be reached. Check the connection, and the page's CSP.`);
  });
  if (!response.ok || !response.body) throw new Error(`${url} answered ${response.status}.`);
  const counter = new TransformStream({
    transform(chunk, controller) {
      count(chunk.byteLength);
      controller.enqueue(chunk);
    },
  });
  const blob = await new Response(response.body.pipeThrough(counter)).blob();
  // Only a file with a version has an exact size. Some hosts answer any address with a page.
  if (file.version ? blob.size !== file.bytes : blob.size < file.bytes * 0.9) {
    throw new Error(`${url} gave ${blob.size} bytes, not the ${file.bytes} of the model.`);
  }
  return blob;
}

/**
 * @param {string} key
 * @param {Blob} blob
 */
async function keep(key, blob) {
  try {
    await prompts.clear(); // A file without a version may now hold other weights.
    const cache = await caches.open(CACHE);
    await cache.delete(key, { ignoreSearch: true });
    await cache.put(key, new Response(blob));
  } catch {
    forThisVisit.set(key, blob);
    notify(
      "model_not_kept",
      "Storage is full or blocked, so the model is kept for this visit only.",
    );
  }
}
