// Every change that the console can ask for. An obstacle only explains: it is the daemon that refuses.

import { failure, get, hostNow } from "../core/api.js";
import { baseName } from "../core/format.js";

/** @type {Field} */
const note = { name: "note", label: "Note for the history" };

/** @type {Field} */
const share = { name: "canary", label: "Canary", choices: [["", "None"], ["5", "5% of the requests first"], ["10", "10% first"], ["25", "25% first"], ["50", "50% first"]] };

/** @type {Field} */
const length = { name: "hours", label: "Until", choices: [["", "Somebody ends it"], ["1", "1 hour from now"], ["8", "8 hours from now"], ["24", "1 day from now"], ["72", "3 days from now"]] };

/** @param {Record<string, string>} values */
function meta({ note }) {
  return note ? { note } : undefined;
}

/**
 * @param {Whoami} me
 * @param {Scope} scope
 */
export function lacks(me, scope) {
  return me.scopes.includes(scope) ? undefined : `${me.actor} lacks the scope ${scope}.`;
}

/** @param {Whoami} me */
function limited(me) {
  return me.layers || me.jars ? `${me.actor} is limited to some jars, and this acts on the whole application.` : undefined;
}

/** @param {AppStatus} app */
function watching(app) {
  const phase = phaseOf(app);
  return phase && `The ${phase} of ${app.in_progress?.release} is under way. Abort it to go back, or promote it.`;
}

/**
 * Tells whether the running operation only watches, and can be told to end.
 * @param {AppStatus} app
 */
export function phaseOf({ in_progress: operation, beside }) {
  if (operation?.steps?.at(-1)?.name.startsWith("bake ")) return "bake";
  return operation && beside?.role === "canary" ? "canary" : undefined;
}

/** @type {(me: Whoami, app: AppStatus, release: string) => Action} */
export const activate = (me, app, release) => ({
  label: `Activate ${release}`, title: `Activate ${release}`, operation: "release/activate",
  obstacle: lacks(me, "operate") ?? watching(app),
  fields: app.strategy === "bluegreen" ? [share, note] : [note],
  input: (values) => ({ app: app.name, release, canary: Number(values.canary) || undefined, meta: meta(values) }),
});

/** @type {(me: Whoami, app: AppStatus, release: string) => Action} It names the release, so two people who press it go back once. */
export const rollBack = (me, app, release) => ({
  label: release ? `Roll back to ${release}` : "Roll back", title: release ? `Roll back to ${release}` : "Roll back", operation: "release/rollback", tone: "danger",
  obstacle: lacks(me, "operate") ?? watching(app) ?? (release ? undefined : "There is nothing earlier to roll back to."),
  fields: [note],
  input: (values) => ({ app: app.name, release, meta: meta(values) }),
});

/** @type {(me: Whoami, app: AppStatus, jar: ReleaseFile) => Action} */
export const takeBack = (me, app, jar) => ({
  label: "Take back", title: `Take back ${baseName(jar.path)}`, operation: "release/rollback", tone: "danger",
  obstacle: lacks(me, "operate") ?? watching(app),
  fields: [note],
  input: (values) => ({ app: app.name, jar: jar.path, meta: meta(values) }),
});

/** @type {(me: Whoami, app: AppStatus, watched: Operation, word: "promote" | "abort") => Action} */
export const decide = (me, app, watched, word) => ({
  label: word === "promote" ? "Promote" : "Abort", title: `${word === "promote" ? "Promote" : "Abort"} ${watched.release}`,
  operation: `release/${word}`, tone: word === "promote" ? "primary" : "danger", obstacle: lacks(me, "operate"), bare: true, fields: [],
  input: () => ({ app: app.name }),
  async rehearse() {
    const [now] = (await get("status", { app: app.name })).apps;
    const phase = phaseOf(now);
    if (!phase || now.in_progress?.id !== watched.id) {
      throw failure("nothing_to_decide", `${watched.release} is no longer in a canary or a bake`, "the history shows how it ended");
    }
    const message = `would end the ${phase}, and ${word === "promote" ? `keep ${watched.release}` : `go back to ${watched.from}`}`;
    return { message, release: watched.release, changes: word === "promote" ? watched.changes : watched.changes?.map(reversed) };
  },
});

/** @type {(change: Change) => Change} */
const reversed = ({ kind, layer, from, to }) => ({ kind: to && from ? kind : to ? "removed" : "added", layer, from: to, to: from });

/** @type {(me: Whoami, app: AppStatus) => Action} */
export const freeze = (me, app) => ({
  label: "Freeze", title: "Freeze", operation: "release/freeze", obstacle: lacks(me, "operate") ?? limited(me),
  fields: [{ name: "reason", label: "Reason", required: true }, length],
  input: ({ reason, hours }) => ({ app: app.name, reason, until: hours ? new Date(hostNow() + Number(hours) * 3600_000).toISOString() : undefined }),
  rehearse: async () => ({ message: "would stop activations; rollbacks go on" }), // a dry run wants the reason, which is not yet typed
});

/** @type {(me: Whoami, app: AppStatus) => Action} */
export const unfreeze = (me, app) => ({
  label: "Unfreeze", title: "End the freeze", operation: "release/unfreeze", obstacle: lacks(me, "operate") ?? limited(me),
  fields: [note],
  input: (values) => ({ app: app.name, meta: meta(values) }),
});

/** @type {(me: Whoami, app: AppStatus, release: Release) => Action} */
export const pin = (me, app, { id, pinned }) => ({
  label: pinned ? "Unpin" : "Pin", title: `${pinned ? "Unpin" : "Pin"} ${id}`, operation: pinned ? "release/unpin" : "release/pin", obstacle: lacks(me, "operate"),
  fields: [],
  input: () => ({ app: app.name, release: id }),
});
