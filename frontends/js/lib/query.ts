// Queries. Each is only a description until it is read, and may be read many times.

import type * as wasm from "../wasm/reader.js";
import type { Answer, Arrival, DayCount, Host, NameCount, SuffixCount } from "./answers.js";
import { call, checked, toJson } from "./call.js";
import type { Abortable, EarlierRoots, FeedPageOptions, PageOptions } from "./options.js";
import { Rows } from "./rows.js";

/** A query. Loop over it with `for await`, or ask it for pages or counts. */
export class Query<Row extends { name: string }, Paging extends PageOptions = PageOptions> implements AsyncIterable<Row> {
  readonly #corpus: wasm.Corpus;
  readonly #description: string;
  readonly #signal: AbortSignal | undefined;

  /** @internal */
  constructor(corpus: wasm.Corpus, query: string, subject: unknown, options: Abortable) {
    const { signal, ...filters } = checked(options);
    this.#corpus = corpus;
    this.#description = toJson({ query, subject, filters });
    this.#signal = signal;
  }

  [Symbol.asyncIterator](): AsyncIterableIterator<Row> {
    return this.rows()[Symbol.asyncIterator]();
  }

  /** The rows, for a caller who wants them in batches or wants their `meta`. */
  rows(options: Abortable = {}): Rows<Row> {
    return this.rowsWith(checked(options));
  }

  toArray(options: Abortable = {}): Promise<Row[]> {
    return this.rows(options).toArray();
  }

  /** One page. There may be more for as long as `meta.nextCursor` is not null, even if this one is empty. */
  async page(options?: Paging): Promise<Answer<Row[]>> {
    const { signal, ...paging } = checked<PageOptions>(options ?? {});
    const start = (aborted: Promise<void>) => this.#corpus.page(this.#description, toJson(paging), aborted);
    return JSON.parse(await call(this.#either(signal), start));
  }

  /** @internal */
  protected rowsWith({ signal, ...options }: Abortable & { addedSince?: EarlierRoots }): Rows<Row> {
    const text = toJson(options);
    return new Rows((aborted) => this.#corpus.rows(this.#description, text, aborted), this.#either(signal));
  }

  /** @internal */
  protected async summarize<Summary>(method: string, { signal }: Abortable): Promise<Summary> {
    const start = (aborted: Promise<void>) => this.#corpus.summarize(this.#description, method, aborted);
    return JSON.parse(await call(this.#either(signal), start));
  }

  #either(signal: AbortSignal | undefined): AbortSignal | undefined {
    return signal && this.#signal ? AbortSignal.any([signal, this.#signal]) : (signal ?? this.#signal);
  }
}

/** A query for host names or registrable domains, which come in the order of their labels from the right. */
export class NameQuery extends Query<Host> {
  /** Those of the rows that the corpus did not have at an earlier root. */
  addedSince(roots: EarlierRoots, options: Abortable = {}): Rows<Host> {
    return this.rowsWith(withEarlierRoots(roots, options));
  }

  countByParent(options: Abortable = {}): Promise<Answer<NameCount[]>> {
    return this.summarize("countByParent", options);
  }

  countByDomain(options: Abortable = {}): Promise<Answer<NameCount[]>> {
    return this.summarize("countByDomain", options);
  }
}

/** A query for what is new. */
export class FeedQuery extends Query<Arrival, FeedPageOptions> {
  /** The rows that it gives now and did not give at an earlier root, also those of a list that came late. */
  addedSince(roots: EarlierRoots, options: Abortable = {}): Rows<Arrival> {
    return this.rowsWith(withEarlierRoots(roots, options));
  }

  countByDay(options: Abortable = {}): Promise<Answer<DayCount[]>> {
    return this.summarize("countByDay", options);
  }

  countBySuffix(options: Abortable = {}): Promise<Answer<SuffixCount[]>> {
    return this.summarize("countBySuffix", options);
  }
}

/** A query in one month's reverse DNS. */
export class PairQuery<Row extends { name: string }> extends Query<Row> {
  /** The months that the corpus has for such a query, oldest first. */
  months(options: Abortable = {}): Promise<string[]> {
    return this.summarize("months", options);
  }
}

/** Roots that were never stored must be refused, since without them every row would count as added. */
function withEarlierRoots(roots: EarlierRoots | undefined, options: Abortable): Abortable & { addedSince: EarlierRoots } {
  return { ...checked(options), addedSince: roots ?? "" };
}
