// The fleet's hosts by their jars' digests, and the latest rollout.

import { h } from "../core/dom.js";
import { count } from "../core/language.js";
import { read } from "../core/readings.js";
import { answer, badge, card, code, digest, findings, quiet, table, when } from "./parts.js";

/** @type {Record<string, Tone>} */
const phaseTones = { succeeded: "good", taken_back: "warn", given_up: "bad" };

/**
 * @param {Whoami} _
 * @param {AppStatus} app
 */
export function fleet(_, app) {
  return answer(read("fleet/status", { app: app.name }, 2000), ({ hosts, rollout }) => {
    const columns = [...new Set(hosts.flatMap((host) => host.jars.map((jar) => jar.artifact)))].sort();
    return h("div.stack", {},
      rollout && card("Rollout", null, particulars(rollout)),
      card("Hosts", count(hosts.length, "{0} host", "{0} hosts"),
        h("div.wide", { tabindex: 0 }, table(["Host", "State", "Release", "platform", ...columns], hosts.map((host) => row(host, columns, rollout)))),
        findings(hosts.flatMap(troubles))));
  });
}

/** @param {Rollout} rollout */
function particulars(rollout) {
  const state = rollout.halted ? badge("halted", "bad") : rollout.paused ? badge("paused", "warn") : badge(rollout.phase, phaseTones[rollout.phase] ?? "busy");
  return [
    h("p.line", {}, state, code(rollout.id), rollout.actor, when(rollout.started), rollout.select && code(rollout.select)),
    h("p.message", {}, rollout.message),
    !rollout.finished && quiet(code("oodrel fleet pause"), ", ", code("resume"), " and ", code("abort"), " steer it."),
  ];
}

/**
 * @param {FleetHost} host
 * @param {Rollout | undefined} rollout
 */
function state(host, rollout) {
  if (host.silent) return [badge("silent", "bad"), " ", when(host.seen)];
  if (host.stopped) return badge("stopped", "warn");
  if (rollout && !rollout.finished && host.rollout === rollout.id && host.step) return badge(host.step, host.step === "failed" ? "bad" : "busy");
  if (host.drift.length > 0) return badge("drift", "bad");
  return host.healthy ? badge("ok", "good") : badge("unhealthy", "warn");
}

/**
 * @param {FleetHost} host
 * @param {string[]} columns
 * @param {Rollout | undefined} rollout
 */
function row(host, columns, rollout) {
  const labels = Object.entries(host.labels ?? {}).map((pair) => pair.join("=")).join(", ");
  return h("tr", { key: host.name },
    h("td", {}, h("bdi.name", {}, host.name), " ", h("span.quiet", {}, labels)),
    h("td", {}, state(host, rollout)),
    h("td", {}, code(host.release ?? host.active)),
    h("td", {}, digest(host.platform)),
    columns.map((artifact) => h("td", {},
      host.jars.filter((jar) => jar.artifact === artifact).map((jar) => h("span", { title: jar.name }, digest(jar.sha256))),
      host.drift.some((drift) => drift.jar === artifact) && [" ", badge("differs", "bad")])));
}

/**
 * @param {FleetHost} host
 * @returns {Finding[]}
 */
function troubles(host) {
  const reasons = new Set([host.why, ...host.drift.map(({ why }) => why)].filter(Boolean));
  return [...reasons].map((why) => ({ code: "drift", severity: "warning", path: "", hint: "", message: `${host.name}: ${why}` }));
}
