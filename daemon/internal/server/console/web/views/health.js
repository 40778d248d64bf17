// How an app is doing, in a word and as findings with their remedies.

import { button } from "../actions/button.js";
import { remedies } from "../actions/catalog.js";
import { h } from "../core/dom.js";
import { findings } from "./parts.js";

const severities = ["error", "warning", "info"];

/** @type {Tone[]} */
const worstFirst = ["bad", "warn", "busy", "plain", "good"];

/**
 * @param {AppStatus} app
 * @param {boolean} stale
 * @returns {[string, Tone]}
 */
export function health(app, stale) {
  if (stale) return ["unknown", "plain"];
  if (app.stopped) return ["stopped", "warn"];
  if (!app.healthy && app.in_progress) return ["changing", "busy"];
  if (!app.healthy) return [app.pid ? "unhealthy" : "not running", "bad"];
  if (app.self_check?.ok === false) return ["self-check fails", "bad"];
  if (app.findings.some((finding) => finding.severity === "error")) return ["needs attention", "warn"];
  return ["healthy", app.self_check ? "good" : "plain"];
}

/**
 * What waits for a person, or has just failed, comes before what is merely well.
 * @param {AppStatus[]} apps
 */
export function byUrgency(apps) {
  /** @param {AppStatus} app */
  const rank = (app) => 2 * worstFirst.indexOf(health(app, false)[1]) - (app.approvals?.length || app.last_failure || app.in_progress ? 3 : 0);
  return [...apps].sort((a, b) => Number(isBad(b)) - Number(isBad(a)) || rank(a) - rank(b) || a.name.localeCompare(b.name));
}

/** @param {AppStatus} app */
export function isBad(app) {
  return health(app, false)[1] === "bad";
}

/**
 * The findings of the status and of a self-check, each once, the worst first.
 * @param {AppStatus} app
 * @param {Finding[]} checked
 */
export function findingsOf(app, checked) {
  // An operation that the status knows is shown as such.
  const ofCheck = checked.filter((one) => one.code !== "operation_in_progress" || !app.in_progress);
  const ofStatus = app.findings.filter((one) => !ofCheck.some((other) => other.code === one.code && other.path === one.path));
  return [...ofStatus, ...ofCheck].sort((a, b) => severities.indexOf(a.severity) - severities.indexOf(b.severity));
}

/**
 * @param {Whoami} me
 * @param {AppStatus} app
 * @param {Finding[]} list
 */
export function withRemedies(me, app, list) {
  return findings(list, ({ hint }) => h("span.buttons", {}, remedies(me, app, [hint]).map((action) => button(action, "small"))));
}
