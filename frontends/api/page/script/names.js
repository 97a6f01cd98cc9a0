// What is known of one name, and the names at and below it.

import { Problem, ask, dataOrProblem } from "./api.js";
import { make, nameOf, paragraph, searchLink, sourcesOf } from "./dom.js";
import { filterForm, input, refusal, select, sourceSelect } from "./filters.js";
import { List } from "./list.js";
import { dayField, field } from "./state.js";
import { addDays, counted, toMinute } from "./text.js";

/** @typedef {import("./dom.js").Row} Row */
/** @typedef {import("./corpus.js").Corpus} Corpus */

/** @type {import("./dom.js").Columns} */
const HOST_COLUMNS = {
  Name: (row) => make("span", {}, searchLink(row.name), row.wild ? (row.exact ? " (also as *.)" : " (as *.)") : ""),
  "First seen": (row) => toMinute(row.first_seen),
  "Last seen": (row) => toMinute(row.last_seen),
  Sources: sourcesOf,
};

/** @param {Row} row */
const sightingsOf = (row) => `first seen ${toMinute(row.first_seen)} and last seen ${toMinute(row.last_seen)}, by ${sourcesOf(row)}.`;

/** @param {string} name @param {Row | Problem} host @param {any} domain @param {Corpus} corpus */
export async function summarySection(name, host, domain, corpus) {
  const lines = await reverseDnsOf(name);
  const isDomain = !(domain instanceof Problem) && domain.domain === name;
  if (!(host instanceof Problem)) {
    lines.push(paragraph(`This name was ${sightingsOf(host)}`));
  } else if (host.reason !== "not-found" && host.reason !== "unsupported-by-source") {
    lines.push(...refusal(host));
  } else if (lines.length > 0) {
    lines.push(paragraph("It is known from reverse DNS alone."));
  } else if (!isDomain) {
    const since = corpus.firstDayOf("names") ?? corpus.firstDayOf("domains");
    lines.push(paragraph(`This name is unknown: no certificate or list has had it${since ? ` since the corpus began on ${since}` : ""}.`));
  }
  if (!(domain instanceof Problem)) {
    const subject = isDomain ? ["The domain, with all names below it,"] : ["Its domain, ", searchLink(domain.domain), ","];
    lines.push(paragraph(...subject, ` was ${sightingsOf(domain)}`, domain.registered ? " A registry confirms it." : ""));
  }
  return [make("h2", {}, nameOf(name)), ...lines];
}

/**
 * Reverse DNS cannot be searched by name, so a link from its results carries the address or the target. Anyone can
 * write a link, so that is looked up again.
 * @param {string} name
 */
async function reverseDnsOf(name) {
  const lines = [];
  for (const [path, verb] of [["ip", "resolved to"], ["cnames", "pointed at"]]) {
    const subject = field(path);
    if (!subject) continue;
    const answer = await ask(`${path}/${encodeURIComponent(subject)}`, { apex_domain: name, limit: "1" }).catch(() => null);
    if (answer?.data[0]?.domain === name) lines.push(paragraph(`In ${answer.meta.month} it ${verb} `, searchLink(subject), "."));
  }
  return lines;
}

/** Looks `name` up both as a host and as a domain. @param {string} name */
export const lookUp = (name) => Promise.all([dataOrProblem(`name/${name}`), dataOrProblem(`domain/${name}`)]);

/** @param {string} parent @param {Corpus} corpus */
export async function namesSection(parent, corpus) {
  if (!corpus.firstDayOf("names")) return [];
  const from = dayField("from");
  const to = dayField("to");
  const filters = { match: field("match"), since: from, until: to && addDays(to, 1), basis: field("basis"), source: field("source") };
  const fields = { under: parent, ...filters };
  const isNarrowed = Object.values(filters).some(Boolean);

  const total = async () => {
    const { data, meta } = await ask("count", fields);
    return `${meta.partial ? "At least " : ""}${counted(data.count, "name")}`;
  };
  const fileName = ["names", parent, filters.match, from, to, filters.source].join("-");
  const list = await List.load({ id: "names", path: "names", fields, columns: HOST_COLUMNS, noun: "name", fileName, total }).catch(refusal);
  const heading = make("h2", {}, "Names at and below ", nameOf(parent));
  if (list instanceof List && list.isEmpty && !isNarrowed) return [heading, ...list.elements("None is known.")];

  const form = filterForm(
    "names",
    input("Name has", "match"),
    select("Seen", "basis", [["", "first"], ["last", "last"]]),
    input("From", "from", { type: "date" }),
    input("To", "to", { type: "date" }),
    sourceSelect(corpus),
  );
  return [heading, form, ...(list instanceof List ? list.elements("No name passes these filters.") : list)];
}
