import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { Corpus, DpkError } from "dpk";

import { BIG, FOLDER, SUBDOMAINS, namesOf } from "./stores.js";

const corpus = await Corpus.open(FOLDER, { now: new Date("2026-11-01T12:00:00Z") });

test("a row is a plain object with each source's times", async () => {
  const { data } = await corpus.subdomains("EXAMPLE.com.").page();
  assert.deepEqual(data[2], {
    name: "www.example.com",
    firstSeen: "2026-10-26",
    lastSeen: "2026-10-27",
    sources: ["crawl", "scan"],
    sightings: [
      { source: "crawl", firstSeen: "2026-10-26", lastSeen: "2026-10-26" },
      { source: "scan", firstSeen: "2026-10-27", lastSeen: "2026-10-27" },
    ],
    wild: false,
    exact: true,
    censored: true,
    matched: [],
  });
  assert.deepEqual(await corpus.subdomains("example.com").toArray(), data);
});

test("every way of reading gives the same names, as often as it is asked", async () => {
  const query = corpus.subdomains("big.test");
  const names = await namesOf(query);
  assert.equal(new Set(names).size, BIG);

  const fromBatches = [];
  for await (const batch of query.rows().batches()) fromBatches.push(...batch.map((row) => row.name));
  assert.deepEqual(fromBatches, names);
  const alone = [];
  for await (const batch of query.rows().nameBatches()) alone.push(...batch);
  assert.deepEqual(alone, names);

  const iterator = query[Symbol.asyncIterator]();
  const atOnce = await Promise.all(Array.from({ length: 5000 }, () => iterator.next()));
  assert.deepEqual(atOnce.map(({ value }) => value.name), names.slice(0, 5000));
});

test("a change to one row cannot show in another", async () => {
  const [first, second] = await corpus.subdomains("big.test").toArray();
  assert.throws(() => /** @type {string[]} */ (first.sources).push("mine"), TypeError);
  assert.deepEqual(second.sources, ["scan"]);
});

test("a loop that is left early has a meta, but no cursor that would skip rows", async () => {
  const rows = corpus.subdomains("big.test").rows();
  for await (const row of rows) if (row.name) break;
  assert.deepEqual([rows.meta?.sourcesUsed, rows.meta?.nextCursor], [["scan"], null]);
});

test("a feed's meta tells what could mislead", async () => {
  const { meta } = await corpus.newDomains({ since: "7d", until: "1d" }).page();
  assert.deepEqual(meta.window, { start: "2026-10-25T12:00:00Z", end: "2026-10-31T12:00:00Z" });
  assert.ok(meta.caveats.some((caveat) => caveat.includes("warming")));
  assert.deepEqual(meta.roots, corpus.roots);
});

test("a full page has later sightings", async () => {
  const { data } = await corpus.newDomains({ under: "example.com" }).page({ inFull: true });
  assert.deepEqual([data[0].sources, data[0].lastSeen], [["crawl"], "2026-10-27"]);
});

test("a budget ends a page early, and its cursor goes on", async () => {
  const query = corpus.subdomains("big.test");
  const first = await query.page({ limit: 10_000, blockBudget: 2 });
  const rest = await query.page({ limit: 1, cursor: first.meta.nextCursor });
  assert.ok(first.meta.partial);
  assert.deepEqual([...first.data, ...rest.data], (await query.toArray()).slice(0, first.data.length + 1));
});

test("counts, months, lookups and the status", async () => {
  assert.deepEqual((await corpus.subdomains("big.test").countByParent()).data, [{ under: "big.test", count: BIG }]);
  assert.deepEqual((await corpus.namesUnder(".uk").countByDomain()).data, [{ under: "example.co.uk", count: 1 }]);
  const feed = corpus.newDomains({ suffixes: new Set(["net"]), since: "2026-10-31" });
  assert.deepEqual((await feed.countByDay()).data, [{ date: "2026-10-31", count: 14, suspect: 0 }]);
  assert.deepEqual((await feed.countBySuffix()).data, [{ suffix: "net", count: 14, suspect: 0, bySource: { scan: 14 } }]);
  assert.deepEqual(await corpus.ip("192.0.2.1").months(), ["2026-10"]);
  assert.equal((await corpus.name("nobody.example.com")).data, null);
  assert.equal((await corpus.name("me.pages.org")).data?.site, "me.pages.org");
  assert.equal((await corpus.dossier("www.example.com")).data?.names?.count, 4);
  assert.equal((await corpus.status()).root, corpus.roots[0]);
});

