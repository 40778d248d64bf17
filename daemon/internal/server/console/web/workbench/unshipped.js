// What the workspace has changed, and not shipped yet.

import { get } from "../core/api.js";
import { h } from "../core/dom.js";
import { count, t, word } from "../core/language.js";
import { redraw } from "../core/redraw.js";
import { answer, card, fold, quiet } from "../views/parts.js";
import { linkTo, watch } from "./calls.js";

const firstFiles = 100, firstLines = 500;

/** @type {Set<string>} the lists and patches that are shown to their end */
const shownWhole = new Set();

/** @param {Bench} bench */
export function unshipped(bench) {
  const reading = changesOf(bench);
  const total = reading.data?.files.length;
  return card(t("Changes"), !!total && h("span.quiet", {}, count(total, "{0} file", "{0} files")), answer(reading, ({ files }) =>
    (files.length === 0 ? quiet(t("The workspace has no change that is not shipped.")) : h("div.rows", {},
      some(bench.workspace, files, firstFiles, (file) => fold(`unshipped ${bench.workspace} ${file.path}`,
        [h("bdi.name", {}, file.path), h("span.quiet", {}, word(file.outcome))], () => changeOf(bench, file)))))));
}

/**
 * @param {Bench} bench
 * @param {string} [path]
 */
function changesOf(bench, path) {
  const load = () => get("workspace/changes", { workspace: bench.workspace, path });
  return watch(bench, `changes ${path ?? ""}`, load, ({ stamp, against }) => [stamp, against]);
}

/**
 * @param {Bench} bench
 * @param {SourceChange} file
 * @returns {View}
 */
function changeOf(bench, file) {
  if (file.cut) return answer(changesOf(bench, file.path), ({ files }) => files.map((whole) => changeOf(bench, whole)));
  if (!file.patch) return quiet(t("Not shown: it {0}.", file.not_shown));
  /** @param {string} line */
  const draw = (line) => {
    const start = /^@@ \S+ \+(\d+)/.exec(line)?.[1];
    if (start && file.outcome !== "deleted") return h("div", {}, h("a", { href: linkTo(bench, file.path, Number(start)) }, line));
    return h("div", { class: { "+": "good", "-": "bad" }[line[0]] }, line);
  };
  const lines = file.patch.split("\n").slice(2, -1); // the first two name the file
  return lines.length === 0 ? quiet(t("No line differs.")) : h("div.hunks", {}, some(`${bench.workspace} ${file.path}`, lines, firstLines, draw));
}

/**
 * Draws the first ones, and offers the rest.
 * @template T
 * @param {string} id
 * @param {T[]} all
 * @param {number} first
 * @param {(one: T) => View} draw
 */
function some(id, all, first, draw) {
  const shown = shownWhole.has(id) ? all : all.slice(0, first);
  const onclick = () => {
    shownWhole.add(id);
    redraw();
  };
  return [shown.map(draw), shown.length < all.length && h("button.small", { onclick }, t("Show {0} more", all.length - shown.length))];
}
