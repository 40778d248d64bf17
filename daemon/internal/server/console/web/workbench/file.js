// The open file: its state, what can be done with it, and its text.

import { h } from "../core/dom.js";
import { sentence, t } from "../core/language.js";
import { redraw } from "../core/redraw.js";
import { badge, code, fault, quiet } from "../views/parts.js";
import { watch } from "./calls.js";
import { absent, canSave, discard, draftOf, isUnsaved, lineOfConflict, merge, open, remove, restore, save } from "./drafts.js";
import { editor, editorLibrary } from "./editor.js";

/** @typedef {import("./drafts.js").Draft} Draft */

/**
 * @param {Bench} bench
 * @param {string | undefined} path
 * @param {Marks | undefined} marks
 */
export function filePane(bench, path, marks) {
  const library = editorLibrary();
  const lacks = library.data === null && h("p.notice.warn", {}, sentence(
    "This oodrel was built without its editor, so files can only be read. {0} includes it, and a bare {1} does not.", code("make build"), code("go build")));
  const pane = (/** @type {View[]} */ ...body) => h("section.card", { key: path, "aria-label": t("File") }, body);
  if (!path) return pane(lacks, quiet(t("Choose a file, or search for a text.")));
  const found = draftOf(bench.workspace, path);
  const reading = watch(bench, `file ${path}`, () => open(bench.workspace, path), ({ stamp }) => [stamp, found?.changes ?? 0]);
  // What was read earlier may no longer be the file, but unsaved text is always within reach.
  const draft = found && (reading.data || isUnsaved(found)) ? found : undefined;
  const lost = draft && reading.error?.code === "no_answer"; // the page's banner tells of that
  const error = (lost ? undefined : reading.error) ?? library.error;
  return pane(
    h("header", {}, h("h2.name", {}, h("bdi", {}, path)), draft && [state(draft, reading.stale), library.data && buttons(draft)]),
    h("div.stack", { role: "status" }, lacks, error && fault(error), draft && notices(draft, library.data)),
    !error && !bench.stamp.error && (!draft || library.data === undefined) && quiet(t("Loading…")),
    draft && library.data === null && h("pre.editor", { tabindex: 0 }, draft.text),
    draft && library.data && [
      editor(draft, library.data, marks),
      h("p.quiet.keys", {}, t("Ctrl+S saves, Ctrl+F finds, Ctrl+] and Ctrl+[ indent, and Tab leaves the editor."))]);
}

/**
 * @param {Draft} draft
 * @param {boolean} stale
 */
function state(draft, stale) {
  /** @type {(text: string, tone: Tone) => View} */
  const mark = (text, tone) => h("span.badge", { class: tone }, text);
  const saved = draft.base.sha256 !== absent && !stale && mark(t("saved"), "good");
  return h("span.line", { role: "status" },
    draft.busy ? mark(t("saving"), "busy") : isUnsaved(draft) ? mark(t("not saved"), "warn") : saved,
    stale && badge("stale", "bad"),
    h("span.quiet", {}, [draft.form.crlf && "CRLF", draft.form.bom && "BOM"].filter(Boolean).join(" · ")));
}

/** @param {Draft} draft */
function buttons(draft) {
  const edited = isUnsaved(draft);
  return h("div.buttons", {},
    (edited || draft.base.sha256 !== absent) &&
      h("button", { onclick: () => ask(draft, edited ? "discard" : "delete") }, edited ? t("Discard…") : t("Delete…")),
    h("button.primary", { "aria-disabled": !canSave(draft) && "true", onclick: () => save(draft) }, t("Save")));
}

/**
 * @param {Draft} draft
 * @param {Draft["asking"]} asking
 */
function ask(draft, asking) {
  draft.asking = asking;
  if (!asking) draft.editor?.reveal();
  redraw();
}

/**
 * @param {Draft} draft
 * @param {EditorLibrary | null | undefined} library
 */
function notices(draft, library) {
  const { base, theirs, error } = draft;
  const marked = isUnsaved(draft) ? lineOfConflict(draft) : 0;
  return [
    question(draft),
    error && !(theirs && error.code === "conflict") && fault(error),
    theirs && library && conflict(draft, theirs, library),
    marked > 0 && notice(t("Both of you have changed line {0}. Keep what is right, and delete the marks around it.", marked)),
    base.lossy && notice(t("This file is not UTF-8. Saving would garble it, so it can only be read here.")),
    base.sha256 === absent && !theirs && (draft.deleted
      ? notice(t("This file is deleted."), h("button.small", { onclick: () => restore(draft) }, t("Restore")))
      : notice(t("There is no such file. Saving creates it."))),
  ];
}

/**
 * @param {string} text
 * @param {View[]} choices
 */
function notice(text, ...choices) {
  return h("p.notice.warn.line", {}, text, choices);
}

/** @param {Draft} draft */
function question(draft) {
  const edited = isUnsaved(draft);
  if (draft.asking !== (edited ? "discard" : "delete")) return null;
  const onclick = () => (edited ? discard(draft) : remove(draft));
  return notice(edited ? t("Discard what you have not saved?") : t("Delete this file?"),
    h("button.small.danger", { onclick }, edited ? t("Yes, discard") : t("Yes, delete")),
    h("button.small", { onclick: () => ask(draft, undefined) }, t("No")));
}

/**
 * @param {Draft} draft
 * @param {SourceText} theirs
 * @param {EditorLibrary} library
 */
function conflict(draft, theirs, library) {
  const onclick = () => merge(draft, theirs, library);
  if (theirs.sha256 === absent) return notice(t("Somebody has deleted this file meanwhile."), h("button.small", { onclick }, t("Keep my text as a new file")));
  if (theirs.lossy) return notice(t("Somebody has saved this file meanwhile, and not as UTF-8. Copy your text before you discard it."));
  return notice(t("Somebody has changed this file meanwhile. Your text is kept, and cannot be saved over theirs."),
    h("button.small", { onclick }, t("Merge their change")));
}
