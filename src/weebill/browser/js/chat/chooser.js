// The chat's model: which one answers, the picker, the cloud switch, and consent to a download.

import { download } from "../models.js";
import { callPython, start } from "../runtime.js";
import { button, fill, h, icon, sizeText } from "./dom.js";
import { problemView } from "./problems.js";

/** @import * as api from "../weebill.js" */
/** @import { Problem } from "./problems.js" */
/** @typedef {api.Availability & {models: api.ModelChoice[], label: string, remote: boolean, served?: boolean}} State */

/** @type {State} */
const NO_PYTHON = {
  status: "unavailable",
  reason: "",
  bytes: null,
  models: [],
  label: "",
  remote: false,
};

const REMEMBERED = "weebill:model";

export class Chooser {
  #name = h("span", {}, "Starting…");
  /** The header's line, which opens the picker. */
  toggle = h(
    "button",
    { type: "button", class: "model", "aria-expanded": "false", click: () => this.show() },
    h("i"),
    this.#name,
    icon("down"),
  );
  picker = h("fieldset", { class: "picker", hidden: true, "aria-label": "Model" });
  /** What stands between the visitor and an answer, if anything. */
  card = h("div", { class: "gate" });

  #cloud;
  #changed;
  #restart;
  /** @type {{id?: string, cloud?: boolean}} */
  #choice = {};
  /** @type {api.ModelChoice[]} */
  #models = [];
  /** @type {AbortController | null} */
  #download = null;
  #running = false;
  #drawn = "";
  ready = false;
  /** Whether the header says that a cloud answers. */
  remote = false;
  /** @type {Problem | null} Why Python is not running. */
  failure = null;

  /**
   * @param {() => api.Endpoint | null} cloud
   * @param {() => void} changed
   * @param {() => void} restart
   */
  constructor(cloud, changed, restart) {
    this.#restart = restart;
    this.#cloud = cloud;
    this.#changed = changed;
  }