test("earlier roots answer as they did, and tell what was added", async () => {
  const first = await corpus.at(1);
  assert.equal(await first.previous(), null);
  assert.deepEqual((await first.latest()).roots, corpus.roots);
  assert.deepEqual(await namesOf(corpus.subdomains("example.com").addedSince(first.roots)), ["mail.example.com"]);
  assert.deepEqual(await namesOf(corpus.newDomains().addedSince(corpus.roots)), []);
  assert.deepEqual((await Corpus.open(FOLDER, { root: 1 })).roots, first.roots);
});

test("a bulk file has the bytes that it is listed with", async () => {
  const [dump] = await corpus.dumps({ kind: "names" });
  const hash = createHash("sha256");
  for await (const piece of corpus.download(dump)) hash.update(piece);
  assert.equal(hash.digest("hex"), dump.sha256);
  assert.equal(await corpus.coverage("2026-01-01"), null);
});

test("a filter that cannot be used is refused, and never ignored", async () => {
  /** @type {[any, RegExp][]} */
  const refused = [
    [{ snice: "7d" }, /no option "snice" here, only since, until/],
    [{ max_depth: 1 }, /maxDepth/],
    [{ since: new Date("nonsense") }, /^since: Invalid Date/],
    [{ since: 1_700_000_000 }, /^since: expected a string, and got a number/],
    [{ maxDepth: NaN }, /^maxDepth: NaN/],
    [{ maxDepth: 1.5 }, /^maxDepth: give a whole number/],
    [{ sources: [] }, /^sources: the list is empty/],
    [{ sources: [undefined] }, /^sources: expected a string/],
    [{ sources: () => "scan" }, /^sources: a function/],
    [{ sources: "nobody" }, /no source nobody/],
    [{ like: "example" }, /dpk\/hunt/],
    [{ since: Symbol("7d") }, /^since: a symbol/],
    [{ maxDepth: 1n }, /^maxDepth: a bigint/],
    [{ signal: new AbortController() }, /^signal: give an AbortSignal/],
    ["7d", /plain object/],
    [Promise.resolve({ since: "7d" }), /plain object/],
    [AbortSignal.abort(), /plain object/],
  ];
  for (const [filters, message] of refused) {
    await assert.rejects(async () => corpus.subdomains("example.com", filters).toArray(), (error) => {
      assert.ok(error instanceof DpkError);
      assert.equal(error.kind, "invalid-argument");
      assert.match(error.message, message);
      return true;
    });
  }
  const never = /** @type {any} */ (undefined);
  const filter = /** @type {any} */ ({ since: "1d" });
  assert.throws(() => corpus.newDomains().addedSince(never), { kind: "invalid-argument" });
  for (const call of [corpus.newDomains().countByDay(filter), corpus.name("example.com", filter), corpus.latest(filter)]) {
    await assert.rejects(call, { message: /no option "since" here/ });
  }
  await assert.rejects(corpus.newDomains({ until: "9999-01-01" }).countByDay(), { kind: "limit" });
  await assert.rejects(corpus.subdomains(never).toArray(), { kind: "invalid-argument" });
  assert.deepEqual(await namesOf(corpus.subdomains("example.com", { since: undefined, notSources: [] })), SUBDOMAINS);
});

test("the types refuse what the package would", () => {
  // @ts-expect-error Only dpk/hunt has this filter.
  assert.ok(corpus.newDomains({ like: "example" }));
  // @ts-expect-error Pairs have no window.
  assert.ok(corpus.ip("192.0.2.1", { since: "7d" }));
});
