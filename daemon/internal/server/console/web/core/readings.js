// Polling. A view reads what it needs while it is drawn; what no view reads any more is forgotten.

import { faultOf, get } from "./api.js";
import { redraw } from "./redraw.js";

/** An answer that is this much overdue makes the last one stale. */
const grace = 8000;
const retry = 2000;
/** The host records each refusal, so one is not provoked again soon. */
const retryRefused = 60_000;
const whileHidden = 15_000;

/**
 * @typedef {object} Source
 * @property {Reading<any>} reading
 * @property {(last: any) => Promise<any>} load
 * @property {number} every
 * @property {number} asked
 * @property {boolean} waiting
 * @property {boolean} read
 */

/** @type {Map<string, Source>} */
const sources = new Map();

/**
 * @template T
 * @param {string} key
 * @param {number} every in milliseconds; Infinity for what cannot change
 * @param {(last: T | undefined) => Promise<T>} load
 * @returns {Reading<T>}
 */
export function follow(key, every, load) {
  /** @type {Source} */
  const source = sources.get(key) ?? { reading: { stale: false, answered: 0 }, load, every, asked: -Infinity, waiting: false, read: true };
  sources.set(key, Object.assign(source, { load, every, read: true }));
  const { reading } = source;
  reading.stale = reading.error !== undefined || (reading.data !== undefined && Date.now() - reading.answered > interval(source) + grace);
  return reading;
}

/**
 * @template {keyof Answers} Name
 * @param {Name} operation
 * @param {Query} query
 * @param {number} every
 * @returns {Reading<Answers[Name]>}
 */
export function read(operation, query, every) {
  return follow(JSON.stringify([operation, query]), every, () => get(operation, query));
}

/** Has everything that can change asked for again now. */
export function refresh() {
  for (const source of sources.values()) {
    if (source.every !== Infinity) source.asked = -Infinity;
  }
  redraw();
}

export function askWhatIsDue() {
  for (const [key, source] of sources) {
    if (!source.read) sources.delete(key);
    else if (!source.waiting && performance.now() - source.asked >= pause(source)) ask(source);
    source.read = false;
  }
}

/** @param {Source} source */
function interval(source) {
  return document.hidden ? Math.max(source.every, whileHidden) : source.every;
}

/** @param {Source} source */
function pause(source) {
  const code = source.reading.error?.code;
  if (code === "forbidden") return retryRefused;
  return code ? retry : interval(source);
}

/** @param {Source} source */
async function ask(source) {
  Object.assign(source, { waiting: true, asked: performance.now() });
  try {
    source.reading = { data: await source.load(source.reading.data), stale: false, answered: Date.now() };
  } catch (error) {
    source.reading.error = faultOf(error);
  } finally {
    source.waiting = false;
    redraw();
  }
}
