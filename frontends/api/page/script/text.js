// Days, numbers and names as people read them. A day is always spelled as 2026-10-26, and is in UTC.

const DAY = 86_400_000;

/** @param {string} day @param {number} days */
export function addDays(day, days) {
  return new Date(Date.parse(day) + days * DAY).toISOString().slice(0, 10);
}

/** @param {string} text */
export const isDay = (text) => /^\d{4}-\d\d-\d\d$/.test(text) && !Number.isNaN(Date.parse(text)) && addDays(text, 0) === text;

/** The last day that a time span touches, which ends at `end`. @param {string} end */
export const lastDayBefore = (end) => new Date(Date.parse(end) - 1).toISOString().slice(0, 10);

/** @param {string} moment */
export const toMinute = (moment) => moment.replace("T", " ").slice(0, 16);

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const inBrief = new Intl.NumberFormat("en", { notation: "compact" }).format;

/** @param {number} bytes */
export const sizeOf = (bytes) => (bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${Math.round(bytes / 1e6).toLocaleString("en")} MB`);

/** @param {string[]} days */
export const someDays = (days) => (days.length > 3 ? `${days.length} days from ${days[0]} to ${days.at(-1)}` : days.join(", "));

/** Browsers turn Unicode into `xn--`, but offer no way back. A malformed label stays as it is. @param {string} name */
export function toUnicode(name) {
  const labels = name.split(".");
  return labels.map((label) => (label.startsWith("xn--") && fromPunycode(label.slice(4))) || label).join(".");
}

/** Decodes as RFC 3492 says, or returns null. @param {string} encoded */
function fromPunycode(encoded) {
  const hyphen = encoded.lastIndexOf("-");
  const letters = Array.from(encoded.slice(0, Math.max(hyphen, 0)));
  const digits = Array.from(encoded.slice(hyphen + 1), (digit) => "abcdefghijklmnopqrstuvwxyz0123456789".indexOf(digit));
  let codePoint = 128;
  let position = 0;
  let bias = 72;
  for (let isFirst = true; digits.length > 0; isFirst = false) {
    const delta = takeNumber(digits, bias);
    if (delta === null) return null;
    const length = letters.length + 1;
    bias = adaptedBias(Math.floor(delta / (isFirst ? 700 : 2)), length);
    codePoint += Math.floor((position + delta) / length);
    position = (position + delta) % length;
    if (codePoint > 0x10ffff) return null;
    letters.splice(position++, 0, String.fromCodePoint(codePoint));
  }
  // Control characters could disguise the text around the name.
  return letters.some((letter) => /\p{C}/u.test(letter)) ? null : letters.join("");
}

/** @param {number[]} digits @param {number} bias */
function takeNumber(digits, bias) {
  let number = 0;
  for (let step = 36, weight = 1; ; step += 36) {
    const digit = digits.shift() ?? -1;
    if (digit < 0) return null;
    number += digit * weight;
    const threshold = Math.min(Math.max(step - bias, 1), 26);
    if (digit < threshold) return number;
    weight *= 36 - threshold;
  }
}

/** @param {number} dampedDelta @param {number} length */
function adaptedBias(dampedDelta, length) {
  let delta = dampedDelta + Math.floor(dampedDelta / length);
  let bias = 0;
  for (; delta > 455; bias += 36) delta = Math.floor(delta / 35);
  return bias + Math.floor((36 * delta) / (delta + 38));
}
