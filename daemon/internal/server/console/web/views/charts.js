// Errors and latency over time, the old release beside the new.

import { hostNow } from "../core/api.js";
import { h } from "../core/dom.js";
import { duration, span } from "../core/format.js";
import { t } from "../core/language.js";
import { read } from "../core/readings.js";
import { answer, code, quiet } from "./parts.js";

const width = 300, height = 80;
/** A sample is this old at most, for as long as its release serves. */
const lateness = 3000;

/** @param {string} app */
export function charts(app) {
  return answer(read("traffic", { app }, 1000), (traffic) => {
    const both = [traffic.old, traffic.new];
    if (!both.some((series) => series.samples?.some((sample) => sample.requests > 0))) {
      return quiet(t("No request has been counted yet. Outside a canary, only those of Spring MVC are."));
    }
    return [
      h("div.columns", {},
        chart(t("Errors"), both, ({ errors, requests }) => errors / requests, (share) => `${(100 * share).toFixed(1)}%`, 0.01),
        chart(t("Latency, 95%"), both, (sample) => sample.p95_seconds, duration, 0.001)),
      quiet(traffic.canary ? t("Each point counts from the canary's beginning.") : t("Each point is a second. The old release's line shows its last minutes.")),
    ];
  });
}

/**
 * @param {string} title
 * @param {Series[]} both
 * @param {(sample: Sample) => number} measure
 * @param {(value: number) => string} format
 * @param {number} leastTop keeps noise from filling the height
 */
function chart(title, both, measure, format, leastTop) {
  const lines = both.map(({ samples = [] }, isNew) => {
    const end = Math.max(Date.parse(samples.at(-1)?.at ?? ""), isNew ? hostNow() - lateness : 0);
    return samples.filter((sample) => sample.requests > 0).map((sample) => ({ age: (end - Date.parse(sample.at)) / 1000, value: measure(sample) }));
  });
  const top = Math.max(leastTop, ...lines.flat().map(({ value }) => value));
  const reach = Math.max(10, ...lines.flat().map(({ age }) => age));
  const names = ["old", "new"];
  /** @type {(line: {age: number, value: number}[], i: number) => View} */
  const draw = (line, i) => {
    const points = line.map(({ age, value }) => `${(width * (1 - age / reach)).toFixed(1)},${(height * (1 - value / top)).toFixed(1)}`);
    return points.length > 0 && h("path", { class: names[i], d: `M${points[0]} L${points.join(" ")}` });
  };
  return h("figure.chart", { "aria-label": title },
    h("figcaption.line", {}, h("b", {}, title), lines.map((line, i) => both[i].release &&
      h("span.legend", { class: names[i] }, i ? t("new") : t("old"), " ", code(both[i].release), " ", latest(line.at(-1), format)))),
    h("p.axis", {}, format(top)),
    h("svg", { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none", "aria-hidden": "true" }, lines.map(draw)),
    h("p.axis", {}, h("span", {}, `−${span(reach)}`), h("span", {}, "0")));
}

/**
 * @param {{age: number, value: number} | undefined} point
 * @param {(value: number) => string} format
 */
function latest(point, format) {
  if (!point) return t("no request");
  return [format(point.value), point.age > 10 && ` (${t("{0} ago", span(point.age))})`];
}
