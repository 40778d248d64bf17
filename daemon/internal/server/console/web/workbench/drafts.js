// The files that were opened. They outlast the page, so that unsaved text is there after a look at the logs or a new sign-in.

import { failure, faultOf, get } from "../core/api.js";
import { t } from "../core/language.js";
import { refresh } from "../core/readings.js";
import { redraw } from "../core/redraw.js";
import { send } from "./calls.js";

/** What a change expects of a file that must not exist. */
export const absent = "absent";

/**
 * @typedef {object} Draft
 * @property {string} workspace
 * @property {string} path
 * @property {SourceText} base the file that the text was made from; a save replaces no other
 * @property {{bom: boolean, crlf: boolean}} form what the editor does not see, and a save puts back
 * @property {string} saved the base, as the editor has it
 * @property {string} text
 * @property {number} changes counts the page's own changes of the file, and its attempts
 * @property {SourceText} [theirs] what somebody has written while the text was unsaved
 * @property {boolean} [busy]
 * @property {boolean} [deleted] by this page
 * @property {"discard" | "delete"} [asking]
 * @property {Fault} [error]
 * @property {Editor} [editor]
 */

/** @type {Map<string, Draft>} */
const drafts = new Map();

addEventListener("beforeunload", (event) => {
  if (unsaved().length > 0) event.preventDefault();
});

export function unsaved() {
  return [...drafts.values()].filter(isUnsaved);
}

/** @param {Draft} draft */
export function isUnsaved(draft) {
  return draft.text !== draft.saved;
}

/**
 * @param {string} workspace
 * @param {string} path
 */
export function draftOf(workspace, path) {
  return drafts.get(`${workspace}\0${path}`);
}

/**
 * Reads the file as it is now. Unsaved text stays as it is.
 * @param {string} workspace
 * @param {string} path
 */
export async function open(workspace, path) {
  const changes = draftOf(workspace, path)?.changes;
  const file = await get("fs/open", { workspace, path }).catch((thrown) => {
    if (faultOf(thrown).code !== "no_such_file") throw thrown;
    return { path, sha256: absent, text: "" };
  });
  const draft = draftOf(workspace, path);
  if (!draft) {
    const { form, text } = decode(file.text);
    drafts.set(`${workspace}\0${path}`, { workspace, path, base: file, form, saved: text, text, changes: 0 });
  } else if (!draft.busy && draft.changes === changes) { // else the answer may be older than a save
    notice(draft, file);
  }
  return true;
}

/**
 * @param {Draft} draft
 * @param {SourceText} file
 */
function notice(draft, file) {
  if (file.sha256 === draft.base.sha256) draft.theirs = undefined;
  else if (!isUnsaved(draft) || file.text === encode(draft)) rebase(draft, file); // the latter after a save whose answer was lost
  else draft.theirs = file;
}

/**
 * Undoing this would take somebody's change out unseen, so it cannot be undone.
 * @param {Draft} draft
 * @param {SourceText} base
 * @param {string} [text] if not that of the base
 */
function rebase(draft, base, text) {
  const { form, text: saved } = decode(base.text);
  draft.deleted &&= base.sha256 === absent;
  Object.assign(draft, { base, form, saved, text: text ?? saved, theirs: undefined, error: undefined });
  draft.editor?.replace(draft.text, { undoable: false });
}

/** @param {string} whole */
function decode(whole) {
  const form = { bom: whole.startsWith("\uFEFF"), crlf: whole.includes("\n") && !/(^|[^\r])\n/.test(whole) };
  const text = whole.slice(form.bom ? 1 : 0);
  return { form, text: form.crlf ? text.replaceAll("\r\n", "\n") : text };
}

/** @param {Draft} draft */
function encode({ form, text }) {
  return (form.bom ? "\uFEFF" : "") + (form.crlf ? text.replaceAll("\n", "\r\n") : text);
}

/**
 * @param {Draft} draft
 * @param {(file: {workspace: string, path: string, expect: string}) => Promise<unknown>} work
 */
async function change(draft, work) {
  if (draft.busy) return;
  Object.assign(draft, { busy: true, error: undefined, asking: undefined });
  redraw();
  try {
    await work({ workspace: draft.workspace, path: draft.path, expect: draft.base.sha256 });
  } catch (thrown) {
    draft.error = faultOf(thrown);
  } finally {
    draft.busy = false;
    draft.changes++;
    refresh();
  }
}

/** @param {Draft} draft */
export function canSave(draft) {
  return !draft.base.lossy && !draft.theirs && (isUnsaved(draft) || draft.base.sha256 === absent);
}

/** @param {Draft} draft */
export function save(draft) {
  if (!canSave(draft)) return;
  const saved = draft.text, text = encode(draft);
  change(draft, async (file) => {
    if (/\p{Surrogate}/u.test(text)) throw failure("not_text", t("the text has half of a character, which UTF-8 cannot hold"), t("delete it, and save again"));
    const { sha256 } = await send("fs/write", { ...file, text });
    Object.assign(draft, { base: { path: draft.path, sha256, text }, saved, theirs: undefined, deleted: false });
  });
}

/** @param {Draft} draft */
export function remove(draft) {
  change(draft, async (file) => {
    await send("fs/delete", file);
    draft.deleted = true;
  });
  draft.editor?.reveal();
}

/** @param {Draft} draft */
export function restore(draft) {
  change(draft, (file) => send("fs/restore", file));
  draft.editor?.reveal();
}

/** @param {Draft} draft */
export function discard(draft) {
  if (draft.busy) return;
  draft.editor?.replace(draft.saved, { undoable: true });
  draft.asking = undefined;
  rebase(draft, draft.theirs ?? draft.base);
  draft.editor?.reveal();
  redraw();
}

/**
 * Brings somebody's change into the unsaved text. Of a file that they have deleted, the text stays whole.
 * @param {Draft} draft
 * @param {SourceText} theirs
 * @param {EditorLibrary} library
 */
export function merge(draft, theirs, library) {
  const gone = theirs.sha256 === absent;
  const { form, text } = gone ? draft : decode(theirs.text);
  // If they have made mixed line ends all CRLF, the CRs that are still in sight would be saved twice.
  const [mine, base] = [draft.text, draft.saved].map((one) => (form.crlf && !draft.form.crlf ? one.replaceAll("\r\n", "\n") : one));
  rebase(draft, theirs, gone ? mine : library.merge(mine, base, text, [t("my text"), t("their change")]));
  draft.form = form;
  const line = lineOfConflict(draft);
  draft.editor?.reveal(line ? { line, column: 0 } : undefined);
  redraw();
}

/**
 * The first line in which a merge has left both sides, or 0.
 * @param {Draft} draft
 */
export function lineOfConflict({ text }) {
  const at = text.search(/^<{7} /m);
  return at < 0 ? 0 : text.slice(0, at).split("\n").length;
}
