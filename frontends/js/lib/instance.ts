// The running copies of a WebAssembly module.
//
// The garbage collector does not see into a module's memory, which never shrinks, and workerd drops a request that
// ends early without telling its calls. So memory that is lost in there can be had back only with the whole instance.

import { DpkError, type ErrorKind } from "./error.js";
import type { Aborted, CorpusHandle, Exports, Glue } from "./module.js";

export class Instance {
  readonly exports: Exports;
  /** The handle of each corpus that has used this instance. No corpus refers back, so none keeps it alive. */
  readonly handles = new WeakMap<object, CorpusHandle>();
  readonly #memory: WebAssembly.Memory;
  readonly #failPending = new Set<(error: Error) => void>();
  #trap: DpkError | undefined;

  constructor(glue: Glue, module: WebAssembly.Module) {
    this.exports = glue((task) => queueMicrotask(() => this.#run(task)));
    this.#memory = this.exports.initSync({ module }).memory;
  }

  get hasTrapped(): boolean {
    return this.#trap !== undefined;
  }

  get bytes(): number {
    return this.#memory.buffer.byteLength;
  }

  /** Runs one of the module's asynchronous calls. */
  async call<Result>(signal: AbortSignal | undefined, start: (aborted: Aborted) => Promise<Result>): Promise<Result> {
    signal?.throwIfAborted();
    if (this.#trap) throw this.#trap;
    let abort!: () => void;
    let fail!: (error: Error) => void;
    const aborted = new Promise<void>((resolve) => (abort = resolve));
    signal?.addEventListener("abort", abort);
    try {
      return await new Promise<Result>((resolve, reject) => {
        this.#failPending.add((fail = reject));
        start(aborted).then(resolve, reject);
      });
    } catch (error) {
      if (error instanceof WebAssembly.RuntimeError) throw this.#giveUp(error);
      signal?.throwIfAborted();
      const isOfModule = error instanceof Error && "kind" in error && !(error instanceof DpkError);
      throw isOfModule ? new DpkError(error.kind as ErrorKind, error.message) : error;
    } finally {
      this.#failPending.delete(fail);
      signal?.removeEventListener("abort", abort);
      // The module frees what it keeps for a promise only once that is settled.
      abort();
    }
  }

  /** A task that traps would otherwise end the process, and leave its caller waiting. */
  #run(task: () => void): void {
    try {
      if (!this.#trap) task();
    } catch (error) {
      this.#giveUp(error);
    }
  }

  #giveUp(cause: unknown): DpkError {
    this.#trap ??= new DpkError("limit", `the reader has failed, most likely for lack of memory (${String(cause)})`);
    for (const fail of this.#failPending) fail(this.#trap);
    return this.#trap;
  }
}

/** Gives new calls an instance that is sound. One that is replaced still finishes the calls that it has. */
export class Instances {
  readonly #glue: Glue;
  readonly #compile: () => WebAssembly.Module;
  #module: WebAssembly.Module | undefined;
  #current: Instance | undefined;

  constructor(glue: Glue, compile: () => WebAssembly.Module) {
    this.#glue = glue;
    this.#compile = compile;
  }

  within(maxBytes: number): Instance {
    if (!this.#current || this.#current.hasTrapped || this.#current.bytes > maxBytes) {
      this.#module ??= this.#compile();
      this.#current = new Instance(this.#glue, this.#module);
    }
    return this.#current;
  }
}
