// The synthetic corpus that the tests read. The Rust test that runs them has put it in a folder and in a registry.

import assert from "node:assert/strict";

const setting = (/** @type {string} */ name) => process.env[name] ?? assert.fail(`${name} is not set`);

export const FOLDER = setting("DPK_FOLDER");
export const REGISTRY = setting("DPK_REGISTRY");
/** The same corpus, in a registry that wants a login. */
export const PRIVATE = { url: setting("DPK_PRIVATE"), username: setting("DPK_USER"), password: setting("DPK_PASSWORD") };
/** How many names are below big.test. */
export const BIG = 30_000;
export const SUBDOMAINS = ["cdn.example.com", "mail.example.com", "www.example.com"];

/** @param {AsyncIterable<{ name: string }>} rows */
export async function namesOf(rows) {
  const names = [];
  for await (const row of rows) names.push(row.name);
  return names;
}
