// The small pieces that every page is made of.

import { h } from "../core/dom.js";
import { absolute, relative } from "../core/format.js";
import { language, switchLanguage, t, word } from "../core/language.js";
import { redraw } from "../core/redraw.js";

/** @type {Record<string, Tone>} of outcomes, states, verdicts and severities; one that is new is plain */
const tones = {
  succeeded: "good", active: "good", approved: "good", passed: "good", promoted: "good",
  queued: "busy", running: "busy", prepared: "busy",
  awaiting_approval: "warn", waiting: "warn", warning: "warn", rolled_back: "warn", interrupted: "warn", inconclusive: "warn", aborted: "warn",
  error: "bad", failed: "bad", down: "bad", refused: "bad", rejected: "bad", escalated: "bad",
};

/** @type {[Tone, RegExp][]} */
const lineTones = [["plain", /^\s+(at |\.\.\. |…)/], ["bad", /\b(ERROR|FATAL|SEVERE)\b|^Caused by:|^Exception in/], ["warn", /\bWARN(ING)?\b/]];

/** @param {string} word */
export function toneOf(word) {
  return tones[word] ?? "plain";
}

/** @param {string} value */
export function badge(value, tone = toneOf(value)) {
  return h("span.badge", { class: tone }, word(value));
}

/** @param {View} text */
export function code(text) {
  return h("code", {}, text);
}

/** @param {string} sha256 */
export function digest(sha256, whole = false) {
  return h("code.digest", { title: `sha256:${sha256}` }, whole ? sha256 : sha256.slice(0, 12));
}

/** @param {string} time */
export function when(time) {
  return h("time", { datetime: time, title: absolute(time) }, relative(time));
}

/** @param {View[]} text */
export function quiet(...text) {
  return h("p.quiet", {}, text);
}

/**
 * @param {string} title
 * @param {View} aside
 * @param {View[]} body
 */
export function card(title, aside, ...body) {
  return h("section.card", { "aria-label": title }, h("header", {}, h("h2", {}, title), aside), body);
}

/** @param {string} text the API puts commands between backticks */
export function withCommands(text) {
  return text.split(/`([^`]+)`/).map((part, i) => (i % 2 ? h("code.command", {}, part) : part));
}

/** @param {string} text */
function hint(text) {
  return text && h("p.hint", {}, h("b", {}, t("Next"), " "), withCommands(text));
}

/**
 * @param {Finding[] | null | undefined} list
 * @param {(finding: Finding) => View} [remedy]
 */
export function findings(list, remedy) {
  return !!list?.length && h("ul.findings", {}, list.map((finding) =>
    h("li", { key: finding.code + finding.path },
      h("p.line", {}, badge(finding.severity), code(finding.code), remedy?.(finding)),
      h("p.message", {}, finding.message),
      hint(finding.hint))));
}

/** @param {Fault} error */
export function fault(error) {
  const [first, ...quoted] = error.message.trimEnd().split("\n");
  return h("div.fault", {}, h("p", {}, code(error.code)), h("p.message", {}, first),
    quoted.length > 0 && h("div.log.excerpt", {}, quoted.map((line) => logLine(line.replace(/^ {4}/, "")))),
    findings(error.findings), hint(error.hint));
}

/**
 * Causes stand out, and stack frames recede.
 * @param {string} line
 * @param {number} [key]
 */
export function logLine(line, key) {
  const [tone] = lineTones.find(([, pattern]) => pattern.test(line)) ?? [];
  return h("div", { key, class: tone }, line);
}

/**
 * Draws an answer. One that may no longer be true loses its colours.
 * @template T
 * @param {Reading<T>} reading
 * @param {(data: T) => View} draw
 */
export function answer({ data, error, stale }, draw) {
  return [
    error && (data === undefined || error.code !== "no_answer") && fault(error), // the page's banner tells of a lost daemon
    data === undefined ? !error && quiet(t("Loading…")) : h("div.answer", { class: stale && "stale" }, draw(data)),
  ];
}

/** @type {Set<string>} */
const unfolded = new Set();

/**
 * A section whose body is drawn, and so asked for, only while it is open.
 * @param {string} id
 * @param {View} summary
 * @param {() => View} body
 */
export function fold(id, summary, body) {
  const open = unfolded.has(id);
  /** @param {Event} event */
  const ontoggle = (event) => {
    if (/** @type {HTMLDetailsElement} */ (event.target).open) unfolded.add(id);
    else unfolded.delete(id);
    redraw();
  };
  return h("details", { key: id, open, ontoggle }, h("summary", {}, summary), open && h("div.unfolded", {}, body()));
}

/**
 * @param {string[]} headings
 * @param {View} rows
 */
export function table(headings, rows) {
  return h("table", {}, h("thead", {}, h("tr", {}, headings.map((text) => h("th", { scope: "col" }, text)))), h("tbody", {}, rows));
}

export function languageSwitch() {
  const [lang, label] = language() === "zh" ? ["en", "English"] : ["zh", "中文"];
  return h("button.small", { type: "button", lang, onclick: switchLanguage }, label);
}
