export type Status = "unavailable" | "downloadable" | "downloading" | "available";
export type Json = Record<string, any>;
/** Text or JSON data; or images and sounds, alone or in a list with text. */
export type Input = string | Json | Blob | (string | Blob)[];

export interface Availability {
  status: Status;
  reason: string;
  /** What is left to download. */
  bytes: number | null;
}

export interface ModelChoice {
  id: string;
  label: string;
  brief: string;
  bytes: number | null;
  status: Status;
  reason: string;
  selected: boolean;
  /** Whether prompts leave the device. */
  remote: boolean;
}

/** An OpenAI-compatible server. A visitor can read any key that a page holds. */
export interface Endpoint {
  url: string;
  model?: string;
  apiKey?: string;
}

export interface Usage {
  prompt_tokens: number;
  cached_tokens: number;
  output_tokens: number;
}

export interface Result<T = unknown> {
  text: string;
  output: T;
  calls: { name: string; arguments: Json; ok: boolean; result: unknown }[];
  stop_reason: string;
  usage: Usage;
}

/** Python's events, field for field. Later releases may add types. */
export type RunEvent<T = unknown> = { path: string[]; run_id: string; time: number } & (
  | { type: "run_start"; input: unknown; parent_id: string | null }
  | { type: "step_start" | "step_end"; step: number }
  | { type: "text" | "draft" | "thinking"; text: string }
  | { type: "tool_call"; id: string; name: string; arguments: Json }
  | { type: "tool_result"; id: string; name: string; ok: boolean; result: unknown; seconds: number }
  | {
      type: "model_call";
      model: string;
      purpose: string;
      reply: string;
      usage: Usage;
      seconds: number;
    }
  | { type: "notice"; kind: string; data: Json }
  | { type: "run_end"; result: Result<T>; error: string | null }
);

export interface Message {
  role: "system" | "user" | "assistant" | "tool";
  content: string;
  calls?: { id: string; name: string; arguments: Json }[];
  call_id?: string;
  ok?: boolean;
}

export interface ApprovalRequest {
  id: string;
  name: string;
  arguments: Json;
  preview: string;
  description: string;
  /** The JSON Schema that edited arguments must fit. */
  parameters: Json;
  /** What the arguments refer to, as the tool `source` gave it. */
  records: { argument: string; value: unknown; source: string; record: unknown }[];
  /** Why the last edit could not be used, if that is why it is asked again. */
  problem: string;
  /** When silence becomes a no, in seconds since 1970. */
  expires: number | null;
}

/**
 * A yes may change some `arguments`, or hold `always` for the tool in this session. The model reads
 * the `reason` for a no.
 */
export type Approval =
  { approved: true; arguments?: Json; always?: boolean } | { approved: false; reason?: string };

/** Only `true` or an `Approval` can be a yes. The signal is aborted when the run no longer waits. */
export type Approver = (
  request: ApprovalRequest,
  options: { signal: AbortSignal },
) => boolean | Approval | Promise<boolean | Approval>;

export interface Conversation {
  /** Runs with the same id continue one conversation. */
  session: string;
  /** Keep it in IndexedDB. The default is true. */
  persist?: boolean;
  /** A top-level name in the app. The default is the one that the site was built for. */
  agent?: string;
}

export interface RunOptions extends Partial<Conversation> {
  /** A JSON Schema for `Result.output`. */
  output?: Json;
  /** JSON data, which tools find in their context's `deps`. */
  deps?: unknown;
  /** Answer in this language, or with "auto" in that of the message. */
  language?: string;
  /** Answer the session's last message again. */
  retry?: boolean;
  approve?: Approver;
  signal?: AbortSignal;
}

/** The form that WebMCP takes. */
export interface PageTool {
  name: string;
  description: string;
  inputSchema?: Json;
  /** Without them, a tool needs approval and is `external`. */
  annotations?: {
    readOnlyHint?: boolean;
    consequentialHint?: boolean;
    /** This and `openWorldHint` are MCP's. `addTool` reads them, and WebMCP drops them. */
    destructiveHint?: boolean;
    openWorldHint?: boolean;
  };
  execute(input: any, options?: { signal?: AbortSignal }): unknown;
}

