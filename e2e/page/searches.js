// What each kind of search shows.

import assert from "node:assert/strict";
import { domainToUnicode } from "node:url";
import { test } from "node:test";

import { toUnicode } from "../../frontends/api/page/script/text.js";
import { SERVER, pageTest } from "./browser.js";

/** @param {string} path @returns {Promise<string[]>} */
const linesOf = async (path) => (await (await fetch(`${SERVER}/v1/${path}&format=txt`)).text()).split("\n").filter(Boolean);

pageTest("a domain has a total, and filters that the link and the download keep", async (visit) => {
  await visit.open("?q=big.test");
  await visit.page.getByText("3,000 names, of which 20 are shown").waitFor();

  await visit.narrow("names", { match: "ab", source: "scan", from: "2026-10-31", to: "2026-10-31" });
  const expected = await linesOf("names?under=big.test&match=ab");
  assert.equal(visit.query(), "?q=big.test&match=ab&from=2026-10-31&to=2026-10-31&source=scan");
  await visit.open(visit.query());
  await visit.page.getByText(`${expected.length} names, of which 20`).waitFor();
  assert.deepEqual(await visit.names("names"), expected.slice(0, 20));
  assert.deepEqual(await visit.download("names", "text"), {
    name: "names-big.test-ab-2026-10-31-2026-10-31-scan.txt",
    text: `${expected.join("\n")}\n`,
  });

  await visit.open("?q=example.com");
  await visit.shoot("domain");
  await visit.narrow("names", { source: "crawl" });
  assert.deepEqual(await visit.names("names"), ["example.com", "cdn.example.com (as *.)", "www.example.com"]);
  assert.equal((await visit.download("names", "text")).text, "example.com\ncdn.example.com\nwww.example.com\n");
  await visit.narrow("names", { source: "", basis: "last", to: "2026-10-26" });
  assert.deepEqual(await visit.names("names"), ["example.com", "cdn.example.com (as *.)"]);
  await visit.narrow("names", { match: "a(b" });
  assert.match(await visit.text("#names [role=alert]"), /no name has '\('/);
});

pageTest("a brand or its domain gives look-alikes, with reasons, a window and blocklists", async (visit) => {
  await visit.open();
  assert.match(await visit.text("header"), /look-alikes of a brand/);
  await visit.search("Parcelco");
  await visit.shoot("brand");
  assert.ok((await visit.names("look-alikes")).includes("parcelco.com"));
  await visit.follow("Leave out parcelco.com");
  await visit.follow("Leave out parcelco-login.net");
  assert.equal(await visit.page.getByRole("textbox", { name: "Leave out" }).inputValue(), "parcelco.com parcelco-login.net");
  assert.deepEqual((await visit.names("look-alikes")).toSorted(), ["parce1co.org", "parcleco.net"]);

  await visit.search("parcelco.com");
  assert.deepEqual((await visit.names("look-alikes")).toSorted(), ["parce1co.org", "parcelco-login.net", "parcleco.net"]);
  assert.match(await visit.text("#look-alikes tbody"), /parce1co\.org\s+look-alike letters\s+\d\d+\s/);
  const blocklist = await visit.download("look-alikes", "adblock");
  assert.equal(blocklist.name, "like-parcelco.com-2026-10-02-2026-10-31.adblock.txt");
  assert.ok(blocklist.text.includes("||parcleco.net^") && !blocklist.text.includes("||parcelco.com^"));
  const formats = await visit.page.locator("#look-alikes [download]").evaluateAll((links) => links.map((link) => link.getAttribute("href")));
  const refusal = await (await fetch(`${SERVER}/v1/new?format=none`)).json();
  const offered = formats.map((href) => new URL(href ?? "", SERVER).searchParams.get("format"));
  assert.deepEqual(["json", ...offered].toSorted(), refusal.detail.split("one of ")[1].split(", ").toSorted());

  // The second window is longer than a feed's may be.
  for (const from of ["2026-10-20", "2026-01-01"]) {
    await visit.narrow("look-alikes", { like_from: from, like_to: "2026-10-27" });
    assert.deepEqual(await visit.names("look-alikes"), ["parcleco.net"]);
  }
  assert.match(await visit.text("#look-alikes"), /Over more than 31 days.*Leave them out before you block/s);
});

pageTest("look-alikes have a total when there are more than are shown", async (visit) => {
  await visit.open("?q=shipfast");
  await visit.page.getByText("60 look-alikes, of which 50 are shown").waitFor();
});

pageTest("a window that makes no sense, or that the corpus does not reach, is not taken for an empty one", async (visit) => {
  for (const query of ["?day=2020-01-01", "?q=parcelco&like_from=2020-01-01&like_to=2020-01-02", "?q=www.big.test&from=2027-01-01"]) {
    await visit.open(query);
    assert.match(await visit.text("main"), /no data for that time\. It runs from 2026-10-26 to 2026-10-31/);
  }
  await visit.open("?q=big.test&from=2026-10-31&to=2026-10-01");
  assert.equal(await visit.text("#names [role=alert]"), "The first day is after the last.");
  await visit.open("?q=big.test&from=0001-01-01&to=9999-12-31");
  await visit.page.getByText("3,000 names, of which 20 are shown").waitFor();
});

