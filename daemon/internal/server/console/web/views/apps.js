// All the apps of the host, the worst first.

import { button } from "../actions/button.js";
import { rollBack } from "../actions/catalog.js";
import { h } from "../core/dom.js";
import { count, sentence, t, word } from "../core/language.js";
import { link } from "../core/route.js";
import { byUrgency, findingsOf, health, withRemedies } from "./health.js";
import { causeOf } from "./operation.js";
import { badge, code, quiet, when } from "./parts.js";

/**
 * @param {Whoami} me
 * @param {AppStatus[]} apps
 * @param {boolean} stale
 */
export function allApps(me, apps, stale) {
  return h("div.stack", {}, h("h1", {}, t("All apps")), byUrgency(apps).map((app) => entry(me, app, stale)));
}

/**
 * @param {Whoami} me
 * @param {AppStatus} app
 * @param {boolean} stale
 */
function entry(me, app, stale) {
  const { name, self_check: check, in_progress: running, last_failure: failure, last_change: change } = app;
  const [state, tone] = health(app, stale);
  const found = findingsOf(app, check?.findings ?? []).filter((finding) => finding.severity !== "info");
  return h("section.card.app", { key: name, class: tone, "aria-label": name },
    h("div.line", {},
      h("h2", {}, h("a", { href: link(name, "overview") }, name)), code(app.active), badge(state, tone),
      running && badge(t("{0} under way", word(running.action)), "busy"),
      app.freeze && badge("frozen", "busy"),
      !!app.approvals?.length && h("a", { href: link(name, "approvals") }, count(app.approvals.length, "{0} request for approval", "{0} requests for approval")),
      h("span.by", {},
        change && [`${word(change.action)} · ${change.actor}, `, when(change.finished ?? change.started), " · "],
        check ? sentence("checked {0}", when(check.checked_at)) : t("not checked yet")),
      tone === "bad" && app.previous && button(rollBack(me, app, app.previous), "small")),
    app.problem && !found.some((finding) => finding.message === app.problem) && h("p.message", {}, app.problem),
    failure?.error && !running && h("p.message", {}, badge(failure.outcome), " ", causeOf(failure.error)),
    withRemedies(me, app, found),
    !!check?.findings_omitted && quiet(h("a", { href: link(name, "overview") }, count(check.findings_omitted, "{0} more finding", "{0} more findings"))));
}
