// The server's page: <weebill-chat>, with the server in the place of the page's own Python.

import { settings } from "../site.js";
import { ServerLink } from "./link.js";

const hex = (/** @type {number} */ bytes) =>
  Array.from(crypto.getRandomValues(new Uint8Array(bytes)), (byte) =>
    byte.toString(16).padStart(2, "0"),
  ).join("");

// Plain HTTP on another machine is no secure context, and so lacks this.
if (!crypto.randomUUID) Reflect.set(crypto, "randomUUID", () => hex(16));

/**
 * Where storage is blocked, a value lasts for the visit.
 * @param {"localStorage" | "sessionStorage"} where
 * @param {string} name
 * @param {string} [value]
 */
function stored(where, name, value) {
  try {
    if (value) window[where].setItem(name, value);
    return window[where].getItem(name);
  } catch {
    return value;
  }
}

const chat = /** @type {HTMLElement} */ (document.querySelector("weebill-chat"));
const dialog = /** @type {HTMLDialogElement} */ (document.querySelector("dialog"));
const input = /** @type {HTMLInputElement} */ (dialog.querySelector("input"));
const complaint = /** @type {HTMLElement} */ (dialog.querySelector("p"));

/** @param {boolean} wrong Whether a key has been tried. */
async function askForKey(wrong) {
  complaint.textContent = wrong ? "That key is not the server's." : "";
  input.value = "";
  dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  const key = input.validity.valid ? input.value.trim() : "";
  stored("sessionStorage", "weebill:key", key);
  return key;
}

const visitor = stored("localStorage", "weebill:visitor") ?? hex(32);
stored("localStorage", "weebill:visitor", visitor);
settings.link = new ServerLink({
  visitor,
  key: stored("sessionStorage", "weebill:key") ?? "",
  askForKey,
  choose: (name) => chat.setAttribute("agent", name),
});
await import("../weebill.js");
