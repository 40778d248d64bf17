// The timeline of the kept releases, newest first.

import { button } from "../actions/button.js";
import { activate, pin, rollBack } from "../actions/catalog.js";
import { h, valueOf } from "../core/dom.js";
import { read } from "../core/readings.js";
import { redraw } from "../core/redraw.js";
import { diff } from "./changes.js";
import { readHistory } from "./history.js";
import { notes } from "./operation.js";
import { answer, badge, card, code, fold, quiet, toneOf, when } from "./parts.js";

/** How many operations are searched for the notes that came with a release. */
const notesReach = 100;

/** @type {Map<string, string>} the release that each one is compared with, where the reader chose it */
const chosen = new Map();

/**
 * @param {Whoami} me
 * @param {AppStatus} app
 */
export function releases(me, app) {
  const history = readHistory(app, notesReach).data ?? [];
  return card("Releases", null, answer(read("release/list", { app: app.name }, 3000), ({ releases: all }) =>
    all.length === 0 ? quiet("There is no release yet.") : h("ol.timeline", {}, all.map((release) => entry(me, app, release, all, history)).reverse())));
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
  const made = history.filter((operation) => operation.release === id && ["prepare", "deploy", "adopt"].includes(operation.action)).at(-1);
  return h("li", { key: id, class: toneOf(state), "aria-label": `Release ${id}` },
    h("div.line", {},
      h("h3.release", {}, id), badge(state),
      app.beside?.release === id && badge(app.beside.role, "busy"),
      release.pinned && badge("pinned"),
      release.irreversible && badge("irreversible", "warn"),
      app.approvals?.some((request) => request.release === id) && badge("awaiting_approval"),
      h("span.quiet", {}, `${release.actor}, `, when(release.created)),
      h("div.buttons", {},
        state !== "active" && button(state === "superseded" ? rollBack(me, app, id) : activate(me, app, id), "small"),
        button(pin(me, app, release), "small"))),
    release.took_back && quiet("Takes back ", code(release.took_back.jar)),
    release.source && quiet("Built from ", code(release.source.workspace)),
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
  return from && fold(key, `Changes from ${from}`, () => [
    h("label.line", {}, "Compare with", h("select", { onchange }, others.map((id) => h("option", { key: id, value: id, selected: id === from }, id, id === app.active && " (active)")))),
    diff(app.name, from, release.id),
  ]);
}
