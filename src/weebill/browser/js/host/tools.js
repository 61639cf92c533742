// The page's tools: those of WebMCP, and those given to `addTool`. Python checks the arguments.

import { importVendor } from "../site.js";

/** @import * as api from "../weebill.js" */
/** @typedef {{name: string, input: object}} Call */

/** @type {Map<string, api.PageTool>} */
const added = new Map();
/** @type {Set<string>} The agent's own tools on WebMCP, which it must not be offered twice. */
export const ownNames = new Set();

/** @type {typeof api.addTool} */
export function addTool(tool) {
  if (typeof tool?.name !== "string" || typeof tool.execute !== "function") {
    throw new TypeError("addTool takes {name, description, inputSchema, execute}.");
  }
  added.set(tool.name, tool);
  return () => void (added.get(tool.name) === tool && added.delete(tool.name));
}

export const jsTools = {
  list: () => [...added.values()].map(describe),
  /**
   * @param {Call} call
   * @param {{signal: AbortSignal}} options
   */
  call: ({ name, input }, options) => (added.get(name) ?? gone(name)).execute(input, options),
};

/** @type {Promise<void> | undefined} */
let polyfilled;

/** @returns {any} */
const modelContext = () =>
  Reflect.get(document, "modelContext") ?? Reflect.get(navigator, "modelContext");

/** @type {typeof api.webMCP} */
export async function webMCP() {
  if (!modelContext()) polyfilled ??= polyfill().finally(() => (polyfilled = undefined));
  await polyfilled;
  return modelContext();
}

/** It drops `consequentialHint`, without which such a tool could run unapproved. */
async function polyfill() {
  await importVendor("webmcp/polyfill.js");
  const context = modelContext();
  const [register, list] = [context.registerTool.bind(context), context.getTools.bind(context)];
  /** @type {Set<string>} */
  const consequential = new Set();
  context.registerTool = async (/** @type {api.PageTool} */ tool, /** @type {any} */ options) => {
    // The tool is listed before this resolves, and a name that is taken rejects.
    const marked = Boolean(tool?.annotations?.consequentialHint);
    if (marked) consequential.add(tool.name);
    await register(tool, options);
    if (!marked) consequential.delete(tool.name);
  };
  context.getTools = async (/** @type {any} */ options) =>
    (await list(options)).map((/** @type {any} */ tool) =>
      consequential.has(tool.name)
        ? { ...tool, annotations: { ...tool.annotations, consequentialHint: true } }
        : tool,
    );
}

/** @returns {Promise<any[]>} */
const registered = async () => (await modelContext()?.getTools?.()) ?? [];

export const webmcpTools = {
  list: async () => (await registered()).filter((tool) => !ownNames.has(tool.name)).map(describe),
  /**
   * @param {Call} call
   * @param {{signal: AbortSignal}} options
   */
  async call({ name, input }, options) {
    const tool = (await registered()).find((each) => each.name === name) ?? gone(name);
    // The specification takes an object, but Chrome 150 to 154 and the polyfill take JSON text.
    // This is both, since trying one after the other could run the tool twice.
    const asText = { value: () => JSON.stringify(input) };
    const argument = Object.defineProperty({ ...input }, Symbol.toPrimitive, asText);
    return parsed(await modelContext().executeTool(tool, argument, options));
  },
};

/** @param {any} tool */
function describe({ name, description, inputSchema, annotations }) {
  return { name, description, inputSchema: parsed(inputSchema), annotations };
}

/** @param {unknown} value */
function parsed(value) {
  try {
    return typeof value === "string" && /^[[{"]/.test(value) ? JSON.parse(value) : value;
  } catch {
    return value;
  }
}

/**
 * @param {string} name
 * @returns {never}
 */
function gone(name) {
  throw new Error(`The page no longer offers ${name}.`);
}
