// One operation: planned, running or ended.

import { h } from "../core/dom.js";
import { duration } from "../core/format.js";
import { t, word } from "../core/language.js";
import { link } from "../core/route.js";
import { changes } from "./changes.js";
import { badge, code, fault, findings, quiet, table, when } from "./parts.js";
import { outcomeOf } from "./request.js";

/** @param {Operation} operation */
export function headline(operation) {
  return [
    h("span.what", {}, word(operation.action), " ", operation.release && code(operation.release)),
    badge(outcomeOf(operation)),
    h("span.by", {}, `${operation.actor}, `, when(operation.finished ?? operation.started)),
  ];
}

/** @param {Plan} operation */
export function particulars(operation) {
  return [
    operation.error ? fault(operation.error) : operation.message && h("p.message", {}, operation.message),
    steps(operation),
    operation.canary && canary(operation.canary, operation),
    !!operation.changes?.length && changes(operation.changes, { omitted: operation.changes_omitted }),
    operation.routes && routes(operation.routes),
    findings(operation.findings),
    notes(operation),
    logLink(operation),
  ];
}

/** @param {Fault} error its first line has the cause, and the rest is from a log */
export function causeOf(error) {
  return error.message.split("\n")[0].replace(/ The log ends with:$/, "");
}

const triedOutcomes = ["running", "succeeded", "failed", "rolled_back", "down", "interrupted"];

/** @param {Plan} operation */
function logLink({ app, action = "", release, outcome }) {
  const ran = ["deploy", "activate", "rollback", "start", "restart"].includes(action) && triedOutcomes.includes(outcome ?? "");
  return ran && app && release && h("p", {}, h("a", { href: link(app, "logs", { release }) }, t("Log of {0}", release)));
}

/** @param {{meta?: Record<string, string>, allowed?: string[], reason?: string}} noted */
export function notes({ meta = {}, allowed, reason }) {
  const all = Object.entries(meta);
  if (allowed?.length) all.push([t("overrode"), allowed.join(", ")]);
  if (reason) all.push([t("reason"), reason]);
  return all.length > 0 && h("dl.notes", {}, all.map(([name, text]) => [h("dt", {}, name), h("dd.message", {}, text)]));
}

/** @param {NonNullable<Operation["routes"]>} changed */
function routes({ came, went, omitted }) {
  const all = [...came.map((route) => [t("route came"), route]), ...went.map((route) => [t("route went"), route])];
  if (omitted) all.push([t("more routes"), `${omitted}`]);
  return all.length > 0 && h("dl.notes", {}, all.map(([what, route]) => [h("dt", {}, what), h("dd.message", {}, route)]));
}

/** @param {Plan} operation */
function steps({ steps = [] }) {
  return steps.length > 0 && h("ol.steps", {}, steps.map(({ name, seconds }) =>
    h("li", { "aria-current": seconds === 0 && "step" }, h("span", {}, name), h("span.quiet", {}, seconds ? duration(seconds) : t("now")))));
}

/**
 * @param {Canary} report
 * @param {Plan} operation
 */
export function canary(report, { from, release }) {
  /** @type {(name: View, figures: Figures) => View} */
  const row = (name, { requests, errors, p50_seconds, p95_seconds }) => h("tr", {},
    h("th", { scope: "row" }, name),
    h("td", {}, requests.toLocaleString("en")),
    h("td", { class: errors > 0 && "bad" }, requests ? `${errors} (${((100 * errors) / requests).toFixed(1)}%)` : "–"),
    [p50_seconds, p95_seconds].map((seconds) => h("td", {}, requests ? duration(seconds) : "–")));
  return h("div.canary", {},
    h("p.line", {}, h("b", {}, release ? t("Canary with {0}% of the requests", report.percent) : t("Canary on {0}% of the hosts", report.percent)), badge(report.verdict)),
    table(["", t("Requests"), t("Errors"), t("Median"), "95%"], [row([t("old"), " ", code(from)], report.old), row([t("new"), " ", code(release)], report.new)]),
    report.why && quiet(report.why));
}
