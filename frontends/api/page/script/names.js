// What is known of one name, and the names at and below it.

import { Problem, ask, dataOrProblem } from "./api.js";
import { outsideOfCorpus } from "./corpus.js";
import { make, nameOf, paragraph, searchLink, sourcesOf } from "./dom.js";
import { checkOrder, filterForm, input, refusal, select, sourceSelect } from "./filters.js";
import { List } from "./list.js";
import { notesOnLookup } from "./notes.js";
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

/**
 * @param {string} name
 * @param {any[]} lookups What `lookUp` gave.
 * @param {Promise<boolean>} isTarget Whether CNAME records may point at the name.
 * @param {Corpus} corpus
 */
export async function summarySection(name, [host, domain], isTarget, corpus) {
  const records = await reverseDnsOf(name);
  const lines = records.flatMap((record) => (record instanceof Problem ? [] : [record]));
  const isDomain = !(domain instanceof Problem) && domain.domain === name;
  // A lookup that has failed is no proof that the name is unknown.
  const failure = [host, domain, ...records].find((found) => found instanceof Problem && !found.isAbsence);
  if (failure) lines.push(...refusal(failure));
  if (!(host instanceof Problem)) {
    lines.push(paragraph(`This name was ${sightingsOf(host)}`));
  } else if (!failure && lines.length > 0) {
    lines.push(paragraph("It is known from reverse DNS alone."));
  } else if (!failure && !isDomain) {
    lines.push(paragraph(absenceFrom(corpus, await isTarget)));
  }
  if (!(domain instanceof Problem)) {
    const subject = isDomain ? ["The domain, with all names below it,"] : ["Its domain, ", searchLink(domain.domain), ","];
    lines.push(paragraph(...subject, ` was ${sightingsOf(domain)}`, domain.registered ? " A registry confirms it." : ""));
  }
  return [make("h2", {}, nameOf(name)), ...lines, notesOnLookup(corpus)];
}

/** What is said of a name that no source of names has seen. @param {Corpus} corpus @param {boolean} isTarget */
function absenceFrom(corpus, isTarget) {
  const since = corpus.firstDayOf("names") ?? corpus.firstDayOf("domains");
  const period = since ? ` since the corpus began on ${since}` : "";
  if (isTarget) return `No certificate or list has had this name${period}.`;
  const hasPairs = corpus.firstDayOf("rev-pairs") || corpus.firstDayOf("cname-pairs");
  const reservation = hasPairs ? " Reverse DNS may have it, which can be searched only by address or CNAME target." : "";
  return `This name is unknown: no certificate or list has had it${period}.${reservation}`;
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
    const answer = await ask(`${path}/${encodeURIComponent(subject)}`, { apex_domain: name, limit: "1" }).catch((problem) => problem);
    if (answer instanceof Problem) {
      // A link that makes no sense says nothing of the name.
      if (answer.reason === "work-budget") lines.push(answer);
    } else if (answer.data[0]?.domain === name) {
      lines.push(paragraph(`In ${answer.meta.month} it ${verb} `, searchLink(subject), "."));
    }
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
  const spec = { id: "names", path: "names", fields, columns: HOST_COLUMNS, noun: "name", fileName, total };
  const list = checkOrder(from, to) ?? (await List.load(spec).catch(refusal));
  const heading = make("h2", {}, "Names at and below ", nameOf(parent));
  if (list instanceof List && list.isEmpty && !isNarrowed) return [heading, ...list.elements("None is known.")];

  const outside = outsideOfCorpus(from ?? "", to ?? corpus.lastDay, corpus);
  const form = filterForm(
    "names",
    input("Name has", "match"),
    select("Seen", "basis", [["", "first"], ["last", "last"]]),
    input("From", "from", { type: "date" }),
    input("To", "to", { type: "date" }),
    sourceSelect(corpus),
  );
  return [heading, form, ...(list instanceof List ? list.elements(outside ?? "No name passes these filters.") : list)];
}
