// Queries. Each is only a description until it is read, and may be read many times.

import type { Answer, Arrival, DayCount, Host, NameCount, SuffixCount } from "./answers.js";
import { invalid, signalOf, split, toJson } from "./arguments.js";
import type { Abortable, EarlierRoots, FeedPageOptions, PageOptions } from "./options.js";
import type { Pinned } from "./pinned.js";
import { type CopyRow, Rows, copyHost, copyRow } from "./rows.js";

/** A query. Loop over it with `for await`, or ask it for pages or counts. */
export class Query<Row extends { name: string }, Paging extends PageOptions = PageOptions> implements AsyncIterable<Row> {
  readonly #corpus: Pinned;
  readonly #description: string;
  readonly #signal: AbortSignal | undefined;
  /** @internal */
  protected readonly copy: CopyRow<Row> = copyRow;

  /** @internal */
  constructor(corpus: Pinned, query: string, subject: unknown, options: Abortable | undefined) {
    const [signal, filters] = split(options);
    this.#corpus = corpus;
    this.#description = toJson({ query, subject, filters });
    this.#signal = signal;
  }

  [Symbol.asyncIterator](): AsyncIterableIterator<Row> {
    return this.rows()[Symbol.asyncIterator]();
  }

  /** The rows, for a caller who wants them in batches or wants their `meta`. */
  rows(options?: Abortable): Rows<Row> {
    return this.#rows({}, options);
  }

  async toArray(options?: Abortable): Promise<Row[]> {
    return this.rows(options).toArray();
  }

  /** One page. There may be more for as long as `meta.nextCursor` is not null, even if this one is empty. */
  async page(options?: Paging): Promise<Answer<Row[]>> {
    const [signal, paging] = split(options);
    return this.#corpus.ask(this.#either(signal), (corpus, aborted) => corpus.page(this.#description, toJson(paging), aborted));
  }

  /** @internal */
  protected rowsAddedSince(roots: EarlierRoots, options: Abortable | undefined): Rows<Row> {
    // Without them, every row would count as added.
    if (!roots?.length) throw invalid("addedSince takes the roots of an earlier corpus or answer");
    return this.#rows({ addedSince: roots }, options);
  }

  /** @internal */
  protected async summarize<Summary>(method: string, options: Abortable | undefined): Promise<Summary> {
    return this.#corpus.ask(this.#either(signalOf(options)), (corpus, aborted) => corpus.summarize(this.#description, method, aborted));
  }

  #rows(choice: object, options: Abortable | undefined): Rows<Row> {
    const signal = this.#either(signalOf(options));
    const start = () => this.#corpus.start(signal, (corpus, aborted) => corpus.rows(this.#description, toJson(choice), aborted));
    return new Rows(start, this.copy, signal);
  }

  #either(signal: AbortSignal | undefined): AbortSignal | undefined {
    return signal && this.#signal ? AbortSignal.any([signal, this.#signal]) : (signal ?? this.#signal);
  }
}

/** A query for host names or registrable domains, which come in the order of their labels from the right. */
export class NameQuery extends Query<Host> {
  /** @internal */
  protected override readonly copy = copyHost;

  /** Those of the rows that the corpus did not have at an earlier root. */
  addedSince(roots: EarlierRoots, options?: Abortable): Rows<Host> {
    return this.rowsAddedSince(roots, options);
  }

  countByParent(options?: Abortable): Promise<Answer<NameCount[]>> {
    return this.summarize("countByParent", options);
  }

  countByDomain(options?: Abortable): Promise<Answer<NameCount[]>> {
    return this.summarize("countByDomain", options);
  }
}

/** A query for what is new. */
export class FeedQuery extends Query<Arrival, FeedPageOptions> {
  /** The rows that it gives now and did not give at an earlier root, also those of a list that came late. */
  addedSince(roots: EarlierRoots, options?: Abortable): Rows<Arrival> {
    return this.rowsAddedSince(roots, options);
  }

  countByDay(options?: Abortable): Promise<Answer<DayCount[]>> {
    return this.summarize("countByDay", options);
  }

  countBySuffix(options?: Abortable): Promise<Answer<SuffixCount[]>> {
    return this.summarize("countBySuffix", options);
  }
}

/** A query in one month's reverse DNS. */
export class PairQuery<Row extends { name: string }> extends Query<Row> {
  /** The months that the corpus has for such a query, oldest first. */
  months(options?: Abortable): Promise<string[]> {
    return this.summarize("months", options);
  }
}
