//! What only a folder can meet: wrong paths, leftovers and damaged files.

use std::fs;

use dpk::store::{Package, Store, WritableStore};
use dpk::{Blob, Digest, ErrorKind, Result};
use ghcr_client::FolderStore;
use pollster::block_on;

use crate::fixture::{
    blob_path, index_path, kind, new_folder_store, put_blob, put_manifest, tagged,
};

#[test]
fn readers_create_nothing() -> Result<()> {
    let (_scratch, store) = new_folder_store()?;
    assert_eq!(block_on(tagged(&store, Package::Root, "latest"))?, None);
    assert!(block_on(store.tags(Package::Root))?.is_empty());
    assert!(block_on(store.read(Package::Obs, Blob::of(b"{}"), 0..2)).is_err());
    assert!(!store.path().exists());
    Ok(())
}

#[cfg(unix)]
#[test]
fn a_file_is_no_store() -> Result<()> {
    let (_scratch, store) = new_folder_store()?;
    fs::write(store.path(), "example.com\n")?;
    for error in [
        block_on(tagged(&store, Package::Root, "latest")).unwrap_err(),
        block_on(store.tags(Package::Root)).unwrap_err(),
        block_on(store.writer()).unwrap_err(),
    ] {
        assert_eq!(error.kind(), ErrorKind::NotFound);
        assert_eq!(error.to_string(), format!("{store} is a file, not a folder"));
    }
    Ok(())
}

#[test]
fn an_empty_path_is_not_written_to() {
    assert_eq!(kind(block_on(FolderStore::new("").writer())), ErrorKind::InvalidArgument);
}

#[test]
fn a_folder_with_another_use_is_left_alone() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    fs::create_dir(scratch.path().join("root"))?;
    let error = block_on(FolderStore::new(scratch.path()).writer()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidArgument);
    assert!(error.to_string().contains(r#"already holds "root""#), "{error}");
    assert_eq!(fs::read_dir(scratch.path())?.count(), 1);
    Ok(())
}

#[test]
fn a_store_may_start_among_hidden_files_and_gain_others() -> Result<()> {
    let (_scratch, store) = new_folder_store()?;
    fs::create_dir_all(store.path().join("lost+found"))?;
    fs::write(store.path().join(".gitignore"), "*\n")?;
    block_on(put_blob(&block_on(store.writer())?, Package::Obs, "DPK1"))?;

    fs::write(store.path().join("README"), "")?;
    // A copy that leaves out hidden files would lack the lock.
    fs::remove_file(store.path().join(".dpk-lock"))?;
    assert!(block_on(store.writer()).is_ok());
    Ok(())
}

#[test]
fn the_files_are_those_of_the_spec() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let store = FolderStore::new(scratch.path().join("several/new/folders"));
    block_on(put_manifest(&block_on(store.writer())?, Package::Obs, "a", "{}"))?;

    let hex = "44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a";
    let read = |path: &str| fs::read_to_string(store.path().join("obs").join(path));
    assert_eq!(read("oci-layout")?, r#"{"imageLayoutVersion":"1.0.0"}"#);
    assert_eq!(read(&format!("blobs/sha256/{hex}"))?, "{}");
    assert_eq!(read("tags/a")?, format!("sha256:{hex}\n"));
    assert_eq!(
        read("index.json")?,
        r#"{"mediaType":"application/vnd.oci.image.index.v1+json","schemaVersion":2,"manifests":[]}"#
    );
    Ok(())
}

#[test]
fn nothing_stays_staged() -> Result<()> {
    let (_scratch, store) = new_folder_store()?;
    let staging = store.path().join(".dpk-staging");
    drop(block_on(store.writer())?);
    fs::write(staging.join("0"), "half a blob")?;

    let writer = block_on(store.writer())?;
    assert_eq!(fs::read_dir(&staging)?.count(), 0);

    fs::create_dir_all(blob_path(&store, Package::Obs, Digest::of(b"DPK1")).join("in the way"))?;
    assert_eq!(kind(block_on(put_blob(&writer, Package::Obs, "DPK1"))), ErrorKind::Io);
    assert_eq!(fs::read_dir(&staging)?.count(), 0);
    Ok(())
}

#[test]
fn putting_again_repairs_a_blob() -> Result<()> {
    let (_scratch, store) = new_folder_store()?;
    let writer = block_on(store.writer())?;
    let blob = block_on(put_blob(&writer, Package::Obs, "DPK1"))?;
    for damaged in ["", "DPK", "DPK2", "DPK1 and more"] {
        fs::write(blob_path(&store, Package::Obs, blob.digest()), damaged)?;
        block_on(put_blob(&writer, Package::Obs, "DPK1"))?;
        assert_eq!(block_on(store.read(Package::Obs, blob, 0..4))?, "DPK1");
    }
    Ok(())
}

#[test]
fn a_damaged_manifest_is_an_error_until_it_is_put_again() -> Result<()> {
    let (_scratch, store) = new_folder_store()?;
    let writer = block_on(store.writer())?;
    let digest = block_on(put_manifest(&writer, Package::Obs, "a", "[1]"))?;
    let path = blob_path(&store, Package::Obs, digest);

    for (damaged, expected) in [
        (Some(b"[2]".to_vec()), ErrorKind::Corrupt),
        (Some(vec![0; (4 << 20) + 1]), ErrorKind::Limit),
        (None, ErrorKind::Corrupt),
    ] {
        damaged.map_or_else(|| fs::remove_file(&path), |bytes| fs::write(&path, bytes))?;
        let error = block_on(tagged(&store, Package::Obs, "a")).unwrap_err();
        assert_eq!(error.kind(), expected);
        assert!(error.to_string().contains(&digest.sha256().to_string()), "{error}");

        block_on(put_manifest(&writer, Package::Obs, "a", "[1]"))?;
        assert_eq!(block_on(tagged(&store, Package::Obs, "a"))?, Some(digest));
    }
    Ok(())
}

#[test]
fn a_damaged_tag_or_index_is_an_error_that_names_the_file() -> Result<()> {
    let (_scratch, store) = new_folder_store()?;
    block_on(put_manifest(&block_on(store.writer())?, Package::Obs, "a", "{}"))?;
    let tag_path = store.path().join("obs").join("tags").join("a");

    for path in [tag_path, index_path(&store, Package::Obs)] {
        let sound = fs::read(&path)?;
        for cut in 0..sound.trim_ascii_end().len() {
            fs::write(&path, &sound[..cut])?;
            let error = block_on(tagged(&store, Package::Obs, "a")).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Corrupt);
            assert!(error.to_string().starts_with(&path.display().to_string()), "{error}");
        }
        fs::write(&path, sound)?;
    }
    Ok(())
}
