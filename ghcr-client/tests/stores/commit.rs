//! What moving the root does to each package's `index.json`.

use std::fs;

use dpk::store::{Package, StoreWriter, WritableStore};
use dpk::{Result, Tag};
use ghcr_client::FolderStore;
use pollster::block_on;
use serde_json::json;

use crate::fixture::{
    TAG_ANNOTATION, blob_path, commit, index_path, live_sequence, new_folder_store, psl_tag,
    put_manifest, read_index, root_tag, segment_tag, sorted_tags, tagged,
};

/// Returns the tags in the index of `package`, sorted.
fn listed(store: &FolderStore, package: Package) -> Vec<String> {
    let index = read_index(store, package);
    let descriptors = index["manifests"].as_array().unwrap().iter();
    let tags =
        descriptors.filter_map(|descriptor| descriptor["annotations"][TAG_ANNOTATION].as_str());
    let mut tags: Vec<_> = tags.map(str::to_owned).collect();
    tags.sort();
    tags
}

#[test]
fn only_the_tags_of_the_last_two_roots_are_listed() -> Result<()> {
    let (_scratch, store) = new_folder_store()?;
    for _ in 1..=4 {
        block_on(commit(&store))?;
    }
    assert_eq!(listed(&store, Package::Root), ["latest".into(), root_tag(3), root_tag(4)]);
    assert_eq!(listed(&store, Package::Obs), [3, 4].map(segment_tag));
    assert_eq!(listed(&store, Package::Ref), [psl_tag()]);
    assert!(!store.path().join("names").exists());

    assert_eq!(block_on(sorted_tags(&store, Package::Obs))?, [1, 2, 3, 4].map(segment_tag));
    assert!(block_on(tagged(&store, Package::Obs, &segment_tag(1)))?.is_some());
    Ok(())
}

#[test]
fn moving_tags_stay_listed() -> Result<()> {
    let (_scratch, store) = new_folder_store()?;
    let writer = block_on(store.writer())?;
    let state = block_on(put_manifest(&writer, Package::State, "state-20261026", "{}"))?;
    block_on(writer.move_tag(Package::State, &Tag::latest(), None, state))?;
    drop(writer);

    block_on(commit(&store))?;
    assert_eq!(listed(&store, Package::State), ["latest"]);
    Ok(())
}

#[test]
fn what_other_tools_list_is_kept_as_it_is() -> Result<()> {
    let (_scratch, store) = new_folder_store()?;
    block_on(commit(&store))?;
    let other = block_on(put_manifest(&block_on(store.writer())?, Package::Obs, "other", "{}"))?;

    let foreign = [
        json!({"digest": other, "size": 2, "platform": {"os": "linux"}}),
        json!({"digest": "sha512:00", "size": 2, "annotations": {TAG_ANNOTATION: "../Odd"}}),
        json!({"digest": other, "size": 2, "annotations": {TAG_ANNOTATION: "mine", "a": "b"}}),
        json!({"digest": other, "size": 2, "annotations": {TAG_ANNOTATION: segment_tag(1)}}),
    ];
    let index = json!({"schemaVersion": 2, "manifests": foreign, "annotations": {"c": "d"}});
    fs::write(index_path(&store, Package::Obs), index.to_string())?;
    block_on(put_manifest(&block_on(store.writer())?, Package::Obs, "mine", "{}"))?;
    for _ in 2..=4 {
        block_on(commit(&store))?;
    }

    let index = read_index(&store, Package::Obs);
    assert_eq!(index["manifests"].as_array().unwrap()[..4], foreign);
    assert_eq!(index["annotations"]["c"], "d");
    assert_eq!(block_on(tagged(&store, Package::Obs, "mine"))?, Some(other));
    assert_eq!(block_on(tagged(&store, Package::Obs, &segment_tag(1)))?, Some(other));
    assert_eq!(block_on(sorted_tags(&store, Package::Obs))?[0], "../Odd");
    Ok(())
}

#[test]
fn a_null_list_is_an_empty_one() -> Result<()> {
    let (_scratch, store) = new_folder_store()?;
    block_on(commit(&store))?;
    fs::write(index_path(&store, Package::Obs), r#"{"schemaVersion":2,"manifests":null}"#)?;
    block_on(commit(&store))?;
    assert_eq!(listed(&store, Package::Obs), [1, 2].map(segment_tag));
    Ok(())
}

#[test]
fn the_root_moves_last() -> Result<()> {
    let (_scratch, store) = new_folder_store()?;
    block_on(commit(&store))?;
    // Block the index of a package that only the refresh of the indexes looks at.
    fs::create_dir_all(index_path(&store, Package::Dumps))?;

    assert!(block_on(commit(&store)).is_err());
    assert_eq!(block_on(live_sequence(&store))?, 1);
    assert_eq!(listed(&store, Package::Obs), [1, 2].map(segment_tag));
    Ok(())
}

#[test]
fn the_root_can_move_away_from_damage() -> Result<()> {
    let (_scratch, store) = new_folder_store()?;
    block_on(commit(&store))?;
    let sound = block_on(tagged(&store, Package::Root, "latest"))?.unwrap();
    block_on(commit(&store))?;
    let damaged = block_on(tagged(&store, Package::Root, "latest"))?.unwrap();
    fs::write(blob_path(&store, Package::Root, damaged), "")?;
    fs::write(store.path().join("obs/tags").join(segment_tag(2)), "")?;

    let writer = block_on(store.writer())?;
    block_on(writer.move_tag(Package::Root, &Tag::latest(), Some(damaged), sound))?;
    assert_eq!(block_on(live_sequence(&store))?, 1);
    assert_eq!(listed(&store, Package::Root), ["latest".into(), root_tag(1)]);
    Ok(())
}
