// A Worker whose requests each leave a scan unfinished. It answers with the largest memory of any instance so far.

import { Corpus } from "dpk";

/** @type {WebAssembly.Memory[]} */
const memories = [];
WebAssembly.Instance = new Proxy(WebAssembly.Instance, {
  construct(Instance, [module, imports]) {
    const instance = new Instance(module, imports);
    memories.push(/** @type {WebAssembly.Memory} */ (instance.exports.memory));
    return instance;
  },
});

/** So many make each scan hold about a megabyte. */
const DOMAINS = ["big.test", ...Array.from({ length: 5000 }, (_, number) => `${"z".repeat(50)}${number}.test`)];

/** @type {Corpus | undefined} */
let corpus;
/** These are kept, so that the test does not depend on when the garbage collector runs. @type {unknown[]} */
const unfinished = [];

export default {
  /** @param {Request} request */
  async fetch(request) {
    corpus ??= await Corpus.open(await request.text());
    for (let scan = 0; scan < 10; scan++) {
      const batches = corpus.subdomains(DOMAINS).rows().nameBatches();
      if ((await batches.next()).done) throw new Error("big.test has no names");
      unfinished.push(batches);
    }
    return Response.json({ instances: memories.length, bytes: Math.max(...memories.map(({ buffer }) => buffer.byteLength)) });
  },
};
