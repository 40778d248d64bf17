// Writes bundle/editor.js, and beside it the licence of each package that it has code of.

import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const { metafile } = await build({
  entryPoints: ["editor.js"], outdir: "bundle", bundle: true, minify: true, format: "esm", target: "es2022", metafile: true, logLevel: "warning",
  banner: { js: "// The licences of this code are in LICENSES.txt, beside it." },
});

const packages = new Set(Object.keys(metafile.inputs).flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []));
const notices = [...packages].sort().map((dir) => {
  const { name, version } = JSON.parse(readFileSync(`${dir}/package.json`, "utf8"));
  const licence = readdirSync(dir).find((file) => /^licen[cs]e/i.test(file));
  if (!licence) throw new Error(`${name} has no licence file, so its notice cannot be shipped`);
  return `${name} ${version}\n\n${readFileSync(`${dir}/${licence}`, "utf8").trim()}\n`;
});
writeFileSync("bundle/LICENSES.txt", ["The editor in oodrel's console contains these packages.\n", ...notices].join(`\n${"-".repeat(80)}\n`));
