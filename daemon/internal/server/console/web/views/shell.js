// The frame around every page: host, token, connection, apps and tabs.

import { confirmation } from "../actions/dialog.js";
import { signOut } from "../core/api.js";
import { h } from "../core/dom.js";
import { span } from "../core/format.js";
import { read, refresh } from "../core/readings.js";
import { link, route } from "../core/route.js";
import { approvals } from "./approvals.js";
import { builds } from "./builds.js";
import { fleet } from "./fleet.js";
import { history } from "./history.js";
import { logs } from "./logs.js";
import { overview } from "./overview.js";
import { answer, badge, code, fault, quiet } from "./parts.js";
import { releases } from "./releases.js";
import { health, summary } from "./summary.js";
import { workbench } from "./workbench.js";

/** @type {Record<string, (me: Whoami, app: AppStatus) => View>} */
const pages = { overview, releases, approvals: (me, app) => approvals(me, app.name, app), history, logs, builds, workbench: (me, app) => workbench(me, app.name), fleet };

let busy = false;
let lastSeen = "";

export function shell() {
  const whoami = read("whoami", {}, 10_000);
  const me = whoami.data;
  const status = me?.scopes.includes("read") ? read("status", {}, busy ? 500 : 2000) : undefined;
  const pulse = status ?? whoami;
  const name = route().app || me?.apps[0] || "";
  const app = status?.data?.apps.find((candidate) => candidate.name === name);
  noteChanges(app);
  document.title = [app && health(app, pulse.stale)[0], name, me?.host, "oodrel"].filter(Boolean).join(" · ");
  return [
    h("div.top", {},
      h("header.bar", {},
        h("span.brand", {}, h("img", { src: "console/icon.svg", alt: "" }), "oodrel"),
        h("b.host", {}, me?.host),
        h("span.pulse", {}, pulse.stale ? badge("stale", "bad") : pulse.data && badge("live", "good")),
        me && h("span.who", {}, me.actor, h("span.quiet", {}, ` ${me.scopes.join(", ")}`)),
        h("button.small", { onclick: signOut }, "Sign out")),
      h("div", { role: "alert" }, pulse.stale && h("p.lost", {}, h("b", {}, "Stale. "), "The daemon's state is not known; nothing below may still be true. ",
        pulse.answered > 0 && h("span", { "aria-hidden": "true" }, `Last answer ${span((Date.now() - pulse.answered) / 1000)} ago.`)))),
    h("main.page", { tabindex: -1 },
      pulse.error && fault(pulse.error),
      h("div.answer", { class: pulse.stale && "stale" }, me && [appSwitch(me, name, status), content(me, name, app, status)])),
    me && confirmation(me, status?.data?.apps ?? []),
  ];
}

/**
 * Whatever anybody does to the app shows in its status first. The rest need not wait for its turn.
 * @param {AppStatus | undefined} app
 */
function noteChanges(app) {
  busy = !!app?.in_progress;
  const seen = app ? JSON.stringify([app.active, app.pid, app.in_progress?.id, app.last_change?.id, app.last_failure?.id, app.approvals]) : "";
  if (lastSeen && seen !== lastSeen) refresh();
  lastSeen = seen;
}

/**
 * @param {Whoami} me
 * @param {string} current
 * @param {Reading<Answers["status"]> | undefined} status
 */
function appSwitch(me, current, status) {
  return (me.apps.length > 1 || !me.apps.includes(current)) && h("nav.apps", { "aria-label": "Apps" }, me.apps.map((name) => {
    const app = status?.data?.apps.find((candidate) => candidate.name === name);
    return h("a", { key: name, href: link(name, route().page), "aria-current": name === current && "true" }, name, app && badge(...health(app, !!status?.stale)));
  }));
}

/**
 * @param {Whoami} me
 * @param {string} name
 * @param {AppStatus | undefined} app
 * @param {Reading<Answers["status"]> | undefined} status
 */
function content(me, name, app, status) {
  if (!me.apps.includes(name)) return quiet("This token sees no app named ", code(name), ".");
  if (!status) {
    const lacks = quiet(`${me.actor} lacks the scope read, which shows the state of an app.`);
    return h("div.stack", { key: name }, h("h1", {}, name), lacks, me.scopes.includes("approve") && approvals(me, name), me.scopes.includes("build") && workbench(me, name));
  }
  if (!app) return !status.error && answer(status, () => quiet("Loading…"));
  const tabs = Object.keys(pages).filter((tab) => (tab !== "fleet" || me.in_fleet) && (tab !== "workbench" || me.scopes.includes("build")));
  const page = tabs.includes(route().page) ? route().page : "overview";
  return h("div.stack", { key: name },
    summary(me, app, status.stale),
    h("nav.tabs", { "aria-label": "Pages" }, tabs.map((tab) =>
      h("a", { href: link(name, tab), "aria-current": tab === page && "page" },
        tab[0].toUpperCase() + tab.slice(1), tab === "approvals" && !!app.approvals?.length && h("span.count", {}, app.approvals.length)))),
    h("div.stack", { key: page }, pages[page](me, app)));
}
