// Chrome's built-in models: their state, their download, and the six that each do one task.

import { Inbox, WeebillError } from "../channel.js";

/** @import * as api from "../weebill.js" */

const PROBE_MS = 3000;
const SAMPLE_CHARACTERS = 2000;
const SURE = 0.7;
const ECHO = /^(On-device m|M)odel (is )?not available in Chromium/;
const ECHO_REASON = "This browser has only a stand-in for Chrome's model, which repeats its input.";

/** @type {Set<string>} The APIs that have turned out to be Chromium's stand-in. */
const echoing = new Set();

/** @returns {any} */
export const builtIn = (/** @type {string} */ name) => Reflect.get(globalThis, name);

/** Chrome warns of a request that names no language. @param {string[]} languages */
export const textIn = (languages) => [{ type: "text", languages }];

/** @type {Record<string, object>} For a probe or a download, which has no text yet. */
const IN_ENGLISH = {
  LanguageModel: { expectedInputs: textIn(["en"]), expectedOutputs: textIn(["en"]) },
  Summarizer: { outputLanguage: "en" },
  Writer: { outputLanguage: "en" },
  Rewriter: { outputLanguage: "en" },
};

/** @type {typeof api.builtInAvailability} */
export async function builtInAvailability(name, options) {
  const no = (/** @type {string} */ reason) => ({
    status: /** @type {const} */ ("unavailable"),
    reason,
  });
  if (!builtIn(name)) return no(`This browser has no built-in ${name}.`);
  if (echoing.has(name)) return no(ECHO_REASON);
  try {
    const silence = new Promise((resolve) => setTimeout(resolve, PROBE_MS, "unavailable"));
    const answer = builtIn(name).availability({ ...IN_ENGLISH[name], ...options });
    const status = await Promise.race([answer, silence]);
    if (status !== "unavailable") return { status, reason: `Chrome's ${name} is ${status}.` };
    return no(`Chrome's ${name} cannot run on this device.`);
  } catch (error) {
    return no(`Chrome's ${name} failed: ${error}`);
  }
}

/** @type {(...asked: Parameters<typeof builtInAvailability>) => Promise<boolean>} */
export const isReady = async (name, options) =>
  (await builtInAvailability(name, options)).status === "available";

/** @type {typeof api.downloadBuiltIn} */
export async function* downloadBuiltIn(name, options, signal) {
  const fractions = new Inbox();
  /** @param {EventTarget} watched */
  const monitor = (watched) =>
    watched.addEventListener("downloadprogress", (event) =>
      fractions.push(/** @type {ProgressEvent} */ (event).loaded),
    );
  builtIn(name)
    .create({ ...IN_ENGLISH[name], ...options, monitor, signal })
    .then((/** @type {any} */ made) => made.destroy?.())
    .then(
      () => fractions.close(),
      (/** @type {Error} */ error) => fractions.close(error),
    );
  yield* fractions;
}

/**
 * Throws if a reply's first piece shows that no model wrote it.
 * @param {string} name
 * @param {string} piece
 */
export function refuseEcho(name, piece) {
  if (!ECHO.test(piece)) return;
  echoing.add(name);
  throw new WeebillError({ name: "EchoError", message: ECHO_REASON });
}

/** @type {Record<string, (model: any, text: string, options: object) => any>} */
const TASKS = {
  Summarizer: (model, text, options) => model.summarizeStreaming(text, options),
  Translator: (model, text, options) => model.translateStreaming(text, options),
  Writer: (model, text, options) => model.writeStreaming(text, options),
  Rewriter: (model, text, options) => model.rewriteStreaming(text, options),
  Proofreader: async (model, text, options) => [
    (await model.proofread(text, options)).correctedInput,
  ],
  LanguageDetector: async (model, text, options) => [
    (await model.detect(text, options))[0]?.detectedLanguage ?? "und",
  ],
};

/**
 * The options that name the text's language, if it can be told and the model has it.
 * A Writer gets no output language, since its text may ask for another.
 * @param {any} api
 * @param {string} text
 */
async function languageOptions(api, text) {
  if (["Translator", "LanguageDetector"].includes(api)) return {};
  if (!(await isReady("LanguageDetector"))) return {};
  const detector = await builtIn("LanguageDetector").create();
  try {
    const [best] = await detector.detect(text.slice(0, SAMPLE_CHARACTERS));
    if (!(best?.confidence >= SURE)) return {};
    const output = ["Summarizer", "Rewriter"].includes(api) && best.detectedLanguage;
    const named = {
      expectedInputLanguages: [best.detectedLanguage],
      ...(output && { outputLanguage: output }),
    };
    return (await isReady(api, named)) ? named : {};
  } finally {
    detector.destroy?.();
  }
}

/**
 * @param {{api: string, options: object, text: string}} task
 * @param {{signal: AbortSignal}} call
 */
export async function* runTask({ api, options, text }, { signal }) {
  const languages = await languageOptions(api, text);
  const model = await builtIn(api).create({ ...languages, ...options, signal });
  try {
    let first = true;
    for await (const piece of await TASKS[api](model, text, { signal })) {
      // A text that itself begins with those words may come back with them.
      if (first && !ECHO.test(text)) refuseEcho(api, piece);
      first = false;
      yield piece;
    }
  } finally {
    model.destroy?.();
  }
}
