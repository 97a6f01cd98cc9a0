import glue from "../../wasm/hunt.glue.js";
import type { Corpus as AnyCorpus } from "../corpus.js";
import { compile, node } from "../node.js";
import { type Opener, createOpener } from "../open.js";
import type { HuntFilters } from "../options.js";

export * from "../index.js";

const load = () => compile(new URL("../../wasm/hunt_bg.wasm", import.meta.url));

export type Corpus = AnyCorpus<HuntFilters>;
export const Corpus: Opener<HuntFilters> = createOpener(glue, load, node);
