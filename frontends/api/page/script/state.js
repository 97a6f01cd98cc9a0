// What is shown follows from the query string alone, so every view is a link that can be shared. The entry in the
// history adds only how far the reader had got.

import { isDay } from "./text.js";

/** @typedef {Record<string, string | null | undefined>} Fields */
/** @typedef {{ rows?: Record<string, number>, scroll?: number, height?: number, focus?: string }} Progress */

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

/** @param {string} name */
export const dayField = (name) => (isDay(field(name) ?? "") ? field(name) : null);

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
