// The page by mouse, by keyboard, on a phone, and for weak eyes.

import assert from "node:assert/strict";

import { pageTest } from "./browser.js";

const VIEWS = { home: "", domain: "?q=example.com", brand: "?q=parcelco", address: "?q=192.0.2.0/24", advice: "?q=." };

pageTest("a double click on More does nothing else, whatever moves under the pointer", async (visit) => {
  let downloads = 0;
  visit.page.on("download", () => downloads++);
  await visit.open("?q=big.test");
  await visit.button("More").scrollIntoViewIfNeeded();
  const box = (await visit.button("More").boundingBox()) ?? assert.fail();
  await visit.page.mouse.click(box.x + 10, box.y + 10);
  await visit.page.locator("#names tbody tr").nth(119).waitFor();
  for (const target of [visit.page.locator("#names td a").nth(21), visit.page.locator("#names [download]").first(), visit.button("More")]) {
    await target.hover();
    await visit.page.mouse.down({ clickCount: 2 });
    await visit.page.mouse.up({ clickCount: 2 });
  }
  await visit.page.waitForTimeout(300);
  assert.deepEqual([visit.query(), downloads, (await visit.names("names")).length], ["?q=big.test", 0, 120]);
});

pageTest("the focus stays on More, also after the last row, and on a filter", async (visit) => {
  await visit.open("?q=big.test&match=ab");
  await visit.button("More").focus();
  await visit.page.keyboard.press("Enter");
  await visit.button("No more").waitFor();
  assert.equal(await visit.text(":focus"), "No more");

  await visit.page.getByLabel("Name has").fill("abc");
  await visit.page.keyboard.press("Enter");
  await visit.loaded();
  assert.equal(await visit.page.locator(":focus").inputValue(), "abc");
});

pageTest("after a link, the keyboard goes on in the new results", async (visit) => {
  await visit.open("?q=192.0.2.0/24");
  await visit.follow("www.example.com");
  await visit.page.keyboard.press("Tab");
  assert.equal(await visit.text("#summary :focus"), "192.0.2.1");
});

pageTest("Back returns to the same rows and place, also from another site's page", async (visit) => {
  const place = async () => [(await visit.names("names")).length, await visit.page.evaluate(() => scrollY)];
  await visit.open("?q=big.test");
  await visit.button("More").click();
  const link = visit.page.locator("#names td a").nth(90);
  await link.hover();
  const before = await place();
  assert.ok(before[1] > 1000);

  await link.click();
  await visit.loaded();
  await visit.page.goBack();
  await link.waitFor();
  await visit.loaded();
  assert.deepEqual(await place(), before);
  assert.equal(await visit.page.locator("#q").inputValue(), "big.test");

  await visit.page.goto(`${visit.origin}/llms.txt`);
  await visit.page.goBack();
  await visit.loaded();
  assert.deepEqual(await place(), before);
});

pageTest("a phone shows every field, and a chart that can be read and tapped", async (visit) => {
  await visit.page.setViewportSize({ width: 390, height: 800 });
  for (const [name, query] of Object.entries(VIEWS)) {
    await visit.open(query);
    await visit.shoot(`phone-${name}`);
    assert.equal(await visit.page.evaluate(() => document.documentElement.scrollWidth), 390, `${name} is wider than a phone`);
    const hidden = await visit.page.locator("td, .chart a > *").evaluateAll((all) => all.filter((it) => !it.checkVisibility()).length);
    assert.equal(hidden, 0, name);
  }
  await visit.open();
  const bars = await visit.page.locator(".chart a").evaluateAll((all) => all.map((bar) => bar.getBoundingClientRect()));
  assert.ok(bars.length > 0 && bars.every(({ width, height }) => width > 200 && height >= 32));
});

/** Gives each text whose contrast is below 4.5 to 1, as WCAG works that out. It runs in the page. */
function faintTexts() {
  const luminanceOf = (/** @type {string} */ color) => {
    const channels = (color.match(/[\d.]+/g) ?? []).map((it) => Number(it) / 255);
    const [red, green, blue] = channels.map((it) => (it <= 0.04045 ? it / 12.92 : ((it + 0.055) / 1.055) ** 2.4));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  };
  const faint = [];
  for (const element of document.querySelectorAll("body *:not(script, noscript, option)")) {
    const hasText = [...element.childNodes].some((node) => node instanceof Text && node.data.trim());
    const style = getComputedStyle(element, element.hasAttribute("placeholder") ? "::placeholder" : null);
    if (!hasText && !element.matches("input, select")) continue;
    let backdrop = element;
    while (getComputedStyle(backdrop).backgroundColor === "rgba(0, 0, 0, 0)" && backdrop.parentElement) backdrop = backdrop.parentElement;
    const ratio = luminanceOf(style.color) / luminanceOf(getComputedStyle(backdrop).backgroundColor);
    if (!(Math.max(ratio, 1 / ratio) >= 4.5) || style.opacity !== "1") faint.push(element.outerHTML);
  }
  return faint;
}

pageTest("all text has a contrast of 4.5 to 1, by day and by night", async (visit) => {
  for (const query of Object.values(VIEWS)) {
    await visit.open(query);
    for (const colorScheme of /** @type {const} */ (["light", "dark"])) {
      await visit.page.emulateMedia({ colorScheme });
      assert.deepEqual(await visit.page.evaluate(faintTexts), [], `${query}, ${colorScheme}`);
    }
  }
  await visit.open();
  await visit.shoot("home-dark");
});
