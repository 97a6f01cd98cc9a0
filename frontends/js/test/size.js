// Prints the gzipped bytes of each entry point. Compressors differ by 2%, so this uses Node's, as wrangler does.

import { readFileSync, readdirSync } from "node:fs";
import { gzipSync } from "node:zlib";

const folder = new URL("node_modules/dpk/", import.meta.url);
const scripts = readdirSync(new URL("dist", folder)).filter((name) => name.endsWith(".js"));

/** @param {string} module */
function sizeOf(module) {
  const paths = [`wasm/${module}_bg.wasm`, `wasm/${module}.glue.js`, ...scripts.map((name) => `dist/${name}`)];
  return gzipSync(Buffer.concat(paths.map((path) => readFileSync(new URL(path, folder))))).length;
}

console.log(JSON.stringify([sizeOf("reader"), sizeOf("hunt")]));
