// One operation: planned, running or ended.

import { h } from "../core/dom.js";
import { duration } from "../core/format.js";
import { changes } from "./changes.js";
import { badge, code, fault, findings, quiet, table, when } from "./parts.js";

/** @param {Operation} operation */
export function headline(operation) {
  return [
    h("span.what", {}, operation.action, " ", operation.release && code(operation.release)),
    badge(operation.outcome),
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
  ];
}

/** @param {{meta?: Record<string, string>, allowed?: string[], reason?: string}} noted */
export function notes({ meta = {}, allowed, reason }) {
  const all = Object.entries(meta);
  if (allowed?.length) all.push(["overrode", allowed.join(", ")]);
  if (reason) all.push(["reason", reason]);
  return all.length > 0 && h("dl.notes", {}, all.map(([name, text]) => [h("dt", {}, name), h("dd.message", {}, text)]));
}

/** @param {NonNullable<Operation["routes"]>} changed */
function routes({ came, went, omitted }) {
  const all = [...came.map((route) => ["route came", route]), ...went.map((route) => ["route went", route])];
  if (omitted) all.push(["more routes", `${omitted}`]);
  return all.length > 0 && h("dl.notes", {}, all.map(([what, route]) => [h("dt", {}, what), h("dd.message", {}, route)]));
}

/** @param {Plan} operation */
function steps({ steps = [] }) {
  return steps.length > 0 && h("ol.steps", {}, steps.map(({ name, seconds }) =>
    h("li", { "aria-current": seconds === 0 && "step" }, h("span", {}, name), h("span.quiet", {}, seconds ? duration(seconds) : "now"))));
}

/**
 * @param {Canary} report
 * @param {Plan} operation
 */
function canary(report, { from, release }) {
  /** @type {(name: View, figures: Figures) => View} */
  const row = (name, { requests, errors, p50_seconds, p95_seconds }) => h("tr", {},
    h("th", { scope: "row" }, name),
    h("td", {}, requests.toLocaleString("en")),
    h("td", { class: errors > 0 && "bad" }, requests ? `${errors} (${((100 * errors) / requests).toFixed(1)}%)` : "–"),
    [p50_seconds, p95_seconds].map((seconds) => h("td", {}, requests ? duration(seconds) : "–")));
  return h("div.canary", {},
    h("p.line", {}, h("b", {}, `Canary with ${report.percent}% of the requests`), badge(report.verdict)),
    table(["JVM", "Requests", "Errors", "Median", "95%"], [row(["old ", code(from)], report.old), row(["new ", code(release)], report.new)]),
    report.why && quiet(report.why));
}
