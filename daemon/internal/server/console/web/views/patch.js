// A unified diff, in colour.

import { h } from "../core/dom.js";
import { t } from "../core/language.js";
import { fold } from "./parts.js";

/** A longer patch is drawn only once it is unfolded. */
const fewLines = 60;

/** These would reorder or hide what a reviewer reads. */
const invisible = /[\u0000-\u0008\u000b-\u001f\u007f\u061c\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;

/** @type {[string, RegExp][]} */
const kinds = [["file", /^(--- (a\/|\/dev\/null$)|\+\+\+ (b\/|\/dev\/null$))/], ["gap", /^Not shown: /], ["hunk", /^[@\\]/], ["old", /^-/], ["new", /^\+/]];

/**
 * @param {string} id
 * @param {View} title
 * @param {string} text
 */
export function patch(id, title, text) {
  const lines = text.replace(/\r?\n$/, "").split(/\r?\n/);
  if (lines.length <= fewLines) return h("div", { key: id }, h("p.line", {}, title), coloured(lines));
  return fold(id, [title, h("span.quiet", {}, t("{0} lines", lines.length))], () => coloured(lines));
}

/**
 * Neighbours of one kind share an element, so that a new file of any length is a few.
 * @param {string[]} lines
 */
function coloured(lines) {
  /** @type {{kind: string, lines: string[]}[]} */
  const runs = [];
  for (const line of lines) {
    const [kind = "same"] = kinds.find(([, pattern]) => pattern.test(line)) ?? [];
    if (runs.at(-1)?.kind !== kind) runs.push({ kind, lines: [] });
    runs.at(-1)?.lines.push(line.replace(invisible, (sign) => `⟨U+${sign.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}⟩`));
  }
  return h("div.unified", {}, runs.map((run) => h("div", { class: run.kind }, run.lines.join("\n"))));
}
