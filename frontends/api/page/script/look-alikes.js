// The domains that look like a brand.

import { FIRST_SIGHTING, make, nameOf, paragraph, searchLink } from "./dom.js";
import { filterForm, input, refusal } from "./filters.js";
import { List } from "./list.js";
import { dayField, field } from "./state.js";
import { addDays } from "./text.js";

/** The longest window that the API allows a feed. */
const MAX_FEED_DAYS = 31;
const DEFAULT_DAYS = 30;
/** Most brands have no more than this, so that the first rows give their total. */
const FIRST_LOOK_ALIKES = 50;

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
};

/** @param {string} brand A word, or the brand's own domain. @param {import("./corpus.js").Corpus} corpus */
export async function lookAlikesSection(brand, corpus) {
  const to = dayField("like_to") ?? corpus.lastDay;
  const from = dayField("like_from") ?? addDays(to, 1 - DEFAULT_DAYS);
  const exclude = field("own")?.split(/[\s,;]+/).join(",");
  const fields = { like: brand, since: from, until: addDays(to, 1), min_score: field("score"), exclude };
  // The feed has a window's rows at hand. Without it, every domain has to be read.
  const path = corpus.firstDayOf("feed") && to < addDays(from, MAX_FEED_DAYS) ? "new" : "domains";

  const list = await List.load({
    id: "look-alikes",
    path,
    fields,
    columns: LOOK_ALIKE_COLUMNS,
    noun: "look-alike",
    fileName: `like-${brand}-${from}-${to}`,
    firstRows: FIRST_LOOK_ALIKES,
    makesBlocklists: true,
  }).catch(refusal);
  const form = filterForm(
    "look-alikes",
    input("First seen from", "like_from", { type: "date", value: from }),
    input("To", "like_to", { type: "date", value: to }),
    input("Least score", "score", { type: "number", min: "0", max: "100", placeholder: "50" }),
    input("Leave out", "own", { placeholder: "own domains" }),
  );
  const spared = brand.includes(".") ? `${brand} itself is left out.` : "Search for the brand's domain to leave that out.";
  return [
    make("h2", {}, "Look-alikes of ", nameOf(brand)),
    paragraph(`The higher the score, up to 100, the less likely the likeness is chance. ${spared}`),
    form,
    ...(list instanceof List ? list.elements(`No look-alike was first seen from ${from} to ${to}.`) : list),
  ];
}
