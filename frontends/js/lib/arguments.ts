// Handing arguments to the WebAssembly module, so that none is lost on the way.

import { DpkError } from "./error.js";
import type { Abortable } from "./options.js";

export function invalid(cause: string): DpkError {
  return new DpkError("invalid-argument", cause);
}

/** Spells arguments as JSON. Any iterable stands for a list. */
export function toJson(value: unknown): string {
  return JSON.stringify(value ?? null, function (this: Record<string, unknown>, key, converted: unknown) {
    const given = this[key];
    const place = key || "the argument";
    if (given instanceof RegExp) throw invalid(`${place}: give a regular expression as a string`);
    // JSON would drop these or make them null, which means "no filter".
    if (["function", "symbol", "bigint"].includes(typeof given)) throw invalid(`${place}: a ${typeof given} is no value for it`);
    const becomesNull = typeof given === "number" ? !Number.isFinite(given) : converted === null && given !== null;
    if (becomesNull) throw invalid(`${place}: ${String(given)} is no value for it`);
    return isIterable(converted) && !(converted instanceof Map) ? [...converted] : converted;
  });
}

export function isIterable(value: unknown): value is Iterable<unknown> {
  return typeof value === "object" && value !== null && Symbol.iterator in value;
}

/** Takes the signal out of some options. Anything but a plain object, such as a promise, would seem to have none. */
export function split<Options extends Abortable>(options: Options | undefined): [AbortSignal | undefined, Omit<Options, "signal">] {
  const given = options ?? ({} as Options);
  const prototype: unknown = typeof given === "object" ? Object.getPrototypeOf(given) : "none";
  // An object of another realm, as in a test runner, has another `Object.prototype`.
  const isPlain = prototype === null || (typeof prototype === "object" && Object.getPrototypeOf(prototype) === null);
  if (!isPlain) throw invalid("the options must be a plain object");
  const { signal, ...rest } = given;
  if (signal && typeof signal.throwIfAborted !== "function") throw invalid("signal: give an AbortSignal");
  return [signal ?? undefined, rest];
}

/** The signal of a call that takes no other option. */
export function signalOf(options: Abortable | undefined): AbortSignal | undefined {
  const [signal, rest] = split(options);
  const [other] = Object.keys(rest);
  if (other !== undefined) throw invalid(`there is no option ${JSON.stringify(other)} here, only signal`);
  return signal;
}

/** Spells a time, a day or a root. */
export function toText(value: Date | number | string): string {
  return String(value instanceof Date ? value.toJSON() : value);
}
