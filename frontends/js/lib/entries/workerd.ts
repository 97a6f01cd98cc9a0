import glue from "../../wasm/reader.glue.js";
import module from "../../wasm/reader_bg.wasm";
import type { Corpus as AnyCorpus } from "../corpus.js";
import { type Opener, createOpener } from "../open.js";
import { workerd } from "../workerd.js";

export * from "../index.js";

export type Corpus = AnyCorpus;
export const Corpus: Opener<unknown> = createOpener(glue, () => module, workerd);
