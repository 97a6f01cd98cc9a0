// Rows one by one, out of the batches in which they come from the WebAssembly module.

import type * as wasm from "../wasm/reader.js";
import type { Host, Meta } from "./answers.js";
import { call } from "./call.js";

/** @internal */
export type StartRows = (aborted: Promise<void>) => Promise<wasm.Rows>;

/** One reading of a query's rows, in memory that does not grow with their number. */
export class Rows<Row extends { name: string }> implements AsyncIterable<Row> {
  readonly #start: StartRows;
  readonly #signal: AbortSignal | undefined;
  #meta: Meta | undefined;

  /** @internal */
  constructor(start: StartRows, signal: AbortSignal | undefined) {
    this.#start = start;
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
    return this.#read(true, toRows<Row>);
  }

  /** Only the names, in arrays. This is the fastest way. */
  nameBatches(): AsyncGenerator<string[], void, undefined> {
    return this.#read(false, (batch) => batch.names.split("\n"));
  }

  async toArray(): Promise<Row[]> {
    const rows: Row[] = [];
    for await (const batch of this.batches()) rows.push(...batch);
    return rows;
  }

  async *#read<Item>(details: boolean, decode: (batch: wasm.Batch) => Item[]): AsyncGenerator<Item[], void, undefined> {
    const rows = await call(this.#signal, this.#start);
    try {
      for (;;) {
        const batch: wasm.Batch | undefined = await call(this.#signal, (aborted) => rows.next(details, aborted));
        if (batch === undefined) return;
        const items = decode(batch);
        batch.free();
        yield items;
      }
    } finally {
      const meta = rows.meta();
      rows.free();
      this.#meta = meta === undefined ? undefined : (JSON.parse(meta) as Meta);
    }
  }
}

function toRows<Row extends { name: string }>(batch: wasm.Batch): Row[] {
  const names = batch.names.split("\n");
  const lengths = batch.lengths;
  const rows: Row[] = [];
  for (const [run, first] of (JSON.parse(batch.firsts) as Row[]).entries()) {
    const end = rows.length + lengths[run];
    // The rows of a run share their lists, so a change to one would show in all.
    if (lengths[run] > 1) Object.values(first).forEach(freeze);
    rows.push(first);
    const copy = ("exact" in first ? copyHost : copyRow) as unknown as typeof copyRow<Row>;
    while (rows.length < end) rows.push(copy(first, names[rows.length]));
  }
  return rows;
}

function copyRow<Row>(row: Row, name: string): Row {
  return { ...row, name };
}

/** Hosts come by the million, and a literal is made in a fraction of the time that a spread takes. */
function copyHost(host: Host, name: string): Host {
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
