// Saved states of a model, in the Cache API. `secret` is the engine and the prompt that made one.
//
// An instruction may have been made from a user's data. So a state is encrypted under a digest of
// its secret. The cipher also shows any damage, which could crash the engine or change an answer.

const CACHE = "weebill-prompts";
const MOST_BYTES = 500e6;
const SHARE_OF_FREE_STORAGE = 0.1;
const NONCE_BYTES = 12;

/**
 * @param {string} secret
 * @returns {Promise<ArrayBuffer | null>} Null if there is none, or it is damaged.
 */
export async function take(secret) {
  const { name, key } = await derived(secret);
  const found = await caches.match(name, { cacheName: CACHE });
  try {
    if (!found) return null;
    const sealed = new Uint8Array(await found.arrayBuffer());
    const iv = sealed.subarray(0, NONCE_BYTES);
    return await crypto.subtle.decrypt({ name: "AES-GCM", iv }, key, sealed.subarray(NONCE_BYTES));
  } catch {
    return null;
  }
}

/**
 * @param {string} secret
 * @param {Uint8Array<ArrayBuffer>} state
 */
export async function keep(secret, state) {
  const { name, key } = await derived(secret);
  const cache = await caches.open(CACHE);
  await cache.delete(name);
  if (!(await makeRoom(cache, state.byteLength))) return;
  const iv = crypto.getRandomValues(new Uint8Array(NONCE_BYTES));
  const sealed = new Blob([iv, await crypto.subtle.encrypt({ name: "AES-GCM", iv }, key, state)]);
  await cache.put(name, new Response(sealed, { headers: { "content-length": `${sealed.size}` } }));
}

export const clear = () => caches.delete(CACHE);

/**
 * Deletes the oldest states until `needed` bytes fit. False if they never would.
 * @param {Cache} cache
 * @param {number} needed
 */
async function makeRoom(cache, needed) {
  const names = await cache.keys();
  const sizes = (await cache.matchAll()).map((kept) => Number(kept.headers.get("content-length")));
  let held = sizes.reduce((sum, size) => sum + size, 0);
  const { quota = 0, usage = 0 } = await navigator.storage.estimate();
  const room = Math.min(MOST_BYTES, (quota - usage + held) * SHARE_OF_FREE_STORAGE);
  if (needed > room) return false;
  for (const [index, name] of names.entries()) {
    if (held + needed <= room) break;
    await cache.delete(name);
    held -= sizes[index];
  }
  return true;
}

/** @param {string} secret */
async function derived(secret) {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(secret));
  const label = new Uint8Array(await crypto.subtle.digest("SHA-256", digest));
  return {
    name: `https://weebill.invalid/${label.join("-")}`,
    key: await crypto.subtle.importKey("raw", digest, "AES-GCM", false, ["encrypt", "decrypt"]),
  };
}
