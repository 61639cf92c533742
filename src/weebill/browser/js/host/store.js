// Stores for memories and sessions, in IndexedDB. What it will not take lasts for the visit.

import { notify } from "../site.js";

/** @typedef {{store: string, key: string}} Place */

// The stored format: one object store, whose keys are [store, key] and whose values are text.
const DATABASE = "weebill";
const ENTRIES = "entries";

/** @type {Promise<IDBDatabase> | null} */
let opened = null;
/** @type {Map<string, Map<string, string | null>>} By store. Null marks a deleted key. */
const unsaved = new Map();
let warned = false;

/** @param {Place} place */
export async function get({ store, key }) {
  const held = unsaved.get(store)?.get(key);
  if (held !== undefined) return held;
  return (await transact("readonly", (entries) => entries.get([store, key])).catch(warn)) ?? null;
}

/** @param {{store: string}} place */
export async function keys({ store }) {
  const range = () => IDBKeyRange.bound([store], [store, []]);
  /** @type {[string, string][] | undefined} */
  const saved = await transact("readonly", (entries) => entries.getAllKeys(range())).catch(warn);
  const held = unsaved.get(store) ?? new Map();
  const all = new Set([...(saved ?? []).map(([, key]) => key), ...held.keys()]);
  return [...all].filter((key) => held.get(key) !== null).sort();
}

/**
 * Sets the value, or deletes it if that is null. With `expected`, only if it still is that.
 * @param {Place & {value: string | null, expected?: string | null}} change
 */
export async function set({ store, key, value, expected }) {
  const held = unsaved.get(store) ?? new Map();
  unsaved.set(store, held);
  /** @param {string | undefined} saved */
  const fits = (saved) =>
    expected === undefined || expected === (held.has(key) ? held.get(key) : (saved ?? null));
  let saved;
  try {
    let written = false;
    await transact("readwrite", (entries) => {
      const read = entries.get([store, key]);
      read.onsuccess = () => {
        saved = read.result;
        written = fits(saved);
        if (written && value === null) entries.delete([store, key]);
        else if (written) entries.put(value, [store, key]);
      };
      return read;
    });
    if (written) held.delete(key);
    return written;
  } catch (error) {
    warn(error);
    if (!fits(saved)) return false;
    held.set(key, value);
    return true;
  }
}

/**
 * @param {IDBTransactionMode} mode
 * @param {(entries: IDBObjectStore) => IDBRequest} act
 * @returns {Promise<any>} The request's result, once the transaction is complete.
 */
async function transact(mode, act) {
  opened ??= open();
  const transaction = (await opened).transaction(ENTRIES, mode);
  const request = act(transaction.objectStore(ENTRIES));
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve(request.result);
    transaction.onabort = () => reject(transaction.error);
  });
}

/** @returns {Promise<IDBDatabase>} */
function open() {
  return new Promise((resolve, reject) => {
    const request = indexedDB.open(DATABASE, 1);
    request.onupgradeneeded = () => request.result.createObjectStore(ENTRIES);
    request.onerror = request.onblocked = () => reject(request.error);
    request.onsuccess = () => {
      const database = request.result;
      database.onclose = database.onversionchange = () => {
        database.close();
        opened = null;
      };
      resolve(database);
    };
  });
}

/**
 * @param {any} error
 * @returns {undefined}
 */
function warn(error) {
  if (warned) return;
  warned = true;
  const cause =
    error?.name === "VersionError"
      ? "What is stored here is from a newer weebill, and is left as it is"
      : "Storage is full or blocked";
  notify("storage_unavailable", `${cause}, so this chat lasts until you leave.`);
}
