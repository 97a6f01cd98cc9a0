//! The disk cache in front of a store.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, SystemTime};

use dpk::store::{Package, Store, WritableStore};
use dpk::{Blob, Bytes, ErrorKind, Result};
use ghcr_client::{CachedStore, DiskCache, FolderStore};
use pollster::block_on;
use tempfile::TempDir;

use crate::fixture::{blob_path, commit, kind, live_sequence, new_folder_store, put_blob, tagged};

const KIB: u64 = 1 << 10;

struct Setup {
    scratch: TempDir,
    store: FolderStore,
    bytes: Bytes,
    blob: Blob,
}

impl Setup {
    fn new() -> Result<Self> {
        let (scratch, store) = new_folder_store()?;
        let bytes = Bytes::from_iter((0..1024 * KIB).map(|at| (at % 251) as u8));
        let blob = block_on(put_blob(&block_on(store.writer())?, Package::Obs, bytes.clone()))?;
        Ok(Self { scratch, store, bytes, blob })
    }

    fn folder(&self) -> PathBuf {
        self.scratch.path().join("cache")
    }

    /// Opens the cache as a new process would.
    fn cached(&self, capacity: u64) -> CachedStore<FolderStore, DiskCache> {
        CachedStore::new(self.store.clone(), DiskCache::new(self.folder()).capacity(capacity))
    }

    fn read(&self, store: &impl Store, range: Range<u64>) -> Result<()> {
        let bytes = block_on(store.read(Package::Obs, self.blob, range.clone()))?;
        assert!(bytes == self.bytes.slice(range.start as usize..range.end as usize));
        Ok(())
    }

    fn lose_the_blob(&self) {
        fs::remove_file(blob_path(&self.store, Package::Obs, self.blob.digest())).unwrap();
    }

    fn entries(&self) -> Vec<PathBuf> {
        let children = |folder: &Path| {
            Vec::from_iter(fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()))
        };
        children(&self.folder().join("ranges-v1"))
            .iter()
            .flat_map(|folder| children(folder))
            .collect()
    }

    fn disk_used(&self) -> u64 {
        self.entries().iter().map(|path| path.metadata().unwrap().len()).sum()
    }
}

#[test]
fn a_range_is_fetched_once_until_it_is_distrusted() -> Result<()> {
    let setup = Setup::new()?;
    setup.read(&setup.cached(u64::MAX), 5..900)?;
    setup.lose_the_blob();

    let cached = setup.cached(u64::MAX);
    setup.read(&cached, 5..900)?;
    assert_eq!(kind(setup.read(&cached, 5..901)), ErrorKind::NotFound);
    cached.distrust(Package::Obs, setup.blob);
    assert_eq!(kind(setup.read(&cached, 5..900)), ErrorKind::NotFound);
    Ok(())
}

#[test]
fn a_damaged_entry_is_fetched_again_and_mended() -> Result<()> {
    let setup = Setup::new()?;
    let cached = setup.cached(u64::MAX);
    setup.read(&cached, 0..20)?;
    let path = setup.entries().remove(0);
    let whole = fs::read(&path)?;
    setup.read(&cached, 20..40)?;
    let other = fs::read(setup.entries().iter().find(|other| **other != path).unwrap())?;

    let cuts = (0..whole.len()).map(|len| whole[..len].to_vec());
    let flips = (0..whole.len()).map(|at| [&whole[..at], &[!whole[at]], &whole[at + 1..]].concat());
    for damaged in cuts.chain(flips).chain([other, whole.repeat(2)]) {
        fs::write(&path, damaged)?;
        setup.read(&cached, 0..20)?;
        assert_eq!(fs::read(&path)?, whole);
    }
    Ok(())
}

#[test]
fn a_full_cache_drops_what_was_used_longest_ago() -> Result<()> {
    let setup = Setup::new()?;
    let cached = setup.cached(256 * KIB);
    let range = |number: u64| number * 8 * KIB..(number + 1) * 8 * KIB;
    for number in 1..100 {
        // A file's time is coarser than these steps, so each earlier entry is made a second older.
        for path in if number > 1 { setup.entries() } else { Vec::new() } {
            let file = fs::File::open(path)?;
            let time: SystemTime = file.metadata()?.modified()?;
            file.set_modified(time - Duration::from_secs(1))?;
        }
        setup.read(&cached, range(0))?;
        setup.read(&cached, range(number))?;
        assert!(setup.disk_used() <= 256 * KIB);
    }
    setup.read(&cached, 0..200 * KIB)?;
    setup.lose_the_blob();

    let is_kept = |range| setup.read(&cached, range).is_ok();
    assert!(is_kept(range(0)));
    assert!(is_kept(range(99)));
    assert!(is_kept(range(95)));
    assert!(!is_kept(range(1)));
    assert!(!is_kept(0..200 * KIB));
    Ok(())
}

#[test]
fn many_users_of_one_small_cache_all_read_right() -> Result<()> {
    let setup = Setup::new()?;
    thread::scope(|scope| {
        for user in 1..=6 {
            let cached = setup.cached(128 * KIB);
            let setup = &setup;
            scope.spawn(move || {
                for start in (0..150).map(|step| step * user % 40 * KIB) {
                    setup.read(&cached, start..start + 3 * KIB).unwrap();
                    if start == 17 * KIB {
                        cached.distrust(Package::Obs, setup.blob);
                    }
                }
            });
        }
    });
    assert!(setup.disk_used() <= 128 * KIB);
    Ok(())
}

#[test]
fn a_cache_that_cannot_be_written_changes_no_answer() -> Result<()> {
    let setup = Setup::new()?;
    fs::write(setup.folder(), "in the way")?;
    setup.read(&setup.cached(u64::MAX), 0..20)
}

#[test]
fn one_store_never_answers_for_another() -> Result<()> {
    let setup = Setup::new()?;
    setup.read(&setup.cached(u64::MAX), 0..20)?;
    let (_scratch, other) = new_folder_store()?;
    let other = CachedStore::new(other, DiskCache::new(setup.folder()));
    assert_eq!(kind(setup.read(&other, 0..20)), ErrorKind::NotFound);
    Ok(())
}

#[test]
fn a_manifest_is_kept_by_its_digest_and_not_by_a_tag_that_moves() -> Result<()> {
    let setup = Setup::new()?;
    let cached = setup.cached(u64::MAX);
    for number in 1..=2 {
        block_on(commit(&setup.store))?;
        assert_eq!(block_on(live_sequence(&cached))?, number);
    }
    let digest = block_on(tagged(&cached, Package::Root, "latest"))?.unwrap().into();
    let manifest = block_on(cached.manifest(Package::Root, &digest))?;
    fs::remove_dir_all(setup.store.path())?;
    assert!(manifest.is_some());
    assert!(block_on(cached.manifest(Package::Root, &digest))? == manifest);
    Ok(())
}
