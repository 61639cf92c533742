// The chat's turns: it takes them, and shows what is stored, whichever tab stored it.

import { reset } from "../agent.js";
import { announceDeletion } from "../host/tabs.js";
import { streamTurn, turns, untilFree } from "../turns.js";
import { loadMarkdown } from "./markdown.js";
import { problemView } from "./problems.js";
import { approvalCard, cloudCard } from "./questions.js";

/** @import * as api from "../weebill.js" */
/** @import { Answer, ShownTurn } from "../turns.js" */
/** @import { Problem } from "./problems.js" */
/** @import { Reply } from "./reply.js" */

/**
 * @typedef {object} Surroundings
 * @property {import("./transcript.js").Transcript} transcript
 * @property {import("./chooser.js").Chooser} chooser
 * @property {() => api.Conversation} conversation
 * @property {() => {deps?: unknown, language?: string}} options
 * @property {(text: string) => void} speak Tells a screen reader.
 * @property {(event: api.RunEvent) => void} onEvent
 * @property {(busy: boolean) => void} onBusy
 */

const failedToStart = (/** @type {Problem | undefined} */ problem) =>
  problem?.name === "StartError" || problem?.name === "NotSupportedError";

export class Dialogue {
  #chat;
  /** @type {Promise<unknown> | null} */
  #started = null;
  /** @type {Promise<unknown>} Readings and deletions of the store, one after another. */
  #queue = Promise.resolve();
  /** Counts the times that the transcript was emptied, which outdates a reading. */
  #cleared = 0;
  /** @type {{reply: Reply, control: AbortController} | null} */
  #run = null;
  /** @type {{version: string, control: AbortController, deny: () => void} | null} */
  #paused = null;
  /** When the last approval that was denied for its silence expired. */
  #expired = 0;
  /** @type {Reply | null} A message that waits for a model. */
  #waiting = null;
  /** @type {(() => void)[]} */
  #onceIdle = [];
  /** @type {Element | null} */
  #storeProblem = null;
  #watching = false;
  /** Whether a turn is running here, or waits for an approval. */
  busy = false;

  /** @param {Surroundings} chat */
  constructor(chat) {
    this.#chat = chat;
  }

  /** Load Python and show what is stored. After a failure, the next call tries again. */
  start() {
    if (!this.#started) {
      this.#queue = this.#queue.then(loadMarkdown);
      this.#started = Promise.all([this.#chat.chooser.start(), this.#read()]);
    }
    return this.#started;
  }

  get started() {
    return this.#started;
  }

  /** Also after a failure that only the chooser has met. */
  restart() {
    this.#started = null;
    return this.start();
  }

