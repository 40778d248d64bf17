// The page of logs. The address names the log, and the position to open it at.

import { h, valueOf } from "../core/dom.js";
import { count, t, word } from "../core/language.js";
import { read } from "../core/readings.js";
import { redraw } from "../core/redraw.js";
import { link, route } from "../core/route.js";
import { logPane } from "./logpane.js";
import { answer, badge, card, fold, quiet, when } from "./parts.js";

const pageReleases = 12;

const picker = { filter: "", shown: pageReleases };

/**
 * @param {Whoami} me
 * @param {AppStatus} app
 */
export function logs(me, app) {
  const { release, job, channel, at } = route().params;
  const current = link(app.name, "logs", { release, job, channel });
  /** @type {(label: string, params: Query) => View} */
  const choice = (label, params) => {
    const href = link(app.name, "logs", params);
    return h("a", { href, "aria-current": href === current && "true" }, label);
  };
  return card(t("Log"),
    h("nav.sources", { "aria-label": t("Which log") },
      choice(t("Whichever release runs"), {}),
      !me.limited && choice(t("oodrel itself"), { channel: "agent" }),
      release && choice(t("Release {0}", release), { release }),
      job && [choice(t("Job {0}", job), { job, channel }), h("a", { href: link(app.name, "builds", { job }) }, t("Its outcome"))]),
    h("div.picker", {}, fold(`releases beside ${current}`, t("Choose a release"), () => releasePicker(app))),
    h("div.stack", { key: current }, logPane({ app: app.name, release, job, channel }, /^\d{1,15}$/.test(at) ? Number(at) : undefined)));
}

/** @param {AppStatus} app */
function releasePicker(app) {
  /** @param {Partial<typeof picker>} change */
  const set = (change) => {
    Object.assign(picker, change);
    redraw();
  };
  const label = t("Name, state or person");
  const oninput = (/** @type {Event} */ event) => set({ filter: valueOf(event), shown: pageReleases });
  return [
    h("input", { type: "search", placeholder: label, "aria-label": label, value: picker.filter, oninput }),
    answer(read("release/list", { app: app.name, all: true }, 10_000), ({ releases }) => {
      const fitting = matching(releases, picker.filter.trim().toLowerCase());
      const left = fitting.length - picker.shown;
      return [
        fitting.length === 0 && quiet(t("No release matches.")),
        h("ul", { "aria-label": t("Releases") }, fitting.slice(0, picker.shown).map(({ id, state, actor, created }) =>
          h("li.line", { key: id },
            h("a.name", { href: link(app.name, "logs", { release: id }) }, id), badge(state), h("span.by", {}, `${actor}, `, when(created))))),
        left > 0 && h("p.line.quiet", {}, count(left, "{0} older release", "{0} older releases"),
          h("button.small", { onclick: () => set({ shown: picker.shown + 4 * pageReleases }) }, t("Show more"))),
      ];
    }),
  ];
}

/**
 * The newest come first, after the one of that very name.
 * @param {Release[]} releases
 * @param {string} wanted in small letters
 */
function matching(releases, wanted) {
  const isNamed = (/** @type {Release} */ { id }) => Number(id.toLowerCase() === wanted);
  const fitting = releases.filter(({ id, state, actor }) => `${id} ${word(state)} ${actor}`.toLowerCase().includes(wanted));
  return fitting.reverse().sort((a, b) => isNamed(b) - isNamed(a));
}
