// Reads every name in one way, and prints their total length and the seconds that it took.
//
//   node scan.js WAY FOLDER
//
// FOLDER has a corpus, and the blocks of its pack as files. The plain ways read only those: they know no
// index, check no CRC and decode no time. The script must be run where the npm package is installed.

import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { inflateRawSync } from "node:zlib";

const [way, folder] = process.argv.slice(2);

/** Calls `visit` with the key of each record. @param {(key: Buffer, length: number) => void} visit */
function walk(visit) {
  const key = Buffer.alloc(256);
  for (const file of readdirSync(join(folder, "blocks"))) {
    const block = inflateRawSync(readFileSync(join(folder, "blocks", file)));
    let at = 0;
    const varint = () => {
      let value = 0;
      for (let shift = 0; ; shift += 7) {
        const byte = block[at++];
        value |= (byte & 0x7f) << shift;
        if (byte < 0x80) return value;
      }
    };
    while (at < block.length) {
      let length = varint();
      for (let left = varint() >> 2; left > 0; left--) key[length++] = block[at++];
      // Each source of the mask has two times.
      for (let mask = varint(); mask > 0; mask &= mask - 1) {
        varint();
        varint();
      }
      visit(key, length);
    }
  }
}

async function allNames() {
  const { Corpus } = await import("dpk");
  return (await Corpus.open(join(folder, "corpus"))).allNames();
}

let total = 0;
/** @type {Record<string, () => unknown>} */
const ways = {
  async nameBatches() {
    for await (const names of (await allNames()).rows().nameBatches()) for (const name of names) total += name.length;
  },
  async rows() {
    for await (const host of await allNames()) total += host.name.length;
  },
  plain() {
    walk((key, length) => (total += key.toString("latin1", 0, length).split(".").reverse().join(".").length));
  },
  /** It turns the labels around as bytes, and makes one string of each name. */
  plainOnBytes() {
    const name = Buffer.alloc(256);
    walk((key, length) => {
      let filled = 0;
      for (let end = length, start = length - 1; start >= -1; start--) {
        if (start >= 0 && key[start] !== 0x2e) continue;
        for (let at = start + 1; at < end; at++) name[filled++] = key[at];
        name[filled++] = 0x2e;
        end = start;
      }
      total += name.toString("latin1", 0, length).length;
    });
  },
};

const start = performance.now();
await ways[way]();
console.log(JSON.stringify([total, (performance.now() - start) / 1000]));
