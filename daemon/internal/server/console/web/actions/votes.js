// What an approver can ask for.

import { lacks } from "./catalog.js";

/** @type {(me: Whoami, app: string, request: Approval, word: "approve" | "reject") => Action} The request's id stands for its digests. */
export const vote = (me, app, request, word) => ({
  label: word === "approve" ? "Approve" : "Reject", title: `${word === "approve" ? "Approve" : "Reject"} the changes of ${request.release}`,
  operation: `approval/${word}`, tone: word === "approve" ? "primary" : "danger",
  obstacle: lacks(me, "approve") ?? (request.authors?.includes(me.actor.replace(/^token:/, "")) ? `${me.actor} is an author of these changes, and cannot decide on them.` : undefined),
  awaited: !me.scopes.includes("read"),
  fields: [{ name: "comment", label: "Comment" }],
  input: ({ comment }) => ({ app, request: request.id, comment: comment || undefined }),
});
