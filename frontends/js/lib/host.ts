// The I/O that the WebAssembly module asks for. host/src/imports.rs declares the other side.

import { invalid } from "./arguments.js";
import type { OpenOptions, WebCache } from "./options.js";

/** What differs between Node and workerd. */
export interface Platform {
  /** Whether one call may wait for I/O that another has started. */
  sharesIo: boolean;
  /** Lets the event loop run its timers and its I/O. */
  pause(): Promise<unknown>;
  /** The memory at which an instance of the module is replaced, beside what the option `memory` asks for. */
  maxBytes: number;
  files?: Files;
  /** Turns a `file:` URL into a path. */
  pathOf?(url: string): string;
}

export interface Files {
  resolve(path: string): string;
  exists(path: string): boolean;
  open(path: string): OpenFile | undefined;
  list(folder: string): string[];
}

export interface OpenFile {
  size: number;
  readAt(offset: number, buffer: Uint8Array): void;
  close(): void;
}

type Fetch = NonNullable<OpenOptions["fetch"]>;

/** The Cache API wants URLs for keys. No request is ever made to this one. */
const CACHE_ORIGIN = "https://dpk-cache.invalid/";
const CACHE_HEADERS = { "cache-control": "public, max-age=31536000, immutable" };
/** After so many milliseconds a cache counts as empty, since the registry would have answered by then. */
const CACHE_PATIENCE = 1000;
/** A longer delay overflows, and the timer then fires at once. */
const MAX_DELAY = 2 ** 31 - 1;

export function createHost(platform: Platform, fetcher: Fetch | undefined, cache: WebCache | undefined): object {
  if (fetcher && typeof fetcher !== "function") throw invalid("fetch: give a function");
  if (cache && (typeof cache.match !== "function" || typeof cache.put !== "function")) {
    throw invalid("cache: give an object with the methods match and put, such as caches.default");
  }
  return {
    ...platform,
    cache: cache && byteCache(cache),
    timer,
    // The body is a view of the module's memory, which is good only until this returns.
    send: (request: string, body: Uint8Array) => new Exchange(fetcher ?? fetch, request, body.slice()),
  };
}

function timer(milliseconds: number): { done: Promise<void>; cancel(): void } {
  let end!: () => void;
  const done = new Promise<void>((resolve) => (end = resolve));
  const id = setTimeout(end, Math.min(milliseconds, MAX_DELAY));
  return {
    done,
    cancel() {
      clearTimeout(id);
      end();
    },
  };
}

function byteCache(cache: WebCache): object {
  async function read(key: string): Promise<Uint8Array | undefined> {
    const response = await cache.match(CACHE_ORIGIN + key);
    return response && new Uint8Array(await response.arrayBuffer());
  }
  return {
    get: (key: string) => unlessStalled(read(key)),
    put: async (key: string, bytes: Uint8Array<ArrayBuffer>) =>
      unlessStalled(cache.put(CACHE_ORIGIN + key, new Response(bytes, { headers: CACHE_HEADERS }))),
  };
}

function unlessStalled(work: Promise<unknown>): Promise<unknown> {
  const limit = timer(CACHE_PATIENCE);
  return Promise.race([work, limit.done]).finally(limit.cancel);
}

/** One request with its response. Tokens, redirects, timeouts and retries are the module's business. */
class Exchange {
  readonly #controller = new AbortController();
  readonly #send: () => Promise<Response>;
  #body: ReadableStreamDefaultReader<Uint8Array> | undefined;
  #isOver = false;

  constructor(fetcher: Fetch, request: string, body: Uint8Array<ArrayBuffer>) {
    const { method, url, headers } = JSON.parse(request) as { method: string; url: string; headers: [string, string][] };
    const init: RequestInit = {
      method,
      headers: Object.fromEntries(headers),
      body: body.length > 0 ? body : null,
      redirect: "manual",
      signal: this.#controller.signal,
    };
    this.#send = async () => fetcher(url, init);
  }

  async head(): Promise<string> {
    const response = await this.#send().catch(throwRootCause);
    this.#body = response.body?.getReader();
    return JSON.stringify({ status: response.status, headers: [...response.headers] });
  }

  async read(): Promise<Uint8Array | undefined> {
    const piece = await this.#body?.read().catch(throwRootCause);
    this.#isOver = piece?.done ?? true;
    return piece?.value;
  }

  close(): void {
    if (!this.#isOver) this.#controller.abort();
  }
}

/** Node says only "fetch failed", and keeps the reason in `cause`. */
function throwRootCause(error: unknown): never {
  const cause = error instanceof Error ? error.cause : undefined;
  // A host with several addresses fails with one error for each, and no message of its own.
  const reason: unknown = cause instanceof AggregateError ? cause.errors[0] : cause;
  throw reason instanceof Error ? reason : error;
}
