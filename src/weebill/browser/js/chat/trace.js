// What a run did, in order, with its times. It is drawn from the events alone.

import { h } from "./dom.js";

/** @import { RunEvent } from "../weebill.js" */

const seconds = (/** @type {number} */ value) => `${value.toFixed(value < 1 ? 2 : 1)} s`;

export class Trace {
  /** @type {{kind: string, title: string, detail: string}[]} */
  #rows = [];
  #start = 0;
  #end = 0;
  #tokens = 0;

  /** @param {RunEvent} event */
  add(event) {
    this.#start ||= event.time;
    this.#end = event.time;
    const path = event.path.filter((name) => name !== "preferred_language");
    const nested = path.length > 1 || (path.length < event.path.length && path[0] !== "agent");
    const who = nested && path.length ? `${path.at(-1)}: ` : "";
    /** @type {(title: string, detail?: string) => void} */
    const row = (title, detail = "") =>
      void this.#rows.push({ kind: event.type, title: who + title, detail: detail.slice(0, 400) });

    if (event.type === "step_start") row(`Step ${event.step}`);
    else if (event.type === "notice" && event.kind === "plan") {
      const ids = event.data.steps.map((/** @type {{id: string}} */ step) => step.id);
      row(`Plan: ${event.data.source}`, ids.join(" → "));
    } else if (event.type === "notice" && event.kind === "citations") {
      const sources = event.data.passages.map((/** @type {{source: string}} */ p) => p.source);
      row("Sources", sources.join(", "));
    } else if (event.type === "notice") row(event.kind, JSON.stringify(event.data));
    else if (event.type === "tool_result") {
      row(event.name, `${event.ok ? "ran" : "failed"} in ${seconds(event.seconds)}`);
    } else if (event.type === "model_call") {
      const { prompt_tokens: read, cached_tokens: cached, output_tokens: written } = event.usage;
      this.#tokens += written;
      const counts = `${read} tokens in (${cached} cached), ${written} out`;
      row(`${event.model}: ${event.purpose}`, `${counts}, ${seconds(event.seconds)}`);
    }
  }

  element() {
    if (!this.#rows.length) return null;
    const items = this.#rows.map(({ kind, title, detail }) =>
      h("li", { class: kind }, h("span", {}, title), detail && h("small", {}, detail)),
    );
    const tokens = this.#tokens === 1 ? "1 token" : `${this.#tokens} tokens`;
    const summary = `Trace · ${tokens} · ${seconds(this.#end - this.#start)}`;
    return h("details", { class: "trace" }, h("summary", {}, summary), h("ol", {}, ...items));
  }
}
