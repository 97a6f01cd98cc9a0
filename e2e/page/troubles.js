// What the page says when an answer is doubtful, or does not come.

import assert from "node:assert/strict";

import { pageTest } from "./browser.js";

const UNREACHABLE = ["The server cannot be reached.\nTry again"];

pageTest("a source that is down and a warming corpus are noted beside each result", async (visit) => {
  for (const [query, section] of [["", "new"], ["?q=parcelco", "look-alikes"]]) {
    await visit.open(query);
    assert.match(await visit.text(`#${section} .notes`), /whoisds is down: its data ends at 2026-10-27.*began on 2026-10-26/s);
  }
  await visit.open("?q=nobody.example.com");
  assert.match(await visit.text("#names .notes"), /began on 2026-10-26/);
  assert.match(await visit.text("#summary .notes"), /whoisds is down: its data ends at 2026-10-27/);
});

pageTest("a page that the server ends early is never taken for the whole answer", async (visit) => {
  visit.proxy.alter("/v1/names", (answer) => {
    answer.data = [];
    answer.meta.partial = true;
  });
  await visit.open("?q=big.test");
  assert.match(await visit.text("#names .notes"), /The search is not finished/);
  assert.doesNotMatch(await visit.text("#names"), /None/);

  visit.proxy.alter("/v1/count", (answer) => (answer.meta.partial = true));
  await visit.button("More").click();
  await visit.page.locator("#names td").first().waitFor();
  assert.doesNotMatch(await visit.text("#names .notes"), /not finished/);
  await visit.open("?q=big.test");
  await visit.page.getByText("At least 3,000 names").waitFor();
});

pageTest("a name whose lookup is refused is not called unknown", async (visit) => {
  const refusal = { status: 422, headers: {}, body: JSON.stringify({ reason: "work-budget", detail: "too many reads" }) };
  visit.proxy.script = async (url, usual) => (url.pathname.startsWith("/v1/domain/") ? refusal : usual());
  await visit.open("?q=nobody.example.com");
  assert.match(await visit.text("#summary [role=alert]"), /more work than the server does/);
  assert.doesNotMatch(await visit.text("#summary"), /unknown/);
});

pageTest("a server that has stopped gets one message, which a retry clears", async (visit) => {
  const alerts = visit.page.getByRole("alert");
  await visit.open("?q=big.test");
  await visit.page.getByText("3,000 names").waitFor();
  visit.proxy.stop();
  await visit.button("More").click();
  await alerts.waitFor();
  await visit.page.keyboard.press("Enter");
  await alerts.waitFor();
  assert.deepEqual(await alerts.allInnerTexts(), UNREACHABLE);

  await visit.proxy.start();
  await visit.button("Try again").click();
  await visit.page.getByText("of which 120 are shown").waitFor();
  assert.equal(await alerts.count(), 0);
  assert.equal(await visit.text(":focus"), "More");

  visit.proxy.stop();
  await visit.submit("example.com");
  await alerts.waitFor();
  assert.deepEqual(await alerts.allInnerTexts(), UNREACHABLE);
  await visit.proxy.start();
  await visit.button("Try again").click();
  await visit.loaded();
  assert.equal((await visit.names("names")).length, 4);
});

pageTest("a proxy's own error counts as a server that cannot be reached", async (visit) => {
  await visit.open();
  for (const [status, body] of /** @type {const} */ ([[502, "<h1>Bad Gateway</h1>"], [200, "<p>Please log in"], [429, '{"message":"slow down"}']])) {
    visit.proxy.script = async () => ({ status, headers: {}, body });
    await visit.submit("example.com");
    await visit.page.getByRole("alert").waitFor();
    assert.deepEqual(await visit.page.getByRole("alert").allInnerTexts(), UNREACHABLE);
  }
});

pageTest("a silent server shows as loading, and then times out", async (visit) => {
  await visit.page.clock.install();
  await visit.open();
  visit.proxy.script = () => new Promise(() => {});
  await visit.submit("example.com");
  assert.equal(await visit.text("main"), "Loading…");
  await visit.page.clock.fastForward(31_000);
  assert.match(await visit.page.getByRole("alert").innerText(), /has not answered in 30 seconds/);
});

pageTest("a slow answer never shows in the view that came after it", async (visit) => {
  await visit.open();
  const { promise: released, resolve: release } = Promise.withResolvers();
  visit.proxy.script = async (url, usual) => (url.pathname.endsWith("big.test") ? released.then(usual) : usual());
  await visit.submit("big.test");
  await visit.search("192.0.2.1");
  release(null);
  await visit.page.waitForTimeout(300);
  assert.deepEqual(await visit.page.locator("main h2").allInnerTexts(), ["Names that resolved to 192.0.2.1", "Sources"]);
});
