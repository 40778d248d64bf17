import { hostNow } from "./api.js";
import { t } from "./language.js";

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 0.01) return `${(seconds * 1000).toFixed(1)} ms`;
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 60) return `${seconds.toFixed(1)} s`;
  return span(seconds);
}

/** @param {number} seconds */
export function span(seconds) {
  if (seconds < 60) return t("{0} s", Math.max(0, Math.floor(seconds)));
  if (seconds < 2 * 3600) return t("{0} min", Math.floor(seconds / 60));
  if (seconds < 48 * 3600) return t("{0} h", Math.floor(seconds / 3600));
  return t("{0} days", Math.floor(seconds / 86400));
}

/** @param {string} time */
export function secondsSince(time) {
  return (hostNow() - Date.parse(time)) / 1000;
}

/** @param {string} time */
export function relative(time) {
  const seconds = secondsSince(time);
  if (seconds < -5) return t("in {0}", span(-seconds));
  return seconds < 60 ? t("just now") : t("{0} ago", span(seconds));
}

const clock = new Intl.DateTimeFormat("sv", { dateStyle: "short", timeStyle: "long" }); // Swedish dates are ISO 8601

/** @param {string} time */
export function absolute(time) {
  return clock.format(new Date(time));
}

/** @param {string} path */
export function baseName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}
