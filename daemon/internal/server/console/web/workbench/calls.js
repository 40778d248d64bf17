// How the workbench asks about a workspace, and changes it.

import { faultOf, post } from "../core/api.js";
import { follow } from "../core/readings.js";
import { link } from "../core/route.js";

/** Asking again would only put the same refusal into the audit log, until the sources change. */
const lasting = ["no_such_file", "not_text", "too_large", "bad_path", "bad_pattern", "bad_request", "permission_denied", "not_bound"];

/**
 * Like follow, for what changes only when its version does.
 * @template T
 * @param {Bench} bench
 * @param {string} name
 * @param {() => Promise<T>} load
 * @param {(stamps: SourceStamp) => unknown[]} version
 * @returns {Reading<T>}
 */
export function watch({ workspace, stamp }, name, load, version) {
  if (!stamp.data) return { stale: stamp.stale, answered: 0 };
  const key = `workbench ${workspace} ${name}`;
  const wanted = version(stamp.data).join();
  /** @returns {Promise<{version: string, data?: T, error?: Fault}>} */
  const ask = async () => {
    try {
      return { version: wanted, data: await load() };
    } catch (thrown) {
      const error = faultOf(thrown);
      if (!lasting.includes(error.code)) throw thrown;
      return { version: wanted, error };
    }
  };
  const { data: last, error, answered } = follow(key, Infinity, ask);
  if (last?.version !== wanted) follow(key, 0, ask);
  return { data: last?.data, error: error ?? last?.error, stale: stamp.stale || error !== undefined, answered };
}

/**
 * @template {keyof WorkbenchAnswers} Name
 * @param {Name} operation
 * @param {object} input
 * @param {string} [key] the idempotency key
 * @returns {Promise<WorkbenchAnswers[Name]>}
 */
export function send(operation, input, key) {
  return /** @type {Promise<any>} */ (post(operation, /** @type {Input} */ (input), key));
}

/**
 * @param {{app: string, workspace: string}} bench
 * @param {string} file
 * @param {number} [line]
 * @param {number} [column]
 */
export function linkTo({ app, workspace }, file, line, column) {
  return link(app, "workbench", { workspace, file, line: line || undefined, column: column || undefined });
}
