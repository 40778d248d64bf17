// Finds files by their names, and lines by their text.

import { get } from "../core/api.js";
import { h } from "../core/dom.js";
import { count, t } from "../core/language.js";
import { redraw } from "../core/redraw.js";
import { answer, fold, quiet } from "../views/parts.js";
import { linkTo, watch } from "./calls.js";
import { listing } from "./tree.js";

const firstMatches = 100, mostMatches = 1000, firstNames = 10;

/** @typedef {{text: string, glob: string, regexp: boolean, exactCase: boolean, limit: number}} Search */

/** @type {Map<string, Search>} by workspace */
const searches = new Map();

/** @param {Bench} bench */
export function searchForm({ workspace }) {
  const last = searches.get(workspace);
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    const fields = new FormData(/** @type {HTMLFormElement} */ (event.currentTarget));
    const [text, glob] = [String(fields.get("text")), String(fields.get("glob")).trim()];
    searches.set(workspace, { text, glob, regexp: fields.has("regexp"), exactCase: fields.has("case"), limit: firstMatches });
    redraw();
  };
  /** @param {Event} event an emptied field brings the tree back */
  const oninput = (event) => /** @type {HTMLInputElement} */ (event.target).value || (searches.delete(workspace) && redraw());
  /** @type {(name: string, checked: boolean | undefined, label: string) => View} */
  const option = (name, checked, label) => h("label.check", {}, h("input", { type: "checkbox", name, checked }), label);
  return h("form.finder", { role: "search", onsubmit },
    h("input", { type: "search", name: "text", value: last?.text, placeholder: t("Text or file name"), "aria-label": t("Text or file name"), oninput }),
    h("button", {}, t("Search")),
    h("details", {}, h("summary", {}, t("Options")),
      option("case", last?.exactCase, t("Match case")),
      option("regexp", last?.regexp, t("Regular expression")),
      h("input", { name: "glob", value: last?.glob, placeholder: "biz/**/*.java", "aria-label": t("Only in these files") })));
}

/**
 * It is nothing while there is no search.
 * @param {Bench} bench
 */
export function searchResults(bench) {
  const search = searches.get(bench.workspace);
  if (!search?.text) return undefined;
  const { text, glob, regexp, exactCase, limit } = search;
  const pattern = (exactCase ? "" : "(?i)") + (regexp ? text : text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const load = () => get("fs/search", { workspace: bench.workspace, pattern, glob, limit });
  const reading = watch(bench, `search ${JSON.stringify([pattern, glob])}`, load, ({ stamp }) => [stamp, limit]);
  return h("div.stack.found", { role: "region", "aria-label": t("Search results") }, !regexp && !glob && names(bench, text), answer(reading, (found) => [
    h("p.quiet", { role: "status" }, count(found.matches.length, "{0} line matches.", "{0} lines match.")),
    found.skipped > 0 && quiet(t("Files left out as binary, large or unreadable: {0}", found.skipped)),
    found.cut && more(search),
    h("ul", {}, found.matches.map(({ path, line, text, cut }, i) => h("li", {},
      path !== found.matches[i - 1]?.path && h("p.name", {}, h("bdi", {}, path)),
      h("a.mono", { href: linkTo(bench, path, line) }, h("span.quiet", {}, line, " "), h("bdi", {}, text.trim()), cut && " …")))),
  ]));
}

/** @param {Search} search */
function more(search) {
  const onclick = () => {
    search.limit = mostMatches;
    redraw();
  };
  if (search.limit === mostMatches) return quiet(t("There are more. Narrow the search, by its text or by its options."));
  return h("p.line.quiet", {}, t("There are more."), h("button.small", { onclick }, t("Show up to {0}", mostMatches)));
}

/**
 * @param {Bench} bench
 * @param {string} text
 */
function names(bench, text) {
  const { files = [], cut } = listing(bench).data ?? {};
  const named = files.filter(({ path, special }) => !special && path.toLowerCase().includes(text.toLowerCase()));
  /** @param {SourceEntry[]} some */
  const links = (some) => h("ul", {}, some.map(({ path }) => h("li", {}, h("a.name", { href: linkTo(bench, path) }, h("bdi", {}, path)))));
  return [
    named.length > 0 && links(named.slice(0, firstNames)),
    named.length > firstNames && fold(`names ${text}`, t("Show {0} more", named.length - firstNames), () => links(named.slice(firstNames))),
    cut && quiet(t("Names were looked for in the first {0} files.", files.length)),
  ];
}
