// `Corpus.open`, which each entry point makes of its module and its platform.

import { invalid, isIterable, split, toJson, toText } from "./arguments.js";
import { Corpus } from "./corpus.js";
import { type Platform, createHost } from "./host.js";
import { Instances } from "./instance.js";
import type { Glue } from "./module.js";
import { type OpenOptions, PUBLIC, type Store } from "./options.js";
import { Pinned } from "./pinned.js";

export interface Opener<More> {
  /** Opens the public corpus. It reads only the latest root. */
  open(): Promise<Corpus<More>>;
  /** Opens a store, or several that answer as one. What has lately been read of a store is not read again. */
  open(stores: Store | Iterable<Store>, options?: OpenOptions): Promise<Corpus<More>>;
  /** The public corpus, for a list of stores or beside options. */
  readonly PUBLIC: typeof PUBLIC;
  [Symbol.hasInstance](value: unknown): value is Corpus<More>;
}

/** @internal */
export function createOpener<More>(glue: Glue, compile: () => WebAssembly.Module, platform: Platform): Opener<More> {
  const instances = new Instances(glue, compile);
  return {
    PUBLIC,
    [Symbol.hasInstance]: (value): value is Corpus<More> => value instanceof Corpus,
    async open(...given: [(Store | Iterable<Store>)?, (OpenOptions | undefined)?]) {
      // A store that is undefined most likely comes of a setting that is missing, and must not mean the public one.
      const [stores, options] = given.length === 0 ? [PUBLIC] : given;
      const list = (isIterable(stores) ? [...stores] : [stores]) as Store[];
      const [signal, { fetch, cache, root, ...settings }] = split(options);
      const access = {
        instances,
        maxBytes: platform.maxBytes + Number(settings.memory ?? 0) * list.length,
        host: createHost(platform, fetch, cache),
        stores: toJson(list.map((store) => describe(store, platform))),
        settings: toJson({ ...settings, root: root === undefined ? null : toText(root) }),
      };
      return new Corpus(await Pinned.open(access, signal));
    },
  };
}

function describe(store: Store, platform: Platform): object {
  if (store === PUBLIC) return {};
  const fields = typeof store === "string" || store instanceof URL ? { url: store } : store;
  if (!fields?.url) throw invalid("a store is a path, a URL, or an object with a url");
  const url = String(fields.url);
  return { ...fields, url: url.startsWith("file:") && platform.pathOf ? platform.pathOf(url) : url };
}
