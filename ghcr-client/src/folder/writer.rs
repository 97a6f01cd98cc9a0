//! Changing a corpus in a folder.

use std::fs::File;
use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread;

use dpk::manifest::Manifest;
use dpk::store::{Content, Package, Store, StoreWriter};
use dpk::{Blob, Bytes, Digest, Error, ErrorKind, Quoted, Result, Tag};

use super::FolderStore;
use super::disk;
use super::live::LiveTags;
use super::removal::{Removal, Removed};
use super::staging::{LOCK_FILE, Staging};
use super::sweep::{Sweep, delete_all};
use crate::contract;
use crate::layout::{Index, Layout, MAX_INDEX_SIZE, too_large};

const LAYOUT_MARKER: &[u8] = br#"{"imageLayoutVersion":"1.0.0"}"#;

/// A blob of at least this size is written on a second thread while it is hashed.
const MIN_THREADED_COPY_BYTES: u64 = 1 << 20;

/// The right to change a [`FolderStore`]. Other writers wait until it is dropped.
///
/// Putting a blob or manifest again repairs it if its file is damaged. Putting a pack's manifest under a
/// tag that holds its [stub](Manifest::stands_for) brings the pack back.
#[derive(Debug)]
pub struct FolderWriter {
    store: FolderStore,
    staging: Staging,
    /// Keeps threads that share this writer from acting on what another is about to change.
    thread_lock: Mutex<()>,
}

impl FolderWriter {
    pub(super) fn open(store: FolderStore) -> Result<Self> {
        check_store_or_empty(&store)?;
        disk::create_folders(&[store.path()])?;
        Ok(Self { staging: Staging::acquire(store.path())?, store, thread_lock: Mutex::default() })
    }

    /// Carries out `removal`: first the tags change, then manifests are deleted, and last their layers.
    /// If that is cut short, any later removal from the package deletes the files that were left.
    ///
    /// # Errors
    ///
    /// Fails with [`Corrupt`](ErrorKind::Corrupt) if a tag or manifest that stays is damaged, since it
    /// may refer to anything. Nothing has been changed then.
    pub fn remove(&self, removal: &Removal) -> Result<Removed> {
        let layout = self.store.layout(removal.package);
        let _guard = self.lock_threads();
        let sweep = Sweep::plan(layout, removal)?;

        let before = layout.index()?;
        let mut index = Index::clone(&before);
        let mut tag_files = Vec::new();
        for (tag, replacement) in &removal.tags {
            index.remove(tag);
            match replacement {
                Some(manifest) => self.write_tagged(layout, tag, &manifest.to_bytes())?,
                None => tag_files.push(layout.tag_path(tag)),
            }
        }
        if index != *before {
            self.write_index(layout, &index)?;
        }
        tag_files.retain(|path| path.exists());
        delete_all(&tag_files)?;
        sweep.delete()?;
        Ok(sweep.removed())
    }

    fn lock_threads(&self) -> MutexGuard<'_, ()> {
        // What the lock guards is on disk, where a panic does no more harm than a kill.
        self.thread_lock.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Creates whatever the layout of `package` lacks, and returns that layout.
    fn create_layout(&self, package: Package) -> Result<&Layout> {
        let _guard = self.lock_threads();
        let layout = self.store.layout(package);
        disk::create_folders(&[&layout.blobs_folder(), &layout.tags_folder()])?;
        if !disk::exists(&layout.index_path())? {
            self.write_index(layout, &Index::default())?;
        }
        if !disk::exists(&layout.marker_path())? {
            self.staging.write(&layout.marker_path(), LAYOUT_MARKER)?;
        }
        Ok(layout)
    }

    fn write_blob(&self, layout: &Layout, blob: Blob, content: &dyn Content) -> Result<()> {
        let path = layout.blob_path(blob.digest());
        if layout.has(blob) {
            // The blob's writer may have been killed between the rename and the sync.
            return disk::sync_name(&path);
        }
        self.staging.write_with(&path, |file| copy(blob, content, file))
    }

    /// Stores `manifest`, and makes the file of `tag` hold it whatever it held before.
    fn write_tagged(&self, layout: &Layout, tag: &Tag, manifest: &Bytes) -> Result<()> {
        let blob = Blob::of(manifest);
        disk::create_folders(&[&layout.tags_folder()])?;
        self.write_blob(layout, blob, manifest)?;
        self.staging.write(&layout.tag_path(tag), format!("{}\n", blob.digest()).as_bytes())
    }

    fn write_index(&self, layout: &Layout, index: &Index) -> Result<()> {
        let json = index.to_json();
        if json.len() as u64 > MAX_INDEX_SIZE {
            return Err(too_large(&layout.index_path(), MAX_INDEX_SIZE));
        }
        self.staging.write(&layout.index_path(), &json)
    }

