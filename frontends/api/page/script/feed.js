// What is new: a chart of days, the largest suffixes, and the domains.

import { ask } from "./api.js";
import { outsideOfCorpus } from "./corpus.js";
import { FIRST_SIGHTING, make, nameOf, paragraph, searchLink } from "./dom.js";
import { List } from "./list.js";
import { dayField, linkWith } from "./state.js";
import { addDays, counted, inBrief } from "./text.js";

/** @typedef {import("./dom.js").Row} Row */

const CHART_DAYS = 14;
const MAX_CHIPS = 12;

/** The lists leave suspect domains out, so the counts do too. @param {Row | undefined} counts */
const listedOf = (counts) => (counts ? counts.new_registrable - counts.suspect : 0);

/** @param {string | null} suffix @param {import("./corpus.js").Corpus} corpus */
export async function feedSection(suffix, corpus) {
  const heading = make("h2", {}, ...(suffix ? ["New in .", nameOf(suffix)] : ["New domains"]));
  const firstDay = corpus.firstDayOf("feed");
  if (!corpus.firstDayOf("domains")) return [heading, paragraph("This corpus has no domains.")];
  if (!firstDay) return [heading, paragraph("What is new has not been worked out yet. That takes a run of dpk compact.")];

  const day = dayField("day");
  const charted = chartedDays(day, firstDay, corpus.lastDay);
  const listed = day ? { first: day, last: day } : charted;
  const windowOf = (/** @type {typeof charted} */ days) => ({ since: days.first, until: addDays(days.last, 1) });
  const askedForDays = ask("days", { ...windowOf(charted), suffix });
  const total = async () => {
    const days = (await askedForDays).data.filter((/** @type {Row} */ row) => !day || row.date === day);
    return counted(days.reduce((/** @type {number} */ sum, /** @type {Row} */ row) => sum + listedOf(row), 0), "domain");
  };
  const [days, suffixes, list] = await Promise.all([
    askedForDays,
    ask("suffixes", windowOf(listed)),
    List.load({
      id: "new",
      path: "new",
      fields: { ...windowOf(listed), suffix },
      columns: { Domain: (row) => searchLink(row.domain), ...FIRST_SIGHTING },
      noun: "domain",
      fileName: ["new", suffix, listed.first, day ? "" : listed.last].join("-"),
      makesBlocklists: true,
      total,
    }),
  ]);
  const when = day ? `on ${day}` : `from ${listed.first} to ${listed.last}`;
  return [
    heading,
    paragraph(`First seen ${when}. That need not be when they were registered.`),
    chart(days.data, day),
    chips(suffixes.data, suffix),
    ...longerSuffixes(suffixes.data, suffix),
    ...list.elements(outsideOfCorpus(listed.first, listed.last, corpus) ?? "There were none."),
  ];
}

/** The feed of .uk lacks the domains of .co.uk, which is a suffix of its own. @param {Row} counts @param {string | null} chosen */
function longerSuffixes(counts, chosen) {
  const longer = Object.keys(counts).filter((suffix) => chosen && suffix.endsWith(`.${chosen}`));
  const links = longer.flatMap((suffix) => [" ", make("a", { href: linkWith({ suffix }) }, ".", nameOf(suffix))]);
  return links.length > 0 ? [paragraph("These suffixes are not counted here, and have lists of their own:", ...links)] : [];
}

/**
 * The chart ends with the data, unless an earlier day is chosen, and never starts before the corpus does.
 * @param {string | null} chosen @param {string} firstDay @param {string} lastDay
 */
function chartedDays(chosen, firstDay, lastDay) {
  const isEarly = chosen && chosen >= firstDay && chosen <= addDays(lastDay, -CHART_DAYS);
  const last = isEarly ? addDays(chosen, CHART_DAYS / 2) : lastDay;
  const first = addDays(last, 1 - CHART_DAYS);
  return { first: first < firstDay ? firstDay : first, last };
}

/** @param {Row[]} days @param {string | null} chosen */
function chart(days, chosen) {
  const most = Math.max(1, ...days.map(listedOf));
  const shortDay = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short", timeZone: "UTC" });
  const bars = days.map((day) => {
    const count = listedOf(day);
    const label = `${day.date}: ${counted(count, "domain")}`;
    const isChosen = day.date === chosen;
    const href = linkWith({ day: isChosen ? null : day.date });
    return make(
      "a",
      { id: `day-${day.date}`, href, title: label, "aria-label": label, "aria-current": isChosen && "true" },
      make("span", {}, shortDay.format(new Date(day.date))),
      make("i", { style: `--share: ${count / most}` }),
      make("b", {}, inBrief(count)),
    );
  });
  return make("nav", { class: "chart", "aria-label": "Days" }, ...bars);
}

/** @param {Row} counts @param {string | null} chosen */
function chips(counts, chosen) {
  const largest = Object.keys(counts).toSorted((a, b) => listedOf(counts[b]) - listedOf(counts[a]));
  const chip = (/** @type {string | null} */ suffix) => {
    const content = suffix ? [".", nameOf(suffix), " ", make("small", {}, inBrief(listedOf(counts[suffix])))] : ["All"];
    return make("a", { id: `suffix-${suffix ?? ""}`, href: linkWith({ suffix }), "aria-current": suffix === chosen && "true" }, ...content);
  };
  const offered = new Set([null, ...largest.slice(0, MAX_CHIPS), chosen]);
  return make("nav", { class: "chips", "aria-label": "Suffixes" }, ...Array.from(offered, chip));
}
