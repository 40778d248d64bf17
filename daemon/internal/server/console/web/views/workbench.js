// A workspace, with the operations and the guardrails that a coding agent has. Its parts are in ../workbench.

import { faultOf } from "../core/api.js";
import { h, valueOf } from "../core/dom.js";
import { sentence, t } from "../core/language.js";
import { read, refresh } from "../core/readings.js";
import { link, route } from "../core/route.js";
import { linkTo, send } from "../workbench/calls.js";
import { unsaved } from "../workbench/drafts.js";
import { revealAgain } from "../workbench/editor.js";
import { filePane } from "../workbench/file.js";
import { jobCard } from "../workbench/job.js";
import { marksOf, shownJob } from "../workbench/runs.js";
import { searchForm, searchResults } from "../workbench/search.js";
import { tree } from "../workbench/tree.js";
import { unshipped } from "../workbench/unshipped.js";
import { answer, card, code, fault, quiet } from "./parts.js";

/** @type {Map<string, Fault>} why a workspace could not be bound */
const refusals = new Map();
/** @type {Map<string, string>} each app's, for an address that names none */
const lastWorkspace = new Map();

/**
 * @param {Whoami} me
 * @param {string} app
 * @returns {View}
 */
export function workbench(me, app) {
  const listed = read("workspace/list", {}, 10_000);
  const offered = listed.data?.workspaces.filter((one) => !one.app || one.app === app) ?? [];
  const { workspace = lastWorkspace.get(app) ?? (offered.find((one) => one.app) ?? offered.at(0))?.path, file } = route().params;
  if (!workspace) {
    return card(t("Workbench"), null, answer(listed, () =>
      quiet(sentence("There is no workspace for this app and this token. {0} makes one.", code(`oodrel workspace create NAME --app ${app}`)))));
  }
  const bench = { me, app, workspace, stamp: read("workspace/stamp", { workspace }, 2000) };
  const shown = shownJob(bench);
  const { error, data: reached } = bench.stamp;
  if (reached) lastWorkspace.set(app, workspace);
  const described = listed.data?.workspaces.find(({ path }) => path === workspace);
  return h("div.stack.workbench", { onclick: followSameLink },
    h("label.chooser", {}, t("Workspace"), chooser(bench, offered)),
    error && error.code !== "no_answer" && fault(error),
    listed.error && listed.error.code !== "no_answer" && fault(listed.error),
    described && binding(bench, described),
    h("div.bench", { key: workspace },
      h("section.card", { "aria-label": t("Sources") }, reached && [searchForm(bench), searchResults(bench) ?? tree(bench, file), newFile(bench)]),
      h("div.stack", {},
        filePane(bench, file, marksOf(bench, shown)), unsavedFiles(bench), jobCard(bench, shown), reached && described?.app && unshipped(bench))));
}

/** @param {Event} event a link to where the page is changes no address, but the cursor may have moved on */
function followSameLink(event) {
  if (/** @type {Element} */ (event.target).closest("a")?.href === location.href) revealAgain();
}

/**
 * @param {Bench} bench
 * @param {Workspace[]} offered
 */
function chooser({ app, workspace }, offered) {
  const paths = [...new Set([...offered.map(({ path }) => path), workspace])];
  /** @param {Event} event */
  const onchange = (event) => location.assign(link(app, "workbench", { workspace: valueOf(event) }));
  /** @param {Event} event a select that was used no longer heeds its options' attributes */
  const ondrawn = (event) => {
    const select = /** @type {HTMLSelectElement} */ (event.target);
    if (select.dataset.drawn !== workspace) select.value = select.dataset.drawn = workspace;
  };
  return h("select", { onchange, ondrawn }, paths.map((path) => h("option", { key: path, value: path }, path)));
}

/**
 * @param {Bench} bench
 * @param {Workspace} described
 */
function binding({ app, workspace }, described) {
  const bind = async () => {
    refusals.delete(workspace);
    await send("workspace/bind", { workspace, app }).catch((thrown) => refusals.set(workspace, faultOf(thrown)));
    refresh();
  };
  if (described.app === app) return null;
  if (described.app) {
    const there = h("a", { href: link(described.app, "workbench", route().params) }, described.app);
    return h("p.notice.warn", {}, sentence("This workspace belongs to {0}.", there));
  }
  const refusal = refusals.get(workspace);
  return [
    h("p.notice.warn.line", {}, t("This workspace is bound to no app, so its files cannot be changed. Only an approver can end a binding."),
      h("button.small", { onclick: bind }, t("Bind to {0}", app))),
    refusal && fault(refusal),
  ];
}

/** @param {Bench} bench */
function newFile(bench) {
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    const form = /** @type {HTMLFormElement} */ (event.target);
    location.assign(linkTo(bench, String(new FormData(form).get("path")).trim().replace(/^(\.\/)+/, "")));
    form.reset();
  };
  const label = t("Path of a new file");
  return h("form.finder", { onsubmit },
    h("input", { name: "path", required: true, autocomplete: "off", placeholder: label, "aria-label": label }), h("button", {}, t("New")));
}

/** @param {Bench} bench */
function unsavedFiles({ app, workspace }) {
  const drafts = unsaved();
  return drafts.length > 0 && h("p.notice.warn.line", { role: "region", "aria-label": t("Unsaved files") }, t("Not saved, and so in no job and no diff:"),
    drafts.map((draft) => h("a.name", { href: linkTo({ app, workspace: draft.workspace }, draft.path) },
      h("bdi", {}, draft.workspace === workspace ? draft.path : `${draft.workspace}/${draft.path}`))));
}
