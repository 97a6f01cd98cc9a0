// Rows one by one, out of the batches in which they come from the WebAssembly module.

import type { Host, Meta } from "./answers.js";
import type { Instance } from "./instance.js";
import type { Batch, RowsHandle } from "./module.js";

type StartRows = () => Promise<[RowsHandle, Instance]>;
/**
 * Makes a row that differs from another only in its name.
 * @internal
 */
export type CopyRow<Row> = (row: Row, name: string) => Row;

/** One reading of a query's rows, in memory that does not grow with their number. */
export class Rows<Row extends { name: string }> implements AsyncIterable<Row> {
  readonly #start: StartRows;
  readonly #copy: CopyRow<Row>;
  readonly #signal: AbortSignal | undefined;
  #meta: Meta | undefined;

  /** @internal */
  constructor(start: StartRows, copy: CopyRow<Row>, signal: AbortSignal | undefined) {
    this.#start = start;
    this.#copy = copy;
    this.#signal = signal;
  }

  /** What the rows rest on. It is there once a loop over them has ended. */
  get meta(): Meta | undefined {
    return this.#meta;
  }

  [Symbol.asyncIterator](): AsyncIterableIterator<Row> {
    return new RowIterator(this.batches(), this.#signal);
  }

  /** The same rows in arrays, which spares an `await` for each. */
  batches(): AsyncGenerator<Row[], void, undefined> {
    return this.#read(true, (batch) => toRows(batch, this.#copy));
  }

  /** Only the names, in arrays. This is the fastest way. */
  nameBatches(): AsyncGenerator<string[], void, undefined> {
    return this.#read(false, ([names]) => names.split("\n"));
  }

  async toArray(): Promise<Row[]> {
    const rows: Row[] = [];
    for await (const batch of this.batches()) rows.push(...batch);
    return rows;
  }

  async *#read<Item>(details: boolean, decode: (batch: Batch) => Item[]): AsyncGenerator<Item[], void, undefined> {
    const [rows, instance] = await this.#start();
    try {
      for (;;) {
        const batch = await instance.call(this.#signal, (aborted) => rows.next(details, aborted));
        if (batch === undefined) return;
        yield decode(batch);
      }
    } finally {
      if (!instance.hasTrapped) {
        const meta = rows.meta();
        rows.free();
        this.#meta = meta === undefined ? undefined : (JSON.parse(meta) as Meta);
      }
    }
  }
}

function toRows<Row extends object>([lines, firsts, lengths]: Batch, copy: CopyRow<Row>): Row[] {
  const names = lines.split("\n");
  const rows: Row[] = [];
  for (const [run, first] of (JSON.parse(firsts) as Row[]).entries()) {
    const end = rows.length + lengths[run];
    // The rows of a run share their lists, so a change to one would show in all.
    if (lengths[run] > 1) Object.values(first).forEach(freeze);
    rows.push(first);
    while (rows.length < end) rows.push(copy(first, names[rows.length]));
  }
  return rows;
}

/** @internal */
export function copyRow<Row>(row: Row, name: string): Row {
  return { ...row, name };
}

/**
 * Hosts come by the million, and a literal is made in a fraction of the time that a spread takes.
 * @internal
 */
export function copyHost(host: Host, name: string): Host {
  const { firstSeen, lastSeen, sources, sightings, wild, exact, censored, matched } = host;
  return { name, firstSeen, lastSeen, sources, sightings, wild, exact, censored, matched };
}

function freeze(value: unknown): void {
  if (typeof value === "object" && value !== null) Object.values(Object.freeze(value)).forEach(freeze);
}

/** This is written out because an async generator takes several times as long for each row. */
class RowIterator<Row> implements AsyncIterableIterator<Row> {
  readonly #batches: AsyncGenerator<Row[], void, undefined>;
  readonly #signal: AbortSignal | undefined;
  #batch: Row[] = [];
  #index = 0;
  /** The reading of the next batch, which all calls that come meanwhile wait for. */
  #refill: Promise<boolean> | undefined;

  constructor(batches: AsyncGenerator<Row[], void, undefined>, signal: AbortSignal | undefined) {
    this.#batches = batches;
    this.#signal = signal;
  }

  next(): Promise<IteratorResult<Row, undefined>> {
    if (this.#index < this.#batch.length && !this.#signal?.aborted) {
      return Promise.resolve({ done: false, value: this.#batch[this.#index++] });
    }
    this.#refill ??= this.#readBatch();
    return this.#refill.then((hasRows) => (hasRows ? this.next() : { done: true, value: undefined }));
  }

  async return(): Promise<IteratorResult<Row, undefined>> {
    await this.#batches.return();
    this.#batch = [];
    return { done: true, value: undefined };
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  async #readBatch(): Promise<boolean> {
    try {
      const { done, value } = await this.#batches.next();
      this.#batch = done ? [] : value;
      this.#index = 0;
      return !done;
    } finally {
      this.#refill = undefined;
    }
  }
}
