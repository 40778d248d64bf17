// What stands above every page of an app: is it well, what is under way, and the way back.

import { button } from "../actions/button.js";
import { freeze, rollBack, unfreeze } from "../actions/catalog.js";
import { h } from "../core/dom.js";
import { absolute } from "../core/format.js";
import { count, sentence, t, word } from "../core/language.js";
import { read } from "../core/readings.js";
import { link } from "../core/route.js";
import { health } from "./health.js";
import { causeOf, headline, particulars } from "./operation.js";
import { badge, code, fold, when } from "./parts.js";
import { progress } from "./progress.js";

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
  if (app.in_progress) return badge(t("{0} under way", word(app.in_progress.action)), "busy");
  if (!report || report.release !== app.active) return badge("checking", "plain");
  if (!report.ok) return app.pid > 0 && h("a", { href: link(app.name, "overview") }, t("Findings"));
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
    h("section.summary", { "aria-label": t("Summary") },
      h("div", {},
        h("div.line", {},
          h("h1", {}, app.name, " ", h("span.release", {}, app.active)),
          h("span.line", { role: "status" }, badge(...health(app, stale)), checkBadge(app, stale))),
        h("p.facts", {},
          change && h("span", {}, sentence("{0} by {1}, {2}", word(change.action), change.actor, when(change.finished ?? change.started))),
          h("span", {}, t("strategy {0}", app.strategy)),
          app.pid > 0 && h("span", {}, `pid ${app.pid}`, app.serving && app.serving !== app.active && [" ", sentence("runs {0}", code(app.serving))]),
          app.restarts > 0 && h("span", {}, count(app.restarts, "{0} restart", "{0} restarts")),
          beside && h("span", {}, `${word(beside.role)} `, code(beside.release), `, pid ${beside.pid}`))),
      h("div.buttons", {}, button(app.freeze ? unfreeze(me, app) : freeze(me, app)), button(rollBack(me, app, app.previous)))),
    app.problem && h("p.notice.message", { class: app.stopped || app.in_progress ? "warn" : "bad" }, app.problem),
    app.freeze && h("p.notice.busy", {},
      h("b", {}, t("Frozen:"), " "), h("bdi.message", {}, app.freeze.reason),
      h("span.quiet", {}, ` · ${app.freeze.actor}, `, when(app.freeze.since), " · ",
        app.freeze.until && t("until {0}", absolute(app.freeze.until)) + " · ", t("Rollbacks go on."))),
    app.in_progress && progress(me, app, app.in_progress),
    failure && !app.in_progress && h("div.notice", { class: failure.outcome === "down" ? "bad" : "warn" },
      failure.error && h("p.message.cause", {}, causeOf(failure.error)),
      fold(`failure ${failure.id}`, [h("b", {}, t("Last attempt")), headline(failure)], () => particulars(failure))),
  ];
}
