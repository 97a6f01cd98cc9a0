// Which sections the address asks for.

import { Problem } from "./api.js";
import { bulkFilesSection, readCorpus, sourcesSection } from "./corpus.js";
import { make, searchLink } from "./dom.js";
import { feedSection } from "./feed.js";
import { hostOf, understand } from "./input.js";
import { lookAlikesSection } from "./look-alikes.js";
import { lookUp, namesSection, summarySection } from "./names.js";
import { addressSection, aliasesSection } from "./pairs.js";
import { field, respell } from "./state.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {import("./corpus.js").Corpus} Corpus */
/** @typedef {Record<string, Child[] | Promise<Child[]>>} Sections The content of each, by its id. */

const WHAT_TO_TYPE = "Type a domain such as example.com, a brand as one word, a suffix such as .xyz, or an address such as 192.0.2.1.";

/** @param {Child[]} cause @returns {Sections} */
const advice = (...cause) => ({ advice: [make("p", { role: "alert" }, ...cause)] });

/** @returns {Promise<Sections>} */
export async function currentView() {
  const typed = field("q");
  if (!typed) return homeView(await readCorpus());
  const { kind, text } = understand(typed);
  if (kind === "unusable") return advice(`That is no name, brand or address. ${WHAT_TO_TYPE}`);
  if (kind === "words") {
    return advice("A name has no spaces. For look-alikes of a brand, type it as one word: ", searchLink(text.replace(/\s+/g, "")));
  }
  respell(kind === "suffix" ? { q: null, suffix: text } : { q: text });

  const [corpus, lookups] = await Promise.all([readCorpus(), kind === "name" ? lookUp(text) : null]);
  if (lookups) return nameView(text, lookups, corpus);
  if (kind === "suffix") return homeView(corpus);
  if (kind === "brand") return { "look-alikes": lookAlikesSection(text, corpus), sources: sourcesSection(corpus) };
  const adviseOn = (/** @type {Error} */ problem) => [make("p", { role: "alert" }, `${problem.message} ${WHAT_TO_TYPE}`)];
  return { address: addressSection(text, corpus).catch(adviseOn), sources: sourcesSection(corpus) };
}

/** @param {Corpus} corpus @returns {Sections} */
function homeView(corpus) {
  const given = field("suffix");
  const suffix = given && (hostOf(given) || given);
  respell({ suffix });
  const adviseOnSuffix = (/** @type {Problem} */ problem) => {
    if (problem.reason !== "unknown-suffix" && problem.reason !== "bad-parameter") throw problem;
    return [make("p", { role: "alert" }, `.${suffix} is no public suffix, and no new domain ends in it. ${WHAT_TO_TYPE}`)];
  };
  return {
    new: feedSection(suffix, corpus).catch(adviseOnSuffix),
    aliases: suffix ? aliasesSection(suffix, corpus).catch(() => []) : [],
    names: suffix ? namesSection(suffix, corpus) : [],
    sources: sourcesSection(corpus),
    "bulk-files": bulkFilesSection(),
  };
}

/** @param {string} name @param {any[]} lookups @param {Corpus} corpus @returns {Sections} */
function nameView(name, [host, domain], corpus) {
  const isRefused = (/** @type {unknown} */ found) => found instanceof Problem && found.reason === "bad-parameter";
  if (isRefused(host)) return advice(`That is no name. ${WHAT_TO_TYPE}`);
  // The only name that has no domain is a public suffix, such as co.uk.
  if (isRefused(domain)) {
    respell({ q: null, suffix: name });
    return homeView(corpus);
  }
  // The API does not say which part of an unknown name is its domain, and a hunt works that out itself.
  const own = domain instanceof Problem ? name : domain.domain;
  const showsLookAlikes = [own, `www.${own}`].includes(name) && corpus.firstDayOf("domains");
  const aliases = aliasesSection(name, corpus);
  const isTarget = aliases.then((content) => content.length > 0).catch(() => true);
  return {
    summary: summarySection(name, [host, domain], isTarget, corpus),
    aliases,
    names: namesSection(name, corpus),
    "look-alikes": showsLookAlikes ? lookAlikesSection(own, corpus) : [],
    sources: sourcesSection(corpus),
  };
}
