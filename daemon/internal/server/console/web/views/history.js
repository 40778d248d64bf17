import { get } from "../core/api.js";
import { h } from "../core/dom.js";
import { absolute } from "../core/format.js";
import { t } from "../core/language.js";
import { follow, refresh } from "../core/readings.js";
import { headline, particulars } from "./operation.js";
import { answer, card, code, fold, quiet } from "./parts.js";

const pageSize = 50;
let shown = pageSize;

/**
 * The last operations, newest first.
 * @param {AppStatus} app
 * @param {number} limit
 * @returns {Reading<Operation[]>}
 */
export function readHistory(app, limit) {
  return follow(`history ${app.name} ${location.hash}`, 5000, async () => ((await get("release/history", { app: app.name, limit })).operations ?? []).reverse());
}

/**
 * @param {AppStatus} app
 * @param {number} limit
 */
export function operations(app, limit) {
  return answer(readHistory(app, limit), (list) => (list.length === 0 ? quiet(t("Nothing has happened yet.")) : h("div.rows", {}, list.map((operation) =>
    fold(`operation ${operation.id}`, headline(operation), () => [particulars(operation), quiet(absolute(operation.started), " · ", code(operation.id))])))));
}

/**
 * @param {Whoami} _
 * @param {AppStatus} app
 */
export function history(_, app) {
  const onclick = () => {
    shown += pageSize;
    refresh();
  };
  const mayBeMore = (readHistory(app, shown).data?.length ?? 0) >= shown;
  return card(t("History"), null, operations(app, shown), mayBeMore && h("p", {}, h("button", { onclick }, t("Show earlier"))));
}
