import assert from "node:assert/strict";
import { cpSync, existsSync, mkdtempSync, readdirSync, readlinkSync, realpathSync, rmSync, statSync, truncateSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { inspect } from "node:util";
import { Corpus } from "dpk";

import { BIG, FOLDER, PRIVATE, REGISTRY, SUBDOMAINS, namesOf } from "./stores.js";

const root = (await Corpus.open(REGISTRY)).roots[0];
let openings = 0;
/** Options under which a corpus starts with nothing in memory, since no other has had them. */
const cold = () => ({ root, memory: (1 << 20) + openings++ });

/** @param {(url: string, init: RequestInit) => Promise<Response>} [send] */
function recording(send = fetch) {
  /** @type {RequestInit[]} */
  const requests = [];
  return { requests, fetch: (/** @type {string} */ url, /** @type {RequestInit} */ init) => (requests.push(init), send(url, init)) };
}

/** A server that never answers. @param {string} _url @param {RequestInit} init @returns {Promise<Response>} */
const silence = (_url, init) => new Promise((_, reject) => init.signal?.addEventListener("abort", reject));

function mapCache() {
  /** @type {Map<string, ArrayBuffer>} */
  const bodies = new Map();
  return {
    bodies,
    match: async (/** @type {string} */ url) => (bodies.has(url) ? new Response(bodies.get(url)) : undefined),
    put: async (/** @type {string} */ url, /** @type {Response} */ response) => void bodies.set(url, await response.arrayBuffer()),
  };
}

/** @param {import("node:test").TestContext} context */
function copyOfFolder(context) {
  const folder = mkdtempSync(join(tmpdir(), "dpk é "));
  context.after(() => rmSync(folder, { recursive: true }));
  cpSync(FOLDER, folder, { recursive: true });
  return folder;
}

test("a store is a path, a URL or a list", async (context) => {
  for (const stores of [pathToFileURL(copyOfFolder(context)), new URL(REGISTRY), [FOLDER, REGISTRY], PRIVATE]) {
    assert.deepEqual(await namesOf((await Corpus.open(stores)).subdomains("example.com")), SUBDOMAINS);
  }
});

test("a bad store is named by its kind, and never with its password", async () => {
  /** @type {[any, string][]} */
  const stores = [
    ["no-such-folder", "no-corpus"],
    ["", "invalid-argument"],
    [null, "invalid-argument"],
    [undefined, "invalid-argument"],
    ["file://elsewhere/corpus", "invalid-argument"],
    [[], "invalid-argument"],
    [[FOLDER, undefined], "invalid-argument"],
    [REGISTRY.replace("http://", "me:hunter2@"), "invalid-argument"],
    [REGISTRY.replace("://", "://me:hunter2@"), "invalid-argument"],
    [{ url: REGISTRY, password: "hunter2" }, "invalid-argument"],
    [{ ...PRIVATE, password: "hunter2" }, "denied"],
    [PRIVATE.url, "denied"],
  ];
  for (const [store, kind] of stores) {
    await assert.rejects(Corpus.open(store), (/** @type {any} */ error) => {
      assert.equal(error.kind, kind, error.message);
      return !inspect(error).includes("hunter2");
    });
  }
});

test("a failing fetch is tried again, and its error shows no signed URL", async () => {
  let failures = 2;
  const flaky = recording((url, init) => (failures-- > 0 ? Promise.reject(new Error("reset")) : fetch(url, init)));
  assert.deepEqual((await Corpus.open(REGISTRY, { ...cold(), fetch: flaky.fetch })).roots, [root]);

  let signature = "";
  const leaky = recording((url, init) => {
    if (new URL(url).origin === new URL(REGISTRY).origin) return fetch(url, init);
    signature = new URL(url).search.slice(1);
    throw new Error(`no route to ${url}`);
  });
  await assert.rejects(Corpus.open(REGISTRY, { ...cold(), fetch: leaky.fetch, retryFor: 0 }), (/** @type {any} */ error) => {
    assert.match(error.message, /no route/);
    return error.kind === "io" && !inspect(error).includes(signature);
  });
});

test("a silent server times out, and its connection is closed", async () => {
  const silent = recording(silence);
  await assert.rejects(Corpus.open(REGISTRY, { fetch: silent.fetch, timeout: 20, retryFor: 0 }), { kind: "io", message: /timed out/ });
  assert.ok(silent.requests.length > 0 && silent.requests.every(({ signal }) => signal?.aborted));
});

test("an abort ends a query's requests, and the corpus goes on working", async () => {
  const controller = new AbortController();
  const reason = new Error("enough");
  let isSilent = false;
  const server = recording((url, init) => {
    if (!isSilent) return fetch(url, init);
    setTimeout(() => controller.abort(reason));
    return silence(url, init);
  });
  const corpus = await Corpus.open(REGISTRY, { ...cold(), fetch: server.fetch });
  server.requests.length = 0;
  isSilent = true;
  await assert.rejects(namesOf(corpus.subdomains("example.com", { signal: controller.signal })), reason);
  assert.ok(server.requests.length > 0 && server.requests.every(({ signal }) => signal?.aborted));

  isSilent = false;
  assert.deepEqual(await namesOf(corpus.subdomains("example.com")), SUBDOMAINS);
  await assert.rejects(corpus.name("www.example.com", { signal: controller.signal }), reason);
});

test("an abort ends a loop at the next row", async () => {
  const controller = new AbortController();
  let rows = 0;
  await assert.rejects(async () => {
    for await (const _ of (await Corpus.open(FOLDER)).subdomains("big.test").rows({ signal: controller.signal })) if (++rows === 3) controller.abort();
  }, { name: "AbortError" });
  assert.equal(rows, 3);
});

test("timers fire during scans that never wait and find nothing", async () => {
  const query = (await Corpus.open(FOLDER)).allNames({ since: "2030-01-01", signal: AbortSignal.timeout(30) });
  await assert.rejects(async () => {
    for (let scan = 0; scan < 5000; scan++) await query.toArray();
  }, { name: "TimeoutError" });
});

test("a store that is opened again is asked for little", async () => {
  await namesOf((await Corpus.open(REGISTRY)).subdomains("example.com"));
  const again = recording();
  await namesOf((await Corpus.open(REGISTRY, { fetch: again.fetch })).subdomains("example.com"));
  assert.ok(again.requests.length > 0);
  assert.ok(again.requests.every(({ headers }) => !new Headers(headers).has("range")));
});

test("a cache answers for the registry, and damage in it does not last", async () => {
  const cache = mapCache();
  const count = async (/** @type {typeof fetch | ReturnType<typeof recording>["fetch"]} */ send) =>
    (await namesOf((await Corpus.open(REGISTRY, { ...cold(), cache, fetch: send })).subdomains("big.test"))).length;
  assert.equal(await count(fetch), BIG);
  const warm = recording();
  assert.deepEqual([await count(warm.fetch), warm.requests.length], [BIG, 0]);

  for (const body of cache.bodies.values()) new Uint8Array(body).reverse();
  assert.equal(await count(fetch), BIG);
});

test("several stores have no root before theirs", async () => {
  await assert.rejects((await Corpus.open([FOLDER, REGISTRY])).previous(), { kind: "invalid-argument" });
});

test("a cache that fails or stalls is done without", async () => {
  const stall = () => new Promise(() => {});
  assert.ok((await Corpus.open(REGISTRY, { ...cold(), cache: { match: stall, put: async () => {} } })) instanceof Corpus);
  await assert.rejects(Corpus.open(REGISTRY, { cache: /** @type {any} */ (new Map()) }), { kind: "invalid-argument" });

  const fail = () => Promise.reject(new Error("full"));
  const corpus = await Corpus.open(REGISTRY, { ...cold(), cache: { match: fail, put: fail } });
  assert.deepEqual(await namesOf(corpus.subdomains("example.com")), SUBDOMAINS);
});

test("a damaged pack is an error unless it may be missing, and no file stays open", async (context) => {
  const folder = copyOfFolder(context);
  const blobs = join(folder, "names/blobs/sha256");
  for (const name of readdirSync(blobs)) if (statSync(join(blobs, name)).size > 50_000) truncateSync(join(blobs, name), 100);

  await assert.rejects((await Corpus.open(folder)).subdomains("big.test").toArray(), { kind: "corrupt" });
  const rows = (await Corpus.open(folder, { allowMissingPacks: true })).subdomains("big.test").rows();
  assert.deepEqual(await rows.toArray(), []);
  assert.equal(rows.meta?.packsMissing.length, 1);
  // The sockets of earlier tests close at any time, and the listing's own descriptor is gone by now.
  const descriptors = readdirSync("/dev/fd").map((number) => `/dev/fd/${number}`).filter(existsSync);
  assert.deepEqual(descriptors.map((path) => readlinkSync(path)).filter((path) => path.startsWith(realpathSync(folder))), []);
});
