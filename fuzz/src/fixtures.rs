//! Access to the test vectors, which give the targets their seeds and a corpus to query.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use dpk::Timestamp;
use dpk_reader::blocking::Corpus;
use dpk_reader::{FolderStore, Options};

const VECTORS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../vectors");
/// The synthetic store within the vectors.
const STORE: &str = "releases/0.1.0/files/corpus";

/// The fuzzer is slow with large inputs, so packs and blocks of this size are not used as seeds.
pub(crate) const MAX_SEED_BYTES: usize = 8192;

pub(crate) static CORPUS: LazyLock<Corpus<FolderStore>> =
    LazyLock::new(|| Corpus::open_with(store(), Options::new().now(now())).unwrap());

pub(crate) fn store() -> FolderStore {
    FolderStore::new(Path::new(VECTORS).join(STORE))
}

/// The fixed time at which all targets run.
pub(crate) fn now() -> Timestamp {
    "2027-02-10T12:00:00Z".parse().unwrap()
}

/// The paths of all files at or below `path` in the vectors, in order.
pub(crate) fn paths(path: impl AsRef<Path>) -> Vec<PathBuf> {
    let path = Path::new(VECTORS).join(path);
    if path.is_file() {
        return vec![path];
    }
    let mut children: Vec<PathBuf> =
        fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()).collect();
    children.sort();
    children.into_iter().flat_map(paths).collect()
}

/// The paths of the indexes of all packs below `path` in the vectors. Their parts lie beside them.
pub(crate) fn index_paths(path: &str) -> Vec<PathBuf> {
    paths(path).into_iter().filter(|path| path.ends_with("idx")).collect()
}

/// The contents of all files at or below `path` in the vectors.
pub(crate) fn files(path: &str) -> Vec<Vec<u8>> {
    paths(path).into_iter().map(|path| fs::read(path).unwrap()).collect()
}

/// The contents of the store's files that start with `prefix`.
pub(crate) fn stored_files(prefix: &[u8]) -> Vec<Vec<u8>> {
    files(STORE).into_iter().filter(|file| file.starts_with(prefix)).collect()
}

/// The names of all tags in the store.
pub(crate) fn tags() -> Vec<Vec<u8>> {
    paths(STORE)
        .into_iter()
        .filter(|path| path.parent().unwrap().ends_with("tags"))
        .map(|path| path.file_name().unwrap().as_encoded_bytes().to_vec())
        .collect()
}
