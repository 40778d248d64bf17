// Draws the current attempt as a modal dialog.

import { h, valueOf } from "../core/dom.js";
import { sentence, t, word } from "../core/language.js";
import { changes, diff } from "../views/changes.js";
import { particulars } from "../views/operation.js";
import { badge, code, fault, findings, fold, quiet } from "../views/parts.js";
import { advance, confirm, current, rehearse } from "./attempt.js";

/** @typedef {import("./attempt.js").Attempt} Attempt */

/**
 * @param {Whoami} me
 * @param {AppStatus[]} apps
 */
export function confirmation(me, apps) {
  const attempt = current;
  if (!attempt) return null;
  const { action, stage, result, error } = attempt;
  const { app } = action.input(attempt.values);
  const [refusal, status] = [error ?? result?.error, apps.find(({ name }) => name === app)];
  const asking = !action.obstacle && !attempt.sent;
  const queues = action.queues && (stage === "ready" || result?.outcome === "queued");
  const ahead = queues && status?.in_progress;
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    confirm(attempt);
  };
  const close = () => advance(attempt, { shown: false });
  return h("dialog", { key: attempt.key, "aria-labelledby": "question", oncancel: close, onclose: keepFocusInPage, ondrawn: (event) => show(event, attempt) },
    attempt.shown && h("form", { onsubmit },
      h("header", {}, h("h2", { id: "question" }, action.title), quiet(sentence("{0} on {1}, as {2}", h("b", {}, app), h("b", {}, me.host), me.actor))),
      h("div.stack", {},
        h("div.stack", { role: "status" },
          action.obstacle && h("p.notice.warn", {}, action.obstacle),
          ahead && ahead.id !== result?.id && h("div.notice.warn.stack", {},
            h("p", {}, t("This takes its turn behind what is under way: {0} {1}", word(ahead.action), ahead.release)),
            ahead.changes && action.input({}).release && [
              h("p", {}, t("The plan below is from before that. Going to {0} would also undo these changes:", action.input({}).release)), changes(ahead.changes)]),
          attempt.replanned && h("p.notice.warn", {}, t("Something has changed since you opened this, and nothing was done. This is what would happen now.")),
          stage === "unknown" && h("p.notice.warn", {}, t("It is not known whether this was done. Sending it again is safe: it acts only once.")),
          error && fault(error),
          refusal && status && action.remedy?.(refusal, status),
          stage === "rehearsing" && !attempt.plan && quiet(t("Checking what would change…")),
          stage === "sending" && quiet(t("Sent; waiting for the answer…")),
          result?.outcome && !error && h("p", {}, badge(result.outcome))),
        result ? h("div.answer", { class: error && "stale" }, particulars(result)) : attempt.plan && preview(me, app, attempt.plan),
        asking && (attempt.plan || Object.keys(attempt.values).length > 0) && action.fields.map((one) => field(attempt, one))),
      h("footer.buttons", {},
        h("button", { type: "button", autofocus: true, onclick: close }, asking && stage !== "blocked" ? t("Cancel") : t("Close")),
        (stage === "unknown" || (asking && stage !== "blocked")) &&
          h("button", { class: action.tone ?? "primary", "aria-disabled": stage === "rehearsing" && "true" }, stage === "unknown" ? t("Send again") : action.label))));
}

/**
 * @param {Event} event
 * @param {Attempt} attempt
 */
function show(event, attempt) {
  const dialog = /** @type {HTMLDialogElement} */ (event.target);
  if (attempt.shown && !dialog.open) dialog.showModal();
  if (!attempt.shown && dialog.open) dialog.close();
  // The confirming button goes once it is pressed.
  if (dialog.open && document.activeElement === document.body) /** @type {HTMLElement} */ (dialog.querySelector("[autofocus]")).focus();
}

/** The browser gives the focus back to the button that was pressed, if that is still there. */
function keepFocusInPage() {
  if (document.activeElement === document.body) document.querySelector("main")?.focus({ preventScroll: true });
}

/**
 * @param {Whoami} me
 * @param {string} app
 * @param {Plan} plan
 */
function preview(me, app, plan) {
  const { from, release, approval } = plan;
  const listed = plan.changes ?? approval?.changes ?? [];
  const moves = from && release && from !== release && plan.changes && me.scopes.includes("read");
  return h("div.stack", {},
    h("p.plan.message", {}, plan.outcome === "unchanged" ? t("Nothing to do: {0}", plan.message) : t("This {0}", plan.message)),
    moves && quiet(sentence("Active now: {0}", code(from))),
    findings(plan.findings),
    changes(listed, { omitted: plan.changes_omitted, wholeDigests: !!approval }),
    moves && current?.action.input({}).release && fold(`plan ${app} ${from} ${release}`, t("Classes and API"), () => diff(app, from, release)));
}

/**
 * @param {Attempt} attempt
 * @param {Field} field
 */
function field(attempt, { name, label, required, choices }) {
  /** @param {Event} event */
  const oninput = (event) => {
    attempt.values[name] = valueOf(event).trim();
    if (choices && attempt.stage !== "rehearsing") rehearse(attempt); // a choice can change the plan
  };
  return h("label.field", { key: name }, h("span", {}, label, !required && !choices && h("span.quiet", {}, " ", t("(optional)"))),
    choices ? h("select", { name, oninput }, choices.map(([value, text]) => h("option", { value }, text))) : h("input", { name, required, autocomplete: "off", oninput }));
}
