// What differs between two releases: jars, what they give, their resources' lines, their classes, and the API of those.

import { h } from "../core/dom.js";
import { baseName } from "../core/format.js";
import { count, sentence, t, word } from "../core/language.js";
import { read } from "../core/readings.js";
import { redraw } from "../core/redraw.js";
import { answer, badge, code, digest, fold, quiet } from "./parts.js";
import { patch } from "./patch.js";

/** Longer lists are folded, under their count. */
const fewLibraries = 5, fewParts = 40, fewTexts = 20, fewClasses = 15;

/** @type {Set<string>} the changes of which the reader has asked for everything */
const wanted = new Set();

/**
 * @param {string} app
 * @param {string} from
 * @param {string} to
 */
export function diff(app, from, to) {
  /** @type {WholeChange} */
  const whole = (path) => read("release/diff", { app, from, to, path }, Infinity);
  return answer(read("release/diff", { app, from, to, lines: true }, Infinity), (found) =>
    found.changes.length ? changes(found.changes, { whole }) : quiet(t("{0} and {1} have the same files.", from, to)));
}

/**
 * @param {Change[]} list
 * @param {{omitted?: number, wholeDigests?: boolean, whole?: WholeChange}} options
 */
export function changes(list, { omitted = 0, wholeDigests = false, whole } = {}) {
  /** @param {Change[]} some */
  const draw = (some) => some.length > 0 && h("ul.changes", {}, some.map((one) => change(one, wholeDigests, whole)));
  const own = ["biz", "domain", "platform"].flatMap((layer) => list.filter((one) => one.layer === layer && !isLibrary(one)));
  const libraries = list.filter(isLibrary);
  const summary = count(libraries.length, "{0} change in the platform", "{0} changes in the platform");
  return h("div.changed", {},
    libraries.length > fewLibraries ? [draw(own), fold(`platform ${idOf(libraries[0])}`, summary, () => draw(libraries))] : draw([...own, ...libraries]),
    omitted > 0 && quiet(t("{0} more are not listed.", omitted)));
}

/** @type {(change: Change) => string} */
const pathOf = ({ from, to }) => (to ?? from)?.path ?? "";

/** @type {(change: Change) => string} */
const idOf = (change) => `${pathOf(change)} ${change.from?.sha256} ${change.to?.sha256}`;

/** @type {(change: Change) => boolean} */
const isLibrary = (change) => change.layer === "platform" && /^(lib|nested)\//.test(pathOf(change)) && !change.parts && !change.texts;

/** @type {(kind: ChangeKind) => string} */
const became = (kind) => (kind === "replaced" ? t("changed") : word(kind));

/**
 * @param {Change} change
 * @param {boolean} wholeDigests
 * @param {WholeChange} [whole]
 */
function change(change, wholeDigests, whole) {
  const { kind, layer, from, to } = change;
  const path = pathOf(change);
  /** @type {(sign: string, file: ReleaseFile | undefined) => View} */
  const side = (sign, file) => file && h("p.side", { class: sign === "+" ? "new" : "old" },
    h("span.sign", {}, sign), h("bdi.name", { title: file.path }, baseName(file.path)), digest(file.sha256, wholeDigests));
  const isConfiguration = path === "java.options" || path.startsWith("files/");
  return h("li", { key: path },
    h("p.kind", {}, `${isConfiguration ? t("configuration") : word(layer)} · ${word(kind)}`),
    side("−", from), side("+", to),
    whole && wanted.has(idOf(change)) ? answer(whole(path), (found) => found.changes.map((one) => contents(one))) : contents(change, whole));
}

/**
 * @param {Change} change
 * @param {WholeChange} [whole]
 */
function contents(change, whole) {
  const id = idOf(change);
  const { texts = [], classes = [] } = change;
  const parts = (change.parts ?? []).filter((part) => part.what !== "resource" || !texts.some((text) => text.name === part.name));
  /** @type {(name: string, few: boolean, summary: string, draw: () => View) => View} */
  const section = (name, few, summary, draw) => (few ? draw() : fold(`${name} ${id}`, summary, draw));
  return h("div.contents", {},
    parts.length > 0 && section("parts", parts.length <= fewParts, tally(parts), () => h("ul", {}, parts.map(partChange))),
    section("texts", texts.length <= fewTexts, t("{0} files in it", texts.length), () => texts.map((text) => textChange(id, text))),
    classes.length > 0 && section("classes", classes.length <= fewClasses, classesSummary(classes), () => h("ul.classes", {}, classes.map(classChange))),
    rest(change, whole));
}

/** @param {PartChange[]} parts */
function tally(parts) {
  return [...new Set(parts.map((part) => part.what))].map((what) => `${word(what)} × ${parts.filter((part) => part.what === what).length}`).join(", ");
}

/** @param {ClassChange[]} classes */
function classesSummary(classes) {
  const breaking = classes.filter((one) => one.breaks?.length).length;
  return breaking ? t("{0} classes, of which {1} break their API", classes.length, breaking) : t("{0} classes", classes.length);
}

/**
 * @param {Change} change
 * @param {WholeChange} [whole]
 */
function rest(change, whole) {
  const left = (change.parts_omitted ?? 0) + (change.texts_omitted ?? 0) + (change.classes_omitted ?? 0);
  const onclick = () => {
    wanted.add(idOf(change));
    redraw();
  };
  return left > 0 && h("p.line", {},
    h("span.quiet", {}, count(left, "{0} more change in it is not listed.", "{0} more changes in it are not listed.")),
    whole && h("button.small", { type: "button", onclick }, t("Show all")));
}

/** @param {PartChange} part */
function partChange({ kind, what, name }) {
  return h("li.line", {}, h("span.quiet", {}, became(kind)), badge(what, what === "migration" ? "warn" : "plain"), code(name));
}

/**
 * @param {string} id
 * @param {TextChange} text
 */
function textChange(id, { kind, name, patch: lines, withheld }) {
  const title = [h("span.quiet", {}, became(kind)), code(name)];
  const hunks = lines?.replace(/^--- .*\n\+\+\+ .*\n/, ""); // the title names the file
  if (hunks) return patch(`text ${id} ${name}`, title, hunks);
  return h("p.line", { key: name }, title, h("span.quiet", {}, withheld ? sentence("not shown: it {0}", withheld) : t("no line differs")));
}

/** @param {ClassChange} change */
function classChange({ kind, name, adds = [], breaks = [] }) {
  return h("li", {},
    h("p.line", {}, h("span.quiet", {}, became(kind)), code(name), breaks.length > 0 && h("span.badge.bad", {}, t("breaks API"))),
    breaks.map((text) => h("p.member.bad", {}, `! ${text}`)),
    adds.map((text) => h("p.member", {}, `+ ${text}`)));
}
