// Making elements. Text from the corpus or the address only ever becomes a text node or an attribute's value.

import { linkTo } from "./state.js";
import { toMinute, toUnicode } from "./text.js";

/** @typedef {Record<string, any>} Row */
/** @typedef {Node | string} Child */
/** @typedef {Record<string, (row: Row) => Child>} Columns */

/** @param {string} tag @param {Record<string, string | false | null>} attributes @param {Child[]} children */
export function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "string") element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {Child[]} children */
export const paragraph = (...children) => make("p", {}, ...children);

/** An international name is shown in both forms, since its Unicode may be made to deceive. @param {string} name */
export function nameOf(name) {
  const unicode = toUnicode(name);
  return unicode === name ? name : make("span", {}, `${name} (`, make("bdi", {}, unicode), ")");
}

/** @param {string} text @param {import("./state.js").Fields} [more] */
export const searchLink = (text, more) => make("a", { href: linkTo({ q: text, ...more }) }, nameOf(text));

/** @param {Row} row */
export const sourcesOf = (row) => Object.keys(row.sources).join(", ");

/** @type {Columns} */
export const FIRST_SIGHTING = { "First seen": (row) => toMinute(row.first_seen), Sources: sourcesOf };

/** Each cell knows its heading, which a narrow screen shows beside it. @param {Columns} columns @param {Row} row */
export function tableRow(columns, row) {
  const cells = Object.entries(columns).map(([heading, cell]) => make("td", { "data-heading": heading }, cell(row)));
  return make("tr", {}, ...cells);
}

/** @param {Columns} columns @param {Row[]} rows */
export function table(columns, rows) {
  const headings = make("tr", {}, ...Object.keys(columns).map((text) => make("th", { scope: "col" }, text)));
  return make("table", {}, make("thead", {}, headings), make("tbody", {}, ...rows.map((row) => tableRow(columns, row))));
}
