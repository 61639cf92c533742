// A conversation as the chat shows it. chat_history.py is the other side.

import { which, withAnswers } from "./agent.js";
import { callPython } from "./runtime.js";

/** @import * as api from "./weebill.js" */

/**
 * @typedef {object} ShownTurn
 * @property {string} id
 * @property {string} question In the visitor's own words.
 * @property {ShownEvent[]} events
 * @property {string | null} attempt The id of the last run that worked on it.
 * @property {string} version It changes whenever the turn does.
 * @property {string} ending A stop reason, "running", "unanswered", or "interrupted".
 * @property {import("./chat/problems.js").Problem | null} problem
 * @property {api.ApprovalRequest | null} pending
 * @property {boolean} can_retry
 */

/** @typedef {api.RunEvent | {type: "again"}} ShownEvent `again` begins another answer. */

/** @typedef {{request: api.ApprovalRequest, approval: api.Approval}} Answer */

/**
 * The turns from `since` on or, if that is gone, the `whole` conversation.
 * @param {api.Conversation} conversation
 * @param {string} [since]
 * @returns {Promise<{turns: ShownTurn[], whole: boolean}>}
 */
export const turns = (conversation, since) =>
  callPython("weebill.turns", { agent: conversation.agent, session: which(conversation), since });

/**
 * Resolves once no turn of the conversation is running, in any tab.
 * @param {api.Conversation} conversation
 */
export const untilFree = (conversation) =>
  callPython("weebill.until_free", { session: which(conversation) });

/**
 * Like `stream`, but for one turn: it fails with `SessionConflict` if that is no longer the last.
 * @param {string} input
 * @param {{id: string, attempt: string, stored: boolean, on_device: boolean, answer?: Answer}} turn
 * @param {api.RunOptions & import("./agent.js").Answers} options
 * @returns {AsyncGenerator<api.RunEvent>}
 */
export function streamTurn(input, turn, options) {
  const { agent, deps, language } = options;
  const call = { input, turn, agent, deps, language, session: which(options) };
  return withAnswers("weebill.run", call, options);
}
