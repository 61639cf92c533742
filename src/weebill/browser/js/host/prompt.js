// The Prompt API. A session that has read a system prompt is kept, and cloned for each request.

import { WeebillError } from "../channel.js";
import { builtIn, isReady, refuseEcho, textIn } from "./built-in.js";

/**
 * @typedef {{role: string, text: string, media: {mime_type: string, data: string}[]}} Turn
 * @typedef {{system: string, messages: Turn[], schema: object | null,
 *   temperature: number | null, topK: number | null}} Request
 */

const NAME = "LanguageModel";
const MOST_KEPT = 4;
// Older versions of Chrome have only some of these.
const LANGUAGES = ["de", "en", "es", "fr", "ja"];
// Each stands for about half a degree of temperature.
const MODES = ["most-predictable", "predictable", "balanced", "creative", "most-creative"];

/** @type {Map<string, Promise<any>>} The least recently used first. */
const kept = new Map();
/** @type {{window: number, media: string[], languages: string[]} | undefined} */
let facts;

export async function describe() {
  if (facts) return facts;
  const languages = [];
  for (const language of LANGUAGES) {
    if (await isReady(NAME, expecting([language]))) languages.push(language);
  }
  const session = await builtIn(NAME).create(expecting(languages));
  try {
    for await (const piece of session.promptStreaming("Hi")) {
      refuseEcho(NAME, piece);
      break;
    }
    const media = [];
    for (const type of ["image", "audio"]) {
      if (await isReady(NAME, expecting(languages, [type]))) media.push(type);
    }
    document.addEventListener("visibilitychange", () => document.hidden && keepOnly(0));
    facts = { window: session.contextWindow ?? session.inputQuota, media, languages };
    return facts;
  } finally {
    session.destroy();
  }
}

/**
 * @param {Request} request
 * @param {{signal: AbortSignal}} options
 */
export async function* generate(request, { signal }) {
  const session = await cloneFor(request, signal);
  try {
    const input = request.messages.map(asMessage);
    const { schema } = request;
    const constraint = schema && { responseConstraint: schema, omitResponseConstraintInput: true };
    const options = { ...constraint, signal };
    const measure = session.measureContextUsage ?? session.measureInputUsage;
    const cached = session.contextUsage ?? session.inputUsage;
    const prompt = cached + (await measure.call(session, input, options));
    const quota = session.contextWindow ?? session.inputQuota;
    if (prompt > quota) {
      const data = { requested: prompt, quota };
      throw new WeebillError({ name: "QuotaExceededError", message: "It is too long.", data });
    }
    yield { prompt, cached };
    // From here on Chrome would drop the oldest turns and go on, as if nothing had happened.
    let overflowed = false;
    for (const name of ["contextoverflow", "quotaoverflow"]) {
      session.addEventListener(name, () => (overflowed = true));
    }
    for await (const text of session.promptStreaming(input, options)) {
      if (overflowed) break;
      yield { text };
    }
    if (overflowed) yield { reason: "length" };
  } finally {
    session.destroy();
  }
}

/**
 * @param {Request} request
 * @param {AbortSignal} signal
 */
async function cloneFor({ system, messages, temperature, topK }, signal) {
  const kinds = new Set(messages.flatMap((turn) => turn.media.map(kindOf)));
  const options = {
    initialPrompts: system ? [{ role: "system", content: system }] : [],
    ...expecting((await describe()).languages, [...kinds].sort()),
    ...(await sampling(temperature, topK)),
  };
  const key = JSON.stringify(options);
  const base = kept.get(key) ?? builtIn(NAME).create(options);
  kept.delete(key);
  kept.set(key, base);
  keepOnly(MOST_KEPT);
  try {
    return await (await base).clone({ signal });
  } catch (error) {
    if (!signal.aborted) forget(key);
    throw error;
  }
}

/**
 * @param {string[]} languages
 * @param {string[]} media
 */
const expecting = (languages, media = []) => ({
  expectedInputs: [...textIn(languages), ...media.map((type) => ({ type }))],
  expectedOutputs: textIn(languages),
});

/**
 * Extensions take the two numbers, both or neither. A page in the origin trial takes a mode,
 * and any other page ignores it.
 * @param {number | null} temperature
 * @param {number | null} topK
 */
async function sampling(temperature, topK) {
  if (temperature === null && topK === null) return {};
  if (builtIn(NAME).params) {
    const usual = await builtIn(NAME).params();
    return {
      temperature: temperature ?? usual.defaultTemperature,
      topK: topK ?? (temperature ? usual.defaultTopK : 1),
    };
  }
  if (topK === 1) return { samplingMode: MODES[0] };
  if (temperature === null) return {};
  return { samplingMode: MODES[Math.min(Math.ceil(temperature * 2), MODES.length - 1)] };
}

/** @param {number} count */
function keepOnly(count) {
  [...kept.keys()].slice(0, Math.max(0, kept.size - count)).forEach(forget);
}

/** @param {string} key */
function forget(key) {
  kept.get(key)?.then(
    (session) => session.destroy(),
    () => {},
  );
  kept.delete(key);
}

const kindOf = (/** @type {Turn["media"][0]} */ media) => media.mime_type.split("/")[0];

/** @param {Turn} turn */
function asMessage({ role, text, media }) {
  const parts = media.map((each) => {
    const bytes = Uint8Array.from(atob(each.data), (character) => character.charCodeAt(0));
    return { type: kindOf(each), value: new Blob([bytes], { type: each.mime_type }) };
  });
  return { role, content: parts.length ? [...parts, { type: "text", value: text }] : text };
}
