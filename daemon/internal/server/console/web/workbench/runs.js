// Starts a workspace's jobs, and follows the one that the page shows.

import { faultOf, get, newKey } from "../core/api.js";
import { follow, read, refresh } from "../core/readings.js";
import { redraw } from "../core/redraw.js";
import { send } from "./calls.js";

/**
 * One press of a button.
 * @typedef {object} Run
 * @property {"compile" | "test" | "package" | "deploy"} operation
 * @property {{workspace: string, app?: string, dry_run?: boolean, expect?: string, ship?: string[]}} input
 * @property {string} key the idempotency key
 * @property {SourceStamp} [stamp] of the sources, just before
 * @property {string} [id] the job's, once it has one
 * @property {Fault} [error]
 */

/** @typedef {{run?: Run, reading?: Reading<Job>}} Shown */

/** @type {Map<string, Run>} the last of each workspace */
const runs = new Map();

/**
 * @param {Run["operation"]} operation
 * @param {Run["input"]} input
 */
export function start(operation, input) {
  const run = { operation, input, key: newKey() };
  runs.set(input.workspace, run);
  submit(run);
}

/** @param {Run} run acts once, however often it is submitted */
export async function submit(run) {
  run.error = undefined;
  redraw();
  try {
    run.stamp ??= await get("workspace/stamp", { workspace: run.input.workspace });
    run.id = (await send(run.operation, { ...run.input, detach: true }, run.key)).id;
  } catch (thrown) {
    run.error = faultOf(thrown);
  }
  refresh();
}

/** @param {Run} run */
export async function cancel(run) {
  try {
    await send("job/cancel", { id: run.id });
  } catch (thrown) {
    run.error = faultOf(thrown);
  }
  refresh();
}

/** @param {Job} job */
export function hasEnded(job) {
  return job.outcome !== "queued" && job.outcome !== "running";
}

/**
 * The page's own last run, or else the workspace's last job, whoever has started it.
 * @param {Bench} bench
 * @returns {Shown}
 */
export function shownJob({ workspace }) {
  const run = runs.get(workspace);
  const id = run ? run.id : read("job/list", {}, 5000).data?.jobs.filter((job) => job.workspace === workspace).at(-1)?.id;
  if (!id) return { run };
  return { run, reading: follow(`workbench job ${id}`, 500, async (last) => (last && hasEnded(last) ? last : get("job/get", { id }))) };
}

/**
 * Tells whether the sources are still those that the job saw.
 * @param {Bench} bench
 * @param {Run} run
 * @param {Job} job
 */
export function isCurrent({ stamp }, run, job) {
  return stamp.data?.stamp === (job.stamp ?? run.stamp?.stamp);
}

/**
 * @param {Bench} bench
 * @param {Shown} shown
 * @returns {Marks | undefined}
 */
export function marksOf(bench, { run, reading }) {
  const job = reading?.data;
  return run && job && hasEnded(job) ? { id: job.id, diagnostics: job.diagnostics ?? [], current: isCurrent(bench, run, job) } : undefined;
}
