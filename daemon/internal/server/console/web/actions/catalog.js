// The changes of an app that the console can ask for. An obstacle only explains: it is the daemon that refuses.

import { failure, get, hostNow } from "../core/api.js";
import { baseName } from "../core/format.js";
import { t, word } from "../core/language.js";

/** @type {() => Field} */
const note = () => ({ name: "note", label: t("Note for the history") });

/** @type {() => Field} */
const share = () => ({ name: "canary", label: t("Canary"), choices: [["", t("None")], ...choices([5, 10, 25, 50], (n) => t("{0}% of the requests first", n))] });

/** @type {() => Field} */
const length = () => ({ name: "hours", label: t("Until"), choices: [["", t("Somebody ends it")], ...choices([1, 8, 24, 72], (n) => t("{0} h from now", n))] });

/** @type {(values: number[], label: (n: number) => string) => [string, string][]} */
const choices = (values, label) => values.map((n) => [String(n), label(n)]);

/** @param {Record<string, string>} values */
function meta({ note }) {
  return note ? { note } : undefined;
}

/**
 * @param {Whoami} me
 * @param {Scope} scope
 */
export function lacks(me, scope) {
  return me.scopes.includes(scope) ? undefined : t("{0} lacks the scope {1}.", me.actor, scope);
}

/** @param {Whoami} me */
function limited(me) {
  return me.layers || me.jars ? t("{0} is limited to some jars, and this acts on the whole application.", me.actor) : undefined;
}

/** @param {AppStatus} app */
function watching(app) {
  const phase = phaseOf(app);
  return phase && t("The {0} of {1} is under way. Abort it to go back, or promote it.", word(phase), app.in_progress?.release);
}

/**
 * Tells whether the running operation only watches, and can be told to end.
 * @param {AppStatus} app
 */
export function phaseOf({ in_progress: operation, beside, last_change: change }) {
  if (operation && operation.id === change?.id) return "bake";
  return operation && beside?.role === "canary" ? "canary" : undefined;
}

/** @type {(me: Whoami, app: AppStatus, release: string) => Action} */
export const activate = (me, app, release) => ({
  label: t("Activate {0}", release), title: t("Activate {0}", release), operation: "release/activate", queues: true,
  obstacle: lacks(me, "operate") ?? watching(app),
  fields: app.strategy === "bluegreen" ? [share(), note()] : [note()],
  input: (values) => ({ app: app.name, release, canary: Number(values.canary) || undefined, meta: meta(values) }),
});

/** @type {(me: Whoami, app: AppStatus, release: string) => Action} It names the release, so two people who press it go back once. */
export const rollBack = (me, app, release) => {
  const label = release ? t("Roll back to {0}", release) : t("Roll back");
  return {
    label, title: label, operation: "release/rollback", tone: "danger", queues: true,
    obstacle: lacks(me, "operate") ?? watching(app) ?? (release ? undefined : t("There is nothing earlier to roll back to.")),
    fields: [note()],
    input: (values) => ({ app: app.name, release, meta: meta(values) }),
  };
};

/** @type {(me: Whoami, app: AppStatus, jar: ReleaseFile) => Action} */
export const takeBack = (me, app, jar) => ({
  label: t("Take back"), title: t("Take back {0}", baseName(jar.path)), operation: "release/rollback", tone: "danger", queues: true,
  obstacle: lacks(me, "operate") ?? watching(app),
  fields: [note()],
  input: (values) => ({ app: app.name, jar: jar.path, meta: meta(values) }),
});

/** @type {(me: Whoami, app: AppStatus, label: string, operation: string) => Action} */
const tend = (me, app, label, operation) => ({
  label, title: label, operation, queues: true, obstacle: lacks(me, "operate") ?? limited(me) ?? watching(app),
  fields: [note()],
  input: (values) => ({ app: app.name, meta: meta(values) }),
});

/**
 * The buttons for the commands that some hints name.
 * @param {Whoami} me
 * @param {AppStatus} app
 * @param {string[]} hints
 * @returns {Action[]}
 */
export function remedies(me, app, hints) {
  const byCommand = {
    "verify --repair": tend(me, app, t("Repair"), "release/repair"),
    "recover": tend(me, app, t("Recover"), "release/recover"),
    "start": tend(me, app, t("Start"), "run/start"),
    "restart": tend(me, app, t("Restart"), "run/restart"),
    "rollback": rollBack(me, app, app.previous),
  };
  const text = hints.join(" ").replaceAll(` --app ${app.name}\``, "`");
  return Object.entries(byCommand).flatMap(([command, action]) => (app.active && text.includes(`\`oodrel ${command}\``) ? [action] : []));
}

/** @type {(me: Whoami, app: AppStatus, watched: Operation, verb: "promote" | "abort") => Action} */
export const decide = (me, app, watched, verb) => {
  const promotes = verb === "promote";
  const label = promotes ? t("Promote") : t("Abort");
  return {
    label, title: `${label} ${watched.release}`,
    operation: `release/${verb}`, tone: promotes ? "primary" : "danger", obstacle: lacks(me, "operate"), bare: true, fields: [],
    input: () => ({ app: app.name }),
    async rehearse() {
      const [now] = (await get("status", { app: app.name })).apps;
      const phase = phaseOf(now);
      if (!phase || now.in_progress?.id !== watched.id) {
        throw failure("nothing_to_decide", t("{0} is no longer in a canary or a bake", watched.release), t("the history shows how it ended"));
      }
      const message = promotes
        ? t("would end the {0}, and keep {1}", word(phase), watched.release)
        : t("would end the {0}, and go back to {1}", word(phase), watched.from);
      return { message, release: watched.release, changes: promotes ? watched.changes : watched.changes?.map(reversed) };
    },
  };
};

/** @type {(change: Change) => Change} */
const reversed = ({ kind, layer, from, to }) => ({ kind: to && from ? kind : to ? "removed" : "added", layer, from: to, to: from });

/** @type {(me: Whoami, app: AppStatus) => Action} */
export const freeze = (me, app) => ({
  label: t("Freeze"), title: t("Freeze"), operation: "release/freeze", obstacle: lacks(me, "operate") ?? limited(me),
  fields: [{ name: "reason", label: t("Reason"), required: true }, length()],
  input: ({ reason, hours }) => ({ app: app.name, reason, until: hours ? new Date(hostNow() + Number(hours) * 3600_000).toISOString() : undefined }),
  rehearse: async () => ({ message: t("would stop activations; rollbacks go on") }), // a dry run wants the reason, which is not yet typed
});

/** @type {(me: Whoami, app: AppStatus) => Action} */
export const unfreeze = (me, app) => ({
  label: t("Unfreeze"), title: t("End the freeze"), operation: "release/unfreeze", obstacle: lacks(me, "operate") ?? limited(me),
  fields: [note()],
  input: (values) => ({ app: app.name, meta: meta(values) }),
});

/** @type {(me: Whoami, app: AppStatus, release: Release) => Action} */
export const pin = (me, app, { id, pinned }) => {
  const label = pinned ? t("Unpin") : t("Pin");
  return {
    label, title: `${label} ${id}`, operation: pinned ? "release/unpin" : "release/pin", obstacle: lacks(me, "operate"),
    fields: [],
    input: () => ({ app: app.name, release: id }),
  };
};
