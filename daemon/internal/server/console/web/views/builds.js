// The host's build jobs. Only a deploy belongs to an app, so the others show under every app.

import { h } from "../core/dom.js";
import { baseName } from "../core/format.js";
import { sentence, t } from "../core/language.js";
import { read } from "../core/readings.js";
import { link, route } from "../core/route.js";
import { diagnostics } from "./diagnostics.js";
import { logPane } from "./logpane.js";
import { headline, particulars } from "./operation.js";
import { answer, card, code, digest, fold, quiet } from "./parts.js";

/**
 * @param {Whoami} me
 * @param {AppStatus} app
 */
export function builds(me, app) {
  const { job: named } = route().params;
  const list = read("job/list", {}, 2000);
  return [
    named && list.data && card(t("Job {0}", named), null, namedJob(me, app, named, list)),
    card(named ? t("Other build jobs") : t("Build jobs"), null, answer(list, ({ jobs }) => {
      const ours = jobs.filter((job) => job.id !== named && (!job.app || job.app === app.name)).reverse();
      if (ours.length === 0) return quiet(named ? t("There are none.") : sentence("There is no build job yet. {0} starts one.", code("oodrel build DIR")));
      return h("div.rows", {}, ours.map((job) => fold(`job ${job.id}`, title(job), () => details(me, app, job))));
    })),
  ];
}

/**
 * @param {Whoami} me
 * @param {AppStatus} app
 * @param {string} id
 * @param {Reading<Answers["job/list"]>} list
 */
function namedJob(me, app, id, list) {
  const listed = list.data?.jobs.find((job) => job.id === id);
  const reading = listed ? { ...list, error: undefined, data: listed } : read("job/get", { id }, 2000); // which says why it is not listed
  return answer(reading, (job) => h("div.stack", { key: id }, h("p.line", {}, title(job)), details(me, app, job)));
}

/** @param {Job} job */
function title(job) {
  return [h("bdi.name", { title: job.workspace }, baseName(job.workspace ?? "")), headline(job)];
}

/**
 * @param {Whoami} me
 * @param {AppStatus} app
 * @param {Job} listed has no diagnostics
 */
function details(me, app, listed) {
  const { id, workspace, finished, error } = listed;
  const home = listed.app || app.name;
  const mayEdit = me.scopes.includes("build");
  return [
    finished || error ? answer(read("job/get", { id }, listed.outcome === "awaiting_approval" ? 3000 : Infinity),
      (job) => results(job, home, mayEdit)) : particulars(listed),
    h("p.facts", {},
      mayEdit ? h("a", { href: link(home, "workbench", { workspace }) }, code(workspace)) : code(workspace),
      h("a", { href: link(home, "builds", { job: id }) }, code(id)),
      h("a", { href: link(home, "logs", { job: id }) }, t("Output on a page of its own"))),
    h("div.stack.output", {}, logPane({ job: id })),
  ];
}

/**
 * @param {Job} job
 * @param {string} app
 * @param {boolean} mayEdit
 */
function results(job, app, mayEdit) {
  const { workspace, deployment } = job;
  return [
    diagnostics(job, ({ file, line }) => mayEdit && link(app, "workbench", { workspace, file, line: line || undefined })),
    particulars(job),
    job.jars?.map((jar) => h("p.line", {}, h("bdi.name", {}, jar.path), digest(jar.sha256))),
    deployment && h("p.line", {}, headline(deployment)),
  ];
}
