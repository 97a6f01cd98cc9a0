// Reverse DNS: the names that point at an address or at a CNAME target.

import { make, nameOf, paragraph, searchLink } from "./dom.js";
import { List } from "./list.js";

/** @param {string} address @param {import("./corpus.js").Corpus} corpus */
export async function addressSection(address, corpus) {
  const heading = make("h2", {}, `Names that resolved to ${address}`);
  if (!corpus.firstDayOf("rev-pairs")) return [heading, paragraph("This corpus has no reverse DNS.")];
  const list = await List.load({
    id: "address",
    path: `ip/${encodeURIComponent(address)}`,
    fields: {},
    columns: { Name: (row) => searchLink(row.domain, { ip: row.ip ?? address }), Address: (row) => searchLink(row.ip ?? address) },
    noun: "name",
    fileName: `names-of-${address}`,
  });
  return [heading, paragraph(`In ${list.meta.month}, the newest month of reverse DNS.`), ...list.elements("No name did.")];
}

/** Most names are nobody's target, and then this shows nothing. @param {string} target @param {import("./corpus.js").Corpus} corpus */
export async function aliasesSection(target, corpus) {
  if (!corpus.firstDayOf("cname-pairs")) return [];
  const list = await List.load({
    id: "aliases",
    path: `cnames/${target}`,
    fields: { below: "true" },
    columns: { Name: (row) => searchLink(row.domain, { cnames: row.target }), Target: (row) => searchLink(row.target) },
    noun: "name",
    fileName: `names-pointing-at-${target}`,
  });
  if (list.isEmpty) return [];
  const about = paragraph(`In ${list.meta.month}, their CNAME records pointed at it or at a name below it.`);
  return [make("h2", {}, "Names that point at ", nameOf(target)), about, ...list.elements("")];
}
