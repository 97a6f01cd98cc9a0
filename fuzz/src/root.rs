//! `root.json` and the source registry.

use dpk::root::{Mode, Root};
use dpk::source::Registry;

use crate::fixtures;

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = ["valid", "reader-only", "sources"]
        .map(|it| fixtures::files(&format!("roots/{it}")))
        .concat();
    seeds.push(fixtures::CORPUS.snapshot().root().to_bytes().into());
    seeds
}

pub(crate) fn check(input: &[u8]) -> bool {
    for registry in
        [Registry::parse_file(input), Registry::parse_layer(input)].into_iter().flatten()
    {
        let layer = registry.to_layer();
        assert_eq!(Registry::parse_layer(&layer).unwrap().to_layer(), layer);
    }
    let [reader, writer] = [Mode::Reader, Mode::Writer].map(|mode| Root::parse(input, mode));
    if let Ok(root) = writer {
        assert!(reader.is_ok(), "a writer is the stricter");
        assert_eq!(Root::parse(&root.to_bytes(), Mode::Writer).unwrap(), root);
    }
    reader.is_ok()
}
