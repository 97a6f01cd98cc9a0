// Chromium, and a proxy before the server that a test can stop or make misbehave.
//
// DPK_ORIGIN is the server, which has the synthetic corpus of the Rust test that runs these. Screenshots go to
// DPK_SCREENSHOTS.

import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, join } from "node:path";
import { after, test } from "node:test";
import { chromium } from "playwright-core";

/** @typedef {{ status: number, headers: Record<string, string>, body: string | Buffer }} Reply */
/** @typedef {(url: URL, usual: () => Promise<Reply>) => Promise<Reply>} Script */

const setting = (/** @type {string} */ name) => process.env[name] ?? assert.fail(`${name} is not set`);
export const SERVER = setting("DPK_ORIGIN");

const onPath = process.env.PATH?.split(delimiter).map((folder) => join(folder, "chromium"));
const executablePath = process.env.CHROMIUM ?? onPath?.find(existsSync);
assert(executablePath, "chromium must be on PATH, or in CHROMIUM");
const args = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
const browser = await chromium.launch({ executablePath, args });
after(() => browser.close());

class Proxy {
  /** @type {Script} */
  script = (_url, usual) => usual();
  port = 0;
  #server = createServer(async (request, response) => {
    const url = new URL(request.url ?? "/", SERVER);
    const usual = async () => {
      const reply = await fetch(url, { headers: { accept: request.headers.accept ?? "*/*", "accept-encoding": "identity" } });
      const { "content-length": _length, "transfer-encoding": _encoding, ...headers } = Object.fromEntries(reply.headers);
      return { status: reply.status, headers, body: Buffer.from(await reply.arrayBuffer()) };
    };
    const { status, headers, body } = await this.script(url, usual);
    // The browser's cache would hide that the server has stopped.
    response.writeHead(status, { ...headers, "cache-control": "no-store" }).end(body);
  });

  async start() {
    await once(this.#server.listen(this.port, "127.0.0.1"), "listening");
    this.port = /** @type {import("node:net").AddressInfo} */ (this.#server.address()).port;
  }

  stop() {
    this.#server.close();
    this.#server.closeAllConnections();
  }

  /** Changes the JSON of the answers to one path. @param {string} path @param {(answer: any, url: URL) => void} change */
  alter(path, change) {
    this.script = async (url, usual) => {
      const reply = await usual();
      if (url.pathname !== path) return reply;
      const answer = JSON.parse(String(reply.body));
      change(answer, url);
      return { ...reply, body: JSON.stringify(answer) };
    };
  }
}

/** What a person does with the page. */
class Visit {
  /** @param {import("playwright-core").Page} page @param {Proxy} proxy */
  constructor(page, proxy) {
    this.page = page;
    this.proxy = proxy;
    this.origin = `http://127.0.0.1:${proxy.port}`;
  }

  loaded = () => this.page.locator("main:not([aria-busy])").waitFor({ state: "attached" });
  /** @param {string} section */
  names = (section) => this.page.locator(`#${section} td:first-child`).allTextContents();
  /** @param {string} selector */
  text = (selector) => this.page.locator(selector).innerText();
  /** @param {string} name */
  button = (name) => this.page.getByRole("button", { name, exact: true });
  query = () => new URL(this.page.url()).search;
  /** @param {string} name */
  shoot = (name) => this.page.screenshot({ path: join(setting("DPK_SCREENSHOTS"), `${name}.png`), fullPage: true });

  /** @param {string} query */
  async open(query = "") {
    await this.page.goto(`${this.origin}/${query}`);
    await this.loaded();
  }

  /** @param {string} text */
  async submit(text) {
    await this.page.locator("#q").fill(text);
    await this.page.keyboard.press("Enter");
  }

  /** @param {string} text */
  async search(text) {
    await this.submit(text);
    await this.loaded();
  }

  /** @param {string | RegExp} name */
  async follow(name) {
    await this.page.getByRole("main").getByRole("link", { name, exact: true }).first().click();
    await this.loaded();
  }

  /** Fills in a section's filters by their names, and applies them. @param {string} section @param {Record<string, string>} values */
  async narrow(section, values) {
    for (const [name, value] of Object.entries(values)) {
      const control = this.page.locator(`#${section} [name=${name}]`);
      await (["basis", "source"].includes(name) ? control.selectOption(value) : control.fill(value));
    }
    await this.page.locator(`#${section}`).getByRole("button", { name: "Apply" }).click();
    await this.loaded();
  }

  /** @param {string} section @param {string} format */
  async download(section, format) {
    const link = this.page.locator(`#${section}`).getByRole("link", { name: format, exact: true }).first();
    const [download] = await Promise.all([this.page.waitForEvent("download"), link.click()]);
    const pieces = await (await download.createReadStream()).toArray();
    return { name: download.suggestedFilename(), text: Buffer.concat(pieces).toString() };
  }
}

/** A test in a new tab, in which no script may fail and no request may leave. @param {string} name @param {(visit: Visit) => Promise<void>} body */
export function pageTest(name, body) {
  test(name, async (context) => {
    const proxy = new Proxy();
    await proxy.start();
    // A time zone far from UTC shows any day that is worked out in local time.
    const page = await browser.newPage({ viewport: { width: 1100, height: 900 }, timezoneId: "Pacific/Pago_Pago" });
    context.after(() => page.close().finally(() => proxy.stop()));
    page.setDefaultTimeout(60_000);
    const visit = new Visit(page, proxy);

    /** @type {string[]} */
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("request", (request) => request.url().startsWith(visit.origin) || faults.push(request.url()));
    page.on("console", (message) => message.text().includes("Content Security") && faults.push(message.text()));
    await body(visit);
    assert.deepEqual(faults, []);
  });
}
