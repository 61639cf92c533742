// Where the built files are, and the page's one line of notices.

const here = import.meta.url; // in a variable, so that a bundler leaves it alone

/** @typedef {Pick<import("./channel.js").Channel, "stream">} Link Stands in for the page's Python. */

/** @type {{base: string | URL, worker?: string | URL | (() => Worker), site?: string, link?: Link}} */
export const settings = { base: new URL(".", here) };

/**
 * The address of a file in the built `weebill/` folder.
 * @param {string} path
 */
export function locate(path) {
  const base = new URL(String(settings.base).replace(/\/?$/, "/"), document.baseURI);
  return new URL(path, base).href;
}

/** Tells this site's conversations from those of another on the same origin. */
export const siteName = () => settings.site ?? new URL(locate("")).pathname;

/**
 * @param {string} path
 * @returns {Promise<any>}
 */
export const importVendor = (path) =>
  import(/* @vite-ignore */ /* webpackIgnore: true */ locate(`vendor/${path}`));

/** Fires `notice`, with `{kind, message}` as its detail, for what belongs to no run. */
export const notices = new EventTarget();

/**
 * @param {string} kind
 * @param {string} message
 */
export function notify(kind, message) {
  notices.dispatchEvent(new CustomEvent("notice", { detail: { kind, message } }));
}
