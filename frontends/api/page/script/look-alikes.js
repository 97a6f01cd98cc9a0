// The domains that look like a brand.

import { ask } from "./api.js";
import { outsideOfCorpus } from "./corpus.js";
import { FIRST_SIGHTING, make, nameOf, paragraph, searchLink } from "./dom.js";
import { checkOrder, filterForm, input, refusal } from "./filters.js";
import { List } from "./list.js";
import { dayField, field, linkWith } from "./state.js";
import { addDays, counted } from "./text.js";

/** The longest window that the API allows a feed. */
const MAX_FEED_DAYS = 31;
const DEFAULT_DAYS = 30;
/** Most brands have no more than this, so that the first rows give their total. */
const FIRST_LOOK_ALIKES = 50;
/** The API has no count of look-alikes, so a page of up to this many is read for their total. */
const MAX_COUNTED = 5000;

/** @type {Record<string, string>} */
const REASONS = {
  brand: "has the brand",
  "look-alike": "look-alike letters",
  typo: "a typo",
  split: "split by a dot",
};

/** @type {import("./dom.js").Columns} */
const LOOK_ALIKE_COLUMNS = {
  Domain: (row) => searchLink(row.domain),
  Reason: (row) => REASONS[row.matched[0].kind] ?? row.matched[0].kind,
  Score: (row) => String(row.matched[0].score),
  ...FIRST_SIGHTING,
  "Your own?": (row) => leaveOutLink(row.domain),
};

const BLOCKLIST_WARNING = "The brand's other domains are look-alikes too. Leave them out before you block this list.";
const LONG_WINDOW_NOTE = `Over more than ${MAX_FEED_DAYS} days, the list is sorted by name and keeps domains that are probably not new.`;

/** @param {string} domain */
function leaveOutLink(domain) {
  const href = linkWith({ own: `${field("own") ?? ""} ${domain}`.trim() });
  return make("a", { href, "aria-label": `Leave out ${domain}`, "data-narrows": "" }, "Leave out");
}

/** @param {string} brand A word, or the brand's own domain. @param {import("./corpus.js").Corpus} corpus */
export async function lookAlikesSection(brand, corpus) {
  const heading = make("h2", {}, "Look-alikes of ", nameOf(brand));
  if (!corpus.firstDayOf("domains")) return [heading, paragraph("This corpus has no domains.")];
  const to = dayField("like_to") ?? corpus.lastDay;
  const from = dayField("like_from") ?? addDays(to, 1 - DEFAULT_DAYS);
  const exclude = field("own")?.split(/[\s,;]+/).join(",");
  const fields = { like: brand, since: from, until: addDays(to, 1), min_score: field("score"), exclude };
  // The feed has a window's rows at hand. Without it, every domain has to be read.
  const isLong = to >= addDays(from, MAX_FEED_DAYS);
  const path = corpus.firstDayOf("feed") && !isLong ? "new" : "domains";

  const total = async () => {
    const { data, meta } = await ask(path, { ...fields, limit: String(MAX_COUNTED) });
    return `${meta.next_cursor ? "At least " : ""}${counted(data.length, "look-alike")}`;
  };
  const spec = {
    id: "look-alikes",
    path,
    fields,
    columns: LOOK_ALIKE_COLUMNS,
    noun: "look-alike",
    fileName: `like-${brand}-${from}-${to}`,
    firstRows: FIRST_LOOK_ALIKES,
    makesBlocklists: true,
    total,
  };
  const list = checkOrder(from, to) ?? (await List.load(spec).catch(refusal));
  const form = filterForm(
    "look-alikes",
    input("First seen from", "like_from", { type: "date", value: from }),
    input("To", "like_to", { type: "date", value: to }),
    input("Least score", "score", { type: "number", min: "0", max: "100", placeholder: "50" }),
    input("Leave out", "own", { placeholder: "own domains" }),
  );
  const spared = brand.includes(".") ? "The domain that you typed is left out." : "Search for the brand's domain to leave that out.";
  const ifEmpty = outsideOfCorpus(from, to, corpus) ?? `No look-alike was first seen from ${from} to ${to}.`;
  return [
    heading,
    paragraph(`The higher the score, up to 100, the less likely the likeness is chance. ${spared}`),
    form,
    ...(isLong ? [paragraph(LONG_WINDOW_NOTE)] : []),
    ...(list instanceof List ? list.elements(ifEmpty) : list),
    ...(list instanceof List && !list.isEmpty ? [paragraph(BLOCKLIST_WARNING)] : []),
  ];
}
