// The whole state of the page is its query string, so every view is a link that can be shared. Text from
// the corpus or the address bar only ever becomes a text node.

/** @typedef {Record<string, any>} Row */
/** @typedef {{ data: any, meta: Row }} Answer */
/** @typedef {Node | string} Child */
/** @typedef {Record<string, (row: Row) => Child>} Columns */

const DAY = 86_400_000;
const CHART_DAYS = 14;
const state = new URLSearchParams(location.search);
const compact = new Intl.NumberFormat("en", { notation: "compact" });

/** @param {string} tag @param {Record<string, string | false>} attributes @param {Child[]} children */
function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false) element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}

/** @param {Record<string, string | null>} fields */
function query(fields) {
  return new URLSearchParams(Object.entries(fields).flatMap(([name, value]) => (value ? [[name, value]] : [])));
}

/** @param {string} text */
const searchLink = (text) => make("a", { href: `?${query({ q: text })}` }, text);
/** @param {number} time */
const dateOf = (time) => new Date(time).toISOString().slice(0, 10);
/** @param {string} moment */
const shown = (moment) => moment.replace("T", " ").slice(0, 16);
/** @param {unknown} error */
const alertOf = (error) => make("p", { role: "alert" }, error instanceof Error ? error.message : String(error));

/** @param {string} path @param {Record<string, string | null>} fields @returns {Promise<Answer>} */
async function ask(path, fields = {}) {
  const response = await fetch(`v1/${path}?${query(fields)}`);
  const body = await response.json();
  if (!response.ok) throw new Error(`${body.detail[0].toUpperCase()}${body.detail.slice(1)}.`);
  return body;
}

/** @param {Columns} columns @param {Row[]} rows */
function rowsOf(columns, rows) {
  return rows.map((row) => make("tr", {}, ...Object.values(columns).map((cell) => make("td", {}, cell(row)))));
}

/** @param {Columns} columns @param {Row[]} rows */
function table(columns, rows) {
  const headings = make("tr", {}, ...Object.keys(columns).map((text) => make("th", {}, text)));
  return make("table", {}, headings, ...rowsOf(columns, rows));
}

/** A list's first page, with a button for the next.
 * @param {string} path @param {Record<string, string | null>} fields @param {Columns} columns @param {number} limit */
async function list(path, fields, columns, limit = 50) {
  const page = (/** @type {string | null} */ cursor) => ask(path, { ...fields, limit: String(limit), cursor });
  let { data, meta } = await page(null);
  if (!data.length && !meta.next_cursor) return make("p", {}, "None.");
  const rows = table(columns, data);
  const more = make("button", { type: "button", hidden: !meta.next_cursor && "" }, "More");
  more.onclick = async () => {
    more.hidden = true;
    try {
      ({ data, meta } = await page(meta.next_cursor));
      rows.append(...rowsOf(columns, data));
    } catch (error) {
      more.before(alertOf(error));
    }
    more.hidden = !meta.next_cursor;
  };
  const csv = make("a", { href: `v1/${path}?${query({ ...fields, format: "csv" })}` }, "All as CSV");
  return make("div", { class: "lists" }, rows, more, csv);
}

/** @param {string} address */
async function ofAddress(address) {
  const columns = { Name: (/** @type {Row} */ row) => searchLink(row.domain), Address: (/** @type {Row} */ row) => row.ip ?? address };
  return [await list(`ip/${encodeURIComponent(address)}`, {}, columns)];
}

/** @param {string} name */
async function ofName(name) {
  const key = encodeURIComponent(name);
  /** @param {Answer} answer */
  const summary = ({ data }) => {
    const sources = Object.keys(data.sources).join(", ");
    return make("p", {}, `${data.domain} was first seen ${shown(data.first_seen)} and last ${shown(data.last_seen)}, by ${sources}.`);
  };
  /** @type {Columns} */
  const columns = {
    Name: (row) => (row.wild ? `${row.name} (also *.)` : row.name),
    "First seen": (row) => shown(row.first_seen),
    "Last seen": (row) => shown(row.last_seen),
    Sources: (row) => Object.keys(row.sources).join(", "),
  };
  if (!name.includes(".")) {
    const likeIt = list("new", { since: "30d", like: name }, { Domain: (row) => searchLink(row.domain), "First seen": columns["First seen"] });
    return [make("p", {}, "Domains of the last 30 days that look like it. For what is under a domain, type all of it."), await likeIt];
  }
  const quietly = (/** @type {Error} */ error) => make("p", {}, error.message);
  return Promise.all([ask(`domain/${key}`).then(summary, quietly), list("names", { under: name }, columns).catch(alertOf)]);
}

