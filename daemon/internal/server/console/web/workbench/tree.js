// The workspace's files, as a tree.

import { get } from "../core/api.js";
import { h } from "../core/dom.js";
import { baseName } from "../core/format.js";
import { t } from "../core/language.js";
import { redraw } from "../core/redraw.js";
import { answer, quiet } from "../views/parts.js";
import { linkTo, watch } from "./calls.js";
import { draftOf, isUnsaved } from "./drafts.js";

/** Each call lists 1,000 files, and each drawing goes through a folder's rows. More of either is there for the asking. */
const firstCalls = 5, firstRows = 200;
let calls = firstCalls;

/** @type {Map<string, boolean>} the folders that were opened or closed, by their paths on the host */
const opened = new Map();
/** @type {Set<string>} */
const shownWhole = new Set();
let lastFile = "";

/**
 * @param {Bench} bench
 * @param {string | undefined} current
 */
export function tree(bench, current = "") {
  openTo(`${bench.workspace}/${current}`);
  const listMore = () => {
    calls *= 4;
    redraw();
  };
  return answer(listing(bench), ({ top, files, cut }) => [
    files.length === 0 ? quiet(t("This workspace has no files.")) : h("nav.tree", { "aria-label": t("Source tree") }, rows(bench, top, current)),
    cut && h("p.line.quiet", {}, t("These are the first {0} files.", files.length), h("button.small", { onclick: listMore }, t("List more"))),
  ]);
}

/** @param {Bench} bench */
export function listing(bench) {
  return watch(bench, "files", () => list(bench.workspace), ({ names }) => [names, calls]);
}

/** @param {string} workspace */
async function list(workspace) {
  /** @type {SourceEntry[]} */
  const files = [];
  let cut = true;
  for (let call = 0; cut && call < calls; call++) {
    const page = await get("fs/list", { workspace, after: files.at(-1)?.path });
    files.push(...page.files);
    cut = page.cut;
  }
  return { top: foldersOf(files), files, cut };
}

/** @param {SourceEntry[]} files in the order of a walk */
function foldersOf(files) {
  /** @type {Folder} */
  const top = { name: "", path: "", folders: [], files: [] };
  for (const file of files) {
    let folder = top;
    for (const name of file.path.split("/").slice(0, -1)) {
      if (folder.folders.at(-1)?.name !== name) folder.folders.push({ name, path: `${folder.path}/${name}`, folders: [], files: [] });
      folder = folder.folders[folder.folders.length - 1];
    }
    folder.files.push(file);
  }
  return { ...top, folders: top.folders.map(joined) };
}

/**
 * Makes one row of src/main/java/com/acme.
 * @param {Folder} folder
 * @returns {Folder}
 */
function joined(folder) {
  const [first, ...others] = folder.folders;
  if (first && others.length === 0 && folder.files.length === 0) return joined({ ...first, name: `${folder.name}/${first.name}` });
  return { ...folder, folders: folder.folders.map(joined) };
}

/** @param {string} file has its folders opened once, so that they can be closed again */
function openTo(file) {
  if (file === lastFile) return;
  lastFile = file;
  for (const { index } of file.matchAll(/\//g)) opened.set(file.slice(0, index), true);
}

/**
 * @param {Bench} bench
 * @param {Folder} folder
 * @param {string} current
 * @returns {View}
 */
function rows(bench, { path, folders, files }, current) {
  const id = bench.workspace + path;
  const most = shownWhole.has(id) ? Infinity : firstRows;
  const someFolders = folders.filter((folder, i) => i < most || opened.get(bench.workspace + folder.path));
  const someFiles = files.filter((file, i) => i < most || file.path === current);
  const hidden = folders.length + files.length - someFolders.length - someFiles.length;
  const showAll = () => {
    shownWhole.add(id);
    redraw();
  };
  return h("ul", {},
    someFolders.map((folder) => folderRow(bench, folder, current)),
    someFiles.map((file) => fileRow(bench, file, current)),
    hidden > 0 && h("li", {}, h("button.small", { onclick: showAll }, t("Show {0} more", hidden))));
}

/**
 * @param {Bench} bench
 * @param {Folder} folder
 * @param {string} current
 */
function folderRow(bench, folder, current) {
  const id = bench.workspace + folder.path;
  const open = !!opened.get(id);
  /** @param {Event} event */
  const ontoggle = (event) => {
    opened.set(id, /** @type {HTMLDetailsElement} */ (event.target).open);
    redraw();
  };
  return h("li", { key: folder.path }, h("details", { open, ontoggle }, h("summary", {}, h("bdi", {}, folder.name)), open && rows(bench, folder, current)));
}

/**
 * @param {Bench} bench
 * @param {SourceEntry} file
 * @param {string} current
 */
function fileRow(bench, { path, special }, current) {
  const name = h("bdi", {}, baseName(path));
  if (special) return h("li.quiet.special", { key: path }, name, " ", t("(no plain file)"));
  const draft = draftOf(bench.workspace, path);
  return h("li", { key: path }, h("a", { href: linkTo(bench, path), "aria-current": path === current && "true" },
    name, draft && isUnsaved(draft) && [" ", h("span.badge.warn", {}, t("not saved"))]));
}