pageTest("a brand may be in Unicode or of digits", async (visit) => {
  await visit.open();
  for (const brand of ["münchen", "xn--mnchen-3ya", "163"]) {
    await visit.search(brand);
    const expected = await linesOf(`new?since=30d&like=${brand === "163" ? brand : "münchen"}`);
    assert.ok(expected.length > 0);
    assert.deepEqual((await visit.names("look-alikes")).map((name) => name.split(" ")[0]), expected);
  }
  await visit.search("München-Shop.net");
  assert.equal(await visit.text("#summary h2"), "xn--mnchen-shop-thb.net (münchen-shop.net)");
});

test("labels are decoded as Node decodes them", () => {
  const names = ["пример.рф", "例え.テスト", "bücher-ü-ß.de", "😀a😎.ws", "موقع.مصر", "a-b.ελληνικά", "他们为什么不说中文.cn"];
  for (const name of names.map((unicode) => new URL(`http://${unicode}`).hostname)) assert.equal(toUnicode(name), domainToUnicode(name));
  for (const name of ["xn--.com", "xn--a_b.com", "xn--99999999999999a.com", "xn--a.com", "xn--z.com"]) assert.equal(toUnicode(name), name);
});

pageTest("a CNAME target gives the names that point at it", async (visit) => {
  await visit.open("?q=edge.cdn.invalid");
  assert.deepEqual(await visit.names("aliases"), ["shop.example.com"]);
  assert.doesNotMatch(await visit.text("#summary"), /unknown/);
  await visit.follow("shop.example.com");
  assert.match(await visit.text("#summary"), /In 2026-10 it pointed at edge\.cdn\.invalid/);
});

pageTest("a suffix gives what is new under it, however it is spelled", async (visit) => {
  for (const query of ["?q=.ORG", "?q=*.org", "?suffix=.Org."]) {
    await visit.open(query);
    assert.deepEqual([visit.query(), await visit.text("#new h2")], ["?suffix=org", "New in .org"]);
    assert.equal(await visit.text(".chips [aria-current]"), ".org 42");
  }
  await visit.search(".uk");
  await visit.page.locator("#new p").getByRole("link", { name: ".co.uk" }).waitFor();
  await visit.search("co.uk");
  assert.deepEqual([visit.query(), await visit.names("new")], ["?suffix=co.uk", ["example.co.uk"]]);
  await visit.search(".nonsense");
  assert.match(await visit.text("#new [role=alert]"), /nonsense/);
});

pageTest("an unknown host is called so, and one of reverse DNS is not", async (visit) => {
  await visit.open("?q=nobody.example.com");
  assert.match(await visit.text("#summary"), /This name is unknown.*Its domain, example\.com, was first seen/s);
  await visit.search("https://me:hunter2@WWW.example[.]com:443/login");
  assert.match(await visit.text("#summary"), /This name was first seen 2026-10-26 and last seen 2026-10-27, by crawl, scan/);
  assert.equal(visit.query(), "?q=www.example.com");

  await visit.search("192.0.2.0/24");
  assert.deepEqual(await visit.names("address"), ["www.example.com", "shop.example.co.uk"]);
  await visit.search("2001:DB8::1");
  await visit.follow("six.example.com");
  assert.match(await visit.text("#summary"), /In 2026-10 it resolved to 2001:db8::1/);
  assert.doesNotMatch(await visit.text("#summary"), /unknown/);
  await visit.open("?q=six.example.com&ip=192.0.2.1");
  assert.doesNotMatch(await visit.text("#summary"), /resolved/);
});

pageTest("what cannot be searched for gets one message on what to type", async (visit) => {
  await visit.open();
  for (const typed of [".", "a..b", "999.1.1.1", "192.0.2", "<img src=x onerror=alert(1)>", "100%", "bank of america"]) {
    await visit.search(typed);
    const messages = await visit.page.getByRole("alert").allInnerTexts();
    assert.equal(messages.length, 1, typed);
    assert.match(messages[0], /Type a domain|type it as one word: bankofamerica$/);
    assert.doesNotMatch(messages[0], /%20/);
    assert.equal(await visit.page.locator("main img").count(), 0);
  }
});

pageTest("the home page charts the corpus's own days, and links its bulk files", async (visit) => {
  await visit.open();
  await visit.shoot("home");
  assert.deepEqual(await visit.page.locator(".chart span").allInnerTexts(), [26, 27, 28, 29, 30, 31].map((day) => `${day} Oct`));
  assert.match(await visit.text("header"), /All times are UTC/);
  assert.deepEqual((await visit.names("sources")).toSorted(), ["crawl", "scan", "thc-rdns", "whoisds"]);
  assert.match((await visit.download("bulk-files", "New domains")).name, /20261031.*\.tsv\.gz$/);

  await visit.follow(/^\.org/);
  await visit.follow("2026-10-31: 41 domains");
  assert.equal(visit.query(), "?suffix=org&day=2026-10-31");
  await visit.page.getByText("41 domains, of which 20 are shown").waitFor();
  assert.equal((await visit.download("new", "CSV")).name, "new-org-2026-10-31.csv");
});
