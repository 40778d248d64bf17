// The operation that runs now, whoever began it.

import { button } from "../actions/button.js";
import { decide, phaseOf } from "../actions/catalog.js";
import { h } from "../core/dom.js";
import { secondsSince, span } from "../core/format.js";
import { link } from "../core/route.js";
import { particulars } from "./operation.js";
import { code } from "./parts.js";

/**
 * @param {Whoami} me
 * @param {AppStatus} app
 * @param {Operation} operation
 */
export function progress(me, app, operation) {
  return h("section.card.progress", { "aria-label": "Under way" },
    h("header", {},
      h("h2", {}, operation.action, operation.release && [" of ", code(operation.release)]),
      h("span.quiet", {}, `by ${operation.actor}, for ${span(secondsSince(operation.started))} · `, h("a", { href: link(app.name, "logs") }, "Log")),
      phaseOf(app) && h("div.buttons", {}, button(decide(me, app, operation, "abort")), button(decide(me, app, operation, "promote")))),
    h("div.columns", {}, particulars(operation)));
}
