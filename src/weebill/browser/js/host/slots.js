// Saves and restores what a slot of llama.cpp has read, in llama-server's own file format.

import { locate } from "../site.js";

const FILE = "/slot";
// llama.cpp samples a token even so, and fails if that is half a character.
export const ONLY_READ = { max_tokens: 0, grammar: 'root ::= "a"', verbose: true };

/**
 * Has this wllama, which is not loaded yet, run slots-in-worker.js in its worker.
 * @param {any} wllama
 */
export async function equip(wllama) {
  const parts = ["vendor/wllama/emscripten.js", "host/slots-in-worker.js"].map(async (path) => {
    const response = await fetch(locate(path));
    if (!response.ok) throw new Error(`${response.url} answered ${response.status}.`);
    return response.text();
  });
  const jsPath = { code: (await Promise.all(parts)).join(";\n") };
  const resources = { ...wllama.getWorkerResources(), jsPath };
  wllama.getWorkerResources = () => resources;
}

/**
 * @param {any} wllama
 * @param {number} slot
 * @returns {Promise<{tokens: number, state: Uint8Array<ArrayBuffer>}>}
 */
export async function save(wllama, slot) {
  const { n_saved } = await runTask(wllama, "save", slot);
  try {
    return { tokens: n_saved, state: await inWorker(wllama, "slots.read", [FILE]) };
  } finally {
    await inWorker(wllama, "slots.remove", [FILE]);
  }
}

/**
 * @param {any} wllama
 * @param {ArrayBuffer} state It is given away.
 */
export async function restore(wllama, state) {
  // For a prompt like no other, llama.cpp moves what a slot holds to its cache in memory.
  const vacated = await wllama.createCompletion({ prompt: "a", ...ONLY_READ });
  // wllama opens a file in its worker, but asks this thread for the bytes.
  const { fileBlobs } = wllama.proxy;
  fileBlobs.set(FILE, new Blob([state]));
  try {
    await inWorker(wllama, "slots.write", [FILE, new Uint8Array(state)], [state]);
    await runTask(wllama, "restore", vacated.__verbose.id_slot);
  } finally {
    fileBlobs.delete(FILE);
    await inWorker(wllama, "slots.remove", [FILE]);
  }
}

/**
 * @param {any} wllama
 * @param {"save" | "restore"} type
 * @param {number} slot
 */
async function runTask(wllama, type, slot) {
  const { req_id } = await wllama.proxy.wllamaAction("completion", {
    _name: "cmpl_req",
    is_chat: false,
    is_asr: false,
    data_json: JSON.stringify({ prompt: FILE, ...ONLY_READ }),
    files: [],
  });
  try {
    await inWorker(wllama, "slots.convert", [FILE, type, slot]);
  } catch (error) {
    await wllama.cancelRequest(req_id);
    throw error;
  }
  return wllama.getResponse({}, false, req_id);
}

/**
 * @param {any} wllama
 * @param {string} verb
 * @param {unknown[]} args
 * @param {ArrayBuffer[]} [transfer]
 */
const inWorker = ({ proxy }, verb, args, transfer) =>
  proxy.pushTask({ verb, args, callbackId: proxy.taskId++ }, transfer);
