import { button } from "../actions/button.js";
import { activate } from "../actions/catalog.js";
import { vote } from "../actions/votes.js";
import { h } from "../core/dom.js";
import { read } from "../core/readings.js";
import { link } from "../core/route.js";
import { changes, diff } from "./changes.js";
import { answer, badge, card, code, fold, quiet, when } from "./parts.js";

/** @type {(app: string, all: boolean) => Reading<Answers["approval/list"]>} */
const list = (app, all) => read("approval/list", { app, all }, 3000);

/**
 * @param {Whoami} me
 * @param {string} name
 * @param {AppStatus} [app] is unknown to a token that may only approve
 */
export function approvals(me, name, app) {
  const current = list(name, false);
  const earlier = () => answer(list(name, true), (found) => {
    const done = (found.approvals ?? []).filter((one) => !current.data?.approvals?.some((other) => other.id === one.id));
    return done.length ? done.map((one) => request(one, null)).reverse() : quiet("There are none.");
  });
  return card("Requests for approval", null,
    answer(current, (found) => (found.approvals?.length ? found.approvals.map((one) => request(one, choices(me, name, one, app))) : quiet("Nothing waits for approval."))),
    fold(`approvals ${name}`, "Earlier requests", earlier));
}

/**
 * An approved request stays, since it still waits for somebody to activate it.
 * @param {Whoami} me
 * @param {AppStatus} app
 */
export function openRequests(me, app) {
  const { data, stale } = list(app.name, false);
  const open = ((!stale && data?.approvals) || app.approvals || []).filter((one) => one.state !== "rejected");
  return open.length > 0 && card("Approvals", h("a", { href: link(app.name, "approvals") }, "All requests"),
    open.map((one) => request(one, choices(me, app.name, one, app), false)));
}

/**
 * @param {Whoami} me
 * @param {string} name
 * @param {Approval} approval
 * @param {AppStatus | undefined} app
 */
function choices(me, name, approval, app) {
  const { release, state } = approval;
  return [
    app?.active && fold(`request ${approval.id}`, `Classes and API, against ${app.active}`, () => diff(name, app.active, release)),
    h("div.buttons", {},
      button(vote(me, name, approval, "reject")),
      state === "approved" ? app && button({ ...activate(me, app, release), tone: "primary" }) : button(vote(me, name, approval, "approve"))),
  ];
}

/**
 * @param {Approval} approval
 * @param {View} choices
 */
function request(approval, choices, wholeDigests = true) {
  const open = approval.state === "waiting" || approval.state === "escalated";
  return h("article.request", { key: approval.id, "aria-label": `Request for ${approval.release}` },
    h("div.line", {}, h("h3.release", {}, approval.release), badge(approval.state), h("span.quiet", {}, `${approval.authors?.join(", ")}, `, when(approval.requested))),
    h("p.facts", {},
      open && !!approval.awaits?.length && h("span", {}, "awaits ", h("b", {}, approval.awaits.join(", "))),
      open && approval.escalates && h("span", {}, approval.state === "escalated" ? "escalated " : "escalates ", when(approval.escalates)),
      wholeDigests && h("span", {}, "request ", code(approval.id))),
    changes(approval.changes ?? [], { wholeDigests }),
    approval.evidence?.map(evidence),
    approval.votes?.map((cast) => h("p.line", { key: cast.actor },
      badge(cast.approve ? "approved" : "rejected"), h("span.quiet", {}, `${cast.actor}, `, when(cast.at)), h("bdi.message", {}, cast.comment))),
    choices);
}

/** @param {Evidence} built */
function evidence({ job, jars, tests, commit, writers, notes, diff: patch }) {
  return h("div", { key: job },
    h("p.facts", {},
      h("span", {}, "built ", code(jars?.map((jar) => jar.path).join(", ") ?? "")),
      tests && h("span", {}, "tests ", h("b", {}, tests.result.replace("_", " ")),
        tests.result === "uncounted" || (tests.result === "failed" && !tests.failed)
          ? ": counts unknown"
          : `: ${tests.passed} passed, ${tests.failed} failed, ${tests.skipped} skipped`),
      tests?.allowed_by && h("bdi", {}, `allowed by ${tests.allowed_by}: ${tests.reason}`),
      commit && h("span", {}, "commit ", code(commit.id.slice(0, 12)), commit.dirty && " with uncommitted changes"),
      writers && h("bdi", {}, `written by ${writers.join(", ")}`)),
    notes?.map((note) => quiet(note)),
    patch && fold(`source ${job}`, "Source diff", () => h("code.message", {}, patch)));
}
