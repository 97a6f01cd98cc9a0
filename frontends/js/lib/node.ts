// Node's side of the host.

import { closeSync, existsSync, fstatSync, openSync, readFileSync, readSync, readdirSync } from "node:fs";
import { resolve } from "node:path";
import { setImmediate } from "node:timers/promises";
import { fileURLToPath } from "node:url";

import type { Files, OpenFile, Platform } from "./host.js";

const files: Files = {
  resolve: (path) => resolve(path),
  exists: existsSync,
  open: (path) => ifExists(() => open(path)),
  list: (folder) => ifExists(() => readdirSync(folder)) ?? [],
};

export const node = { sharesIo: true, pause: () => setImmediate(), files, pathOf: fileURLToPath } satisfies Platform;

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
