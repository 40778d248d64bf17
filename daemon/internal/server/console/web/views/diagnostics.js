// What a compiler has said, errors first.

import { h } from "../core/dom.js";
import { t } from "../core/language.js";
import { badge, code, fold, quiet } from "./parts.js";

/** The host keeps no more than the second number. */
const first = 20, most = 500;

/**
 * @param {Job} job
 * @param {(diagnostic: Diagnostic) => string | false} linkTo is asked only for a file of the workspace
 */
export function diagnostics({ id, diagnostics = [] }, linkTo) {
  const all = [...diagnostics.filter(({ severity }) => severity === "error"), ...diagnostics.filter(({ severity }) => severity !== "error")];
  /** @param {Diagnostic[]} some */
  const draw = (some) => h("ul.findings", {}, some.map((diagnostic) => {
    const { severity, file, line, column, message } = diagnostic;
    const place = code([file, line, column].filter(Boolean).join(":"));
    const href = file && !file.startsWith("/") && linkTo(diagnostic);
    return h("li", {}, h("p.line", {}, badge(severity), href ? h("a", { href }, place) : place), h("p.message.mono", {}, message));
  }));
  return all.length > 0 && [
    draw(all.slice(0, first)),
    all.length > first && fold(`diagnostics ${id}`, t("Show {0} more", all.length - first), () => draw(all.slice(first))),
    all.length >= most && quiet(t("Only {0} diagnostics are kept, errors before warnings. Search the output for others.", most)),
  ];
}
