// The requests for approval. A vote is cast only below all that would go live.

import { button } from "../actions/button.js";
import { decide, phaseOf, rollBack, takeBack } from "../actions/catalog.js";
import { approve, reject, ship } from "../actions/votes.js";
import { get } from "../core/api.js";
import { h } from "../core/dom.js";
import { sentence, t } from "../core/language.js";
import { follow, read } from "../core/readings.js";
import { redraw } from "../core/redraw.js";
import { link } from "../core/route.js";
import { changes } from "./changes.js";
import { answer, card, code, findings, fold, quiet } from "./parts.js";
import { heading, origins, risks, standing, unanswered, votes } from "./request.js";

const pageSize = 20;
let shown = pageSize;

/** @type {Map<string, string | undefined>} what each request asked for when the reader began on it */
const begun = new Map();

/** @type {(app: string, all: boolean) => Reading<Answers["approval/list"]>} */
const list = (app, all) => read("approval/list", { app, all }, 3000);

/** @type {(request: Approval) => Change[]} */
const wholeOf = (request) => [...(request.changes ?? []), ...(request.extent?.others ?? [])];

/** @type {(request: Approval, ...body: View[]) => View} */
const article = (request, ...body) => h("article.request", { key: request.id, "aria-label": t("Request for {0}", request.release) }, body);

/**
 * @param {Whoami} me
 * @param {string} name
 * @param {AppStatus} [app] is unknown to a token that may only approve
 */
export function approvals(me, name, app) {
  return card(t("Requests for approval"), null,
    answer(list(name, false), (found) => {
      const open = [...(found.approvals ?? [])].sort((a, b) => Number(a.state === "rejected") - Number(b.state === "rejected"));
      return [open.every((one) => one.state === "rejected") && quiet(t("Nothing waits for approval.")), open.map((one) => openRequest(me, name, one, app))];
    }),
    fold(`approvals ${name}`, t("Earlier requests"), () => answer(list(name, true), (found) => earlier(me, found.approvals ?? [], app))));
}

/**
 * An approved request stays, since it still waits for somebody to activate it.
 * @param {Whoami} me
 * @param {AppStatus} app
 */
export function openRequests(me, app) {
  const { data, stale } = list(app.name, false);
  const open = ((!stale && data?.approvals) || app.approvals || []).filter((one) => one.state !== "rejected");
  const href = link(app.name, "approvals");
  return open.length > 0 && card(t("Approvals"), h("a", { href }, t("All requests")), open.map((one) => article(one,
    h("div.line", {}, heading(one)), standing(one), votes(one),
    h("div.buttons", {}, h("a", { href }, t("Review {0}", one.release)), !unanswered(one) && button(ship(me, app, one))))));
}

/**
 * A review is asked for once, and again when the request, the active release or what is rejected is another.
 * @param {string} app
 * @param {Approval} request
 * @param {string} [path]
 * @returns {Reading<Answers["approval/review"]>}
 */
function reviewOf(app, { id, review, against }, path) {
  const rejected = list(app, false).data?.approvals?.filter((one) => one.state === "rejected").map((one) => one.id);
  return follow(`review ${app} ${review} ${against} ${path} ${rejected}`, Infinity, () => get("approval/review", { app, request: id, path }));
}

/**
 * @param {Whoami} me
 * @param {string} name
 * @param {Approval} request
 * @param {AppStatus | undefined} app
 */
function openRequest(me, name, request, app) {
  const review = reviewOf(name, request);
  const key = `${name} ${request.id}`;
  if (!begun.has(key)) begun.set(key, request.review);
  const approved = request.state === "approved";
  const changed = !approved && begun.get(key) !== request.review && t("This request has changed since you opened it. Read it again before you approve it.");
  const unread = changed || (review.data?.review === request.review ? undefined : t("The card does not show all that would go live yet."));
  const onclick = () => {
    begun.set(key, request.review);
    redraw();
  };
  return article(request,
    h("div.line", {}, heading(request)), standing(request), risks(request),
    answer(review, (found) => [
      found.findings.length ? section(t("Findings"), findings(found.findings)) : quiet(t("The gate has found nothing.")),
      section(found.against ? sentence("Changes from {0}", code(found.against)) : t("Changes"),
        changes(found.changes, { wholeDigests: true, whole: (path) => reviewOf(name, request, path) })),
    ]),
    origins(request, wholeOf(request)),
    section(t("Votes"), votes(request)),
    changed && h("p.notice.warn.line", { role: "alert" }, changed, h("button.small", { type: "button", onclick }, t("I have read it"))),
    h("div.buttons", {},
      button(reject(me, name, request, (now) => undoNow(me, now, request.id))),
      approved ? app && button(ship(me, app, request)) : button(approve(me, name, request, unread))),
    quiet(sentence("request {0}", code(request.id))));
}

/** @type {(title: View, body: View) => View} */
const section = (title, body) => h("section", {}, h("h4", {}, title), body);

/**
 * @param {Whoami} me
 * @param {Approval[]} all
 * @param {AppStatus | undefined} app
 */
function earlier(me, all, app) {
  const done = all.filter((one) => !one.review).reverse();
  const onclick = () => {
    shown += pageSize;
    redraw();
  };
  return done.length === 0 ? quiet(t("There are none.")) : [
    done.slice(0, shown).map((one) => article(one,
      h("div.line", {}, heading(one)), standing(one), votes(one),
      fold(`request ${one.id}`, t("What it changed"), () => [risks(one), changes(wholeOf(one), { wholeDigests: true }), origins(one, wholeOf(one))]),
      app && one.in_service && one.shipped === app.active && undo(me, app, one))),
    done.length > shown && h("p", {}, h("button", { type: "button", onclick }, t("Show earlier"))),
  ];
}

/**
 * @param {Whoami} me
 * @param {AppStatus} app
 * @param {string} id of a request whose rejection has come too late
 */
function undoNow(me, app, id) {
  if (phaseOf(app) && app.in_progress?.approval?.id === id) return h("div.buttons", {}, button(decide(me, app, app.in_progress, "abort")));
  const request = list(app.name, true).data?.approvals?.find((one) => one.id === id);
  return request?.in_service && undo(me, app, request);
}

/**
 * What others have shipped since stays.
 * @param {Whoami} me
 * @param {AppStatus} app
 * @param {Approval} request
 */
function undo(me, app, request) {
  const jars = (request.changes ?? []).flatMap(({ from, to }) => to ?? from ?? []).filter((file) => !file.path.startsWith("nested/"));
  const actions = request.shipped === app.active ? [rollBack(me, app, app.previous)] : jars.map((jar) => takeBack(me, app, jar));
  return h("div.buttons", {}, actions.map((action) => button({ ...action, label: action.title })));
}
