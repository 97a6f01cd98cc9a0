// Runs out of memory, and goes on. Node must be given a limit: node --wasm-max-mem-pages=640 memory.js

import assert from "node:assert/strict";
import { Corpus } from "dpk";

import { FOLDER, SUBDOMAINS, namesOf } from "./stores.js";

const corpus = await Corpus.open(FOLDER);
const started = corpus.subdomains("big.test").rows().nameBatches();
await started.next();

await assert.rejects(corpus.names(Array(3_000_000).fill("www.example.com")), { name: "DpkError", kind: "limit" });
await assert.rejects(started.next(), { kind: "limit" });
assert.deepEqual(await namesOf(corpus.subdomains("example.com")), SUBDOMAINS);

// This one fails in a task, and not in the call that starts it.
await assert.rejects(corpus.names(Array(400_000).fill("www.example.com")), { kind: "limit" });
assert.deepEqual(await namesOf(corpus.subdomains("example.com")), SUBDOMAINS);
