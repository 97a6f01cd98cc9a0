// A list of rows, with its total, its notes, a button for more, and its downloads.

import { ask, retry } from "./api.js";
import { make, paragraph, table, tableRow } from "./dom.js";
import { notesOn } from "./notes.js";
import { noteProgress, progress, queryOf } from "./state.js";
import { counted } from "./text.js";

/**
 * @typedef {object} ListSpec
 * @property {string} id What the history knows the list by.
 * @property {string} path
 * @property {import("./state.js").Fields} fields
 * @property {import("./dom.js").Columns} columns
 * @property {string} noun What one row is.
 * @property {string} fileName The start of a download's name.
 * @property {number} [firstRows]
 * @property {boolean} [makesBlocklists]
 * @property {() => Promise<string | null>} [total] Asked for only if the first rows are not all.
 */

const FIRST_ROWS = 20;
const MORE_ROWS = 100;
const MAX_PAGE_ROWS = 10_000;
/** How many pages that the server ends early are followed without a press of the button. */
const MAX_PARTIAL_PAGES = 3;

const TABLES = { CSV: ["csv", "csv"], text: ["txt", "txt"], "JSON lines": ["ndjson", "ndjson"] };
const BLOCKLISTS = {
  hosts: ["hosts", "hosts"],
  adblock: ["adblock", "adblock.txt"],
  RPZ: ["rpz", "rpz"],
  dnsmasq: ["dnsmasq", "dnsmasq.conf"],
  unbound: ["unbound", "unbound.conf"],
  wildcard: ["wildcard", "wildcard.txt"],
};

export class List {
  #spec;
  #table;
  #count = make("p", { class: "count", role: "status" });
  #notes = make("ul", { class: "notes" });
  #more = make("button", { type: "button" }, "More");
  /** @type {string | null} */
  #total = null;
  #suspectHidden = 0;
  #isLoading = false;
  shown = 0;
  /** @type {import("./dom.js").Row} */
  meta = {};

  /** @param {ListSpec} spec */
  constructor(spec) {
    this.#spec = spec;
    this.#table = /** @type {HTMLTableElement} */ (table(spec.columns, []));
    this.#more.onclick = () => this.#onMore();
  }

  /** Reads the first rows, or as many as were shown when the reader left this view. @param {ListSpec} spec */
  static async load(spec) {
    const list = new List(spec);
    await list.#read(Math.max(progress().rows?.[spec.id] ?? 0, spec.firstRows ?? FIRST_ROWS));
    if (list.meta.next_cursor) void list.#readTotal();
    return list;
  }

  get isEmpty() {
    return this.shown === 0 && !this.meta.next_cursor;
  }

  /** @param {string} ifEmpty What is said in the place of no rows. */
  elements(ifEmpty) {
    if (this.isEmpty) return [make("p", { class: "count" }, ifEmpty), this.#notes];
    const more = this.meta.next_cursor ? [this.#more] : [];
    const downloads = [this.#downloads("Download all as", TABLES)];
    if (this.#spec.makesBlocklists) downloads.push(this.#downloads("As a blocklist for", BLOCKLISTS));
    return [this.#count, this.#notes, this.#table, ...more, make("div", { class: "downloads" }, ...downloads)];
  }

  /** @param {number} rows */
  async #read(rows) {
    const { path, fields, columns } = this.#spec;
    const goal = this.shown + rows;
    let partialPages = 0;
    do {
      const limit = String(Math.min(goal - this.shown, MAX_PAGE_ROWS));
      const { data, meta } = await ask(path, { ...fields, limit, cursor: this.meta.next_cursor });
      for (const row of data) this.#table.tBodies[0].append(tableRow(columns, row));
      this.shown += data.length;
      this.#suspectHidden += meta.suspect_hidden ?? 0;
      this.meta = { ...meta, suspect_hidden: this.#suspectHidden };
      partialPages += Number(meta.partial);
    } while (this.shown < goal && this.meta.next_cursor && partialPages < MAX_PARTIAL_PAGES);
    this.#update();
  }

  async #readTotal() {
    // The rows are of use without it.
    this.#total = (await this.#spec.total?.().catch(() => null)) ?? null;
    this.#update();
  }

  /** The button stays where it is, even when it has nothing left to do, so that it keeps the focus. */
  async #onMore() {
    retry();
    if (this.#isLoading || !this.meta.next_cursor) return;
    this.#isLoading = true;
    this.#update();
    let problem;
    await this.#read(MORE_ROWS).catch((error) => (problem = make("li", { role: "alert" }, error.message)));
    this.#isLoading = false;
    this.#update();
    if (problem) this.#notes.append(problem);
    noteProgress({ rows: { ...progress().rows, [this.#spec.id]: this.shown } });
  }

  #update() {
    const hasMore = Boolean(this.meta.next_cursor);
    const shown = counted(this.shown, this.#spec.noun);
    const withTotal = this.#total ? `${this.#total}, of which ${this.shown.toLocaleString("en")} are shown` : `${shown} so far`;
    this.#count.textContent = hasMore ? withTotal : shown;
    this.#notes.replaceChildren(...notesOn(this.meta));
    this.#table.hidden = this.shown === 0;
    this.#more.textContent = this.#isLoading ? "Loading…" : hasMore ? "More" : "No more";
    this.#more.ariaDisabled = String(this.#isLoading || !hasMore);
  }

  /** @param {string} lead @param {Record<string, string[]>} formats */
  #downloads(lead, formats) {
    const { path, fields, fileName } = this.#spec;
    const stem = fileName.replace(/[^\p{L}\p{N}.]+/gu, "-").replace(/-$/, "");
    const links = Object.entries(formats).map(([label, [format, extension]]) =>
      make("a", { href: `v1/${path}${queryOf({ ...fields, format })}`, download: `${stem}.${extension}` }, label),
    );
    return paragraph(lead, ...links);
  }
}