/** @param {string} typed */
async function search(typed) {
  const isIp = (/** @type {string} */ text) => /^[\d./]+$|^[\da-f.]*:[\da-f.]*:[\da-f:.]*(\/\d+)?$/i.test(text);
  const url = typed.includes("://") ? typed : `http://${typed.replace(/^\*?\./, "")}`;
  const text = !isIp(typed) && URL.canParse(url) ? new URL(url).hostname.replace(/[[\]]/g, "") : typed;
  document.title = `${text} · Domains`;
  const isAddress = isIp(text);
  return [make("h2", {}, text), ...(await (isAddress ? ofAddress(text) : ofName(text)))];
}

/** @param {Row[]} days @param {string | null} suffix @param {string | null} chosen */
function chart(days, suffix, chosen) {
  const most = Math.max(1, ...days.map((day) => day.new_registrable));
  const bar = (/** @type {Row} */ { date, new_registrable: count }) => {
    const title = `${date}: ${count.toLocaleString("en")}`;
    const href = `?${query({ suffix, day: date === chosen ? null : date })}`;
    const column = make("i", { style: `height: ${(6 * count) / most}rem` });
    return make("a", { href, title, "aria-label": title, "aria-current": date === chosen && "true" }, make("b", {}, count ? compact.format(count) : ""), column, date.slice(8));
  };
  return make("nav", { class: "chart", "aria-label": "Days" }, ...days.map(bar));
}

/** @param {Row} counts @param {string | null} chosen @param {string | null} day */
function chips(counts, chosen, day) {
  const largest = Object.keys(counts).sort((a, b) => counts[b].new_registrable - counts[a].new_registrable);
  const chip = (/** @type {string | null} */ suffix) => {
    const count = suffix ? [make("small", {}, compact.format(counts[suffix]?.new_registrable ?? 0))] : [];
    return make("a", { href: `?${query({ suffix, day })}`, "aria-current": suffix === chosen && "true" }, suffix ? `.${suffix}` : "All", ...count);
  };
  return make("nav", { class: "chips", "aria-label": "Suffixes" }, ...[...new Set([null, ...largest.slice(0, 12), chosen])].map(chip));
}

/** @param {Row} status */
async function whatIsNew(status) {
  const [suffix, day] = [state.get("suffix") || null, state.get("day") || null];
  // The chart ends with the data, unless a shared link is of an earlier day.
  const newest = Math.ceil(Date.parse(status.as_of ?? new Date()) / DAY) * DAY;
  const start = Date.parse(day ?? "");
  const end = start < newest - CHART_DAYS * DAY ? start + (CHART_DAYS / 2) * DAY : newest;
  const all = { since: dateOf(end - CHART_DAYS * DAY), until: dateOf(end) };
  const span = start ? { since: dateOf(start), until: dateOf(start + DAY) } : all;
  /** @type {Columns} */
  const columns = {
    Domain: (row) => searchLink(row.domain),
    "First seen": (row) => shown(row.first_seen),
    Sources: (row) => Object.keys(row.sources).join(", "),
  };
  const [days, suffixes, rows] = await Promise.all([ask("days", { ...all, suffix }), ask("suffixes", span), list("new", { ...span, suffix }, columns, 15)]);
  const when = start ? `on ${span.since}` : `from ${all.since} to ${dateOf(end - DAY)}`;
  const young = days.meta.confidence === "warming" ? ` The corpus began ${days.meta.corpus_since}, so old domains may look new.` : "";
  const unbuilt = days.meta.unbuilt_days.length ? ` Not yet compacted, so rows may be missing: ${days.meta.unbuilt_days.join(", ")}.` : "";
  const heading = make("h2", {}, suffix ? `New in .${suffix}` : "New domains");
  return [heading, make("p", {}, `First seen ${when}.${young}${unbuilt}`), chart(days.data, suffix, day), chips(suffixes.data, suffix, day), rows];
}

/** @param {Row} status */
function freshness(status) {
  const ago = new Intl.RelativeTimeFormat("en");
  const lag = (/** @type {number} */ seconds) =>
    seconds < 172_800 ? ago.format(-Math.round(seconds / 3600), "hour") : ago.format(-Math.round(seconds / 86_400), "day");
  /** @type {Columns} */
  const columns = {
    Source: (row) => row.id,
    Status: (row) => make("span", { class: row.status }, `● ${row.status}`),
    "Last pack ends": (row) => (row.through ? (row.lag_s ? lag(row.lag_s) : "today") : "no data"),
    Through: (row) => shown(row.through ?? ""),
  };
  return [make("h2", {}, "Sources"), table(columns, status.sources)];
}

/** @param {string} id @param {Promise<Child[]>} content */
async function fill(id, content) {
  const section = /** @type {HTMLElement} */ (document.getElementById(id));
  section.replaceChildren(...(await content.catch((error) => [alertOf(error)])));
  section.hidden = false;
}

const typed = state.get("q")?.trim() ?? "";
const corpus = ask("status").then((answer) => answer.data);
document.querySelector("input")?.setAttribute("value", typed);
await Promise.all([typed ? fill("found", search(typed)) : fill("new", corpus.then(whatIsNew)), fill("sources", corpus.then(freshness))]);
document.querySelector("main")?.removeAttribute("aria-busy");
