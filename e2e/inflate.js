// Prints the CPU seconds that DecompressionStream takes to inflate each file of a folder.

import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";

const folder = process.argv[2];
const blocks = readdirSync(folder).map((name) => readFileSync(join(folder, name)));

async function inflateAll() {
  const before = process.cpuUsage();
  for (const block of blocks) {
    await new Response(new Response(block).body?.pipeThrough(new DecompressionStream("deflate-raw"))).arrayBuffer();
  }
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1e6;
}

await inflateAll();
console.log(await inflateAll());
