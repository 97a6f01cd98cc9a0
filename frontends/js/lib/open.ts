// `Corpus.open`, which each entry point makes of its module and its platform.

import type * as wasm from "../wasm/reader.js";
import { call, checked, isIterable, toJson } from "./call.js";
import { Corpus } from "./corpus.js";
import { DpkError } from "./error.js";
import { type Platform, createHost } from "./host.js";
import { type OpenOptions, PUBLIC, type Store } from "./options.js";

export interface Opener<More> {
  /**
   * Opens the public corpus, or another store, or several that answer as one. It reads only the latest root.
   * A store that was opened lately keeps what has been read of it, so it is cheap to open it for each request.
   */
  open(stores?: Store | Iterable<Store>, options?: OpenOptions): Promise<Corpus<More>>;
  /** The public corpus, for a list of stores. */
  readonly PUBLIC: typeof PUBLIC;
}

/**
 * What the glue of both modules has.
 * @internal
 */
interface Glue {
  Corpus: typeof wasm.Corpus;
  initSync(options: { module: WebAssembly.Module }): unknown;
}

/** @internal */
export function createOpener<More>(glue: Glue, load: () => WebAssembly.Module, platform: Platform): Opener<More> {
  let isLoaded = false;
  return {
    PUBLIC,
    async open(stores = PUBLIC, options = {}) {
      const { signal, fetch, cache, ...settings } = checked(options);
      const list = (isIterable(stores) ? [...stores] : [stores]) as Store[];
      const described = toJson(list.map((store) => describe(store, platform)));
      if (!isLoaded) glue.initSync({ module: load() });
      isLoaded = true;
      const host = createHost(platform, fetch, cache);
      return new Corpus(await call(signal, (aborted) => glue.Corpus.open(host, described, toJson(settings), aborted)));
    },
  };
}

function describe(store: Store, platform: Platform): object {
  if (store === PUBLIC) return {};
  const fields = typeof store === "string" || store instanceof URL ? { url: store } : store;
  // An empty path would be the current folder, and most likely comes of a setting that is missing.
  if (!fields?.url) throw new DpkError("invalid-argument", "a store is a path, a URL, or an object with a url");
  const url = String(fields.url);
  return { ...fields, url: url.startsWith("file:") && platform.pathOf ? platform.pathOf(url) : url };
}
