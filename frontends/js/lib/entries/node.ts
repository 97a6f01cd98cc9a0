import glue from "../../wasm/reader.glue.js";
import type { Corpus as AnyCorpus } from "../corpus.js";
import { compile, node } from "../node.js";
import { type Opener, createOpener } from "../open.js";

export * from "../index.js";

const load = () => compile(new URL("../../wasm/reader_bg.wasm", import.meta.url));

export type Corpus = AnyCorpus;
export const Corpus: Opener<unknown> = createOpener(glue, load, node);
