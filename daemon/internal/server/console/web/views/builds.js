// The host's build jobs. Only a deploy belongs to an app, so the others show under every app.

import { h } from "../core/dom.js";
import { baseName } from "../core/format.js";
import { read } from "../core/readings.js";
import { logPane } from "./logs.js";
import { headline, particulars } from "./operation.js";
import { answer, badge, card, code, digest, fold, quiet } from "./parts.js";

/**
 * @param {Whoami} _
 * @param {AppStatus} app
 */
export function builds(_, app) {
  return card("Build jobs", null, answer(read("job/list", {}, 2000), ({ jobs }) => {
    const ours = jobs.filter((job) => !job.app || job.app === app.name).reverse();
    return ours.length === 0 ? quiet("There is no build job yet. ", code("oodrel build DIR"), " starts one.") : h("div.rows", {}, ours.map((job) =>
      fold(`job ${job.id}`, [h("bdi.name", { title: job.workspace }, baseName(job.workspace ?? "")), headline(job)], () => details(job))));
  }));
}

/** @param {Job} listed has no diagnostics */
function details(listed) {
  const ended = listed.finished !== undefined || listed.error !== undefined;
  return [
    ended ? answer(read("job/get", { id: listed.id }, Infinity), results) : particulars(listed),
    quiet(code(listed.workspace), " · ", code(listed.id)),
    fold(`output ${listed.id}`, "Output", () => logPane({ job: listed.id })),
  ];
}

/** @param {Job} job */
function results(job) {
  return [
    !!job.diagnostics?.length && h("ul.findings", {}, job.diagnostics.map(({ severity, file, line, column, message }) =>
      h("li", {}, h("p.line", {}, badge(severity), code([file, line, column].filter(Boolean).join(":"))), h("p.message.mono", {}, message)))),
    particulars(job),
    job.jars?.map((jar) => h("p.line", {}, h("bdi.name", {}, jar.path), digest(jar.sha256))),
    job.deployment && h("p.line", {}, headline(job.deployment)),
  ];
}
