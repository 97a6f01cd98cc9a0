//! No frozen file has been changed, added or removed.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use dpk::Sha256;

const FROZEN_FOLDERS: [&str; 2] = ["frozen", "tests/fixtures"];

/// Adds a line in the format of `sha256sum` for each file at or below `path`.
fn add_checksums(path: &str, lines: &mut BTreeSet<String>) {
    let full_path = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    if full_path.is_dir() {
        for entry in fs::read_dir(full_path).unwrap() {
            let name = entry.unwrap().file_name();
            add_checksums(&format!("{path}/{}", name.display()), lines);
        }
    } else {
        let checksum = Sha256::of(&fs::read(full_path).unwrap());
        lines.insert(format!("{checksum}  {path}"));
    }
}

#[test]
fn the_frozen_files_are_as_they_were_released() {
    let mut found = BTreeSet::new();
    for folder in FROZEN_FOLDERS {
        add_checksums(folder, &mut found);
    }
    let listed: BTreeSet<_> = include_str!("../../SHA256SUMS").lines().map(String::from).collect();

    let differences: Vec<_> = listed.symmetric_difference(&found).collect();
    assert!(
        differences.is_empty(),
        "Restore these files, and change the library so that they work: {differences:#?}"
    );
}
