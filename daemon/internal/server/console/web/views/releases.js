// The timeline of the kept releases, newest first.

import { button } from "../actions/button.js";
import { activate, pin, rollBack } from "../actions/catalog.js";
import { ship } from "../actions/votes.js";
import { h, valueOf } from "../core/dom.js";
import { sentence, t, word } from "../core/language.js";
import { read } from "../core/readings.js";
import { redraw } from "../core/redraw.js";
import { link } from "../core/route.js";
import { diff } from "./changes.js";
import { readHistory } from "./history.js";
import { notes } from "./operation.js";
import { answer, badge, card, code, fold, quiet, toneOf, when } from "./parts.js";
import { unanswered } from "./request.js";

/** How many operations are searched for the notes that came with a release. */
const notesReach = 100;
const pageSize = 50;
let shown = pageSize;

/** @type {Map<string, string>} the release that each one is compared with, where the reader chose it */
const chosen = new Map();

/**
 * @param {Whoami} me
 * @param {AppStatus} app
 */
export function releases(me, app) {
  const history = readHistory(app, notesReach).data ?? [];
  const onclick = () => {
    shown += pageSize;
    redraw();
  };
  return card(t("Releases"), null, answer(read("release/list", { app: app.name }, 3000), ({ releases: all }) => {
    const listed = all.filter(({ id, pinned }, i) => i >= all.length - shown || pinned || id === app.active || id === app.previous);
    return [
      all.length === 0 && quiet(t("There is no release yet.")),
      h("ol.timeline", {}, listed.map((release) => entry(me, app, release, all, history)).reverse()),
      listed.length < all.length && h("p", {}, h("button", { onclick }, t("Show earlier ({0} more)", all.length - listed.length))),
    ];
  }));
}

/**
 * @param {Whoami} me
 * @param {AppStatus} app
 * @param {Release} release
 * @param {Release[]} all
 * @param {Operation[]} history
 */
function entry(me, app, release, all, history) {
  const { id, state } = release;
  const request = read("approval/list", { app: app.name }, 3000).data?.approvals?.find((one) => one.release === id && state !== "active");
  const forward = request ? request.state === "approved" && ship(me, app, request) : activate(me, app, id);
  const action = state === "superseded" ? rollBack(me, app, id) : forward;
  const made = history.filter((operation) => operation.release === id && ["prepare", "deploy", "adopt"].includes(operation.action)).at(-1);
  return h("li", { key: id, class: toneOf(state), "aria-label": t("Release {0}", id) },
    h("div.line", {},
      h("h3.release", {}, id), badge(state),
      app.beside?.release === id && badge(app.beside.role, "busy"),
      release.pinned && badge("pinned"),
      release.irreversible && badge("irreversible", "warn"),
      request && h("a", { href: link(app.name, "approvals") }, badge(unanswered(request) ? "awaiting_approval" : request.state)),
      request?.moved_to && request.state !== "rejected" && badge(t("its base has moved"), "warn"),
      h("span.quiet", {}, `${release.actor}, `, when(release.created)),
      state !== "prepared" && h("a", { href: link(app.name, "logs", { release: id }) }, t("Log")),
      h("div.buttons", {},
        state !== "active" && action && button(action, "small"),
        button(pin(me, app, release), "small"))),
    release.took_back && quiet(sentence("Takes back {0}", code(release.took_back.jar))),
    release.source && quiet(h("a", { href: link(app.name, "builds", { job: release.source.job }) }, sentence("Built from {0}", code(release.source.workspace)))),
    notes({ meta: made?.meta, allowed: release.allowed, reason: release.reason }),
    comparison(app, release, all));
}

/**
 * @param {AppStatus} app
 * @param {Release} release
 * @param {Release[]} all
 */
function comparison(app, release, all) {
  const key = `diff ${app.name} ${release.id}`;
  const others = all.filter((other) => other !== release).map((other) => other.id).reverse();
  const from = [chosen.get(key), release.base, all[all.indexOf(release) - 1]?.id].find((id) => id && others.includes(id));
  /** @param {Event} event */
  const onchange = (event) => {
    chosen.set(key, valueOf(event));
    redraw();
  };
  return from && fold(key, t("Changes from {0}", from), () => [
    h("label.line", {}, t("Compare with"),
      h("select", { onchange }, others.map((id) => h("option", { key: id, value: id, selected: id === from }, id, id === app.active && ` (${word("active")})`)))),
    diff(app.name, from, release.id),
  ]);
}
