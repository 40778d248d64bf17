// What Spring has taken from each jar of the JVM that serves, and its requests.

import { phaseOf } from "../actions/catalog.js";
import { h } from "../core/dom.js";
import { baseName } from "../core/format.js";
import { count, t } from "../core/language.js";
import { charts } from "./charts.js";
import { answer, badge, card, code, fold, quiet } from "./parts.js";
import { selfCheck } from "./summary.js";

const layerOrder = ["biz", "domain", "platform"];

/**
 * @param {Whoami} _
 * @param {AppStatus} app
 */
export function running(_, app) {
  return [
    !phaseOf(app) && card(t("Requests"), null, charts(app.name)),
    card(t("Beans, routes and jobs"), null, answer(selfCheck(app), ({ pid, spring = {} }) => [
      !pid && quiet(t("No JVM was seen.")),
      spring.version && quiet(`Spring Boot ${spring.version}, pid ${pid}`),
      spring.unlisted && h("p.notice.warn", {}, spring.unlisted),
      h("div.rows", {}, [...(spring.jars ?? [])].sort((a, b) => layerOrder.indexOf(a.layer) - layerOrder.indexOf(b.layer)).map((gave) => jar(app.name, gave))),
    ])),
  ];
}

/**
 * @param {string} app
 * @param {Gave} gave
 */
function jar(app, { path, layer, beans, routes = [], jobs, listeners }) {
  /** @type {[string, string[]][]} */
  const kinds = [
    [count(routes.length, "{0} route", "{0} routes"), routes],
    [count(jobs.length, "{0} job", "{0} jobs"), jobs],
    [count(listeners.length, "{0} listener", "{0} listeners"), listeners],
    [count(beans.length, "{0} bean", "{0} beans"), beans],
  ];
  const given = kinds.filter(([, items]) => items.length > 0);
  const tally = given.map(([label]) => label).join(", ") || t("gave Spring nothing");
  const name = baseName(path).replace(/^\.oodrel-\w+-/, ""); // the JVM runs a copy of the application's jar
  return fold(`gave ${app} ${layer} ${name}`, [h("bdi.name", { title: path }, name), badge(layer), h("span.by", {}, tally)], () =>
    h("div.columns", {}, given.map(([label, items]) => h("div", {}, h("h3", {}, label), h("ul", {}, items.map((item) => h("li", {}, code(item))))))));
}
