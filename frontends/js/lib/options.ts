// What calls take. The WebAssembly module checks the values, and refuses an option that it does not know.

import type { Digest, DumpKind } from "./answers.js";

/** A `Date`, a day, an RFC 3339 time, or an age such as `"6h"` or `"7d"`. */
export type Time = Date | string;
/** One value, or several. */
export type OneOrMore = string | Iterable<string>;
/** What a query does with the rows that have some flag. */
export type Inclusion = "include" | "exclude" | "only";

export const PUBLIC: unique symbol = Symbol("the public corpus");

/** A registry as `oci://HOST/NAMESPACE`, alone or with a login, or in Node a folder. */
export type Store = typeof PUBLIC | string | URL | { url: string | URL; username?: string | undefined; password?: string | undefined };

export interface Abortable {
  /** Ends the call and its requests. The call then throws the signal's reason. */
  signal?: AbortSignal | undefined;
}

/** The part of the Cache API that is used. `caches.default` of a Worker fits. */
export interface WebCache {
  match(url: string): Promise<Response | undefined>;
  put(url: string, response: Response): Promise<void>;
}

export interface OpenOptions extends Abortable {
  /** Makes every request, in place of the global `fetch`. It must heed `redirect` and `signal`. */
  fetch?: ((url: string, init: RequestInit) => Promise<Response>) | undefined;
  /** Keeps what a registry sends, which never changes. */
  cache?: WebCache | undefined;
  /** A past root: its digest, number or tag, or a time at which it was live. */
  root?: Time | number | undefined;
  /** Answers without a pack that cannot be read, and names it in `meta.packsMissing`. */
  allowMissingPacks?: boolean | undefined;
  /** How many milliseconds a server may stay silent. The default is 30,000. */
  timeout?: number | undefined;
  /** For how many milliseconds a failing read is tried again. The default is 60,000. */
  retryFor?: number | undefined;
  /** How many requests may be under way to each host. The default is 128, and in a Worker 6. */
  concurrency?: number | undefined;
  /** How many bytes of decoded blocks each store keeps. The default is 64 MiB, and in a Worker 24. */
  memory?: number | undefined;
  /** Stops the clock, from which ages count and by which sources are late. */
  now?: Time | undefined;
}

export interface Window extends Abortable {
  since?: Time | undefined;
  /** The window's end, which is left out. A day means its first second. */
  until?: Time | undefined;
}

export interface NameFilters extends Window {
  /** The sighting that must lie in the window. The default is the first. */
  basis?: "first" | "last" | undefined;
  /** Keeps names whose last sighting surely lies before this time. */
  goneSince?: Time | undefined;
  /** Keeps names with at most this many labels more than their parent. */
  maxDepth?: number | undefined;
  /** Chooses names by whether they were seen as `*.name`. */
  wildcards?: Inclusion | undefined;
  /** Keeps names that one of these sources saw, and goes by their times alone. */
  sources?: OneOrMore | undefined;
  /** Leaves out names that one of these sources ever saw. */
  notSources?: OneOrMore | undefined;
}

export interface Under {
  /** Keeps these names and all that is below them. */
  under?: OneOrMore | undefined;
}

export interface FeedFilters extends Window, Under {
  /** Keeps the domains or sites of exactly these suffixes, or the host names below them. */
  suffixes?: OneOrMore | undefined;
  /** What must back a row. */
  basis?: "any" | "seen" | "claimed" | "registered" | "zone" | "rdap" | "nrd-list" | "ct" | undefined;
  /** Keeps rows that one of these sources saw on their first day. */
  sources?: OneOrMore | undefined;
  /** Keeps rows that a registry backs at this level or better: 1 is the strictest, 10 the loosest. */
  minConfidence?: number | undefined;
  /** Chooses rows by whether they are probably not new. The default is to exclude those. */
  suspect?: Inclusion | undefined;
  /** Chooses rows by whether their day has yet to be joined exactly. */
  provisional?: Inclusion | undefined;
  /** The latest first, which is the default, or the earliest. */
  order?: "desc" | "asc" | undefined;
}

export interface PairFilters extends Abortable, Under {
  /** The month, as `2026-10`. The default is the newest. */
  month?: string | undefined;
  /** Keeps the names below these suffixes. */
  suffixes?: OneOrMore | undefined;
}

/** The filters that only `dpk/hunt` has. A name must meet one rule of `match`, `regex` or `like`. */
export interface HuntFilters {
  /** Text that a name holds or, with `*` or `?`, a pattern that it fits whole. */
  match?: OneOrMore | undefined;
  /** Regular expressions, as strings in the syntax of Rust's `regex`. */
  regex?: OneOrMore | undefined;
  /** Brands, of which a name holds one, a look-alike or a typo. A domain spares its own names. */
  like?: OneOrMore | undefined;
  /** Further words, such as `login`, beside which a brand counts as a word of its own. */
  lure?: OneOrMore | undefined;
  /** The score that a likeness to a brand needs. The default is 50. */
  minScore?: number | undefined;
  /** Names or patterns that are left out, with all below them. */
  exclude?: OneOrMore | undefined;
}

export interface PageOptions extends Abortable {
  /** The most rows, up to 10,000. The default is 1,000. */
  limit?: number | undefined;
  /** The `nextCursor` of the page before, whose root and window of time this page keeps to. */
  cursor?: string | null | undefined;
  /** Ends the page early, as `partial`, rather than read more blocks than this. */
  blockBudget?: number | undefined;
  /** The same for calls to the store, each of which may take a few HTTP requests. */
  requestBudget?: number | undefined;
}

export interface FeedPageOptions extends PageOptions {
  /** Gives each row its `lastSeen` and `sightings`, which costs a lookup of each. */
  inFull?: boolean | undefined;
}

export interface DumpFilters extends Abortable {
  /** The `dataset` of the files. */
  kind?: DumpKind | undefined;
  source?: string | undefined;
  /** Keeps the files of earlier days. */
  before?: Time | undefined;
}

/** The `roots` of an earlier corpus or answer. */
export type EarlierRoots = Digest | readonly Digest[];
