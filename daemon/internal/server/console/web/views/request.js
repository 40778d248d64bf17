// What a request for approval says: its state, its votes, its risks, and how its jars were built.

import { h } from "../core/dom.js";
import { sentence, t, word } from "../core/language.js";
import { badge, code, quiet, when } from "./parts.js";
import { patch } from "./patch.js";

/** @type {(request: Approval) => boolean} */
export const unanswered = ({ state }) => state === "waiting" || state === "escalated";

/** @type {(operation: Operation) => string} One that awaited approval stands as its request does. */
export const outcomeOf = ({ outcome, approval }) => (outcome === "awaiting_approval" && approval && !unanswered(approval) ? approval.state : outcome);

/** @param {Approval} request */
export function heading({ release, state, authors, requested, extent, in_service }) {
  return [
    h("h3.release", {}, release), badge(state),
    in_service && h("span.badge.good", {}, t("in service")),
    extent?.irreversible && badge("irreversible", "bad"),
    extent?.overrides && h("span.badge.warn", {}, t("overrides checks")),
    h("span.quiet", {}, `${authors?.join(", ")}, `, when(requested)),
  ];
}

/** @param {Approval} request */
export function standing(request) {
  const { release, state, why, shipped, moved_to } = request;
  return [
    why && h("p.notice.plain", {}, t("Overtaken: {0}.", why)),
    shipped && quiet(sentence("It went into service as {0}.", code(shipped))),
    moved_to && state !== "rejected" && h("p.notice.warn", {},
      sentence("The base of {0} has moved: {1} is active now. Activating it would undo that.", code(release), code(moved_to)), " ",
      unanswered(request) ? t("Once approved, its changes can be shipped on the new base.")
        : t("Its changes can be shipped on the new base, with no second vote.")),
  ];
}

/** @param {Approval} request */
export function risks({ extent }) {
  return [
    extent?.irreversible && h("p.notice.bad", {},
      h("b", {}, t("Irreversible.")), " ", t("Earlier releases cannot run once this one has. If it fails, nothing goes back by itself.")),
    extent?.overrides?.map(({ actor, allowed = [], put_back = [], reason }) => h("div.notice.warn", {},
      h("p.line", {}, h("b", {}, t("Overridden by {0}:", actor)), allowed.map((name) => code(name)), put_back.map((jar) => code(`put_back ${jar}`))),
      h("bdi.message", {}, reason ? t("Reason: {0}", reason) : t("No reason was given.")))),
  ];
}

/** @param {Approval} request */
export function votes(request) {
  const { state, awaits, escalates, tallies = [], lapsed = [] } = request;
  /** @type {(vote: Vote, verdict: View) => View} */
  const cast = ({ actor, at, comment }, verdict) =>
    h("p.line", { key: actor }, verdict, h("span.quiet", {}, `${actor}, `, when(at)), h("bdi.message", {}, comment));
  return h("div.votes", {},
    request.review && tallies.map(({ layers, needed, approvals, deciders }) => h("p.line", {},
      h("span.badge", { class: approvals >= needed ? "good" : "plain" }, t("{0} of {1} votes", approvals, needed)),
      t("for {0}, from {1}", layers?.map(word).join(", ") || t("any change"), deciders.join(", ") || t("nobody")))),
    request.votes?.map((vote) => cast(vote, badge(vote.approve ? "approved" : "rejected"))),
    lapsed.map((vote) => cast(vote, [badge("lapsed"), t("approved before more was asked for")])),
    unanswered(request) && h("p.facts", {},
      !!awaits?.length && h("span", {}, sentence("awaits {0}", h("b", {}, awaits.join(", ")))),
      escalates && h("span", {}, state === "escalated" ? sentence("escalated {0}", when(escalates)) : sentence("escalates {0}", when(escalates)))));
}

/**
 * @param {Approval} request
 * @param {Change[]} all
 */
export function origins({ evidence = [] }, all) {
  const built = evidence.flatMap(({ jars = [] }) => jars.map((jar) => jar.sha256));
  const sent = all.some(({ layer, to }) => to && (layer !== "platform" || to.path === "app.jar") && !built.includes(to.sha256));
  return [
    evidence.map(build),
    sent && quiet(evidence.length ? t("The other jars were built elsewhere, so their tests and sources are not known here.")
      : t("The jars were built elsewhere, so their tests and sources are not known here.")),
  ];
}

/** @param {Evidence} built */
function build({ job, jars, tests, commit, writers, notes, diff }) {
  return h("div.stack", { key: job },
    h("p.facts", {},
      h("span", {}, sentence("built {0}", code(jars?.map((jar) => jar.path).join(", ") ?? ""))),
      commit && h("bdi", {}, sentence("commit {0} by {1}", code(commit.id.slice(0, 12)), commit.author), commit.dirty && t(", with uncommitted changes")),
      writers && h("bdi", {}, t("written by {0}", writers.join(", ")))),
    testsOf(tests ?? { result: "not_run", passed: 0, failed: 0, skipped: 0 }),
    notes?.map((note) => quiet(note)),
    diff && patch(`source ${job}`, h("b", {}, t("Source diff")), diff));
}

/** @param {NonNullable<Evidence["tests"]>} tests */
function testsOf({ result, passed, failed, skipped, failures = [], allowed_by, reason }) {
  const uncounted = result === "uncounted" || (result === "failed" && !failed);
  return h("div", {},
    h("p.line", {}, h("b", {}, t("Tests")), badge(result, result === "passed" ? "good" : result === "failed" ? "bad" : "warn"),
      uncounted ? t("counts unknown") : t("{0} passed, {1} failed, {2} skipped", passed, failed, skipped)),
    failures.map((name) => h("p.member.bad", {}, name)),
    failed > failures.length && quiet(t("{0} more are in the build's output.", failed - failures.length)),
    allowed_by && h("p.notice.warn", {},
      h("b", {}, t("Overridden by {0}:", allowed_by)), " ", code("tests_failed"), " ", h("bdi", {}, t("Reason: {0}", reason))));
}
