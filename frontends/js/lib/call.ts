// Calls into the WebAssembly module.

import { DpkError, type ErrorKind } from "./error.js";

/** Runs one of the module's asynchronous calls, which gives up once the promise that it is handed settles. */
export async function call<Result>(
  signal: AbortSignal | undefined,
  start: (aborted: Promise<void>) => Promise<Result>,
): Promise<Result> {
  signal?.throwIfAborted();
  let abort!: () => void;
  const aborted = new Promise<void>((resolve) => (abort = resolve));
  signal?.addEventListener("abort", abort);
  try {
    return await start(aborted);
  } catch (error) {
    signal?.throwIfAborted();
    throw error instanceof Error && "kind" in error ? new DpkError(error.kind as ErrorKind, error.message) : error;
  } finally {
    signal?.removeEventListener("abort", abort);
    // The module frees what it keeps for a promise only once that is settled.
    abort();
  }
}

/** Spells arguments for the module. Any iterable stands for a list. */
export function toJson(value: unknown): string {
  return JSON.stringify(value ?? null, function (this: Record<string, unknown>, key, converted: unknown) {
    // JSON would drop these or make them null, which means "no filter".
    const given = this[key];
    const isLost = converted === null ? given !== null : typeof converted === "function";
    if (isLost || (typeof given === "number" && !Number.isFinite(given))) {
      const what = typeof given === "function" ? "a function" : String(given);
      throw new DpkError("invalid-argument", `${key || "the argument"}: ${what} is no value for it`);
    }
    return isIterable(converted) && !(converted instanceof Map) ? [...converted] : converted;
  });
}

export function isIterable(value: unknown): value is Iterable<unknown> {
  return typeof value === "object" && value !== null && Symbol.iterator in value;
}

/** Checks an object of options, which `{ ...options }` would take apart even if it were a string. */
export function checked<Options extends object>(options: Options): Options {
  if (typeof options !== "object" || options === null || isIterable(options) || options instanceof Date) {
    throw new DpkError("invalid-argument", "the options must be a plain object");
  }
  return options;
}
