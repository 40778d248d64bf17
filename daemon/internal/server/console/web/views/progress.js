// The operation that runs now, whoever began it.

import { button } from "../actions/button.js";
import { decide, phaseOf } from "../actions/catalog.js";
import { h } from "../core/dom.js";
import { secondsSince, span } from "../core/format.js";
import { sentence, t, word } from "../core/language.js";
import { charts } from "./charts.js";
import { particulars } from "./operation.js";
import { code } from "./parts.js";

/**
 * @param {Whoami} me
 * @param {AppStatus} app
 * @param {Operation} operation
 */
export function progress(me, app, operation) {
  return h("section.card.progress", { "aria-label": t("Under way") },
    h("header", {},
      h("h2", {}, operation.release ? sentence("{0} of {1}", word(operation.action), code(operation.release)) : word(operation.action)),
      h("span.quiet", {}, t("by {0}, for {1}", operation.actor, span(secondsSince(operation.started)))),
      phaseOf(app) && h("div.buttons", {}, button(decide(me, app, operation, "abort")), button(decide(me, app, operation, "promote")))),
    phaseOf(app) && charts(app.name),
    h("div.columns", {}, particulars(operation)));
}
