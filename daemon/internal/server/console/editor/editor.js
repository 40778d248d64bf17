// The workbench's editor: CodeMirror, behind the interface that types/workbench.d.ts declares. `make editor` bundles it.

import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { java } from "@codemirror/lang-java";
import { xml } from "@codemirror/lang-xml";
import { HighlightStyle, StreamLanguage, bracketMatching, indentOnInput, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { kotlin } from "@codemirror/legacy-modes/mode/clike";
import { groovy } from "@codemirror/legacy-modes/mode/groovy";
import { json } from "@codemirror/legacy-modes/mode/javascript";
import { properties } from "@codemirror/legacy-modes/mode/properties";
import { standardSQL } from "@codemirror/legacy-modes/mode/sql";
import { yaml } from "@codemirror/legacy-modes/mode/yaml";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { search, searchKeymap } from "@codemirror/search";
import { Compartment, EditorState, Transaction } from "@codemirror/state";
import { EditorView, highlightActiveLine, highlightActiveLineGutter, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { diff3Merge } from "node-diff3";

/** @type {[RegExp, () => import("@codemirror/state").Extension][]} */
const languages = [
  [/\.java$/, java],
  [/\.(xml|xsd|html|bpmn)$/, xml],
  [/\.kts?$/, () => StreamLanguage.define(kotlin)],
  [/\.(gradle|groovy)$/, () => StreamLanguage.define(groovy)],
  [/\.json$/, () => StreamLanguage.define(json)],
  [/\.properties$/, () => StreamLanguage.define(properties)],
  [/\.sql$/, () => StreamLanguage.define(standardSQL)],
  [/\.ya?ml$/, () => StreamLanguage.define(yaml)],
];

// The page's variables reach into the shadow root, so the editor is dark when the page is.
const colours = HighlightStyle.define([
  { tag: [tags.keyword, tags.tagName, tags.definition(tags.propertyName)], color: "var(--accent)" },
  { tag: [tags.string, tags.attributeValue], color: "var(--good)" },
  { tag: [tags.number, tags.atom, tags.bool, tags.null, tags.typeName], color: "var(--warn)" },
  { tag: [tags.comment, tags.meta], color: "var(--quiet)" },
]);

const tint = "color-mix(in srgb, var(--accent) 9%, transparent)";

const theme = EditorView.theme({
  "&": { height: "100%", color: "var(--text)" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { font: "inherit" },
  ".cm-content": { caretColor: "var(--text)" },
  ".cm-gutters, .cm-panels, .cm-tooltip": { background: "var(--sunken)", color: "var(--quiet)", borderColor: "var(--border)" },
  ".cm-activeLine, .cm-activeLineGutter": { background: tint },
  ".cm-button, .cm-textfield": { background: "var(--surface)", color: "var(--text)", borderColor: "var(--border)", fontSize: "inherit" },
  ".cm-panel [name=close]": { color: "var(--text)" },
  ".cm-diagnostic": { color: "var(--text)" },
  // CodeMirror draws these with data: images, which the policy forbids.
  ".cm-lintRange-error, .cm-lint-marker-error": { "--tone": "var(--bad)" },
  ".cm-lintRange-warning, .cm-lint-marker-warning": { "--tone": "var(--warn)" },
  ".cm-lintRange": { backgroundImage: "none", textDecoration: "underline wavy var(--tone)", textDecorationSkipInk: "none" },
  ".cm-lint-marker": { content: "normal", width: "0.7em", height: "0.7em", margin: "0.2em", borderRadius: "50%", background: "var(--tone)" },
});

/** @type {EditorLibrary["create"]} */
export function create({ path, text, onchange, onsave }) {
  const settings = new Compartment();
  // In a shadow root the styles are adopted sheets. In the document they would be a style element, which the policy forbids.
  const element = document.createElement("div");
  element.style.height = "100%";
  const root = element.attachShadow({ mode: "open" });
  const view = new EditorView({
    root, parent: root, doc: text,
    extensions: [
      // Nothing but LF ends a line, so a stray CR is shown and kept.
      EditorState.lineSeparator.of("\n"),
      EditorView.clipboardInputFilter.of((pasted) => pasted.replace(/\r\n?/g, "\n")),
      // Tab is not bound, so it moves the focus on.
      keymap.of([{ key: "Mod-s", run: () => (onsave(), true), scope: "editor search-panel" }, ...defaultKeymap, ...historyKeymap, ...searchKeymap]),
      EditorView.updateListener.of((update) => update.docChanged && onchange(update.state.doc.toString())),
      languages.find(([pattern]) => pattern.test(path))?.[1]() ?? [],
      indentUnit.of(/^(?:\t| {4}| {2}(?! ))/m.exec(text)?.[0] ?? "    "),
      lintGutter(), lineNumbers(), highlightActiveLine(), highlightActiveLineGutter(), highlightSpecialChars(),
      history(), search({ top: true }), indentOnInput(), bracketMatching(), syntaxHighlighting(colours), theme, settings.of([]),
    ],
  });

  /** @param {{line: number, column: number}} place may lie beyond the text, which has changed since */
  function offsetOf({ line, column }) {
    const { from, text } = view.state.doc.line(Math.min(Math.max(line, 1), view.state.doc.lines));
    return from + [...text].slice(0, Math.max(column - 1, 0)).join("").length;
  }

  return {
    element,
    configure({ label, readOnly, phrases }) {
      const attributes = EditorView.contentAttributes.of({ "aria-label": label });
      view.dispatch({ effects: settings.reconfigure([attributes, EditorState.readOnly.of(readOnly), EditorState.phrases.of(phrases)]) });
    },
    replace(next, { undoable }) {
      const now = view.state.doc.toString();
      const [start, end] = sharedEnds([now, next]);
      const changes = { from: start, to: now.length - end, insert: next.slice(start, next.length - end) };
      view.dispatch({ changes, annotations: Transaction.addToHistory.of(undoable) });
    },
    mark(diagnostics) {
      view.dispatch(setDiagnostics(view.state, diagnostics.map((diagnostic) => {
        const from = offsetOf(diagnostic);
        return { from, to: view.state.wordAt(from)?.to ?? from, severity: diagnostic.severity === "error" ? "error" : "warning", message: diagnostic.message };
      })));
    },
    reveal(place) {
      const anchor = place ? offsetOf(place) : view.state.selection.main.head;
      view.dispatch({ selection: { anchor }, scrollIntoView: true });
      // CodeMirror's own centring would move the whole page too.
      view.requestMeasure({ read: () => view.lineBlockAt(anchor).top - view.scrollDOM.clientHeight / 2, write: (top) => view.scrollDOM.scrollTo({ top }) });
      view.focus();
    },
  };
}

/**
 * Counts what all have in common at their start, and then at their end.
 * @param {ArrayLike<string>[]} all
 */
function sharedEnds(all) {
  const [first] = all;
  const shortest = Math.min(...all.map((one) => one.length));
  let start = 0, end = 0;
  while (start < shortest && all.every((one) => one[start] === first[start])) start++;
  while (start + end < shortest && all.every((one) => one[one.length - 1 - end] === first[first.length - 1 - end])) end++;
  return [start, end];
}

/** Beyond this many pairs of equal lines, a merge would hold the page up for seconds. */
const mostPairs = 2_000_000;

/** @type {EditorLibrary["merge"]} */
export function merge(mine, base, theirs, [myName, theirName]) {
  const sides = [mine, base, theirs].map((text) => text.split("\n"));
  const [start, end] = sharedEnds(sides);
  const [a, o, b] = sides.map((lines) => lines.slice(start, lines.length - end));
  const regions = equalPairs([...a, ...b], o) > mostPairs ? [{ ok: undefined, conflict: { a, b } }] : diff3Merge(a, o, b);
  const merged = regions.flatMap(({ ok = [], conflict }) =>
    (conflict ? [`<<<<<<< ${myName}`, ...conflict.a, "=======", ...conflict.b, `>>>>>>> ${theirName}`] : ok));
  return [...sides[0].slice(0, start), ...merged, ...sides[0].slice(sides[0].length - end)].join("\n");
}

/**
 * @param {string[]} some
 * @param {string[]} others
 */
function equalPairs(some, others) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const line of others) counts.set(line, (counts.get(line) ?? 0) + 1);
  return some.reduce((sum, line) => sum + (counts.get(line) ?? 0), 0);
}
