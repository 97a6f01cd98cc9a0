// What was typed, as a brand, a name, a suffix or an address.

import { toUnicode } from "./text.js";

/** @typedef {{ kind: "brand" | "name" | "suffix" | "address" | "words" | "unusable", text: string }} Subject */

const BRAND = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}_&'-]*$/u;
const WORDS = /^[\p{L}\p{M}\p{N}&'\s-]+$/u;
const ADDRESS = /^\d+\.[\d.]*(\/\d+)?$|^[\da-f.]*:[\da-f.]*:[\da-f:.]*(\/\d+)?$/;
const NAME = /^[\w-]+(\.[\w-]+)*$/;

/** @param {string} typed @returns {Subject} */
export function understand(typed) {
  // Reports on threats write example[.]com, so that nobody follows the link.
  const text = typed.trim().toLowerCase().replaceAll("[.]", ".");
  if (BRAND.test(text)) return { kind: "brand", text: toUnicode(text) };
  if (ADDRESS.test(text)) return { kind: "address", text };
  if (WORDS.test(text) && /\s/.test(text)) return { kind: "words", text };

  const host = hostOf(text);
  if (ADDRESS.test(host)) return { kind: "address", text: host };
  if (!NAME.test(host)) return { kind: "unusable", text: typed.trim() };
  if (host.includes(".")) return { kind: "name", text: host };
  return /^\*?\./.test(text) ? { kind: "suffix", text: host } : { kind: "unusable", text: typed.trim() };
}

/** The host of a name or a URL, in ASCII and without dots at its ends, or "" if it has none. @param {string} text */
export function hostOf(text) {
  const url = `http://${text.trim().replace(/^[a-z]+:\/\//i, "").replace(/^\*?\./, "")}`;
  return URL.canParse(url) ? new URL(url).hostname.replace(/[[\]]|\.$/g, "") : "";
}
