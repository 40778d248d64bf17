// Searching a log. The daemon goes through all of it, a bounded part in each answer.

import { get } from "../core/api.js";
import { h } from "../core/dom.js";
import { count, t } from "../core/language.js";
import { follow } from "../core/readings.js";
import { redraw } from "../core/redraw.js";
import { answer } from "./parts.js";

const pageMatches = 50;
const contextLines = 1;

let searches = 0;

/**
 * @param {Query} query names the log
 * @param {LogWindow} log
 * @param {(at: number) => void} goTo
 */
export function logSearch(query, log, goTo) {
  /** @param {Event} event */
  const begin = (event) => {
    event.preventDefault();
    log.search = searchOf(/** @type {HTMLFormElement} */ (event.currentTarget));
    redraw();
  };
  /** @param {Event} event */
  const onchange = (event) => log.search && /** @type {HTMLInputElement} */ (event.target).name !== "search" && begin(event);
  /** @param {Event} event */
  const oninput = (event) => /** @type {HTMLInputElement} */ (event.target).value === "" && begin(event);
  return [
    h("form.logsearch", { role: "search", onsubmit: begin, onchange, oninput },
      h("input", { type: "search", name: "search", placeholder: t("Search the whole log"), "aria-label": t("Search the whole log") }),
      h("button", { type: "submit" }, t("Search")),
      h("select", { name: "order", "aria-label": t("Order") }, // a build's first error is its cause; an application's last one is news
        h("option", { value: "newest" }, t("Newest first")), h("option", { value: "oldest", selected: !!query.job }, t("Oldest first"))),
      h("label", {}, h("input", { type: "checkbox", name: "regexp" }), t("Regular expression"))),
    log.search && results(query, log.search, log.mark, goTo),
  ];
}

/**
 * @param {HTMLFormElement} form
 * @returns {LogSearch | undefined}
 */
function searchOf(form) {
  const fields = new FormData(form);
  const terms = { search: String(fields.get("search")), regexp: fields.has("regexp"), backward: fields.get("order") === "newest" };
  return terms.search ? { id: ++searches, terms, matches: [], wanted: pageMatches } : undefined;
}

/** @param {LogSearch} search */
function goesOn({ page, matches, wanted }) {
  return !page || (page.next !== undefined && matches.length < wanted);
}

/**
 * @param {Query} query
 * @param {LogSearch} search
 */
async function searchOn(query, search) {
  const { terms, page, matches, wanted } = search;
  search.page = await get("run/logs", { ...query, ...terms, at: page?.next, lines: wanted - matches.length, context: contextLines });
  matches.push(...(search.page.matches ?? []));
  return search;
}

/**
 * @param {Query} query
 * @param {LogSearch} search
 * @param {number | undefined} mark
 * @param {(at: number) => void} goTo
 */
function results(query, search, mark, goTo) {
  const reading = follow(`search ${search.id} ${search.wanted}`, goesOn(search) ? 0 : Infinity, () => searchOn(query, search));
  const more = () => {
    if (!goesOn(search)) search.wanted += pageMatches;
    redraw();
  };
  return answer({ ...reading, data: search.page }, (page) => [
    h("p.line", {}, h("span", { role: "status" }, h("b", {}, count(search.matches.length, "{0} match", "{0} matches")), " · ", reach(search, page)),
      page.next !== undefined && h("button.small", { onclick: more }, t("Find more"))),
    search.matches.length > 0 && h("ol.matches", { key: search.id, "aria-label": t("Matches") }, search.matches.map(({ at, text, before, after }) =>
      h("li", { key: at }, h("button", { "aria-current": at === mark && "true", onclick: () => goTo(at) },
        before?.map(context), h("span", {}, highlighted(text, search.terms)), after?.map(context))))),
  ]);
}

/** @param {LogLine} line */
function context({ text }) {
  return h("span.quiet", {}, text);
}

/**
 * @param {LogSearch} search
 * @param {LogPage} page
 */
function reach(search, { next, span }) {
  if (next === undefined || !span) return t("The whole log was searched, as it was then.");
  const share = Math.floor((100 * (search.terms.backward ? span.last - next : next - span.first)) / (span.last - span.first));
  return goesOn(search) ? t("Searching: {0}% done.", share) : t("Only {0}% of the log was searched.", share);
}

/**
 * A regular expression is the daemon's to run, since the browser reads another syntax.
 * @param {string} text
 * @param {LogSearch["terms"]} terms
 */
function highlighted(text, { search, regexp }) {
  if (regexp) return text;
  const literal = new RegExp(`(${search.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")})`, "i");
  return text.split(literal).map((part, i) => (i % 2 ? h("mark", {}, part) : part));
}
