// What differs between two releases: jars, their classes, and the API of those.

import { h } from "../core/dom.js";
import { baseName } from "../core/format.js";
import { count } from "../core/language.js";
import { read } from "../core/readings.js";
import { answer, badge, code, digest, fold, quiet } from "./parts.js";

/** More changes of the platform than this are folded away. */
const fewPlatformChanges = 5;

/**
 * @param {string} app
 * @param {string} from
 * @param {string} to
 */
export function diff(app, from, to) {
  return answer(read("release/diff", { app, from, to }, Infinity), (found) =>
    found.changes.length ? changes(found.changes) : quiet(`${from} and ${to} have the same files.`));
}

/**
 * @param {Change[]} list
 * @param {{omitted?: number, wholeDigests?: boolean}} options
 */
export function changes(list, { omitted = 0, wholeDigests = false } = {}) {
  /** @param {Change[]} some */
  const draw = (some) => h("ul.changes", {}, some.map((one) => change(one, wholeDigests)));
  const [biz, domain, platform] = ["biz", "domain", "platform"].map((layer) => list.filter((one) => one.layer === layer));
  const many = platform.length > fewPlatformChanges;
  return h("div", {},
    draw([...biz, ...domain, ...(many ? [] : platform)]),
    many && fold(`platform ${platform[0].from?.sha256} ${platform[0].to?.sha256}`, count(platform.length, "{0} change in the platform", "{0} changes in the platform"), () => draw(platform)),
    omitted > 0 && quiet(`${omitted} more are not listed.`));
}

/**
 * @param {Change} change
 * @param {boolean} wholeDigests
 */
function change({ kind, layer, from, to, classes = [], classes_omitted }, wholeDigests) {
  /** @type {(sign: string, file: ReleaseFile | undefined) => View} */
  const side = (sign, file) => file && h("p.side", { class: sign === "+" ? "new" : "old" },
    h("span.sign", {}, sign), h("bdi.name", { title: file.path }, baseName(file.path)), digest(file.sha256, wholeDigests));
  return h("li", { key: (to ?? from)?.path },
    h("p.kind", {}, `${layer} · ${kind}`),
    side("−", from), side("+", to),
    classes.length > 0 && h("ul.classes", {}, classes.map(classChange)),
    !!classes_omitted && quiet(count(classes_omitted, "{0} more class not listed.", "{0} more classes not listed.")));
}

/** @param {ClassChange} change */
function classChange({ kind, name, adds = [], breaks = [] }) {
  return h("li", {},
    h("p.line", {}, h("span.quiet", {}, kind === "replaced" ? "changed" : kind), code(name), breaks.length > 0 && badge("breaks API", "bad")),
    breaks.map((text) => h("p.member.bad", {}, `! ${text}`)),
    adds.map((text) => h("p.member", {}, `+ ${text}`)));
}
