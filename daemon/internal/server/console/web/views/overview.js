import { h } from "../core/dom.js";
import { link } from "../core/route.js";
import { openRequests } from "./approvals.js";
import { operations } from "./history.js";
import { layers } from "./layers.js";
import { answer, card, findings, quiet, when } from "./parts.js";
import { selfCheck } from "./summary.js";

const severities = ["error", "warning", "info"];

/**
 * @param {Whoami} me
 * @param {AppStatus} app
 */
export function overview(me, app) {
  const check = selfCheck(app);
  // An operation that the status knows stands above the page already.
  const ofCheck = (check.data?.findings ?? []).filter((one) => one.code !== "operation_in_progress" || !app.in_progress);
  const ofStatus = app.findings.filter((one) => !ofCheck.some((other) => other.code === one.code && other.path === one.path));
  const all = [...ofStatus, ...ofCheck].sort((a, b) => severities.indexOf(a.severity) - severities.indexOf(b.severity));
  const checked = check.data && h("span.quiet", {}, "checked ", when(check.data.checked_at));
  return h("div.overview", {},
    h("div.stack", {},
      all.length > 0 && card("Findings", checked, findings(all)),
      card("Declared and loaded", all.length === 0 && !check.stale && checked && h("span.quiet", {}, app.in_progress ? "may be about to change, " : "no findings, ", checked),
        answer(check, (report) => (report.release || report.class_path.length ? layers(me, app, report) : quiet("There is no release and no JVM yet."))))),
    h("div.stack", {},
      openRequests(me, app),
      card("Latest", h("a", { href: link(app.name, "history") }, "History"), operations(app, 7))));
}
