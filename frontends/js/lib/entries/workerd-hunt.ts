import glue from "../../wasm/hunt.glue.js";
import module from "../../wasm/hunt_bg.wasm";
import type { Corpus as AnyCorpus } from "../corpus.js";
import { type Opener, createOpener } from "../open.js";
import type { HuntFilters } from "../options.js";
import { workerd } from "../workerd.js";

export * from "../index.js";

export type Corpus = AnyCorpus<HuntFilters>;
export const Corpus: Opener<HuntFilters> = createOpener(glue, () => module, workerd);
