// Calls between the page and a worker. channel.py is the same protocol in Python.

/** An error from Python or from an engine. Its `name` is that of the error that was raised. */
export class WeebillError extends Error {
  /** @param {{name: string, message: string, data?: Record<string, any>}} error */
  constructor({ name, message, data = {} }) {
    super(message);
    this.name = name;
    this.data = data;
  }
}

/** Items that one side pushes and the other iterates over. */
export class Inbox {
  /** @type {any[]} */
  #items = [];
  /** @type {{error?: unknown} | null} */
  #end = null;
  #wake = () => {};

  /** @param {any} item */
  push(item) {
    if (!this.#end) this.#items.push(item);
    this.#wake();
  }

  /** @param {unknown} [error] */
  close(error) {
    this.#end ??= { error };
    this.#wake();
  }

  async *[Symbol.asyncIterator]() {
    while (this.#items.length || !this.#end) {
      if (this.#items.length) yield this.#items.shift();
      else await new Promise((resolve) => (this.#wake = () => resolve(null)));
    }
    if (this.#end.error) throw this.#end.error;
  }
}

/** @typedef {(argument: any, options: {signal: AbortSignal}) => any} Exposed */

export class Channel {
  #post;
  #functions;
  #lastId = 0;
  /** @type {Map<number, Inbox>} */
  #asked = new Map();
  /** @type {Map<number, AbortController>} */
  #answering = new Map();

  /**
   * @param {(text: string) => void} post
   * @param {Map<string, Exposed>} functions What the other side may call.
   */
  constructor(post, functions) {
    this.#post = post;
    this.#functions = functions;
  }

  /** @param {string} text */
  receive(text) {
    const message = JSON.parse(text);
    const inbox = this.#asked.get(message.id);
    if (message.type === "call") this.#answer(message);
    else if (message.type === "cancel") this.#answering.get(message.id)?.abort();
    else if (message.type === "item") inbox?.push(message.value);
    else inbox?.close(message.error && new WeebillError(message.error));
  }

  /**
   * The other side is gone.
   * @param {Error} error
   */
  fail(error) {
    for (const inbox of this.#asked.values()) inbox.close(error);
    for (const controller of this.#answering.values()) controller.abort();
  }

  /**
   * @param {string} name
   * @param {unknown} [argument]
   * @param {AbortSignal} [signal]
   * @returns {AsyncGenerator<any>}
   */
  async *stream(name, argument, signal) {
    signal?.throwIfAborted();
    const id = ++this.#lastId;
    const inbox = new Inbox();
    const abort = () => {
      this.#send({ type: "cancel", id });
      inbox.close(signal?.reason);
    };
    this.#send({ type: "call", id, name, argument });
    this.#asked.set(id, inbox);
    signal?.addEventListener("abort", abort);
    try {
      yield* inbox;
    } finally {
      signal?.removeEventListener("abort", abort);
      this.#asked.delete(id);
      // It is ignored where the call has ended. A second one would cut the call's cleaning up short.
      if (!signal?.aborted) this.#send({ type: "cancel", id });
    }
  }

  /** @param {{id: number, name: string, argument: unknown}} call */
  async #answer({ id, name, argument }) {
    const controller = new AbortController();
    const { signal } = controller;
    this.#answering.set(id, controller);
    try {
      const exposed = this.#functions.get(name);
      if (!exposed) throw new ReferenceError(`The page has exposed no function "${name}".`);
      const answer = await exposed(argument, { signal });
      for await (const value of answer?.[Symbol.asyncIterator] ? answer : [answer]) {
        if (signal.aborted) break;
        this.#send({ type: "item", id, value });
      }
      this.#send({ type: "end", id });
    } catch (error) {
      this.#send({ type: "end", id, error: describe(error) });
    } finally {
      this.#answering.delete(id);
    }
  }

  /** @param {object} message */
  #send(message) {
    // Python cannot encode the half of a surrogate pair that cutting a string leaves.
    this.#post(JSON.stringify(message, (_, v) => (typeof v === "string" ? v.toWellFormed() : v)));
  }
}

/** @param {any} error */
function describe(error) {
  return {
    name: String(error?.name ?? "Error"),
    message: String(error?.message ?? error),
    data: { requested: error?.requested, quota: error?.quota, ...error?.data },
  };
}

/**
 * @param {AsyncIterable<any>} items
 * @returns {Promise<any>}
 */
export async function last(items) {
  let result;
  for await (result of items);
  return result;
}
