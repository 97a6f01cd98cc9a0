// Runs a built Worker in workerd until stdin closes.
//
//   node workerd.js [CRATE=FOLDER] [NAME=VALUE...]
//
// CRATE is the Worker's folder in the repository, by default frontends/worker. The other
// arguments are its variables, and CACHE=off and R2=off turn those off. It prints the address, and
// then answers each line of stdin with one of JSON: `scheduled` runs that event, `r2` lists the bucket,
// and `garble` damages all in it.

import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { Miniflare, convertV4MiniflareOptions } from "miniflare";

const read = (/** @type {string} */ path) => readFileSync(new URL(path, import.meta.url));
const { CRATE = "frontends/worker", CACHE, R2, ...bindings } = Object.fromEntries(process.argv.slice(2).map((it) => it.split("=")));
if (!bindings.DPK_STORE?.startsWith("http://127.0.0.1:")) throw new Error("DPK_STORE must be a registry on loopback");

const script = (/** @type {string} */ path, from = "./") => ({ type: /** @type {const} */ ("ESModule"), path, contents: String(read(from + path)) });
const BUILD = `../${CRATE}/build/`;
const miniflare = new Miniflare(
  convertV4MiniflareOptions({
    name: "dpk",
    cf: false,
    host: "127.0.0.1",
    port: 0,
    unsafeDirectSockets: [{ host: "127.0.0.1", port: 0 }],
    compatibilityDate: String(read(`../${CRATE}/wrangler.toml`)).match(/compatibility_date = "(.*)"/)?.[1],
    bindings,
    cacheAPI: CACHE !== "off",
    r2Buckets: R2 === "off" ? [] : ["BUCKET"],
    handleStructuredLogs: ({ message }) => console.error(message),
    modules: [script("probe.js"), script("spy.js"), script("index.js", BUILD), { type: "CompiledWasm", path: "index_bg.wasm", contents: read(`${BUILD}index_bg.wasm`) }],
  }),
);

/** @type {any} */
const bucket = R2 === "off" ? undefined : await miniflare.getR2Bucket("BUCKET");
/** @returns {Promise<{ key: string, size: number }[]>} */
const objects = async () => (await bucket.list()).objects;

/** @type {Record<string, () => Promise<unknown>>} */
const commands = {
  scheduled: async () => (await /** @type {any} */ (await miniflare.getWorker()).scheduled()).outcome,
  r2: async () => Object.fromEntries((await objects()).map(({ key, size }) => [key, size])),
  garble: async () => (await Promise.all((await objects()).map(({ key, size }) => bucket.put(key, "?".repeat(size))))).length,
};

console.log((await miniflare.unsafeGetDirectURL("dpk")).origin);
for await (const line of createInterface(process.stdin)) console.log(JSON.stringify(await commands[line]()));
await miniflare.dispose();