    /// Lists the `live` tags in every package but `root`, whose index is the commit point.
    fn refresh_other_indexes(&self, live: &LiveTags) -> Result<()> {
        for &package in Package::ALL.iter().filter(|&&package| package != Package::Root) {
            let layout = self.store.layout(package);
            let before = layout.index()?;
            let mut index = Index::clone(&before);
            live.refresh(package, layout, &mut index)?;
            if index != *before {
                self.write_index(layout, &index)?;
            }
        }
        Ok(())
    }
}

impl StoreWriter for FolderWriter {
    async fn put_blob(
        &self,
        package: Package,
        blob: Blob,
        content: Arc<dyn Content>,
    ) -> Result<()> {
        self.write_blob(self.create_layout(package)?, blob, &*content)
    }

    async fn put_manifest(&self, package: Package, tag: &Tag, manifest: Bytes) -> Result<()> {
        let blob = contract::manifest_blob(&manifest)?;
        let layout = self.create_layout(package)?;
        let _guard = self.lock_threads();
        let Some(held) = layout.resolve(tag)? else {
            return self.write_tagged(layout, tag, &manifest);
        };
        if held != blob.digest() && is_stub_of(layout, held, &manifest)? {
            self.write_tagged(layout, tag, &manifest)?;
            let mut index = Index::clone(&*layout.index()?);
            index.remove(tag);
            return self.write_index(layout, &index);
        }
        contract::check_write_once(tag, Some(held), blob.digest())
            .map_err(|error| layout.error_in_package(error))?;
        self.write_blob(layout, blob, &manifest)?;
        disk::sync_name(&layout.tag_path(tag))
    }

    async fn move_tag(
        &self,
        package: Package,
        tag: &Tag,
        from: Option<Digest>,
        to: Digest,
    ) -> Result<()> {
        let layout = self.store.layout(package);
        let _guard = self.lock_threads();
        contract::check_unmoved(tag, layout.resolve(tag)?, from)
            .map_err(|error| layout.error_in_package(error))?;
        let manifest = layout.manifest(to)?;
        let manifest =
            manifest.ok_or_else(|| layout.error_in_package(contract::missing_manifest(tag, to)))?;

        let mut index = Index::clone(&*layout.index()?);
        if package == Package::Root && *tag == Tag::latest() {
            // The old root's tags stay listed, since it is live until the last rename.
            let live = LiveTags::of(&self.store, from.into_iter().chain([to]))?;
            self.refresh_other_indexes(&live)?;
            live.refresh(package, layout, &mut index)?;
        }
        index.set(tag, Blob::new(to, manifest.len() as u64));
        self.write_index(layout, &index)
    }

    async fn catch_up(&self, package: Package) -> Result<Option<Bytes>> {
        self.store.manifest(package, &Tag::latest().into()).await
    }
}

/// Whether the stored manifest `held` is a stub of the pack that `manifest` is, or stands for.
fn is_stub_of(layout: &Layout, held: Digest, manifest: &[u8]) -> Result<bool> {
    let stands_for = |bytes: &[u8]| Manifest::parse(bytes).ok()?.stands_for();
    let pack = stands_for(manifest).unwrap_or_else(|| Digest::of(manifest));
    Ok(layout.manifest(held)?.is_some_and(|held| stands_for(&held) == Some(pack)))
}

/// Keeps a mistyped path from scattering packages over a folder that has another use.
fn check_store_or_empty(store: &FolderStore) -> Result<()> {
    if store.path().as_os_str().is_empty() {
        return Err(Error::new(ErrorKind::InvalidArgument, "the store's path is empty"));
    }
    // The folder is listed before the lock file is looked for. A writer that starts in between
    // creates that file before anything else, so its files are never taken for a stranger's.
    let names = disk::list(store.path())?;
    let is_store = store.path().join(LOCK_FILE).exists()
        || Package::ALL.iter().any(|&package| store.layout(package).marker_path().exists());
    match names.iter().filter(|&name| name != "lost+found").min() {
        Some(name) if !is_store => Err(Error::new(
            ErrorKind::InvalidArgument,
            format_args!(
                "{store} is not a store, and already holds {}: choose a new or empty folder",
                Quoted(name.as_encoded_bytes())
            ),
        )),
        _ => Ok(()),
    }
}

/// Writes `content` on a second thread while this one hashes it, if it is large enough to gain.
fn copy(blob: Blob, content: &dyn Content, file: &mut File) -> Result<()> {
    if blob.size() < MIN_THREADED_COPY_BYTES {
        return contract::copy_blob(blob, content, |piece| Ok(file.write_all(&piece)?));
    }
    thread::scope(|scope| {
        let (queue, pieces) = mpsc::sync_channel::<Bytes>(16);
        let write = move || pieces.iter().try_for_each(|piece| file.write_all(&piece));
        let writer = thread::Builder::new().spawn_scoped(scope, write)?;
        // The queue closes only if the writer failed, whose error then comes first.
        let send = move |piece| queue.send(piece).map_err(|error| io::Error::other(error).into());
        let checked = contract::copy_blob(blob, content, send);
        writer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        checked
    })
}
