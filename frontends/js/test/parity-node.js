// Prints the answers to a job: node parity-node.js JOB.json

import { readFileSync } from "node:fs";
import { Corpus } from "dpk";
import { Corpus as HuntingCorpus } from "dpk/hunt";

import { answer } from "./answer.js";

const { stores, now, questions } = JSON.parse(readFileSync(process.argv[2], "utf8"));
const plain = await Corpus.open(stores, { now });
const hunting = await HuntingCorpus.open(stores, { now });
const corpusFor = (/** @type {import("./answer.js").Question} */ { filters }) => (filters?.like || filters?.match ? hunting : plain);
console.log(JSON.stringify(await Promise.all(questions.map((/** @type {any} */ question) => answer(corpusFor(question), question)))));
