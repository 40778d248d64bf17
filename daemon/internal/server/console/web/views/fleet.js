// The latest rollout with its waves, and each host with its release and its reason.

import { button } from "../actions/button.js";
import { steer } from "../actions/steering.js";
import { h } from "../core/dom.js";
import { count, t } from "../core/language.js";
import { read } from "../core/readings.js";
import { canary } from "./operation.js";
import { answer, badge, card, code, fault, fold, quiet, table, when, withCommands } from "./parts.js";

/** @type {Record<string, Tone>} */
const phaseTones = { succeeded: "good", taken_back: "warn", given_up: "bad" };

/** More hosts than this that are as they should be are folded away. */
const fewHosts = 50;

/**
 * @param {Whoami} me
 * @param {string} app
 */
export function fleet(me, app) {
  return answer(read("fleet/status", { app }, 2000), ({ hosts, rollout }) => {
    const odd = hosts.filter((host) => ["bad", "warn"].includes(state(host, rollout)[1]));
    const rest = hosts.filter((host) => !odd.includes(host));
    /** @param {FleetHost[]} some */
    const draw = (some) => some.length > 0 &&
      h("div.hosts", {}, table([t("Host"), t("Wave"), t("State"), t("Release"), t("Why")], some.map((host) => row(host, rollout))));
    return h("div.stack", {},
      rollout && card(t("Rollout"), controls(me, rollout), particulars(rollout), waves(hosts, rollout)),
      card(t("Hosts"), count(hosts.length, "{0} host", "{0} hosts"),
        draw(rest.length > fewHosts ? odd : [...odd, ...rest]),
        rest.length > fewHosts && fold(`hosts ${app}`, count(rest.length, "{0} other host", "{0} other hosts"), () => draw(rest))));
  });
}

/**
 * @param {Whoami} me
 * @param {Rollout} rollout
 */
function controls(me, rollout) {
  return !rollout.finished && h("div.buttons", {},
    button(steer(me, rollout, rollout.paused || rollout.halted ? "resume" : "pause")),
    button(steer(me, rollout, "abort")));
}

/** @param {Rollout} rollout */
function particulars(rollout) {
  const { halted, paused, phase, failure } = rollout;
  const standing = halted ? badge("halted", "bad") : paused ? badge("paused", "warn") : badge(phase, phaseTones[phase] ?? "busy");
  return [
    h("p.line", {}, standing, code(rollout.id), rollout.actor, when(rollout.started), rollout.select && code(rollout.select)),
    h("p.message", {}, failure ? rollout.message.replace(`. ${failure.message}`, "") : rollout.message),
    failure && fault(failure),
    rollout.canary && canary(rollout.canary, {}),
  ];
}

/**
 * @param {FleetHost[]} hosts
 * @param {Rollout} rollout
 */
function waves(hosts, rollout) {
  const numbers = [...new Set(hosts.flatMap((host) => host.wave ?? []))].sort((a, b) => a - b);
  const done = rollout.phase === "taking_back" || rollout.undoes ? "taken_back" : "activated";
  return !rollout.finished && h("ol.waves", {}, numbers.map((wave) => {
    const members = hosts.filter((host) => host.wave === wave);
    const through = members.filter((host) => host.rollout === rollout.id && host.step === done).length;
    return h("li", { key: wave, "aria-current": members.some((host) => rollout.batch?.includes(host.name)) && "step" },
      h("b", {}, t("Wave {0}", wave)), h("progress", { max: members.length, value: through }), quiet(`${through} / ${members.length}`));
  }));
}

/** @type {(host: FleetHost, rollout: Rollout | undefined) => boolean} */
const isBehind = (host, rollout) => !!rollout?.finished && !!host.wanted && host.wanted !== host.release;

/**
 * @param {FleetHost} host
 * @param {Rollout | undefined} rollout
 * @returns {[string, Tone]}
 */
function state(host, rollout) {
  if (host.silent) return ["silent", "bad"];
  if (host.stopped) return ["stopped", "warn"];
  if (rollout?.failed?.includes(host.name) && host.why) return ["failed", "bad"];
  if (rollout && !rollout.finished && host.rollout === rollout.id && host.step) return [host.step, "busy"];
  if (host.drift.length > 0) return ["drift", "bad"];
  if (isBehind(host, rollout)) return ["catching up", "busy"];
  if (host.healthy) return ["healthy", "good"];
  return host.strategy === "swap" ? ["no healthy JVM", "plain"] : ["unhealthy", "bad"];
}

/**
 * @param {FleetHost} host
 * @param {Rollout | undefined} rollout
 */
function row(host, rollout) {
  const labels = Object.entries(host.labels ?? {}).map((pair) => pair.join("=")).join(", ");
  const reasons = new Set([host.why ?? "", ...host.drift.map(({ why }) => why)].filter(Boolean));
  const differing = host.drift.map(({ jar }) => jar).filter(Boolean);
  return h("tr", { key: host.name },
    h("th", { scope: "row" }, h("bdi.name", {}, host.name), " ", h("span.quiet", {}, labels)),
    h("td", { "data-label": t("Wave") }, host.wave),
    h("td", {}, badge(...state(host, rollout))),
    h("td", { "data-label": t("Release") }, code(host.release ?? host.active), isBehind(host, rollout) && [" → ", code(host.wanted)]),
    h("td.message", {}, [...reasons].map((why) => h("p", {}, withCommands(why))), differing.length > 0 && quiet(t("differs in {0}", differing.join(", ")))));
}
