// Puts the opening of a prompt into llama.cpp: from storage, or by reading it once.
//
// Only a slot that has read the opening and nothing else is saved, so no conversation is ever kept.
// llama.cpp matches a restored slot with each prompt token by token, as it does any other.

import * as store from "./prompt-store.js";
import * as slots from "./slots.js";

// A model that cannot rewind reads the last few tokens again. More than this is a changed prompt,
// as when the template states the date.
const MOST_READ_AGAIN = 32;

export class PromptCache {
  #wllama;
  #engine;
  /** @type {Set<string>} */
  #loaded = new Set();

  /**
   * @param {any} wllama
   * @param {object} engine All that a state depends on, but for the prompt.
   */
  constructor(wllama, engine) {
    this.#wllama = wllama;
    this.#engine = engine;
  }

  /**
   * @param {object} opening A chat completion.
   * @param {{signal: AbortSignal, onData: (chunk: object) => void}} options `onData` gets the
   *   progress, and `{read}` for the tokens that had to be read.
   */
  async load(opening, { signal, onData }) {
    const secret = JSON.stringify([this.#engine, opening]);
    if (this.#loaded.has(secret)) return;
    const restored = await this.#restore(secret);
    const { slot, total, read } = await this.#read(opening, signal, onData);
    onData({ read });
    if (!restored || read > MOST_READ_AGAIN) {
      const { tokens, state } = await slots.save(this.#wllama, slot);
      if (tokens === total) await store.keep(secret, state);
    }
    this.#loaded.add(secret);
  }

  /** @param {string} secret */
  async #restore(secret) {
    const state = await store.take(secret);
    if (!state) return false;
    try {
      await slots.restore(this.#wllama, state);
    } catch (error) {
      await store.clear(); // It would fail again on every visit.
      throw error;
    }
    return true;
  }

  /**
   * @param {object} body
   * @param {AbortSignal} abortSignal
   * @param {(chunk: object) => void} report
   */
  async #read(body, abortSignal, report) {
    const found = { slot: 0, total: 0, read: 0 };
    const onData = (/** @type {any} */ { prompt_progress, __verbose }) => {
      if (__verbose) found.slot = __verbose.id_slot;
      if (!prompt_progress) return;
      found.total = prompt_progress.total;
      found.read = prompt_progress.total - prompt_progress.cache;
      report({ prompt_progress });
    };
    const request = { ...body, ...slots.ONLY_READ, onData, abortSignal };
    // llama.cpp refuses a grammar beside tools.
    await this.#wllama.createChatCompletion({
      ...request,
      ...("tools" in body && { grammar: undefined }),
    });
    return found;
  }
}
