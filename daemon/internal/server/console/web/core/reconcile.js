// Lays a release's files beside the JVM's class path. The verdict on the whole is the self-check's, not this file's.

import { baseName } from "./format.js";

/** @type {((file: ReleaseFile, entry: ClassPathEntry) => boolean)[]} the surest first */
const likenesses = [
  (file, entry) => entry.path.endsWith("/" + file.path),
  (file, entry) => entry.layer === layerOf(file.path) && entry.sha256 === file.sha256,
  (file, entry) => entry.layer === layerOf(file.path) && !!file.artifact && entry.artifact === file.artifact && entry.group === file.group,
];

/**
 * @param {ReleaseFile[]} files
 * @param {CheckReport} report
 * @returns {Pair[]}
 */
export function reconcile(files, report) {
  const left = report.class_path.filter((entry) => !entry.dir && !entry.nested);
  /** @type {Map<ReleaseFile, ClassPathEntry>} */
  const found = new Map();
  for (const alike of likenesses) {
    for (const file of files) {
      const i = found.has(file) ? -1 : left.findIndex((entry) => alike(file, entry));
      if (i >= 0) found.set(file, left.splice(i, 1)[0]);
    }
  }
  return [
    ...files.map((declared) => {
      const loaded = found.get(declared);
      const [verdict, tone] = loaded ? judgeLoaded(loaded, declared, report) : judgeAbsent(declared, report);
      return { layer: layerOf(declared.path), name: baseName(declared.path), declared, loaded, verdict, tone };
    }),
    ...left.map((loaded) => {
      const [verdict, tone] = judgeLoaded(loaded, undefined, report);
      return { layer: loaded.layer, name: baseName(loaded.path), loaded, verdict, tone };
    }),
  ];
}

/**
 * @param {string} path
 * @returns {Layer}
 */
function layerOf(path) {
  if (path.startsWith("lib/biz/")) return "biz";
  return path.startsWith("lib/domain/") ? "domain" : "platform";
}

/**
 * @param {ReleaseFile} declared
 * @param {CheckReport} report
 * @returns {[string, Tone]}
 */
function judgeAbsent(declared, report) {
  if (report.class_path.length === 0) return ["no JVM seen", "plain"];
  return /\.(jar|zip)$/i.test(declared.path) ? ["not loaded", "bad"] : ["not a jar", "plain"];
}

/**
 * @param {ClassPathEntry} loaded
 * @param {ReleaseFile | undefined} declared
 * @param {CheckReport} report
 * @returns {[string, Tone]}
 */
function judgeLoaded(loaded, declared, report) {
  if (loaded.state !== "unchanged" && loaded.state !== "touched") return [loaded.state, "bad"];
  if (declared && declared.sha256 !== loaded.sha256) return [declared.version === loaded.version ? "other bytes" : "other version", "bad"];
  if (!declared && report.release) return ["not declared", "warn"];
  if (loaded.state === "touched") return ["touched", "warn"];
  return loaded.open ? ["loaded", "good"] : ["not opened yet", "plain"];
}
