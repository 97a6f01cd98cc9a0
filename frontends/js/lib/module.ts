// What the WebAssembly modules export. src/corpus.rs and src/rows.rs define it.

/** A call gives up once this promise is settled. */
export type Aborted = Promise<void>;

export interface Exports {
  initSync(options: { module: WebAssembly.Module }): { memory: WebAssembly.Memory };
  Corpus: { open(host: object, stores: string, options: string, roots: string[], aborted: Aborted): Promise<CorpusHandle> };
}

/** The glue of wasm-bindgen. Each call makes a new copy, for one instance, which runs its tasks through `schedule`. */
export type Glue = (schedule: (task: () => void) => void) => Exports;

/** Each string that has a structure is JSON. */
export interface CorpusHandle {
  roots(): string[];
  status(): string;
  at(root: string, aborted: Aborted): Promise<CorpusHandle>;
  previous(aborted: Aborted): Promise<CorpusHandle | undefined>;
  names(names: string, aborted: Aborted): Promise<string>;
  domains(names: string, asDossiers: boolean, aborted: Aborted): Promise<string>;
  rows(query: string, options: string, aborted: Aborted): Promise<RowsHandle>;
  page(query: string, options: string, aborted: Aborted): Promise<string>;
  summarize(query: string, method: string, aborted: Aborted): Promise<string>;
  dumps(filters: string, aborted: Aborted): Promise<string>;
  download(dump: string, aborted: Aborted): Promise<DownloadHandle>;
  coverage(day: string, aborted: Aborted): Promise<string | undefined>;
}

export interface RowsHandle {
  next(details: boolean, aborted: Aborted): Promise<Batch | undefined>;
  meta(): string | undefined;
  free(): void;
}

export interface DownloadHandle {
  next(aborted: Aborted): Promise<Uint8Array | undefined>;
  free(): void;
}

/** Some rows, as runs of neighbours that differ only in their names. */
export type Batch = [names: string, firstOfEachRun: string, runLengths: Uint32Array];
