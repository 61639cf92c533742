// Runs in wllama's worker, after Emscripten's code. It is the other side of slots.js.
//
// wllama contains llama-server's tasks that save and restore a slot, but has no call that posts one.
// So a completion is posted with a file's path as its prompt, and is changed while it is in the queue.
{
  // From `llvm-objdump -d` of the pinned wllama.wasm: see server_context::start_loop,
  // server_queue::start_loop and server_context_impl::process_single_task.
  const SERVER = 2247368;
  const QUEUE = { blocks: 352, start: 376, length: 384 };
  const TASK = { bytes: 3144, perBlock: 16, prompt: 2760, type: 2808, slot: 2816, path: 2848 };
  const TYPES = { completion: 0, save: 12, restore: 13 };
  const STRING_BYTES = 24; // A string of up to 22 bytes lies within these, and owns no memory.

  // @ts-expect-error Emscripten's code declares it.
  const emscripten = Module;

  /** @param {DataView} memory */
  const newestTask = (memory) => {
    const at = (/** @type {number} */ address) => Number(memory.getBigUint64(address, true));
    const server = at(SERVER);
    const place = at(server + QUEUE.start) + at(server + QUEUE.length) - 1;
    const block = at(at(server + QUEUE.blocks) + 8 * Math.floor(place / TASK.perBlock));
    return block + TASK.bytes * (place % TASK.perBlock);
  };

  /** @type {Record<string, (...args: any[]) => Uint8Array | undefined>} */
  const verbs = {
    "slots.convert": (path, /** @type {"save" | "restore"} */ type, slot) => {
      const { buffer } = emscripten.wasmMemory;
      const [memory, bytes] = [new DataView(buffer), new Uint8Array(buffer)];
      const task = newestTask(memory);
      const prompt = bytes.slice(task + TASK.prompt, task + TASK.prompt + STRING_BYTES);
      const isOurs =
        new TextDecoder().decode(prompt.subarray(0, prompt.at(-1))) === path &&
        memory.getInt32(task + TASK.type, true) === TYPES.completion;
      if (!isOurs) throw new Error("This build of wllama keeps its tasks elsewhere.");
      bytes.set(prompt, task + TASK.path);
      memory.setInt32(task + TASK.slot, slot, true);
      memory.setInt32(task + TASK.type, TYPES[type], true);
    },
    "slots.write": (path, bytes) => void emscripten.FS.writeFile(path, bytes, { canOwn: true }),
    "slots.read": (path) => emscripten.FS.readFile(path),
    "slots.remove": (path) => void emscripten.FS.unlink(path),
  };

  addEventListener("message", ({ data }) => {
    if (!Object.hasOwn(verbs, data?.verb)) return;
    const { verb, args, callbackId } = data;
    try {
      const result = verbs[verb](...args);
      postMessage({ callbackId, result }, { transfer: result ? [result.buffer] : [] });
    } catch (error) {
      postMessage({ callbackId, err: new Error(`${verb}: ${Object(error).message}`) });
    }
  });
}
