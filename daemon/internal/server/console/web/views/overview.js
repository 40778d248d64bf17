import { h } from "../core/dom.js";
import { sentence, t } from "../core/language.js";
import { link } from "../core/route.js";
import { openRequests } from "./approvals.js";
import { findingsOf, withRemedies } from "./health.js";
import { operations } from "./history.js";
import { layers } from "./layers.js";
import { answer, card, quiet, when } from "./parts.js";
import { selfCheck } from "./summary.js";

/**
 * @param {Whoami} me
 * @param {AppStatus} app
 */
export function overview(me, app) {
  const check = selfCheck(app);
  const all = findingsOf(app, check.data?.findings ?? []);
  const checked = check.data && h("span.quiet", {}, sentence("checked {0}", when(check.data.checked_at)));
  const verdict = all.length === 0 && !check.stale && checked && h("span.quiet", {}, app.in_progress ? t("may be about to change") : t("no findings"), ", ", checked);
  return h("div.overview", {},
    h("div.stack", {},
      all.length > 0 && card(t("Findings"), checked, withRemedies(me, app, all)),
      card(t("Declared and loaded"), verdict,
        answer(check, (report) => (report.release || report.class_path.length ? layers(me, app, report) : quiet(t("There is no release and no JVM yet.")))))),
    h("div.stack", {},
      openRequests(me, app),
      card(t("Latest"), h("a", { href: link(app.name, "history") }, t("History")), operations(app, 7))));
}
