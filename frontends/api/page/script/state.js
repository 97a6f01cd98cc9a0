// What is shown follows from the query string alone, so every view is a link that can be shared. The entry in the
// history adds only how far the reader had got.

import { isDay } from "./text.js";

/** @typedef {Record<string, string | null | undefined>} Fields */
/** @typedef {{ rows?: Record<string, number>, scroll?: number, height?: number, focus?: string }} Progress */

const FIRST_DAY = "0001-01-01";
const LAST_DAY = "9998-12-31";

/** A query string of the fields that have a value. @param {Fields} fields */
export function queryOf(fields) {
  const given = Object.entries(fields).flatMap(([name, value]) => (value ? [[name, value]] : []));
  return given.length > 0 ? `?${new URLSearchParams(given)}` : "";
}

/** @param {Fields} fields */
export const linkTo = (fields) => queryOf(fields) || "./";

/** The link to this view with some fields changed. @param {Fields} changes */
export const linkWith = (changes) => linkTo({ ...Object.fromEntries(new URLSearchParams(location.search)), ...changes });

/** @param {string} name */
export const field = (name) => new URLSearchParams(location.search).get(name)?.trim() || null;

/** A window around the day must still have years of four digits, so the very first and last are avoided. @param {string} name */
export function dayField(name) {
  const day = field(name) ?? "";
  return isDay(day) ? [FIRST_DAY, day, LAST_DAY].toSorted()[1] : null;
}

/** Puts fields in the address in their usual spelling, without a new entry in the history. @param {Fields} changes */
export function respell(changes) {
  history.replaceState(history.state, "", linkWith(changes));
}

/** @returns {Progress} */
export const progress = () => history.state ?? {};

/** @param {Progress} changes */
export function noteProgress(changes) {
  history.replaceState({ ...progress(), ...changes }, "");
}
