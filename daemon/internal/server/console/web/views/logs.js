// A log, followed by its cursor. It keeps to the end until the reader scrolls away or selects something.

import { get } from "../core/api.js";
import { h, valueOf } from "../core/dom.js";
import { follow, read } from "../core/readings.js";
import { redraw } from "../core/redraw.js";
import { answer, card, logLine, quiet } from "./parts.js";

const firstLines = 300;
/** A log that is followed keeps this many lines. One that is being read loses none, and stops growing at the second limit. */
const keptLines = 2000, mostLines = 6000;
const colourCodes = /\x1b\[[0-9;]*[A-Za-z]/g;

/**
 * @typedef {object} Log
 * @property {string[]} lines the last one is not finished
 * @property {number} dropped
 * @property {string} cursor
 * @property {boolean} held
 * @property {number} top where the pane was last scrolled to by the page itself
 */

let source = "";
let filter = "";

/**
 * @param {Whoami} me
 * @param {AppStatus} app
 */
export function logs(me, app) {
  const releases = (read("release/list", { app: app.name }, 10_000).data?.releases ?? []).filter((release) => release.state !== "prepared");
  /** @type {[value: string, label: string, query: Query][]} */
  const sources = [["", "Application, whichever release runs", { app: app.name }]];
  if (!me.limited) sources.push(["agent", "oodrel itself", { channel: "agent" }]);
  for (const { id, state } of releases.reverse()) sources.push([`${app.name}/${id}`, `Release ${id} (${state.replace("_", " ")})`, { app: app.name, release: id }]);
  const [current, , query] = sources.find(([value]) => value === source) ?? sources[0];
  /** @type {(set: (value: string) => void) => (event: Event) => void} */
  const setting = (set) => (event) => {
    set(valueOf(event));
    redraw();
  };
  return card("Log", h("div.buttons", {},
    h("select", { "aria-label": "Which log", onchange: setting((value) => (source = value)) },
      sources.map(([value, label]) => h("option", { key: value, value, selected: value === current }, label))),
    h("input", { type: "search", placeholder: "Filter", "aria-label": "Filter", value: filter, oninput: setting((value) => (filter = value)) })),
  logPane(query, filter));
}

/**
 * @param {Query} query
 * @param {string} wanted text that a line must hold to be shown
 */
export function logPane(query, wanted = "") {
  const key = `log ${JSON.stringify(query)}`;
  const reading = follow(key, 1000, (/** @type {Log | undefined} */ log) => readOn(query, log ?? { lines: [""], dropped: 0, cursor: "", held: false, top: 0 }));
  return answer(reading, (log) => {
    const lines = log.lines.flatMap((text, i) =>
      (text || i < log.lines.length - 1) && text.toLowerCase().includes(wanted.toLowerCase()) ? logLine(text, log.dropped + i) : []);
    return [
      h("div.log", { key, tabindex: 0, role: "region", "aria-label": "Lines of the log", onscroll: (event) => noteScroll(event, log), ondrawn: (event) => keepToEnd(event, log) },
        lines, lines.length === 0 && quiet(wanted ? "No line that was read matches." : "Nothing has been written yet.")),
      h("p.line.quiet", {}, describe(log, reading.stale), log.held && h("button.small", { onclick: () => resume(log) }, "Follow")),
    ];
  });
}

/**
 * @param {Query} query
 * @param {Log} log
 */
async function readOn(query, log) {
  if (log.held && log.lines.length >= mostLines) return log; // the cursor keeps the place
  const { text, cursor } = await get("run/logs", { ...query, lines: firstLines, cursor: log.cursor });
  const lines = log.lines.slice(0, -1).concat((log.lines.at(-1) + text).replace(colourCodes, "").split(/\r?\n/));
  const excess = log.held ? 0 : Math.max(0, lines.length - keptLines);
  return Object.assign(log, { lines: lines.slice(excess), dropped: log.dropped + excess, cursor });
}

/**
 * @param {Log} log
 * @param {boolean} stale
 */
function describe(log, stale) {
  if (stale) return "Stale: new lines do not arrive.";
  if (!log.held) return "Following.";
  return log.lines.length >= mostLines ? "Held. Reading goes on from here when you follow again." : "Held while you read.";
}

/**
 * @param {Event} event
 * @param {Log} log
 */
function noteScroll(event, log) {
  const pane = /** @type {HTMLElement} */ (event.target);
  if (pane.scrollHeight - pane.scrollTop - pane.clientHeight < 4) log.held = false;
  else if (pane.scrollTop < log.top) log.held = true;
}

/**
 * @param {Event} event
 * @param {Log} log
 */
function keepToEnd(event, log) {
  const pane = /** @type {HTMLElement} */ (event.target);
  const selection = getSelection();
  if (selection?.type === "Range" && pane.contains(selection.anchorNode)) log.held = true;
  if (log.held) return;
  pane.scrollTop = pane.scrollHeight;
  log.top = pane.scrollTop;
}

/** @param {Log} log */
function resume(log) {
  getSelection()?.removeAllRanges();
  log.held = false;
  redraw();
}
