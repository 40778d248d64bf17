// A log that scrolls from its start to its end. It keeps to the end until the reader scrolls away or selects something.

import { h } from "../core/dom.js";
import { t } from "../core/language.js";
import { follow } from "../core/readings.js";
import { redraw } from "../core/redraw.js";
import { link } from "../core/route.js";
import { logSearch } from "./logsearch.js";
import { advance, newWindow, pinned } from "./logwindow.js";
import { answer, logLine, quiet } from "./parts.js";

const unseen = /\x1b\[[0-9;]*[A-Za-z]?|\r?\n$/g;
/** What a reload writes into its release's log, since the JVM keeps its own. */
const goesOnIn = /^\S+ oodrel: loading release .* --release (\S+) --at (\d+)`$/;
/** This many pixels from an edge, the next page is read. */
const margin = 600;

/**
 * Needs no scope but the one that reads the log.
 * @param {Query} query names the log
 * @param {number} [at] the position to open at, in place of the end
 */
export function logPane(query, at) {
  const key = `log ${JSON.stringify([query, at])}`;
  const load = (/** @type {LogWindow | undefined} */ log) => advance(query, log ?? newWindow(at));
  const reading = follow(key, paceOf(follow(key, 1000, load).data), load);
  const stale = reading.data?.ended ? reading.error !== undefined : reading.stale; // what has ended does not age
  return answer({ ...reading, stale }, (log) => [
    logSearch(pinned(query, log), log, (match) => goTo(log, match)),
    cautions(query, log),
    h("div.logview", {},
      h("p.line.quiet", {}, h("span", {}, origin(query, log), above(log)), h("button.small", { onclick: () => wishFor(log, log.first) }, t("Beginning"))),
      h("div.log", {
        key, tabindex: 0, role: "region", "aria-label": t("Lines of the log"),
        onscroll: (event) => noteScroll(paneOf(event), log), ondrawn: (event) => position(paneOf(event), log),
      }, log.rows.map((row) => drawRow(row, query, log.mark)), log.rows.length === 0 && quiet(emptiness(log))),
      h("p.line.quiet", {}, h("span", {}, below(log, stale)),
        h("button.small", { onclick: () => wishFor(log, "end") }, log.ended ? t("End") : t("Follow")),
        query.app && log.mark !== undefined && h("a", { href: placeLink(query, log) }, t("Link to the marked line")))),
  ]);
}

/** @param {LogWindow | undefined} log */
function paceOf(log) {
  if (log?.wish !== undefined) return 0;
  return log?.ended ? Infinity : 1000;
}

/**
 * @param {LogWindow} log
 * @param {LogWish} wish
 */
function wishFor(log, wish) {
  if (wish === "end") getSelection()?.removeAllRanges();
  Object.assign(log, { wish, held: wish !== "end" });
  redraw();
}

/**
 * @param {LogWindow} log
 * @param {number} at
 */
function goTo(log, at) {
  log.pane?.scrollIntoView({ block: "nearest" }); // on a phone, the matches fill the screen
  wishFor(log, at);
}

/**
 * @param {Query} query
 * @param {LogWindow} log
 */
function placeLink(query, log) {
  const { app, ...source } = pinned(query, log);
  return link(String(app), "logs", { ...source, at: log.mark });
}

/**
 * @param {LogRow} row
 * @param {Query} query
 * @param {number | undefined} mark
 * @returns {Tag}
 */
function drawRow(row, query, mark) {
  row.view ??= logLine(row.text.replace(unseen, ""), row.at);
  const { props, children } = row.view;
  const [, release, at] = goesOnIn.exec(String(children[0])) ?? [];
  return h("div", { ...props, "aria-current": mark !== undefined && row.at <= mark && mark < row.end && "location" }, children,
    release && query.app && [" ", h("a", { href: link(String(query.app), "logs", { release, at }) }, t("Open its output"))]);
}

/**
 * @param {Query} query
 * @param {LogWindow} log
 */
function cautions(query, { source, mark, first, last }) {
  return [
    source?.shared && query.release && t("The service writes one log for all releases, so this is not only the output of {0}.", String(query.release)),
    mark !== undefined && mark < first && t("The lines that were asked for are gone: rotation has deleted them."),
    mark !== undefined && mark > last && t("The log ends before the line that was asked for."),
  ].map((text) => text && h("p.notice.warn", {}, text));
}

/**
 * Says whose log it is, where the query leaves that open.
 * @param {Query} query
 * @param {LogWindow} log
 */
function origin(query, { source }) {
  return !query.release && !!source?.release && !source.shared && [h("b", {}, t("Release {0}", source.release)), " · "];
}

/** @param {LogWindow} log */
function above({ start, first }) {
  if (start > first) return t("{0} more above: scroll up to read on.", size(start - first));
  return start > 0 ? t("Rotation has deleted the {0} before these lines.", size(start)) : t("From the first line.");
}

/**
 * @param {LogWindow} log
 * @param {boolean} stale
 */
function below({ held, end, last, ended }, stale) {
  if (stale) return t("Stale: new lines do not arrive.");
  if (held && end < last) return t("{0} more below: scroll down to read on.", size(last - end));
  if (ended) return t("The job has ended.");
  return held ? t("Held while you read.") : t("Following.");
}

/** @param {LogWindow} log */
function emptiness({ source, ended }) {
  if (ended) return t("The job has printed nothing.");
  if (source?.absent && source.release && !source.shared) return t("Release {0} has no log. It gets one when oodrel starts it.", source.release);
  return t("Nothing has been written yet.");
}

/** @param {number} bytes */
function size(bytes) {
  if (bytes < 1 << 10) return `${bytes} B`;
  return bytes < 1 << 20 ? `${Math.round(bytes / (1 << 10))} KiB` : `${(bytes / (1 << 20)).toFixed(1)} MiB`;
}

/** @param {Event} event */
function paneOf(event) {
  return /** @type {HTMLElement} */ (event.target);
}

/** @param {HTMLElement} pane */
function leftToScroll(pane) {
  return pane.scrollHeight - pane.scrollTop - pane.clientHeight;
}

/**
 * @param {HTMLElement} pane
 * @param {LogWindow} log
 */
function noteScroll(pane, log) {
  if (pane.scrollTop === log.top) return; // the page's own doing
  if (log.wish === undefined) log.held = leftToScroll(pane) >= 4 || log.end < log.last;
  log.top = pane.scrollTop;
  readAhead(pane, log);
}

/**
 * @param {HTMLElement} pane
 * @param {LogWindow} log
 */
function readAhead(pane, log) {
  if (!log.held || log.wish !== undefined) return;
  if (pane.scrollTop < margin && log.start > log.first) wishFor(log, "earlier");
  else if (leftToScroll(pane) < margin && log.end < log.last) wishFor(log, "later");
}

/**
 * Scrolls after a drawing.
 * @param {HTMLElement} pane
 * @param {LogWindow} log
 */
function position(pane, log) {
  const { place } = log;
  const selection = getSelection();
  const scrolledUp = pane === log.pane && pane.scrollTop < log.top && leftToScroll(pane) >= 4; // its event is yet to come
  if (log.wish !== "end" && (scrolledUp || (selection?.type === "Range" && pane.contains(selection.anchorNode)))) log.held = true;
  Object.assign(log, { pane, place: undefined });
  if (log.held && !place) return;
  const row = /** @type {HTMLElement | undefined} */ (place && log.held ? pane.children[log.rows.findIndex(({ end }) => end > place.at)] : undefined);
  pane.scrollTop = row && place ? row.offsetTop - place.below : pane.scrollHeight;
  log.top = pane.scrollTop;
  readAhead(pane, log);
}
