// The forms that narrow a list. Their fields are those of the address.

import { make } from "./dom.js";
import { field } from "./state.js";

/** @param {string} label @param {string} name @param {Record<string, string | null>} [attributes] */
export function input(label, name, attributes) {
  const common = { id: `field-${name}`, name, value: field(name), autocapitalize: "off", spellcheck: "false" };
  return make("label", {}, label, make("input", { ...common, ...attributes }));
}

/** @param {string} label @param {string} name @param {string[][]} choices Each is a value and its text. */
export function select(label, name, choices) {
  const chosen = field(name) ?? "";
  // A link may ask for what is not on offer, and the form must not claim otherwise.
  const all = choices.some(([value]) => value === chosen) ? choices : [...choices, [chosen, chosen]];
  const options = all.map(([value, text]) => make("option", { value, selected: value === chosen && "" }, text));
  return make("label", {}, label, make("select", { id: `field-${name}`, name }, ...options));
}

/** @param {import("./corpus.js").Corpus} corpus */
export const sourceSelect = (corpus) => select("Source", "source", [["", "Any"], ...corpus.sources.map(({ id }) => [id, id])]);

/** @param {string} id @param {HTMLElement[]} fields */
export function filterForm(id, ...fields) {
  return make("form", { class: "filters" }, ...fields, make("button", { id: `apply-${id}` }, "Apply"));
}

/** Says what is wrong with the filters, and leaves their form there to be corrected. @param {Error} problem */
export const refusal = (problem) => [make("p", { role: "alert" }, problem.message)];

/** Gives a refusal if a window ends before it starts. @param {string | null} from @param {string | null} to */
export const checkOrder = (from, to) => (from && to && to < from ? refusal(new Error("The first day is after the last.")) : null);
