// The corpus as a whole: what it has, how fresh its sources are, and its bulk files.

import { ask } from "./api.js";
import { make, paragraph, table } from "./dom.js";
import { lastDayBefore, sizeOf, toMinute } from "./text.js";

/** @typedef {import("./dom.js").Row} Row */
/** @typedef {{ sources: Row[], lastDay: string, firstDayOf(dataset: string): string | undefined }} Corpus */

/** @type {Record<string, string>} */
const DUMP_KINDS = { names: "Names seen", "names-by-source": "Names seen by", new: "New domains", rdns: "Reverse DNS of" };

/** @returns {Promise<Corpus>} */
export async function readCorpus() {
  const { data } = await ask("status");
  return {
    sources: data.sources,
    lastDay: lastDayBefore(data.as_of ?? new Date().toISOString()),
    firstDayOf: (dataset) => data.datasets.find((/** @type {Row} */ row) => row.dataset === dataset)?.corpus_since,
  };
}

/** Says so if the corpus has no domains of any day in a window. @param {string} first @param {string} last @param {Corpus} corpus */
export function outsideOfCorpus(first, last, corpus) {
  const firstDay = corpus.firstDayOf("domains") ?? corpus.lastDay;
  const isOutside = last < firstDay || first > corpus.lastDay;
  return isOutside ? `The corpus has no data for that time. It runs from ${firstDay} to ${corpus.lastDay}.` : null;
}

/** @param {Corpus} corpus */
export function sourcesSection(corpus) {
  /** @type {import("./dom.js").Columns} */
  const columns = {
    Source: (row) => row.id,
    Status: (row) => make("span", { class: row.status }, `● ${row.status}`),
    "Data up to": (row) => (row.through ? toMinute(row.through) : "no data"),
  };
  return [make("h2", {}, "Sources"), table(columns, corpus.sources)];
}

export async function bulkFilesSection() {
  const { data } = await ask("dumps", { limit: "4" });
  if (data.length === 0) return [];
  const link = (/** @type {Row} */ { dataset, source, url }) =>
    make("a", { href: `.${url}` }, `${DUMP_KINDS[dataset] ?? dataset} ${source ?? ""}`.trim());
  return [
    make("h2", {}, "Bulk files"),
    table({ File: link, Day: (row) => row.date, Size: (row) => sizeOf(row.bytes) }, data),
    paragraph(make("a", { href: "v1/dumps?format=txt" }, "The files of all days")),
  ];
}
