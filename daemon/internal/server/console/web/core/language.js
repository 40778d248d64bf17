// The console's own words, in English or Chinese. What the daemon and its users have written stays as it is.

import { chinese } from "./chinese.js";
import { redraw } from "./redraw.js";

const languageKey = "oodrel.language";

/** @returns {"en" | "zh"} */
export function language() {
  return (localStorage.getItem(languageKey) ?? navigator.language).startsWith("zh") ? "zh" : "en";
}

export function switchLanguage() {
  localStorage.setItem(languageKey, language() === "zh" ? "en" : "zh");
  redraw();
}

/**
 * Like t, for a sentence that has elements in it.
 * @param {string} text
 * @param {View[]} values
 * @returns {View[]}
 */
export function sentence(text, ...values) {
  const translated = language() === "zh" && Object.hasOwn(chinese, text) ? chinese[text] : text;
  return translated.split(/\{(\d)\}/).map((part, i) => (i % 2 ? values[Number(part)] : part));
}

/**
 * @param {string} text a literal in double quotes, so that a test can find it; {0} stands for the first value
 * @param {(string | number | undefined)[]} values
 */
export function t(text, ...values) {
  return sentence(text, ...values).join("");
}

/**
 * @param {number} n
 * @param {string} one such as "{0} file"
 * @param {string} many
 */
export function count(n, one, many) {
  return t(n === 1 && language() === "en" ? one : many, n);
}

/** @param {string} value one of the API's states, outcomes or actions */
export function word(value) {
  return t(value.replaceAll("_", " "));
}
