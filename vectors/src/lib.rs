//! Holds the committed test vectors equal to what the code generates.
//!
//! Each folder of vectors has a test that generates all its files and calls [`hold_current`]. After
//! a deliberate change, run `DPK_UPDATE_VECTORS=1 cargo test -p dpk-vectors` and read the diff.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

type Files = BTreeMap<PathBuf, Vec<u8>>;

/// Returns where the vectors of `folder`, such as `roots`, are committed.
pub fn path(folder: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)
}

/// Asserts that `folder` holds exactly `files`, which are paths within it and their bytes. With
/// `DPK_UPDATE_VECTORS=1`, makes it so instead.
///
/// # Panics
///
/// If a file differs, is missing or is left over, if a path is given twice, or if I/O fails.
#[track_caller]
pub fn hold_current(
    folder: &str,
    files: impl IntoIterator<Item = (impl AsRef<Path>, impl AsRef<[u8]>)>,
) {
    let folder = path(folder);
    let mut generated = Files::new();
    for (name, bytes) in files {
        let earlier = generated.insert(folder.join(&name), bytes.as_ref().into());
        assert!(earlier.is_none(), "{} is generated twice", name.as_ref().display());
    }
    let mut committed = Files::new();
    if folder.exists() {
        read_all(&folder, &mut committed).expect("reading the vectors");
    }

    let left_over = committed.keys().filter(|file| !generated.contains_key(*file));
    let changed = generated.keys().filter(|file| committed.get(*file) != generated.get(*file));
    let stale: Vec<_> = left_over.chain(changed).collect();
    if env::var_os("DPK_UPDATE_VECTORS").is_some_and(|value| value == "1") {
        for file in stale {
            update(file, generated.get(file)).expect("updating the vectors");
        }
    } else {
        assert!(stale.is_empty(), "stale vectors; DPK_UPDATE_VECTORS=1 rewrites them: {stale:#?}");
    }
}

fn read_all(folder: &Path, files: &mut Files) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            read_all(&path, files)?;
        } else {
            files.insert(path.clone(), fs::read(path)?);
        }
    }
    Ok(())
}

fn update(file: &Path, bytes: Option<&Vec<u8>>) -> io::Result<()> {
    let Some(bytes) = bytes else { return fs::remove_file(file) };
    file.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(file, bytes)
}
