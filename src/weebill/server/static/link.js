// The chat's calls, as requests to the server. chats.py is the other side.

import { last, WeebillError } from "../channel.js";
import { functions } from "../host/functions.js";
import { announceChange } from "../host/tabs.js";

/**
 * @typedef {object} Page
 * @property {string} visitor The secret that this browser's conversations are kept under.
 * @property {string} key
 * @property {(wrong: boolean) => Promise<string>} askForKey
 * @property {(name: string) => void} choose Shows the conversation with that agent or model.
 */

export class ServerLink {
  #page;
  /** @type {string | undefined} */
  #agent;
  /** @type {Promise<void> | null} */
  #askingForKey = null;

  /** @param {Page} page */
  constructor(page) {
    this.#page = page;
  }

  /**
   * @param {string} name
   * @param {any} [argument]
   * @param {AbortSignal} [signal]
   * @returns {AsyncGenerator<any>}
   */
  async *stream(name, argument, signal) {
    const action = name.replace("weebill.", "");
    if (action === "choose") return await this.#choose(argument.model);
    const body = { ...argument, agent: this.#agent, visitor: this.#page.visitor };
    const response = await this.#post(action, body, signal);
    try {
      if (action === "run") yield* this.#follow(response, argument.ticket, argument.session);
      else yield await response.json();
    } finally {
      if (action === "run" || action === "reset") announceChange(argument.session);
    }
  }

  /** @param {string} name It may be one that the server no longer has. */
  async #choose(name) {
    const { models } = await last(this.stream("picker"));
    if (!models.some((/** @type {{id: string}} */ model) => model.id === name)) return;
    this.#agent = name;
    this.#page.choose(name);
  }

  /**
   * @param {Response} response
   * @param {number} ticket
   * @param {{id: string, persist: boolean}} session
   */
  async *#follow(response, ticket, session) {
    /** @type {Map<string, AbortController>} */
    const open = new Map();
    try {
      for await (const { event, error, question, request, closed } of lines(response)) {
        if (error) throw new WeebillError(error);
        if (event?.type === "run_start") announceChange(session);
        if (event) yield event;
        else if (closed) open.get(closed)?.abort();
        else {
          const control = new AbortController();
          open.set(question, control);
          this.#ask(question, { ticket, request }, control.signal).catch(console.error);
        }
      }
    } finally {
      for (const control of open.values()) control.abort();
    }
  }

  /**
   * @param {string} question
   * @param {object} asked
   * @param {AbortSignal} signal
   */
  async #ask(question, asked, signal) {
    const approval = await functions.get("weebill.approve")?.(asked, { signal });
    if (!signal.aborted) await this.#post("answer", { question, approval });
  }

  /**
   * @param {string} action
   * @param {object} body
   * @param {AbortSignal} [signal]
   * @returns {Promise<Response>}
   */
  async #post(action, body, signal) {
    const { key } = this.#page;
    const response = await fetch(`chat/${action}`, {
      method: "POST",
      headers: {
        "content-type": "application/json",
        ...(key && { authorization: `Bearer ${key}` }),
      },
      body: JSON.stringify(body),
      signal,
    }).catch((error) => {
      if (signal?.aborted) throw error;
      throw new WeebillError({ name: "StartError", message: "The server is not answering." });
    });
    if (response.ok) return response;
    const { error } = await response.json().catch(() => ({}));
    if (error?.code === "invalid_api_key") {
      if (key === this.#page.key) await this.#newKey();
      if (this.#page.key) return this.#post(action, body, signal);
    }
    const message = error?.message ?? `The server answered ${response.status}.`;
    throw new WeebillError({ name: response.status === 401 ? "StartError" : "Error", message });
  }

  /** Several calls meet the refusal at once, and the visitor is asked once. */
  #newKey() {
    this.#askingForKey ??= this.#page.askForKey(Boolean(this.#page.key)).then((key) => {
      this.#page.key = key;
      this.#askingForKey = null;
    });
    return this.#askingForKey;
  }
}

/** @param {Response} response */
async function* lines(response) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let read = await reader?.read(); read && !read.done; read = await reader?.read()) {
    const whole = (rest + read.value).split("\n");
    rest = whole.pop() ?? "";
    yield* whole.map((line) => JSON.parse(line));
  }
}
