// One use of a button: rehearse, confirm, send, and follow to the end.

import { faultOf, get, newKey, post } from "../core/api.js";
import { refresh } from "../core/readings.js";
import { redraw } from "../core/redraw.js";

/**
 * @typedef {object} Attempt
 * @property {Action} action
 * @property {string} key the idempotency key
 * @property {Record<string, string>} values of the action's fields
 * @property {"blocked" | "rehearsing" | "ready" | "sending" | "unknown" | "sent"} stage
 * @property {boolean} shown
 * @property {Plan} [plan]
 * @property {boolean} [replanned] the plan is not the one that was confirmed
 * @property {Input} [sent]
 * @property {Operation} [result]
 * @property {Fault} [error]
 */

const queueTime = "10m";

/** @type {Attempt | undefined} */
export let current;

/** @param {Action} action */
export function begin(action) {
  current = { action, key: newKey(), values: {}, stage: "blocked", shown: true };
  if (action.obstacle) redraw();
  else rehearse(current);
}

/**
 * @param {Attempt} attempt
 * @param {Partial<Attempt>} change
 */
export function advance(attempt, change) {
  Object.assign(attempt, change);
  redraw();
}

/** @param {Attempt} attempt */
export async function rehearse(attempt) {
  const { action, values } = attempt;
  advance(attempt, { stage: "rehearsing", error: undefined, replanned: false });
  try {
    const plan = await (action.rehearse?.() ?? post(action.operation, { ...action.input(values), dry_run: true }));
    advance(attempt, { stage: plan.outcome === "unchanged" ? "blocked" : "ready", plan });
  } catch (error) {
    advance(attempt, { stage: "blocked", plan: undefined, error: faultOf(error) });
  }
}

/**
 * A dialog may have stood open while somebody else deployed, so the plan is made again, and must be the same.
 * @param {Attempt} attempt
 */
export async function confirm(attempt) {
  if (attempt.stage === "unknown") return send(attempt);
  if (attempt.stage !== "ready") return;
  const confirmed = essence(attempt);
  await rehearse(attempt);
  if (attempt.stage !== "ready" || !attempt.shown || attempt !== current) return;
  if (essence(attempt) === confirmed) return send(attempt);
  advance(attempt, { replanned: true });
}

/**
 * Taking a jar back makes a release whose id comes from the time, so ids and wording are left out for that.
 * @param {Attempt} attempt
 */
function essence({ action, values, plan = {} }) {
  const wording = action.input(values).jar ? [] : [plan.release, plan.message];
  return JSON.stringify([plan.from, wording, plan.changes, plan.changes_omitted, plan.findings?.map((finding) => finding.code)]);
}

/** @param {Attempt} attempt */
async function send(attempt) {
  const { action } = attempt;
  const detach = action.bare || action.awaited ? undefined : true;
  const sent = attempt.sent ?? { ...action.input(attempt.values), detach, wait: action.queues ? queueTime : undefined };
  advance(attempt, { stage: "sending", sent, error: undefined });
  try {
    advance(attempt, { result: await post(action.operation, sent, attempt.key), stage: "sent" });
  } catch (thrown) {
    // Without an answer it may have been done. The same request under the same key acts once; a bare one has no such memory.
    const error = faultOf(thrown);
    advance(attempt, { stage: error.code === "no_answer" && !action.bare ? "unknown" : "sent", error, shown: true });
  }
  refresh();
  await followToEnd(attempt);
}

/** @param {Attempt} attempt */
async function followToEnd(attempt) {
  for (let pause = 50; attempt === current && attempt.result && ["queued", "running"].includes(attempt.result.outcome); pause = Math.min(2 * pause, 500)) {
    await new Promise((resume) => setTimeout(resume, pause));
    try {
      const result = await get("operation/get", { id: attempt.result.id });
      // A refusal is in no history, so it must not go unseen.
      advance(attempt, { result, error: undefined, shown: attempt.shown || result.outcome === "refused" });
    } catch (thrown) {
      advance(attempt, { error: faultOf(thrown) });
      if (attempt.error?.code !== "no_answer") break;
    }
  }
  refresh();
}
