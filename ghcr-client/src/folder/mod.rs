//! A corpus in a folder. `spec/store.md` describes the layout and the order of writes.

mod disk;
mod live;
mod removal;
mod staging;
mod sweep;
mod writer;

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};

use dpk::store::{Package, Reference, Store, WritableStore};
use dpk::{Blob, Bytes, Result};

use self::disk::Disk;
pub use self::removal::{Removal, Removed};
use self::sweep::Sweep;
pub use self::writer::FolderWriter;
use crate::FolderReader;
use crate::layout::Layout;

/// A corpus in a folder, with one OCI image layout for each package.
///
/// Readers take no lock and create nothing, so any number of them can run beside the one writer.
/// A folder that does not exist reads as an empty store, and the first writer creates it. A kill or
/// a full disk at any moment leaves the last committed root whole.
///
/// The futures do their file I/O, and [`writer`](WritableStore::writer) its waiting, on the thread
/// that polls them.
///
/// ```
/// use dpk::store::{Package, Store};
/// use ghcr_client::FolderStore;
///
/// let store = FolderStore::new("no-such-folder");
/// let root = pollster::block_on(store.manifest(Package::Root, &dpk::Tag::latest().into()))?;
/// assert_eq!(root, None);
/// assert_eq!(format!("{store} has no root"), "no-such-folder has no root");
/// # Ok::<(), dpk::Error>(())
/// ```
#[derive(Clone)]
pub struct FolderStore(FolderReader);

impl FolderStore {
    /// Makes the store in the folder `path`. Nothing is read or created until it is used.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self(FolderReader::new(Disk, path))
    }

    /// Returns the folder, as it was given.
    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Returns what [`FolderWriter::remove`] would delete, and changes nothing.
    ///
    /// # Errors
    ///
    /// Fails as that does.
    pub fn would_remove(&self, removal: &Removal) -> Result<Removed> {
        Ok(Sweep::plan(self.layout(removal.package), removal)?.removed())
    }

    fn layout(&self, package: Package) -> &Layout {
        self.0.layout(package)
    }
}

impl fmt::Debug for FolderStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("FolderStore").field(&self.path()).finish()
    }
}

impl fmt::Display for FolderStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Store for FolderStore {
    async fn manifest(&self, package: Package, reference: &Reference) -> Result<Option<Bytes>> {
        self.0.manifest(package, reference).await
    }

    async fn read(&self, package: Package, blob: Blob, range: Range<u64>) -> Result<Bytes> {
        self.0.read(package, blob, range).await
    }

    async fn tags(&self, package: Package) -> Result<Vec<String>> {
        self.0.tags(package).await
    }
}

dpk::impl_send_store!(FolderStore);

impl WritableStore for FolderStore {
    type Writer = FolderWriter;

    /// Creates the folder if need be, and waits until no thread or process has a writer for it.
    ///
    /// A folder that is not a store yet, and holds other things, is refused as an
    /// [`InvalidArgument`](dpk::ErrorKind::InvalidArgument).
    async fn writer(&self) -> Result<FolderWriter> {
        FolderWriter::open(self.clone())
    }
}
