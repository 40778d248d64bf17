// Loads the editor's bundle, and puts a draft's editor into the page.

import { failure } from "../core/api.js";
import { h } from "../core/dom.js";
import { language, t } from "../core/language.js";
import { follow } from "../core/readings.js";
import { redraw } from "../core/redraw.js";
import { route } from "../core/route.js";
import { isUnsaved, save } from "./drafts.js";

/** @typedef {import("./drafts.js").Draft} Draft */

/** @type {EditorLibrary | null | undefined} */
let loaded;
let failedImports = 0;

/** @type {WeakMap<Editor, {settings?: string, marks?: string}>} what each was last told */
const told = new WeakMap();
let revealed = "";

/** Its data is null if this binary has no editor. */
export function editorLibrary() {
  const { data, error } = follow("editor", Infinity, load);
  return { data, error, stale: false, answered: 0 };
}

async function load() {
  if (loaded !== undefined) return loaded;
  // A browser remembers an import that has failed, by its address.
  const address = new URL(`../editor/editor.js${failedImports ? `?${failedImports}` : ""}`, import.meta.url).href;
  try {
    loaded = /** @type {EditorLibrary} */ (await import(address));
  } catch (error) {
    failedImports++;
    const response = await fetch(address, { method: "HEAD" }).catch(() => undefined);
    if (response?.status !== 404) throw failure("no_answer", t("the editor did not load ({0})", String(error)), t("check the tunnel or the proxy"));
    loaded = null;
  }
  return loaded;
}

/** Has the editor show the place in the address once more, as after a second click on the same link. */
export function revealAgain() {
  revealed = "";
  redraw();
}

/**
 * @param {Draft} draft
 * @param {EditorLibrary} library
 * @param {Marks | undefined} marks
 */
export function editor(draft, library, marks) {
  /** @param {Event} event */
  const ondrawn = (event) => {
    const host = /** @type {HTMLElement} */ (event.target);
    const root = host.shadowRoot ?? host.attachShadow({ mode: "open" }); // which a drawing leaves alone
    draft.editor ??= create(draft, library);
    if (root.firstChild !== draft.editor.element) {
      root.replaceChildren(draft.editor.element);
      revealed = "";
    }
    inform(draft.editor, draft, marks);
    reveal(draft.editor, host);
  };
  return h("section.editor", { ondrawn });
}

/**
 * @param {Draft} draft
 * @param {EditorLibrary} library
 */
function create(draft, library) {
  /** @param {string} text */
  const onchange = (text) => {
    draft.text = text;
    redraw();
  };
  return library.create({ path: draft.path, text: draft.text, onchange, onsave: () => save(draft) });
}

/**
 * @param {Editor} editor
 * @param {Draft} draft
 * @param {Marks | undefined} marks
 */
function inform(editor, draft, marks) {
  const { path, base } = draft;
  const before = told.get(editor) ?? {};
  // Marks move with the text once they are set. Set later, they would land on other lines.
  const fitting = marks && (marks.id === before.marks || (marks.current && !isUnsaved(draft))) ? marks : undefined;
  const now = { settings: `${language()} ${base.lossy}`, marks: fitting?.id };
  told.set(editor, now);
  if (now.settings !== before.settings) editor.configure({ label: t("Text of {0}", path), readOnly: !!base.lossy, phrases: phrases() });
  if (now.marks !== before.marks) editor.mark(fitting?.diagnostics.filter(({ file }) => file === path) ?? []);
}

/**
 * @param {Editor} editor
 * @param {HTMLElement} host
 */
function reveal(editor, host) {
  if (revealed === location.hash) return;
  revealed = location.hash;
  const { line, column } = route().params;
  host.closest(".card")?.scrollIntoView({ block: "nearest" });
  editor.reveal(Number(line) ? { line: Math.trunc(Number(line)), column: Number(column) || 0 } : undefined);
}

/** CodeMirror's own words. */
function phrases() {
  return {
    "Find": t("Find"), "Replace": t("Replace"), "next": t("next"), "previous": t("previous"), "all": t("all"), "match case": t("match case"),
    "regexp": t("regexp"), "by word": t("by word"), "replace": t("replace"), "replace all": t("replace all"), "close": t("close"),
    "Go to line": t("Go to line"), "go": t("go"),
  };
}
