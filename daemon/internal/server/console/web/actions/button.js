import { h } from "../core/dom.js";
import { begin } from "./attempt.js";

/**
 * A button that cannot be used is not `disabled`: it stays within reach of the keyboard and of a finger, and says why.
 * @param {Action} action
 * @param {"small"} [size]
 */
export function button(action, size) {
  const { label, title, obstacle, tone } = action;
  return h("button", {
    type: "button", class: size ?? tone, title: obstacle ?? (title !== label && title), "aria-disabled": !!obstacle && "true", onclick: () => begin(action),
  }, label);
}