  async start() {
    try {
      this.#choice = JSON.parse(localStorage.getItem(REMEMBERED) ?? "{}") ?? {};
    } catch {} // blocked or damaged: nothing is remembered
    if (this.failure) fill(this.card);
    try {
      await start();
    } catch (failure) {
      return this.#draw(NO_PYTHON, /** @type {Problem} */ (failure));
    }
    // The site may have been built again with other models.
    if (this.#choice.id || this.#choice.cloud) await this.#apply().catch(() => {});
    await this.refresh();
  }

  /** @param {boolean} [open] */
  show(open = Boolean(this.picker.hidden)) {
    this.picker.hidden = !open;
    this.toggle.setAttribute("aria-expanded", String(open));
  }

  /** @param {boolean} running */
  lock(running = this.#running) {
    this.#running = running;
    this.picker.disabled = running || Boolean(this.#download);
  }

  /** @param {Node} [problem] */
  refresh(problem) {
    return callPython("weebill.picker").then(
      (state) => this.#draw(state, null, problem),
      (failure) => this.#draw(NO_PYTHON, failure),
    );
  }

  /**
   * @param {State} state
   * @param {Problem | null} failure
   * @param {Node} [problem]
   */
  #draw(state, failure, problem) {
    this.#models = state.models;
    this.ready = state.status === "available";
    this.remote = this.ready && state.remote;
    this.failure = failure;
    const place = this.remote ? "cloud" : this.ready ? whereItIs(state) : "not downloaded";
    const none = state.status === "unavailable";
    this.#name.textContent = none ? "No model" : `${state.label} · ${place}`;
    this.toggle.dataset.state = this.remote ? "remote" : state.status;
    this.#drawPicker();
    if (!this.#download) fill(this.card, this.#gate(state, problem));
    const drawn = JSON.stringify(state);
    if (drawn === this.#drawn) return;
    this.#drawn = drawn;
    this.#changed();
  }

  get #endpoint() {
    return this.#choice.cloud ? this.#cloud() : null;
  }

  get #selected() {
    return this.#models.find((model) => model.selected);
  }

  // A proxy on the page's own host still leads to a cloud.
  #apply = () =>
    callPython("weebill.choose", { model: this.#endpoint ?? this.#choice.id, cloud: true });

  /** @param {{id?: string, cloud?: boolean}} change */
  async #choose(change) {
    Object.assign(this.#choice, change);
    try {
      localStorage.setItem(REMEMBERED, JSON.stringify(this.#choice));
    } catch {} // the choice then lasts for the visit
    await this.refresh(await this.#apply().then(() => undefined, problemView));
  }

  #drawPicker() {
    const cloud = this.#cloud();
    const root = /** @type {ShadowRoot} */ (this.picker.getRootNode());
    const focused =
      this.picker.contains(root.activeElement) && root.activeElement?.getAttribute("name");
    /** @type {(name: string, checked: boolean, change: () => void, disabled?: boolean) => Node} */
    const radio = (name, checked, change, disabled) =>
      h("input", { type: "radio", name, checked, disabled, change });
    /** @type {(label: string, on: boolean) => Node} */
    const place = (label, on) =>
      h(
        "label",
        {},
        radio("place", on === Boolean(this.#endpoint), () => this.#choose({ cloud: on })),
        label,
      );
    const options = this.#models.map((model) => {
      const unusable = model.status === "unavailable";
      const choose = () => this.#choose({ id: model.id });
      return h(
        "label",
        { class: "option" },
        radio("model", model.selected && !unusable, choose, unusable),
        h(
          "span",
          {},
          h("b", {}, model.label),
          h("small", {}, unusable ? model.reason : model.brief),
        ),
        !unusable && h("em", {}, whereabouts(model)),
      );
    });
    const leaves =
      this.#endpoint &&
      h(
        "p",
        {},
        `Messages are sent to ${new URL(this.#endpoint.url).host}. You are asked before earlier ones from this device go with them.`,
      );
    fill(
      this.picker,
      cloud && h("div", { class: "switch" }, place("On this device", false), place("Cloud", true)),
      ...(leaves ? [leaves] : options),
    );
    if (focused)
      this.picker.querySelector(`input[name=${focused}]:checked`)?.closest("input")?.focus();
  }

  /**
   * @param {State} state
   * @param {Node} [problem]
   */
  #gate({ status, reason, bytes, served }, problem) {
    if (status === "available") return problem;
    const check = button("Check again", this.#restart);
    if (this.failure) {
      const row = h("div", { class: "row" }, check);
      return h("div", { class: "card" }, problemView(this.failure), row);
    }
    const cloud = this.#cloud() && button("Use the cloud", () => this.#choose({ cloud: true }));
    const none = status === "unavailable";
    const lack = served ? "No model is answering" : "The assistant cannot run in this browser";
    const action = none
      ? check
      : button(`Download ${sizeText(bytes ?? 0)}`, () => this.#fetch(), "primary");
    const offer = `${this.#selected?.label} is downloaded once and then runs in this browser. What you type stays on your device.`;
    return h(
      "div",
      { class: "card" },
      h("strong", {}, none ? lack : "Get the model to begin"),
      h("p", {}, none ? reason : offer),
      problem,
      h("div", { class: "row" }, action, cloud),
    );
  }

  async #fetch() {
    const controller = new AbortController();
    this.#download = controller;
    const title = `Downloading ${this.#selected?.label}`;
    const bar = h("progress", { max: 1, value: 0, "aria-label": title });
    const count = h("small");
    const cancel = button("Cancel", () => controller.abort());
    const row = h("div", { class: "row" }, cancel, count);
    fill(this.card, h("div", { class: "card" }, h("strong", {}, title), bar, row));
    cancel.focus();
    this.lock();
    /** @param {{done: number, total: number}} progress */
    const onProgress = ({ done, total }) => {
      bar.value = total ? done / total : 1;
      count.textContent = `${sizeText(done)} of ${sizeText(total)}`;
    };
    const problem = await download({ onProgress, signal: controller.signal }).then(
      () => undefined,
      (error) =>
        controller.signal.aborted
          ? undefined
          : problemView(error, "The download failed. Check your connection and your free space."),
    );
    this.#download = null;
    this.lock();
    await this.refresh(problem);
  }
}

/** @param {object} described A server states its own `place`. */
const whereItIs = (described) => Reflect.get(described, "place") ?? "on this device";

/** @param {api.ModelChoice} model */
function whereabouts(model) {
  const { remote, status, bytes } = model;
  if (remote) return "Cloud";
  const parts = [bytes && sizeText(bytes), status === "available" && whereItIs(model)];
  return parts.filter(Boolean).join(", ");
}