export interface ModelContext {
  registerTool(tool: PageTool, options?: { signal?: AbortSignal }): Promise<void> | void;
}

export type BuiltIn =
  | "LanguageModel"
  | "Summarizer"
  | "Translator"
  | "LanguageDetector"
  | "Writer"
  | "Rewriter"
  | "Proofreader";

/** Its `name` is the Python error's, such as `DownloadRequired` (with `data.bytes`). */
export class WeebillError extends Error {
  data: Json;
}

/** `base` is the built `weebill/` folder; `worker` replaces its `worker.js`. Call this first. */
export function configure(options: {
  base?: string | URL;
  worker?: string | URL | (() => Worker);
  /** Whose conversations these are. The default is the path of `base`. */
  site?: string;
}): void;
export function isSupported(): boolean;
export function start(): Promise<void>;

/** It never rejects, and downloads no model. */
export function availability(): Promise<Availability>;
export function models(): Promise<ModelChoice[]>;
/** An id from `models()`, an endpoint, or null for the first usable model. */
export function chooseModel(model: string | Endpoint | null): Promise<void>;
/** Call it from a click on a button that shows the size. */
export function download(options?: {
  model?: string;
  onProgress?: (progress: { done: number; total: number }) => void;
  signal?: AbortSignal;
}): Promise<void>;
/** Load the model, and have it read the instruction and tools. */
export function ready(options?: { agent?: string; signal?: AbortSignal }): Promise<void>;

export function run<T = unknown>(input: Input, options?: RunOptions): Promise<Result<T>>;
/** Leaving early cancels the run. */
export function stream<T = unknown>(
  input: Input,
  options?: RunOptions,
): AsyncGenerator<RunEvent<T>>;
export function history(options: Conversation): Promise<Message[]>;
export function reset(options: Conversation): Promise<void>;

/** Offer a function to `js_tools()`. The result takes it back. */
export function addTool(tool: PageTool): () => void;
/** `document.modelContext`, polyfilled where the browser has none. */
export function webMCP(): Promise<ModelContext>;
/** Register the agent's Python tools with WebMCP, until `signal` is aborted. Gives their names. */
export function publishTools(options?: {
  agent?: string;
  names?: string[];
  approve?: Approver;
  signal?: AbortSignal;
}): Promise<string[]>;

/** Offer a function to `call_page`, or an async generator to `stream_page`. */
export function expose(
  name: string,
  exposed: (argument: any, options: { signal: AbortSignal }) => unknown,
): () => void;
export function callPython(
  name: string,
  keywords?: Json,
  options?: { signal?: AbortSignal },
): Promise<any>;
export function streamPython(
  name: string,
  keywords?: Json,
  options?: { signal?: AbortSignal },
): AsyncGenerator<any>;

/** The state of one of Chrome's own models. `options` are Chrome's. It never rejects. */
export function builtInAvailability(
  api: BuiltIn,
  options?: Json,
): Promise<{ status: Status; reason: string }>;
/** Yields fractions from 0 to 1. Chrome wants it to follow a click. */
export function downloadBuiltIn(
  api: BuiltIn,
  options?: Json,
  signal?: AbortSignal,
): AsyncGenerator<number>;

/** Fires `notice`, a CustomEvent of `{kind, message}`, as when storage is full. */
export const notices: EventTarget;

/**
 * It fires `weebill-event` for each event of a run, `weebill-busy` with true or false, and
 * `weebill-model` when the model or its state has changed.
 */
export class WeebillChat extends HTMLElement {
  starters: string[];
  deps: unknown;
  readonly busy: boolean;
  send(text: string): Promise<void>;
  stop(): void;
  newChat(): Promise<void>;
}

declare global {
  interface HTMLElementTagNameMap {
    "weebill-chat": WeebillChat;
  }
}
