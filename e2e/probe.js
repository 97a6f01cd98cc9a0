// The Worker, with paths under /probe/ by which a test looks inside it.

import { count, memories, seen } from "./spy.js";
// @ts-ignore: it is there once the Worker is built.
import Built from "./index.js";

let isR2Counted = false;

export default class extends /** @type {any} */ (Built) {
  /** @param {Request} request */
  async fetch(request) {
    if (!isR2Counted && this.env.BUCKET) {
      count(Object.getPrototypeOf(this.env.BUCKET), ["get", "put", "list", "delete"], () => seen.isR2Broken);
      isR2Counted = true;
    }
    if (request.url.endsWith("/probe/break-r2")) seen.isR2Broken = true;
    if (!request.url.includes("/probe/")) return super.fetch(request);
    const report = Response.json({ ...seen, wasmBytes: memories.at(-1)?.buffer.byteLength, instances: memories.length });
    Object.assign(seen, { subrequests: 0, mostOpen: 0 });
    return report;
  }
}
