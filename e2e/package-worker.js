// Bundles a Worker that uses the npm package as Wrangler would, and runs it in workerd until stdin closes.
//
//   node package-worker.js SCRIPT
//
// It prints the Worker's address.

import { basename } from "node:path";
import { text } from "node:stream/consumers";
import { build } from "esbuild";
import { Miniflare, convertV4MiniflareOptions } from "miniflare";

const { outputFiles } = await build({
  entryPoints: { worker: process.argv[2] },
  bundle: true,
  conditions: ["workerd", "worker", "browser"],
  format: "esm",
  loader: { ".wasm": "copy" },
  outdir: "unwritten",
  write: false,
});
// The first module is the main one.
outputFiles.sort((a, b) => Number(b.path.endsWith(".js")) - Number(a.path.endsWith(".js")));

const miniflare = new Miniflare(
  convertV4MiniflareOptions({
    name: "user",
    cf: false,
    host: "127.0.0.1",
    port: 0,
    unsafeDirectSockets: [{ host: "127.0.0.1", port: 0 }],
    compatibilityDate: "2026-01-01",
    handleStructuredLogs: ({ message }) => console.error(message),
    modules: outputFiles.map((file) =>
      file.path.endsWith(".js")
        ? { type: "ESModule", path: basename(file.path), contents: file.text }
        : { type: "CompiledWasm", path: basename(file.path), contents: new Uint8Array(file.contents) },
    ),
  }),
);
console.log((await miniflare.unsafeGetDirectURL("user")).origin);
await text(process.stdin);
await miniflare.dispose();
