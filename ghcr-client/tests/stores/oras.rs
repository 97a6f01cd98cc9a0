//! The real `oras` on our folders.

use std::fs;
use std::path::Path;
use std::process::Command;

use dpk::store::{Package, Store};
use dpk::{Blob, Digest, Result};
use ghcr_client::FolderStore;
use pollster::block_on;

use crate::fixture::{
    SUFFIX_LIST, commit, live_sequence, new_folder_store, psl_tag, root_tag, segment_part,
    segment_tag, tagged,
};

/// Runs `oras` in `folder` with the words of `arguments`, and returns what it printed.
#[track_caller]
fn oras(folder: &Path, arguments: &str) -> String {
    let output = Command::new("oras").args(arguments.split(' ')).current_dir(folder).output();
    let output = output.expect("oras must be on PATH");
    assert!(
        output.status.success(),
        "oras {arguments}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[ignore = "needs oras"]
fn oras_reads_our_live_and_moving_tags() -> Result<()> {
    let (scratch, store) = new_folder_store()?;
    let folder = scratch.path();
    for _ in 1..=3 {
        block_on(commit(&store))?;
    }

    let tags = oras(folder, "repo tags --oci-layout corpus/root");
    assert_eq!(tags.lines().collect::<Vec<_>>(), ["latest", &root_tag(2), &root_tag(3)]);
    let latest = oras(folder, "manifest fetch --oci-layout corpus/root:latest");
    assert_eq!(
        block_on(tagged(&store, Package::Root, "latest"))?,
        Some(Digest::of(latest.as_bytes()))
    );

    oras(folder, &format!("pull --oci-layout corpus/obs:{} -o pulled", segment_tag(3)));
    oras(folder, &format!("pull --oci-layout corpus/ref:{} -o pulled", psl_tag()));
    assert!(fs::read_to_string(folder.join("pulled/part.000"))? == segment_part(3));
    assert_eq!(fs::read_to_string(folder.join("pulled/public_suffix_list.dat"))?, SUFFIX_LIST);
    Ok(())
}

#[test]
#[ignore = "needs oras"]
fn we_read_and_keep_the_tags_that_oras_adds() -> Result<()> {
    let (scratch, store) = new_folder_store()?;
    let folder = scratch.path();
    block_on(commit(&store))?;
    fs::write(folder.join("note.txt"), "a note")?;
    oras(folder, "push --oci-layout corpus/obs:note note.txt");
    oras(folder, "tag --oci-layout corpus/root:latest first");
    let note = oras(folder, "resolve --oci-layout corpus/obs:note").trim().parse()?;
    let first = block_on(tagged(&store, Package::Root, "latest"))?;

    for _ in 0..3 {
        assert_eq!(block_on(tagged(&store, Package::Obs, "note"))?, Some(note));
        assert_eq!(block_on(tagged(&store, Package::Root, "first"))?, first);
        assert_eq!(block_on(store.read(Package::Obs, Blob::of(b"a note"), 2..6))?, "note");
        block_on(commit(&store))?;
    }
    let tags = oras(folder, "repo tags --oci-layout corpus/obs");
    assert_eq!(tags.lines().collect::<Vec<_>>(), [&segment_tag(3), &segment_tag(4), "note"]);
    Ok(())
}

#[test]
#[ignore = "needs oras"]
fn a_folder_that_oras_made_is_a_store() -> Result<()> {
    let (scratch, store) = new_folder_store()?;
    block_on(commit(&store))?;
    oras(
        scratch.path(),
        "cp --from-oci-layout corpus/root:latest --to-oci-layout copy/root:latest",
    );

    let copy = FolderStore::new(scratch.path().join("copy"));
    assert_eq!(block_on(live_sequence(&copy))?, 1);
    assert_eq!(block_on(commit(&copy))?, 2);
    Ok(())
}