  /** Show what has been stored meanwhile. */
  refresh() {
    if (this.#started) this.#read();
  }

  /** @param {string} text */
  async send(text) {
    this.#take(this.#chat.transcript.ask(text));
    await new Promise((resolve) => this.#onceIdle.push(() => resolve(null)));
  }

  /** At an approval that is stored, this is a no. */
  stop() {
    if (this.#paused) this.#paused.deny();
    else this.abort();
  }

  abort() {
    this.#run?.control.abort();
  }

  /** Empty the transcript, and leave the store as it is. */
  clear() {
    this.abort();
    this.#run = this.#waiting = null;
    this.#cleared++;
    this.#chat.transcript.clear();
    this.#chat.speak("");
    this.#showPending();
  }

  async forget() {
    const conversation = this.#chat.conversation();
    this.clear();
    if (conversation.persist) announceDeletion(conversation.session);
    const failed = (/** @type {Problem} */ problem) =>
      this.#chat.transcript.note(problemView(problem, "The chat was not deleted."));
    this.#queue = this.#queue.then(() => reset(conversation)).catch(failed);
    await Promise.all([this.start(), this.#read()]);
  }

  modelChanged() {
    if (this.#waiting && this.#chat.chooser.ready) this.#take(this.#waiting);
  }

  /**
   * Answer a message for the first time or again, or go on with it after an approval.
   * @param {Reply} reply
   * @param {Answer} [answer]
   */
  async #take(reply, answer) {
    if (this.#run) return;
    const run = { reply, control: new AbortController() };
    const { signal } = run.control;
    this.#run = run;
    this.#waiting = null;
    this.#showPending();
    reply.begin(!answer);
    /** @type {Problem | undefined} */
    let problem;
    await this.#follow(reply, signal, answer).catch((error) => (problem = error));
    const finish = () => {
      if (this.#run !== run) return;
      this.#run = null;
      const how = signal.aborted ? { ending: "cancelled" } : { problem };
      reply.end(how, () => this.#take(reply));
    };
    if (signal.aborted || failedToStart(problem)) {
      if (failedToStart(problem)) this.#started = null;
      finish();
      this.#showPending();
      this.refresh();
      return;
    }
    if (problem) console.error(problem);
    const refreshed = this.#chat.chooser.refresh();
    if (problem) await refreshed;
    await this.#read(finish);
    if (!this.#chat.transcript.get(reply.id)) return; // deleted meanwhile
    if (problem?.name === "DownloadRequired" && !this.#chat.chooser.ready) this.#waiting = reply;
    if (!problem && !this.busy) this.#chat.speak(reply.text);
  }

  /**
   * @param {Reply} reply
   * @param {AbortSignal} signal
   * @param {Answer} [answer]
   */
  async #follow(reply, signal, answer) {
    const { chooser, conversation, options, onEvent } = this.#chat;
    const ready = this.start().then(() => this.#queue);
    await Promise.race([ready, new Promise((wake) => (signal.onabort = wake))]);
    if (chooser.failure) throw chooser.failure;
    const { id, attempt, stored } = reply;
    const turn = { id, attempt, stored, answer, on_device: !chooser.remote };
    const events = streamTurn(reply.question, turn, {
      ...conversation(),
      ...options(),
      approve: (request, { signal }) => this.#askApproval(reply, request, signal),
      consent: (model, { signal }) => {
        this.#chat.speak("May this chat be sent to the cloud?");
        return reply.ask(
          (/** @type {(yes: boolean) => void} */ give) => cloudCard(model, give),
          signal,
        );
      },
      signal,
    });
    for await (const event of events) {
      reply.show(event);
      if (event.type === "notice" && event.kind === "model_dropped") chooser.refresh();
      onEvent(event);
    }
  }

  /**
   * @param {Reply} reply
   * @param {api.ApprovalRequest} request
   * @param {AbortSignal} signal
   * @returns {Promise<api.Approval | false>}
   */
  #askApproval(reply, request, signal) {
    this.#chat.speak(`Approval is needed for ${request.name}.`);
    return reply.ask((give) => approvalCard(request, give), signal);
  }

  /** @param {() => void} [first] Done just before the turns are drawn, or fail to be. */
  #read(first) {
    const { transcript, conversation } = this.#chat;
    const read = async () => {
      const [cleared, which] = [this.#cleared, conversation()];
      const found = await turns(which, transcript.latest?.id).catch((error) => error);
      first?.();
      this.#storeProblem?.remove();
      if (found instanceof Error) this.#report(found);
      else if (cleared === this.#cleared) {
        transcript.update(found.turns, found.whole, (reply, turn) => this.#draw(reply, turn));
        if (transcript.latest?.ending === "running") this.#watch(which);
      }
      this.#showPending();
    };
    this.#queue = this.#queue.then(read).catch(console.error);
    return this.#queue;
  }

  /**
   * A tab that is closed in the middle of a turn announces nothing.
   * @param {api.Conversation} conversation
   */
  async #watch(conversation) {
    if (this.#watching || this.#run) return;
    this.#watching = true;
    await untilFree(conversation).catch(console.error);
    this.#watching = false;
    this.refresh();
  }

  /**
   * @param {Reply} reply
   * @param {ShownTurn} turn
   */
  #draw(reply, turn) {
    if (reply === this.#run?.reply) return;
    reply.restore(turn, turn.can_retry ? () => this.#take(reply) : undefined);
  }

  /** @param {Problem} problem */
  #report(problem) {
    if (failedToStart(problem)) {
      this.#started = null; // the chooser says why
      return;
    }
    this.#storeProblem = problemView(problem);
    this.#chat.transcript.note(this.#storeProblem);
  }

  /**
   * @param {api.ApprovalRequest} request
   * @param {AbortSignal} signal It is aborted when the request no longer waits.
   */
  #denyOnceExpired({ expires }, signal) {
    // If the no could not be delivered, the card is back, and waits for the visitor.
    if (expires === null || expires === this.#expired) return;
    const wait = () => {
      const left = expires * 1000 - Date.now();
      if (signal.aborted) return;
      if (left > 0) return void setTimeout(wait, Math.min(left, 60_000));
      this.#expired = expires;
      this.#paused?.deny();
    };
    setTimeout(wait);
  }

  /** Show the approval that the stored conversation waits for, and say whether the chat is busy. */
  #showPending() {
    const { transcript, chooser, onBusy } = this.#chat;
    const turn = !this.#run && transcript.latest?.pending ? transcript.latest : undefined;
    if (turn?.version !== this.#paused?.version) {
      this.#paused?.control.abort();
      this.#chat.speak("");
      this.#paused = null;
      const reply = turn && transcript.get(turn.id);
      if (reply && turn.pending) {
        const [request, control] = [turn.pending, new AbortController()];
        const give = (/** @type {api.Approval} */ approval) =>
          void this.#take(reply, { request, approval });
        this.#paused = { version: turn.version, control, deny: () => give({ approved: false }) };
        this.#askApproval(reply, request, control.signal).then((given) => given && give(given));
        this.#denyOnceExpired(request, control.signal);
      }
    }
    chooser.lock(Boolean(this.#run));
    const busy = Boolean(this.#run ?? this.#paused);
    if (!busy) for (const wake of this.#onceIdle.splice(0)) wake();
    if (busy === this.busy) return;
    this.busy = busy;
    onBusy(busy);
  }
}
