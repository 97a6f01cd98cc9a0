// A corpus as the little that it takes to open it again, in whichever instance of the module is current.

import type { Instance, Instances } from "./instance.js";
import type { Aborted, CorpusHandle } from "./module.js";

/** How some stores are opened. */
export interface Access {
  instances: Instances;
  /** An instance that has grown past this is replaced. */
  maxBytes: number;
  host: object;
  stores: string;
  settings: string;
}

type Signal = AbortSignal | undefined;

export class Pinned {
  readonly roots: readonly string[];
  readonly #access: Access;

  private constructor(access: Access, instance: Instance, handle: CorpusHandle) {
    this.#access = access;
    this.roots = handle.roots();
    instance.handles.set(this, handle);
  }

  static async open(access: Access, signal: Signal): Promise<Pinned> {
    const instance = access.instances.within(access.maxBytes);
    return new Pinned(access, instance, await openIn(instance, access, [], signal));
  }

  /** Runs a call, and gives its result with the instance that any handle in it belongs to. */
  async start<Result>(signal: Signal, work: (corpus: CorpusHandle, aborted: Aborted) => Promise<Result>): Promise<[Result, Instance]> {
    const instance = this.#access.instances.within(this.#access.maxBytes);
    const handle = instance.handles.get(this) ?? (await openIn(instance, this.#access, this.roots, signal));
    instance.handles.set(this, handle);
    return [await instance.call(signal, (aborted) => work(handle, aborted)), instance];
  }

  /** Runs a call that answers in JSON, or not at all. */
  async ask<Answer>(signal: Signal, work: (corpus: CorpusHandle, aborted: Aborted) => Promise<string | undefined>): Promise<Answer> {
    const [json] = await this.start(signal, work);
    return JSON.parse(json ?? "null") as Answer;
  }

  /** Takes over a handle that one of this corpus's calls has given. */
  sibling(instance: Instance, handle: CorpusHandle): Pinned {
    return new Pinned(this.#access, instance, handle);
  }
}

function openIn(instance: Instance, { host, stores, settings }: Access, roots: readonly string[], signal: Signal): Promise<CorpusHandle> {
  return instance.call(signal, (aborted) => instance.exports.Corpus.open(host, stores, settings, [...roots], aborted));
}
