use std::fs::File;
use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread;

use dpk::store::{Content, Package, StoreWriter};
use dpk::{Blob, Bytes, Digest, Error, ErrorKind, Quoted, Result, Tag};

use super::FolderStore;
use super::disk;
use super::index::Index;
use super::layout::{Layout, MAX_INDEX_SIZE};
use super::live::LiveTags;
use super::staging::{LOCK_FILE, Staging};
use crate::contract;

const LAYOUT_MARKER: &[u8] = br#"{"imageLayoutVersion":"1.0.0"}"#;

/// The right to add to a [`FolderStore`]. Other writers wait until it is dropped.
///
/// Putting a blob or manifest again repairs it if its file is damaged.
#[derive(Debug)]
pub struct FolderWriter {
    store: FolderStore,
    staging: Staging,
    /// Keeps threads that share this writer from acting on what another is about to change.
    turn: Mutex<()>,
}

impl FolderWriter {
    pub(super) fn open(store: FolderStore) -> Result<Self> {
        check_store_or_empty(&store)?;
        disk::create_folders(&[store.path()])?;
        Ok(Self { staging: Staging::acquire(store.path())?, store, turn: Mutex::default() })
    }

    fn take_turn(&self) -> MutexGuard<'_, ()> {
        // What it guards is on disk, where a panic does no more harm than a kill.
        self.turn.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The layout of `package`, with whatever it lacked created.
    fn complete_layout(&self, package: Package) -> Result<&Layout> {
        let _turn = self.take_turn();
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
            // Its writer may have been killed between the rename and the sync.
            return disk::sync_name(&path);
        }
        self.staging.write_with(&path, |file| copy(blob, content, file))
    }

    fn write_index(&self, layout: &Layout, index: &Index) -> Result<()> {
        let json = index.to_json();
        if json.len() as u64 > MAX_INDEX_SIZE {
            return Err(disk::too_large(&layout.index_path(), MAX_INDEX_SIZE));
        }
        self.staging.write(&layout.index_path(), &json)
    }

    /// Lists the `live` tags in every package but `root`, whose index is the commit point.
    fn list_beside_root(&self, live: &LiveTags) -> Result<()> {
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
        self.write_blob(self.complete_layout(package)?, blob, &*content)
    }

    async fn put_manifest(&self, package: Package, tag: &Tag, manifest: Bytes) -> Result<()> {
        let blob = contract::manifest_blob(&manifest)?;
        let layout = self.complete_layout(package)?;
        let _turn = self.take_turn();
        let held = layout.resolve(tag)?;
        contract::check_write_once(tag, held, blob.digest())
            .map_err(|error| layout.blame(error))?;

        self.write_blob(layout, blob, &manifest)?;
        let path = layout.tag_path(tag);
        match held {
            Some(_) => disk::sync_name(&path),
            None => self.staging.write(&path, format!("{}\n", blob.digest()).as_bytes()),
        }
    }

    async fn move_tag(
        &self,
        package: Package,
        tag: &Tag,
        from: Option<Digest>,
        to: Digest,
    ) -> Result<()> {
        let layout = self.store.layout(package);
        let _turn = self.take_turn();
        contract::check_unmoved(tag, layout.resolve(tag)?, from)
            .map_err(|error| layout.blame(error))?;
        let manifest = layout.manifest(to)?;
        let manifest = manifest.ok_or_else(|| layout.blame(contract::missing_manifest(tag, to)))?;

        let mut index = Index::clone(&*layout.index()?);
        if package == Package::Root && *tag == Tag::latest() {
            // The old root's tags stay listed, since it is live until the last rename.
            let live = LiveTags::of(&self.store, from.into_iter().chain([to]))?;
            self.list_beside_root(&live)?;
            live.refresh(package, layout, &mut index)?;
        }
        index.set(tag, Blob::new(to, manifest.len() as u64));
        self.write_index(layout, &index)
    }
}

/// Keeps a mistyped path from scattering packages over a folder that has another use.
fn check_store_or_empty(store: &FolderStore) -> Result<()> {
    if store.path().as_os_str().is_empty() {
        return Err(Error::new(ErrorKind::InvalidArgument, "the store's path is empty"));
    }
    // Listed first: a writer that starts meanwhile creates the lock file before anything else.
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
    if blob.size() < 1 << 20 {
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
