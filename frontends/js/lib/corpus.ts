// The corpus, over either WebAssembly module.

import type { Alias, Answer, Digest, Domain, Dump, HostDetails, Resolution, Status } from "./answers.js";
import { signalOf, split, toJson, toText } from "./arguments.js";
import type { Abortable, DumpFilters, FeedFilters, NameFilters, OneOrMore, PairFilters, Time, Under } from "./options.js";
import type { Pinned } from "./pinned.js";
import { FeedQuery, NameQuery, PairQuery } from "./query.js";

/**
 * A corpus, pinned to the root at which it was opened: it gives the same answers however its store moves on.
 * Any number of calls may use it at once, also from different requests to a Worker.
 *
 * `More` are the filters that its entry point adds.
 */
export class Corpus<More = unknown> {
  readonly #corpus: Pinned;

  /** @internal */
  constructor(corpus: Pinned) {
    this.#corpus = corpus;
  }

  /** The root of each store. Keep them for `addedSince`. */
  get roots(): Digest[] {
    return [...this.#corpus.roots];
  }

  /** How fresh and how large the corpus is. Of several stores, it tells of the first. */
  async status(options?: Abortable): Promise<Status> {
    return this.#corpus.ask(signalOf(options), async (corpus) => corpus.status());
  }

  /** Every name below these domains, which are themselves left out. */
  subdomains(domains: OneOrMore, filters?: NameFilters & More): NameQuery {
    return new NameQuery(this.#corpus, "subdomains", domains, filters);
  }

  /** These names or suffixes, and every name below them. */
  namesUnder(parents: OneOrMore, filters?: NameFilters & More): NameQuery {
    return new NameQuery(this.#corpus, "names_under", parents, filters);
  }

  /** Every host name. Without `under`, that reads all of them. */
  allNames(filters?: NameFilters & Under & More): NameQuery {
    return new NameQuery(this.#corpus, "all_names", null, filters);
  }

  /** Every registrable domain. */
  allDomains(filters?: NameFilters & Under & More): NameQuery {
    return new NameQuery(this.#corpus, "all_domains", null, filters);
  }

  /** The registrable domains that were new, newest first. Without `since`, that goes back to the first day. */
  newDomains(filters?: FeedFilters & More): FeedQuery {
    return new FeedQuery(this.#corpus, "new_domains", null, filters);
  }

  /** The same, but with `example.github.io` in the place of `github.io`. A blocklist wants these. */
  newSites(filters?: FeedFilters & More): FeedQuery {
    return new FeedQuery(this.#corpus, "new_sites", null, filters);
  }

  /** The host names that were new. */
  newNames(filters?: FeedFilters & More): FeedQuery {
    return new FeedQuery(this.#corpus, "new_names", null, filters);
  }

  /** The names that resolved to an address, or to one of a block such as `192.0.2.0/24`. */
  ip(network: string, filters?: PairFilters): PairQuery<Resolution> {
    return new PairQuery(this.#corpus, "ip", network, filters);
  }

  /** The names whose CNAME record pointed at `target`. */
  cnames(target: string, filters?: PairFilters): PairQuery<Alias> {
    return new PairQuery(this.#corpus, "cnames", target, filters);
  }

  /** The names whose CNAME record pointed at `parent`, or at any name below it. */
  cnamesBelow(parent: string, filters?: PairFilters): PairQuery<Alias> {
    return new PairQuery(this.#corpus, "cnames_below", parent, filters);
  }

  /** When each source first and last saw `name`, or null if none did. */
  async name(name: string, options?: Abortable): Promise<Answer<HostDetails | null>> {
    return only(await this.names([name], options));
  }

  /** The same for many names, in their order and in as few requests as may be. */
  async names(names: Iterable<string>, options?: Abortable): Promise<Answer<(HostDetails | null)[]>> {
    return this.#corpus.ask(signalOf(options), (corpus, aborted) => corpus.names(toJson(names), aborted));
  }

  /** The sightings and evidence of the registrable domain of `name`, or null if it has none. */
  async domain(name: string, options?: Abortable): Promise<Answer<Domain | null>> {
    return only(await this.domains([name], options));
  }

  async domains(names: Iterable<string>, options?: Abortable): Promise<Answer<(Domain | null)[]>> {
    return this.#corpus.ask(signalOf(options), (corpus, aborted) => corpus.domains(toJson(names), false, aborted));
  }

  /** The same as `domain`, with a count and a sample of its names. */
  async dossier(name: string, options?: Abortable): Promise<Answer<Domain | null>> {
    return only(await this.dossiers([name], options));
  }

  async dossiers(names: Iterable<string>, options?: Abortable): Promise<Answer<(Domain | null)[]>> {
    return this.#corpus.ask(signalOf(options), (corpus, aborted) => corpus.domains(toJson(names), true, aborted));
  }

  /** The same stores at their latest roots. That is one request to each if nothing has changed. */
  latest(options?: Abortable): Promise<Corpus<More>> {
    return this.at("latest", options);
  }

  /** The same store at another root: its digest, number or tag, or a time at which it was live. */
  async at(root: Time | number, options?: Abortable): Promise<Corpus<More>> {
    const [handle, instance] = await this.#corpus.start(signalOf(options), (corpus, aborted) => corpus.at(toText(root), aborted));
    return new Corpus(this.#corpus.sibling(instance, handle));
  }

  /** The corpus at the root that this one replaced, or null if this is the first. It takes a corpus of one store. */
  async previous(options?: Abortable): Promise<Corpus<More> | null> {
    const [handle, instance] = await this.#corpus.start(signalOf(options), (corpus, aborted) => corpus.previous(aborted));
    return handle ? new Corpus(this.#corpus.sibling(instance, handle)) : null;
  }

  /** The bulk files, newest first. */
  async dumps(options?: DumpFilters): Promise<Dump[]> {
    const [signal, filters] = split(options);
    return this.#corpus.ask(signal, (corpus, aborted) => corpus.dumps(toJson(filters), aborted));
  }

  /** The bytes of a bulk file. They are checked at the end, so after an error none may be used. */
  async *download(dump: Dump, options?: Abortable): AsyncGenerator<Uint8Array, void, undefined> {
    const signal = signalOf(options);
    const [download, instance] = await this.#corpus.start(signal, (corpus, aborted) => corpus.download(toJson(dump), aborted));
    try {
      for (;;) {
        const piece = await instance.call(signal, (aborted) => download.next(aborted));
        if (piece === undefined) return;
        yield piece;
      }
    } finally {
      if (!instance.hasTrapped) download.free();
    }
  }

  /** How far the sources of a day overlap, or null if the corpus has no such table. */
  async coverage(day: Time, options?: Abortable): Promise<unknown> {
    return this.#corpus.ask(signalOf(options), (corpus, aborted) => corpus.coverage(toText(day), aborted));
  }
}

function only<Data>({ data, meta }: Answer<Data[]>): Answer<Data> {
  return { data: data[0], meta };
}
