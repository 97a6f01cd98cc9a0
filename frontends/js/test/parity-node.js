// Prints the answers to a job: node parity-node.js JOB.json

import { readFileSync } from "node:fs";
import { Corpus } from "dpk/hunt";

import { answer } from "./answer.js";

const { stores, now, questions } = JSON.parse(readFileSync(process.argv[2], "utf8"));
const corpus = await Corpus.open(stores, { now });
console.log(JSON.stringify(await Promise.all(questions.map((/** @type {any} */ question) => answer(corpus, question)))));
