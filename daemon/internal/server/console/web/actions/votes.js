// What can be done with a request for approval.

import { t } from "../core/language.js";
import { activate, lacks } from "./catalog.js";

/**
 * @param {Whoami} me
 * @param {string} app
 * @param {Approval} request
 * @returns {Omit<Action, "label" | "title" | "operation">}
 */
function vote(me, app, request) {
  const person = me.actor.replace(/^token:/, "").toLowerCase();
  const isAuthor = request.authors?.some((author) => author.toLowerCase() === person);
  return {
    obstacle: lacks(me, "approve") ?? (isAuthor ? t("{0} is an author of these changes, and cannot decide on them.", me.actor) : undefined),
    awaited: !me.scopes.includes("read"),
    fields: [{ name: "comment", label: t("Comment") }],
    input: ({ comment }) => ({ app, request: request.id, comment: comment || undefined }),
  };
}

/**
 * The daemon refuses it if the request is no longer the one that was drawn.
 * @param {Whoami} me
 * @param {string} app
 * @param {Approval} request
 * @param {string} [unread] why the card does not show all of it
 * @returns {Action}
 */
export function approve(me, app, request, unread) {
  const plain = vote(me, app, request);
  return {
    ...plain, label: t("Approve"), title: t("Approve the changes of {0}", request.release), operation: "approval/approve", tone: "primary",
    obstacle: plain.obstacle ?? unread,
    input: (values) => ({ ...plain.input(values), reviewed: request.review }),
  };
}

/** @type {(me: Whoami, app: string, request: Approval, undo: (app: AppStatus) => View) => Action} */
export const reject = (me, app, request, undo) => ({
  ...vote(me, app, request), label: t("Reject"), title: t("Reject the changes of {0}", request.release), operation: "approval/reject", tone: "danger",
  remedy: (error, now) => error.code === "too_late" && undo(now),
});

/** @type {(me: Whoami, app: AppStatus, request: Approval) => Action} */
export const ship = (me, app, { release, moved_to }) => ({
  ...activate(me, app, release), tone: "primary",
  ...(moved_to && { label: t("Ship on {0}", moved_to), title: t("Ship the changes of {0} on {1}", release, moved_to), operation: "approval/ship" }),
});
