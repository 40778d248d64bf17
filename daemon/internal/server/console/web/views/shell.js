// The frame around every page: host, token, connection, apps and tabs.

import { confirmation } from "../actions/dialog.js";
import { signOut } from "../core/api.js";
import { h, valueOf } from "../core/dom.js";
import { span } from "../core/format.js";
import { count, sentence, t, word } from "../core/language.js";
import { read, refresh } from "../core/readings.js";
import { link, route } from "../core/route.js";
import { approvals } from "./approvals.js";
import { allApps } from "./apps.js";
import { builds } from "./builds.js";
import { fleet } from "./fleet.js";
import { health, isBad } from "./health.js";
import { history } from "./history.js";
import { logs } from "./logs.js";
import { overview } from "./overview.js";
import { answer, badge, code, fault, languageSwitch, quiet } from "./parts.js";
import { releases } from "./releases.js";
import { running } from "./running.js";
import { summary } from "./summary.js";
import { workbench } from "./workbench.js";

/** @type {Record<string, {label: () => string, draw: (me: Whoami, app: AppStatus) => View, offered?: (me: Whoami) => boolean | undefined}>} */
const pages = {
  overview: { label: () => t("Overview"), draw: overview },
  running: { label: () => t("What runs"), draw: running },
  releases: { label: () => t("Releases"), draw: releases },
  approvals: { label: () => t("Approvals"), draw: (me, app) => approvals(me, app.name, app) },
  history: { label: () => t("History"), draw: history },
  logs: { label: () => t("Logs"), draw: logs },
  builds: { label: () => t("Builds"), draw: builds },
  workbench: { label: () => t("Workbench"), draw: (me, app) => workbench(me, app.name), offered: (me) => me.scopes.includes("build") },
  fleet: { label: () => t("Fleet"), draw: (me, app) => fleet(me, app.name), offered: (me) => me.in_fleet },
};

let busy = false;
let lastSeen = "";

export function shell() {
  const whoami = read("whoami", {}, 10_000);
  const me = whoami.data;
  const status = me?.scopes.includes("read") ? read("status", {}, busy ? 500 : 2000) : undefined;
  const pulse = status ?? whoami;
  const name = route().app || (me && (me.apps.length === 1 || !status) && me.apps[0]) || "";
  const app = status?.data?.apps.find((candidate) => candidate.name === name);
  noteChanges(app);
  document.title = [app && word(health(app, pulse.stale)[0]), name, me?.host, "oodrel"].filter(Boolean).join(" · ");
  return [
    h("div.top", {},
      h("header.bar", {},
        h("span.brand", {}, h("img", { src: "console/icon.svg", alt: "" }), "oodrel"),
        h("b.host", {}, me?.host),
        h("span.pulse", {}, pulse.stale ? badge("stale", "bad") : pulse.data && badge("live", "good")),
        me && h("span.who", {}, me.actor, h("span.quiet", {}, ` ${me.scopes.join(", ")}`)),
        h("button.small", { onclick: signOut }, t("Sign out")),
        languageSwitch()),
      h("div", { role: "alert" }, pulse.stale && lost(pulse.answered))),
    h("main.page", { tabindex: -1 },
      pulse.error && fault(pulse.error),
      h("div.answer", { class: pulse.stale && "stale" }, me && [appSwitch(me, name, status), content(me, name, app, status)])),
    me && confirmation(me, status?.data?.apps ?? []),
  ];
}

/** @param {number} answered */
function lost(answered) {
  return h("p.lost", {}, h("b", {}, t("Stale."), " "), t("The daemon's state is not known; nothing below may still be true."), " ",
    answered > 0 && h("span", { "aria-hidden": "true" }, t("Last answer {0} ago.", span((Date.now() - answered) / 1000))));
}

/**
 * Whatever anybody does to the app shows in its status first. The rest need not wait for its turn.
 * @param {AppStatus | undefined} app
 */
function noteChanges(app) {
  busy = !!app?.in_progress;
  const seen = app ? JSON.stringify([app.active, app.pid, app.in_progress?.id, app.last_change?.id, app.last_failure?.id, app.approvals, app.self_check?.ok]) : "";
  if (lastSeen && seen !== lastSeen) refresh();
  lastSeen = seen;
}

/**
 * @param {Whoami} me
 * @param {string} current
 * @param {Reading<Answers["status"]> | undefined} status
 */
function appSwitch(me, current, status) {
  const apps = status?.data?.apps ?? [];
  const others = apps.filter((app) => app.name !== current && isBad(app)).length;
  /** @param {Event} event */
  const onchange = (event) => location.assign(link(valueOf(event), route().page));
  return current && me.apps.some((name) => name !== current) && h("nav.line", { "aria-label": t("Apps") },
    status && h("a", { href: "#/" }, t("All apps")),
    h("select", { "aria-label": t("App"), onchange },
      [...new Set([...me.apps, current])].map((name) => h("option", { key: name === current ? `${name} shown` : name, value: name, selected: name === current }, name))),
    others > 0 && h("a", { href: "#/" }, badge(count(others, "{0} other app is in trouble", "{0} other apps are in trouble"), "bad")));
}

/**
 * @param {Whoami} me
 * @param {string} name
 * @param {AppStatus | undefined} app
 * @param {Reading<Answers["status"]> | undefined} status
 */
function content(me, name, app, status) {
  if (me.in_fleet && !me.apps.includes(name) && (name || me.apps.length === 0)) return fleet(me, name); // a host may command apps that it lacks
  if (!name && status) return !(status.error && !status.data) && answer({ ...status, error: undefined }, ({ apps }) => allApps(me, apps, status.stale));
  if (!me.apps.includes(name)) return quiet(sentence("This token sees no app named {0}.", code(name)));
  if (!status) return withoutRead(me, name);
  if (!app) return !status.error && quiet(t("Loading…"));
  const tabs = Object.keys(pages).filter((tab) => !pages[tab].offered || pages[tab].offered(me));
  const page = tabs.includes(route().page) ? route().page : "overview";
  return h("div.stack", { key: name },
    summary(me, app, status.stale),
    h("nav.tabs", { "aria-label": t("Pages") }, tabs.map((tab) =>
      h("a", { href: link(name, tab), "aria-current": tab === page && "page" },
        pages[tab].label(), tab === "approvals" && !!app.approvals?.length && h("span.count", {}, app.approvals.length)))),
    h("div.stack", { key: page }, pages[page].draw(me, app)));
}

/**
 * @param {Whoami} me
 * @param {string} name
 */
function withoutRead(me, name) {
  return h("div.stack", { key: name },
    h("h1", {}, name),
    quiet(t("{0} lacks the scope read, which shows the state of an app.", me.actor)),
    me.scopes.includes("approve") && approvals(me, name),
    me.scopes.includes("build") && workbench(me, name),
    me.scopes.includes("fleet") && me.in_fleet && fleet(me, name));
}
