// What stands above every page of an app: is it well, what is under way, and the way back.

import { button } from "../actions/button.js";
import { freeze, rollBack, unfreeze } from "../actions/catalog.js";
import { h } from "../core/dom.js";
import { absolute } from "../core/format.js";
import { count } from "../core/language.js";
import { read } from "../core/readings.js";
import { link } from "../core/route.js";
import { headline, particulars } from "./operation.js";
import { badge, code, fold, when } from "./parts.js";
import { progress } from "./progress.js";

/**
 * @param {AppStatus} app
 * @param {boolean} stale
 * @returns {[string, Tone]}
 */
export function health(app, stale) {
  if (stale) return ["unknown", "plain"];
  if (app.healthy) return app.findings.some((finding) => finding.severity === "error") ? ["needs attention", "warn"] : ["healthy", "good"];
  if (app.stopped) return ["stopped", "warn"];
  return [app.pid ? "unhealthy" : "not running", "bad"];
}

/** @param {AppStatus} app */
export function selfCheck(app) {
  return read("selfcheck", { app: app.name }, 5000);
}

/**
 * @param {AppStatus} app
 * @param {boolean} stale
 */
function checkBadge(app, stale) {
  const { data: report, stale: old } = selfCheck(app);
  if (stale || old) return badge("self-check unknown", "plain");
  if (app.in_progress) return badge(`${app.in_progress.action} under way`, "busy");
  if (!report || report.release !== app.active) return badge("checking", "plain");
  if (!report.ok) return h("a", { href: link(app.name, "overview") }, badge("self-check fails", "bad"));
  return app.active ? badge("loaded as declared", "good") : badge("only watched", "plain");
}

/**
 * @param {Whoami} me
 * @param {AppStatus} app
 * @param {boolean} stale
 */
export function summary(me, app, stale) {
  const { beside, last_change: change, last_failure: failure } = app;
  return [
    h("section.summary", { "aria-label": "Summary" },
      h("div", {},
        h("div.line", {}, h("h1", {}, app.name, " ", h("span.release", {}, app.active)), h("span.line", { role: "status" }, badge(...health(app, stale)), checkBadge(app, stale))),
        h("p.facts", {},
          change && h("span", {}, `${change.action} by ${change.actor}, `, when(change.finished ?? change.started)),
          h("span", {}, `strategy ${app.strategy}`),
          app.pid > 0 && h("span", {}, `pid ${app.pid}`, app.serving && app.serving !== app.active && [" runs ", code(app.serving)]),
          app.restarts > 0 && h("span", {}, count(app.restarts, "{0} restart", "{0} restarts")),
          beside && h("span", {}, `${beside.role} `, code(beside.release), `, pid ${beside.pid}`))),
      h("div.buttons", {}, button(app.freeze ? unfreeze(me, app) : freeze(me, app)), button(rollBack(me, app, app.previous)))),
    app.problem && h("p.notice.message", { class: app.stopped || app.in_progress ? "warn" : "bad" }, app.problem),
    app.freeze && h("p.notice.busy", {},
      h("b", {}, "Frozen: "), h("bdi.message", {}, app.freeze.reason),
      h("span.quiet", {}, ` · ${app.freeze.actor}, `, when(app.freeze.since), app.freeze.until && `, until ${absolute(app.freeze.until)}`, ". Rollbacks go on.")),
    app.in_progress && progress(me, app, app.in_progress),
    failure && !app.in_progress && h("div.notice", { class: failure.outcome === "down" ? "bad" : "warn" },
      fold(`failure ${failure.id}`, [h("b", {}, "Last attempt"), headline(failure)], () => particulars(failure))),
  ];
}
