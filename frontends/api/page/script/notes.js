// What could mislead in an answer, in a sentence each.

import { make } from "./dom.js";
import { counted, someDays, toMinute } from "./text.js";

/** @param {string} source @param {string} status @param {string} end */
const failureOf = (source, status, end) => `The source ${source} is ${status}: its data ends at ${toMinute(end)}.`;

/** An answer that finds nothing has no meta, so a lookup's notes come from the corpus's status. @param {import("./corpus.js").Corpus} corpus */
export function notesOnLookup(corpus) {
  const failed = corpus.sources.filter(({ status }) => status !== "ok");
  return make("ul", { class: "notes" }, ...failed.map(({ id, status, through }) => make("li", {}, failureOf(id, status, through))));
}

/** @param {import("./dom.js").Row} meta */
export function notesOn(meta) {
  const notes = [];
  if (meta.partial) notes.push("The search is not finished: the server does only so much at a time. More goes on with it.");
  if (meta.stale) notes.push("The server cannot check for newer data just now.");
  for (const { source, error, since } of meta.sources_failed) notes.push(failureOf(source, error, since));
  if (meta.confidence === "warming" && !meta.month) {
    notes.push(`The corpus began on ${meta.corpus_since}, so an old name may look new.`);
  }
  if (meta.unbuilt_days?.length) notes.push(`What was new on ${someDays(meta.unbuilt_days)} is not final, so rows may be missing.`);
  for (const [source, days] of Object.entries(meta.gaps ?? {})) notes.push(`The source ${source} lacks ${someDays(days)}.`);
  for (const [source, end] of Object.entries(meta.sources_ended ?? {})) {
    const isNoted = meta.sources_failed.some((/** @type {{ source: string }} */ failed) => failed.source === source);
    if (!isNoted) notes.push(`The source ${source} has no data from ${toMinute(end)} on.`);
  }
  if (meta.suspect_hidden) notes.push(`Left out so far as probably not new: ${counted(meta.suspect_hidden, "domain")}.`);
  return notes.map((note) => make("li", {}, note));
}
