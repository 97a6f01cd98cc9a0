//! A store that is either a folder or a registry.

use std::ffi::OsStr;
use std::fmt;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use dpk::manifest::Manifest;
use dpk::store::{Content, Package, Reference, Store, StoreWriter, WritableStore};
use dpk::{Blob, Bytes, Digest, Result, Tag};
use futures_util::FutureExt;

use crate::transport::Reqwest;
use crate::{Address, FolderStore, FolderWriter, RegistryBuilder, RegistryStore, RegistryWriter};

/// A folder or a registry, as a user chooses at run time.
///
/// ```
/// use ghcr_client::AnyStore;
///
/// let open = |location| AnyStore::open(location, |registry| registry.max_requests(16));
/// assert!(matches!(open("corpus")?, AnyStore::Folder(_)));
/// assert!(matches!(open("oci://registry.example/corpus")?, AnyStore::Registry(_)));
/// # Ok::<(), dpk::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum AnyStore {
    /// A corpus in a folder.
    Folder(FolderStore),
    /// A corpus in a registry.
    Registry(RegistryStore<Reqwest>),
}

/// The writer of an [`AnyStore`].
#[derive(Debug)]
#[non_exhaustive]
pub enum AnyWriter {
    /// The writer of a folder.
    Folder(FolderWriter),
    /// The writer of a registry.
    Registry(RegistryWriter<Reqwest>),
}

/// Evaluates the same expression for whichever variant this is.
macro_rules! forward {
    ($self:ident, $inner:ident => $work:expr) => {
        match $self {
            Self::Folder($inner) => $work,
            Self::Registry($inner) => $work,
        }
    };
}

impl AnyStore {
    /// Opens the registry at `location` if that is an [`Address`], and otherwise
    /// the folder. `configure` sets up the registry. Nothing is read yet.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](dpk::ErrorKind::InvalidArgument) for a malformed address.
    pub fn open(
        location: impl AsRef<OsStr>,
        configure: impl FnOnce(RegistryBuilder) -> RegistryBuilder,
    ) -> Result<Self> {
        let path = Path::new(&location);
        Ok(match Address::from_location(&path.to_string_lossy(), || path.exists())? {
            Some(address) => Self::Registry(configure(RegistryStore::builder(address)).build()),
            None => Self::Folder(FolderStore::new(path)),
        })
    }

    /// Returns a name for the store that does not depend on the current folder.
    pub fn full_name(&self) -> String {
        match self {
            Self::Folder(store) => {
                let path =
                    std::path::absolute(store.path()).unwrap_or_else(|_| store.path().into());
                path.components().as_path().display().to_string()
            }
            Self::Registry(store) => store.to_string(),
        }
    }
}

/// A registry's futures nest deeply. They are boxed as trait objects here, so that proving a query
/// `Send` stays well within the compiler's recursion limit however many wrappers the store is in.
macro_rules! forward_boxed {
    ($self:ident, $store:ident => $future:expr) => {
        match $self {
            Self::Folder($store) => $future.await,
            Self::Registry($store) => $future.boxed().await,
        }
    };
}

impl Store for AnyStore {
    async fn manifest(&self, package: Package, reference: &Reference) -> Result<Option<Bytes>> {
        forward_boxed!(self, store => store.manifest(package, reference))
    }

    async fn read(&self, package: Package, blob: Blob, range: Range<u64>) -> Result<Bytes> {
        forward_boxed!(self, store => store.read(package, blob, range))
    }

    async fn locate(&self, package: Package, blob: Blob) -> Result<Option<String>> {
        forward_boxed!(self, store => store.locate(package, blob))
    }

    async fn tags(&self, package: Package) -> Result<Vec<String>> {
        forward_boxed!(self, store => store.tags(package))
    }
}

dpk::impl_send_store!(AnyStore);

impl WritableStore for AnyStore {
    type Writer = AnyWriter;

    async fn writer(&self) -> Result<AnyWriter> {
        match self {
            Self::Folder(store) => store.writer().await.map(AnyWriter::Folder),
            Self::Registry(store) => store.writer().await.map(AnyWriter::Registry),
        }
    }
}

impl StoreWriter for AnyWriter {
    async fn put_blob(
        &self,
        package: Package,
        blob: Blob,
        content: Arc<dyn Content>,
    ) -> Result<()> {
        forward!(self, writer => writer.put_blob(package, blob, content).await)
    }

    async fn put_manifest(&self, package: Package, tag: &Tag, manifest: Bytes) -> Result<()> {
        forward!(self, writer => writer.put_manifest(package, tag, manifest).await)
    }

    async fn move_tag(
        &self,
        package: Package,
        tag: &Tag,
        from: Option<Digest>,
        to: Digest,
    ) -> Result<()> {
        forward!(self, writer => writer.move_tag(package, tag, from, to).await)
    }

    async fn append(
        &self,
        package: Package,
        previous: Option<Digest>,
        manifest: &Manifest,
    ) -> Result<()> {
        forward!(self, writer => writer.append(package, previous, manifest).await)
    }

    async fn catch_up(&self, package: Package) -> Result<Option<Bytes>> {
        forward!(self, writer => writer.catch_up(package).await)
    }
}

impl fmt::Display for AnyStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        forward!(self, store => store.fmt(f))
    }
}
