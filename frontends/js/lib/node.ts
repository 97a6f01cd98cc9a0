// Node's side of the host.

import { closeSync, existsSync, fstatSync, openSync, readFileSync, readSync, readdirSync } from "node:fs";
import { resolve } from "node:path";
import { setImmediate } from "node:timers/promises";
import { fileURLToPath } from "node:url";

import { invalid } from "./arguments.js";
import type { Files, OpenFile, Platform } from "./host.js";

export const node: Platform = {
  sharesIo: true,
  // Node frees what is left behind soon enough.
  maxBytes: Infinity,
  pause: () => setImmediate(),
  pathOf(url) {
    try {
      return fileURLToPath(url);
    } catch (error) {
      throw invalid((error as Error).message);
    }
  },
  get files(): Files {
    // A corpus may be opened again later, when the process may have changed its folder.
    const folder = process.cwd();
    return {
      resolve: (path) => resolve(folder, path),
      exists: (path) => existsSync(resolve(folder, path)),
      open: (path) => ifExists(() => open(path)),
      list: (path) => ifExists(() => readdirSync(path)) ?? [],
    };
  },
};

export function compile(url: URL): WebAssembly.Module {
  return new WebAssembly.Module(readFileSync(url));
}

function open(path: string): OpenFile {
  const descriptor = openSync(path, "r");
  return {
    size: fstatSync(descriptor).size,
    readAt(offset, buffer) {
      for (let filled = 0; filled < buffer.length; ) {
        const read = readSync(descriptor, buffer, filled, buffer.length - filled, offset + filled);
        if (read === 0) throw new Error("the file became shorter while it was read");
        filled += read;
      }
    },
    close: () => closeSync(descriptor),
  };
}

function ifExists<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw error;
  }
}
