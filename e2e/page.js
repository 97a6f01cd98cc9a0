// Uses the page in Chromium, on the corpus of the tests of `dpk serve`.
//
//   node page.js ORIGIN FOLDER_FOR_SCREENSHOTS

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

const [origin, shots] = process.argv.slice(2);
const executablePath = process.env.CHROMIUM ?? process.env.PATH?.split(delimiter).map((it) => join(it, "chromium")).find(existsSync);
assert(executablePath, "chromium must be on PATH, or in CHROMIUM");
const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"] });
const page = await browser.newPage({ viewport: { width: 1100, height: 900 } });
page.setDefaultTimeout(20_000);

/** @type {string[]} */
const faults = [];
page.on("pageerror", (error) => faults.push(error.message));
page.on("request", (request) => request.url().startsWith(origin) || faults.push(request.url()));
page.on("console", (message) => message.text().includes("Content Security") && faults.push(message.text()));

/** Does what loads a page, and waits until that is filled. @param {() => Promise<unknown>} action */
async function go(action) {
  await Promise.all([page.waitForEvent("framenavigated"), action()]);
  await page.locator("main:not([aria-busy])").waitFor();
}
/** @param {string} text */
async function search(text) {
  await page.getByRole("textbox").fill(text);
  await go(() => page.keyboard.press("Enter"));
}
const names = (/** @type {string} */ id) => page.locator(`#${id} td:first-child`).allTextContents();
const shoot = (/** @type {string} */ name) => page.screenshot({ path: join(shots, `${name}.png`), fullPage: true });

await go(() => page.goto(origin));
assert.equal(await page.locator(".chart a").count(), 14);
assert.deepEqual((await names("sources")).toSorted(), ["crawl", "scan", "thc-rdns"]);
await shoot("home");

await go(() => page.getByRole("link", { name: /^\.org/ }).click());
await go(() => page.getByRole("link", { name: "2026-10-31: 40" }).click());
assert.equal(page.url(), `${origin}/?suffix=org&day=2026-10-31`);
await page.getByRole("button", { name: "More" }).click();
await page.locator("#new td:first-child").nth(29).waitFor();
assert.equal(new Set(await names("new")).size, 30);
await go(() => page.reload());
assert.equal((await names("new")).filter((it) => it.endsWith(".org")).length, 15);

await search("https://Example.com/path");
assert.deepEqual(await names("found"), ["example.com", "cdn.example.com (also *.)", "mail.example.com", "www.example.com"]);
await shoot("domain");
await search("example.com:443/login");
assert.equal((await names("found")).length, 4);
await search("example");
assert.match(await page.locator("#found").innerText(), /look like it/);
assert.equal(await page.getByRole("alert").count(), 0);
await search("2001:db8::1");
assert.deepEqual(await names("found"), ["six.example.com"]);
await search("192.0.2.0/24");
assert.deepEqual(await names("found"), ["www.example.com", "shop.example.co.uk"]);
await search("<img src=x onerror=alert(1)>");
assert.equal(await page.locator("main img").count(), 0);
assert.equal(await page.getByRole("alert").count(), 1);

await page.setViewportSize({ width: 360, height: 740 });
await page.emulateMedia({ colorScheme: "dark" });
for (const [name, query] of [["phone-home", ""], ["phone-domain", "?q=example.com"]]) {
  await go(() => page.goto(`${origin}/${query}`));
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, "it is wider than a phone");
  await shoot(name);
}
assert.deepEqual(faults, []);
await browser.close();
