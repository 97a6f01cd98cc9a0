//! The test vectors, as seeds and as something to ask.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use dpk::Timestamp;
use dpk_reader::blocking::Corpus;
use dpk_reader::{FolderStore, Options};

const VECTORS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../vectors");
const STORE: &str = "releases/0.1.0/files/corpus";

pub(crate) static CORPUS: LazyLock<Corpus<FolderStore>> =
    LazyLock::new(|| Corpus::open_with(store(), Options::new().now(now())).unwrap());

pub(crate) fn store() -> FolderStore {
    FolderStore::new(Path::new(VECTORS).join(STORE))
}

pub(crate) fn now() -> Timestamp {
    "2027-02-10T12:00:00Z".parse().unwrap()
}

/// Those at or below `place` in the vectors, in order.
pub(crate) fn paths(place: impl AsRef<Path>) -> Vec<PathBuf> {
    let path = Path::new(VECTORS).join(place);
    if path.is_file() {
        return vec![path];
    }
    let mut entries = Vec::from_iter(fs::read_dir(path).unwrap().map(|it| it.unwrap().path()));
    entries.sort();
    entries.into_iter().flat_map(paths).collect()
}

pub(crate) fn files(place: &str) -> Vec<Vec<u8>> {
    paths(place).into_iter().map(|path| fs::read(path).unwrap()).collect()
}

/// The store's files that start with `start`.
pub(crate) fn stored(start: &[u8]) -> Vec<Vec<u8>> {
    files(STORE).into_iter().filter(|file| file.starts_with(start)).collect()
}

/// The name of each tag of the store.
pub(crate) fn tags() -> impl Iterator<Item = Vec<u8>> {
    let tags = paths(STORE).into_iter().filter(|path| path.parent().unwrap().ends_with("tags"));
    tags.map(|path| path.file_name().unwrap().as_encoded_bytes().into())
}

pub(crate) fn lines(text: &str) -> Vec<Vec<u8>> {
    text.trim().lines().map(|line| line.trim().into()).collect()
}
