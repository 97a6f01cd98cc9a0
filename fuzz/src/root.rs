//! Fuzzes the parsers of `root.json` and of the source registry.

use dpk::root::{Mode, Root};
use dpk::source::Registry;

use crate::fixtures;

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for folder in ["roots/valid", "roots/reader-only", "roots/sources"] {
        seeds.extend(fixtures::files(folder));
    }
    seeds.push(fixtures::CORPUS.snapshot().root().to_bytes().into());
    seeds
}

pub(crate) fn check(input: &[u8]) -> bool {
    let registries = [Registry::parse_file(input), Registry::parse_layer(input)];
    for registry in registries.into_iter().flatten() {
        let layer = registry.to_layer();
        assert_eq!(Registry::parse_layer(&layer).unwrap().to_layer(), layer);
    }

    let reader_accepts = Root::parse(input, Mode::Reader).is_ok();
    if let Ok(root) = Root::parse(input, Mode::Writer) {
        assert!(reader_accepts, "a reader accepts whatever a writer does");
        assert_eq!(Root::parse(&root.to_bytes(), Mode::Writer).unwrap(), root);
    }
    reader_accepts
}
