// The three layers, declared against loaded. What is wrong is always in sight; a long list of what is right is folded.

import { button } from "../actions/button.js";
import { takeBack } from "../actions/catalog.js";
import { get } from "../core/api.js";
import { h } from "../core/dom.js";
import { count, t } from "../core/language.js";
import { follow } from "../core/readings.js";
import { reconcile } from "../core/reconcile.js";
import { answer, badge, digest, fold, quiet, table } from "./parts.js";

/** @type {{layer: Layer, title: () => string, place: string, few: number}[]} */
const order = [
  { layer: "biz", title: () => t("Business"), place: "lib/biz/", few: 25 },
  { layer: "domain", title: () => t("Domain"), place: "lib/domain/", few: 8 },
  { layer: "platform", title: () => t("Platform"), place: "app.jar, lib/", few: 3 },
];

/** @type {{app: string, files: ReleaseFile[], report: CheckReport} | undefined} */
let last;

/**
 * @param {Whoami} me
 * @param {AppStatus} app
 * @param {CheckReport} report
 */
export function layers(me, app, report) {
  return answer(declared(app.name, report), ({ files, report: compared }) => {
    const pairs = reconcile(files, compared);
    return order.map(({ layer, title, place, few }) => {
      const all = pairs.filter((pair) => pair.layer === layer);
      const odd = all.filter((pair) => pair.tone === "bad" || pair.tone === "warn");
      const rest = all.filter((pair) => !odd.includes(pair));
      /** @param {Pair[]} some */
      const draw = (some) => some.length > 0 && table([t("File"), t("Declared"), t("In the JVM"), t("State"), ""], some.map((pair) => row(me, app, pair)));
      return h("section.layer", { "aria-label": title() },
        h("header", {}, h("h3", {}, title()), h("code.quiet", {}, place), tally(all, odd)),
        all.length === 0 && quiet(t("Empty.")),
        draw(rest.length > few ? odd : [...odd, ...rest]),
        rest.length > few && fold(`layer ${app.name} ${layer}`,
          odd.length ? count(rest.length, "{0} other file", "{0} other files") : count(rest.length, "{0} file", "{0} files"), () => draw(rest)));
    });
  });
}

/**
 * Gives a report with the files of its own release. The last such pair stands while a new release's files are on their way.
 * @param {string} app
 * @param {CheckReport} report
 * @returns {Reading<{files: ReleaseFile[], report: CheckReport}>}
 */
function declared(app, report) {
  const { release } = report;
  const reading = follow(`files ${app} ${release}`, Infinity, async () => (release ? (await get("release/show", { app, release })).files : []));
  if (reading.data) last = { app, files: reading.data, report };
  return { ...reading, data: last?.app === app ? last : undefined, stale: !reading.data };
}

/**
 * @param {Pair[]} all
 * @param {Pair[]} odd
 */
function tally(all, odd) {
  const open = all.filter((pair) => pair.loaded?.open).length;
  return h("span.tally", {},
    odd.length > 0 && badge(count(odd.length, "{0} differs", "{0} differ"), odd.some((pair) => pair.tone === "bad") ? "bad" : "warn"),
    " ", t("{0} declared, {1} loaded", all.filter((pair) => pair.declared).length, open));
}

/**
 * @param {Whoami} me
 * @param {AppStatus} app
 * @param {Pair} pair
 */
function row(me, app, { layer, name, declared, loaded, verdict, tone }) {
  /** @type {(label: string, file: (Identity & {sha256: string}) | undefined) => View} */
  const cell = (label, file) => h("td", { "data-label": label }, file ? [h("bdi", {}, file.version), " ", digest(file.sha256)] : "–");
  return h("tr", { key: declared?.path ?? loaded?.path },
    h("th", { scope: "row" }, h("bdi.name", { title: loaded?.path ?? declared?.path }, name)),
    cell(t("Declared"), declared),
    cell(t("In the JVM"), loaded?.state === "added" ? undefined : loaded), // that one is on disk only
    h("td", {}, badge(verdict, tone)),
    h("td.end", {}, layer === "biz" && declared && app.previous && button(takeBack(me, app, declared), "small")));
}
