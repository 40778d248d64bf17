// The part of a log that the browser holds. It moves by pages, and lets go of as much at its other end.

import { get } from "../core/api.js";

const pageLines = 1000;
/** How many lines are read above a position that is gone to. */
const leadLines = 200;
const mostRows = 3000, mostBytes = 1 << 20;
/** A longer line goes on in a new row, since a browser takes seconds to lay out one huge paragraph. */
const longRow = 4 << 10;
const nowhere = { start: 0, end: 0, first: 0, last: 0 };

/**
 * @param {number} [at] the position to open at, in place of the end
 * @returns {LogWindow}
 */
export function newWindow(at) {
  return { ...nowhere, rows: [], wish: at ?? "end", held: at !== undefined, top: 0 };
}

/**
 * Names the log that the window shows, even if another release or job has started since.
 * @param {Query} query
 * @param {LogWindow} log
 * @returns {Query}
 */
export function pinned(query, { source }) {
  return !source || source.shared ? query : { ...query, release: source.release, job: source.job };
}

/**
 * Reads what the reader wishes, or else what is new.
 * @param {Query} query
 * @param {LogWindow} log
 */
export async function advance(query, log) {
  const { wish } = log;
  const asked = log.held || log.search ? pinned(query, log) : query;
  if (wish === "end") await showEnd(asked, log);
  else if (wish === "earlier") await showEarlier(asked, log);
  else if (wish === "later") await showLater(asked, log);
  else if (wish === undefined) await showNew(asked, log);
  else await showPosition(asked, log, wish);
  if (query.job && wish === "end" && !log.ended) await showNew(asked, log); // only an answer without text tells that a job has ended
  if (log.wish === wish) log.wish = undefined;
  return log;
}

/** @typedef {(query: Query, log: LogWindow) => Promise<void>} Step */

/** @type {Step} */
async function showEnd(query, log) {
  const page = await get("run/logs", { ...query, backward: true, lines: pageLines });
  if (log.held) return; // the reader has stopped it meanwhile
  replace(log, page);
  log.mark = undefined;
}

/**
 * @param {Query} query
 * @param {LogWindow} log
 * @param {number} at
 */
async function showPosition(query, log, at) {
  const page = await get("run/logs", { ...query, at, lines: pageLines });
  const { start } = page.span ?? nowhere;
  const lead = await get("run/logs", { ...pinned(query, { ...log, source: page }), at: start, backward: true, lines: leadLines });
  replace(log, page);
  prepend(log, lead);
  Object.assign(log, { held: true, mark: at, place: { at: start, below: 72 } });
}

/** @type {Step} */
async function showEarlier(query, log) {
  const page = await get("run/logs", { ...query, at: log.start, backward: true, lines: pageLines });
  notePlace(log);
  prepend(log, page);
}

/** @type {Step} */
async function showLater(query, log) {
  const page = await get("run/logs", { ...query, at: log.end, lines: pageLines });
  if (!joins(log, page)) return showPosition(query, log, log.end); // which says that those lines are gone
  notePlace(log);
  append(log, page);
  dropEarliest(log);
}

/** @type {Step} */
async function showNew(query, log) {
  const page = await get("run/logs", { ...query, at: log.end, lines: log.held && isFull(log) ? 0 : pageLines });
  if (log.held) return keepUp(log, page);
  if (!joins(log, page) || page.next !== undefined) return showEnd(query, log); // what is passed over is a scroll away
  append(log, page);
  dropEarliest(log);
}

/**
 * Takes nothing away from under the reader.
 * @param {LogWindow} log
 * @param {LogPage} page
 */
function keepUp(log, page) {
  if (joins(log, page)) append(log, page);
  else if (isSameLog(log, page)) noteExtent(log, page);
}

/** @type {(log: LogWindow, page: LogPage) => boolean} */
const isSameLog = ({ source }, page) => !!page.shared || (page.release === source?.release && page.job === source.job);

/** @type {(log: LogWindow, page: LogPage) => boolean} */
const joins = (log, page) => isSameLog(log, page) && (page.span ?? nowhere).start === log.end;

/** @param {LogWindow} log */
function isFull({ rows, start, end }) {
  return rows.length > mostRows || end - start > mostBytes;
}

/**
 * @param {LogWindow} log
 * @param {LogPage} page
 */
function replace(log, page) {
  Object.assign(log, page.span ?? nowhere, { rows: rowsOf(page), source: page });
}

/**
 * @param {LogWindow} log
 * @param {LogPage} page
 */
function noteExtent(log, page) {
  const { first, last } = page.span ?? nowhere;
  Object.assign(log, { first, last, source: page, ended: log.ended || page.ended });
}

/**
 * @param {LogWindow} log
 * @param {LogPage} page
 */
function prepend(log, page) {
  const { start, end, first } = page.span ?? nowhere;
  log.first = end === log.start ? first : Math.max(first, log.start);
  if (end !== log.start) return; // what came before is gone
  Object.assign(log, { start, rows: [...rowsOf(page), ...log.rows] });
  while (isFull(log)) log.end = /** @type {LogRow} */ (log.rows.pop()).at;
}

/**
 * @param {LogWindow} log
 * @param {LogPage} page
 */
function append(log, page) {
  const rows = rowsOf(page);
  const open = log.rows.at(-1);
  if (rows.length > 0 && open && !open.finished && open.end - open.at < longRow) {
    log.rows.pop();
    Object.assign(rows[0], { at: open.at, text: open.text + rows[0].text });
  }
  log.rows.push(...rows);
  log.end = (page.span ?? nowhere).end;
  noteExtent(log, page);
}

/** @param {LogWindow} log */
function dropEarliest(log) {
  while (isFull(log)) log.start = /** @type {LogRow} */ (log.rows.shift()).end;
}

/**
 * Has the first row in sight stay where it is, whatever comes or goes above it.
 * @param {LogWindow} log
 */
function notePlace(log) {
  const top = log.pane?.scrollTop ?? 0;
  const drawn = /** @type {HTMLElement[]} */ ([...(log.pane?.children ?? [])]);
  const i = drawn.findIndex((row) => row.offsetTop + row.offsetHeight > top);
  if (log.rows[i]) log.place = { at: log.rows[i].at, below: drawn[i].offsetTop - top };
}

const newline = 10;
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/**
 * Positions count bytes, so the lines are told apart before they are decoded.
 * @param {LogPage} page
 */
function rowsOf({ text, raw, span = nowhere }) {
  const bytes = raw ? Uint8Array.from(atob(raw), (byte) => byte.charCodeAt(0)) : new TextEncoder().encode(text);
  /** @type {LogRow[]} */
  const rows = [];
  for (let from = 0, to = 0; from < bytes.length; from = to) {
    to = endOfRow(bytes, from);
    rows.push({ at: span.start + from, end: span.start + to, finished: bytes[to - 1] === newline, text: decoder.decode(bytes.subarray(from, to)) });
  }
  return rows;
}

/**
 * @param {Uint8Array} bytes
 * @param {number} from
 */
function endOfRow(bytes, from) {
  const length = bytes.subarray(from, from + longRow).indexOf(newline) + 1;
  if (length > 0) return from + length;
  const end = Math.min(bytes.length, from + longRow);
  const startsCharacter = (/** @type {number} */ at) => at >= bytes.length || bytes[at] >> 6 !== 0b10;
  return [end, end + 1, end + 2, end + 3].find(startsCharacter) ?? end;
}
