// Calls the daemon. The token stays with this tab, and travels only as a header.

import { t } from "./language.js";
import { redraw } from "./redraw.js";
import { queryString } from "./route.js";

const tokenKey = "oodrel.token";
const patience = 20_000;

/** @type {Fault | undefined} why the last token was given up */
export let dismissal;
let clockSkew = 0;

/** An error of the API, or in the same shape, the lack of an answer. */
class Failure extends Error {
  /** @param {Fault} fault */
  constructor(fault) {
    super(fault.message);
    this.fault = fault;
  }
}

/**
 * @param {string} code
 * @param {string} message
 * @param {string} hint
 */
export function failure(code, message, hint) {
  return new Failure({ code, message, hint, findings: [] });
}

/**
 * Anything but a failed call is a bug, and is thrown on.
 * @param {unknown} error
 */
export function faultOf(error) {
  if (error instanceof Failure) return error.fault;
  throw error;
}

export function signedIn() {
  return sessionStorage.getItem(tokenKey) !== null;
}

/** @param {string} token is kept only if the host knows it */
export async function signInWith(token) {
  if (!/^[ -~]+$/.test(token)) {
    throw failure("bad_token", t("a token is one line of ASCII letters, digits and signs"), t("paste the content of the token's file, and nothing else"));
  }
  await call("whoami", { signal: AbortSignal.timeout(patience) }, token);
  dismissal = undefined;
  sessionStorage.setItem(tokenKey, token);
}

/** Loading the page anew leaves nothing of the token's data in memory. */
export function signOut() {
  sessionStorage.removeItem(tokenKey);
  location.reload();
}

/** The time by the host's clock, which wrote every time that the page shows. */
export function hostNow() {
  return Date.now() + clockSkew;
}

/**
 * @template {keyof Answers} Name
 * @param {Name} operation
 * @param {Query} query
 * @returns {Promise<Answers[Name]>}
 */
export function get(operation, query = {}) {
  return call(operation + queryString(query), { signal: AbortSignal.timeout(patience) });
}

/** An idempotency key. randomUUID would need a secure context. */
export function newKey() {
  return "console-" + Array.from(crypto.getRandomValues(new Uint32Array(4)), (n) => n.toString(16).padStart(8, "0")).join("");
}

/**
 * @param {string} operation
 * @param {Input} input
 * @param {string} [key] the idempotency key
 * @returns {Promise<Operation>}
 */
export function post(operation, input, key) {
  return call(operation, { method: "POST", body: JSON.stringify(input), headers: { "Content-Type": "application/json", ...(key && { "Idempotency-Key": key }) } });
}

/**
 * The path is relative, so the console also works below a proxy's prefix.
 * @param {string} path
 * @param {RequestInit} request
 */
async function call(path, request, token = sessionStorage.getItem(tokenKey)) {
  if (token === null) throw failure("unauthorized", t("this tab is signed out"), t("sign in again"));
  let response, text;
  try {
    const headers = { ...request.headers, Authorization: `Bearer ${token}` };
    response = await fetch(`api/codeagent/${path}`, { ...request, headers, cache: "no-store", redirect: "error" });
    text = await response.text();
  } catch (error) {
    throw noAnswer(/** @type {Error} */ (error).message);
  }
  const skew = Date.parse(response.headers.get("Date") ?? "") - Date.now();
  clockSkew = Math.abs(skew) > 5000 ? skew : 0; // the header has whole seconds only
  const body = parse(text);
  if (response.ok && body) return body;
  if (typeof body?.code !== "string") throw noAnswer(t("something else answered {0}: {1}", response.status, text.slice(0, 200)));
  if (response.status === 401 && token === sessionStorage.getItem(tokenKey)) {
    // Polling on with a revoked token would have the host lock this address out.
    sessionStorage.removeItem(tokenKey);
    dismissal = body;
    redraw();
  }
  throw new Failure(body);
}

/** @param {string} cause */
function noAnswer(cause) {
  return failure("no_answer", t("the daemon does not answer ({0})", cause),
    t("check the tunnel or the proxy; on the host, `oodrel status` and `oodrel rollback` work without a daemon"));
}

/** @param {string} text */
function parse(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined; // a proxy's error page, which the caller reports
  }
}
