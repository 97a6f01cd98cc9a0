// Runs in workerd before the Worker's own module, and watches what that does.

/** @typedef {(...args: unknown[]) => Promise<unknown>} Call */

export const seen = { subrequests: 0, open: 0, mostOpen: 0, isR2Broken: false };
/** @type {WebAssembly.Memory[]} */
export const memories = [];

/** Counts the calls of some methods. @param {any} owner @param {string[]} names @param {() => boolean} fails */
export function count(owner, names, fails = () => false) {
  for (const name of names) {
    /** @type {Call} */
    const real = owner[name];
    /** @this {unknown} @type {Call} */
    owner[name] = async function (...args) {
      seen.subrequests += 1;
      if (fails()) throw new Error("R2 is broken for this test");
      seen.mostOpen = Math.max(seen.mostOpen, ++seen.open);
      return real.apply(this, args).finally(() => seen.open--);
    };
  }
}

count(globalThis, ["fetch"]);
count(Cache.prototype, ["match", "put"]);
WebAssembly.Instance = new Proxy(WebAssembly.Instance, {
  construct(Instance, [module, imports]) {
    const instance = new Instance(module, imports);
    memories.push(...Object.values(instance.exports).filter((it) => it instanceof WebAssembly.Memory));
    return instance;
  },
});
