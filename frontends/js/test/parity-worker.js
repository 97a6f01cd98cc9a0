// A Worker that answers one question a request, from a corpus that all requests share.

import { Corpus } from "dpk/hunt";

import { answer } from "./answer.js";

/** @type {Corpus | undefined} */
let corpus;

export default {
  /** @param {Request} request */
  async fetch(request) {
    const { stores, now, question, hangUpAfter } = await request.json();
    corpus ??= await Corpus.open(stores, { now, cache: /** @type {any} */ (caches).default });
    const answered = answer(corpus, question);
    if (hangUpAfter === undefined) return Response.json(await answered);
    // The request ends with its query under way, and workerd then never finishes that query's I/O.
    await new Promise((resolve) => setTimeout(resolve, hangUpAfter));
    return Response.json(null);
  },
};
