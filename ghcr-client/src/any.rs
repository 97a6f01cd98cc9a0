use std::ffi::OsStr;
use std::fmt;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use dpk::store::{Content, Package, Reference, Store, StoreWriter, WritableStore};
use dpk::{Blob, Bytes, Digest, Error, ErrorKind, Result, Tag};
use futures_util::FutureExt;

use crate::transport::Reqwest;
use crate::{FolderStore, FolderWriter, RegistryBuilder, RegistryStore, RegistryWriter};

/// A folder or a registry, as a user chooses at run time.
///
/// ```
/// use ghcr_client::AnyStore;
///
/// let open = |place| AnyStore::open(place, |registry| registry.max_requests(16));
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

/// The right to add to an [`AnyStore`].
#[derive(Debug)]
#[non_exhaustive]
pub enum AnyWriter {
    /// To a folder.
    Folder(FolderWriter),
    /// To a registry.
    Registry(RegistryWriter<Reqwest>),
}

macro_rules! either {
    ($self:ident, $inner:ident => $work:expr) => {
        match $self {
            Self::Folder($inner) => $work,
            Self::Registry($inner) => $work,
        }
    };
}

impl AnyStore {
    /// The registry at `place` if that is an [`Address`](crate::Address), set up by `configure`;
    /// otherwise the folder. Nothing is read yet.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](ErrorKind::InvalidArgument) for a malformed address.
    pub fn open(
        place: impl AsRef<OsStr>,
        configure: impl FnOnce(RegistryBuilder) -> RegistryBuilder,
    ) -> Result<Self> {
        let path = Path::new(&place);
        let text = place.as_ref().to_string_lossy();
        if text.contains("://") {
            return Ok(Self::Registry(configure(RegistryStore::builder(text.parse()?)).build()));
        } else if starts_with_host(&text) && !path.exists() {
            // The text is not repeated: it may hold a password.
            let advice = "the store looks like a registry without its scheme; write oci:// before \
                it, http:// for one without TLS, or ./ for a folder";
            return Err(Error::new(ErrorKind::InvalidArgument, advice));
        }
        Ok(Self::Folder(FolderStore::new(path)))
    }

    /// A name for it that does not depend on the current folder.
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

/// A name with a dot is as likely a folder, but nobody means one by these.
fn starts_with_host(text: &str) -> bool {
    let first = text.split(['/', '\\']).next().unwrap_or_default().to_ascii_lowercase();
    let is_drive = first.len() == 2 && first.ends_with(':');
    (first.contains(':') && !is_drive) || ["ghcr.io", "docker.io", "localhost"].contains(&&*first)
}

/// A registry's futures nest deeply. They are boxed as trait objects here, so that proving a query
/// `Send` stays well within the compiler's recursion limit however many wrappers the store is in.
macro_rules! either_flat {
    ($self:ident, $store:ident => $future:expr) => {
        match $self {
            Self::Folder($store) => $future.await,
            Self::Registry($store) => $future.boxed().await,
        }
    };
}

impl Store for AnyStore {
    async fn manifest(&self, package: Package, reference: &Reference) -> Result<Option<Bytes>> {
        either_flat!(self, store => store.manifest(package, reference))
    }

    async fn read(&self, package: Package, blob: Blob, range: Range<u64>) -> Result<Bytes> {
        either_flat!(self, store => store.read(package, blob, range))
    }

    async fn locate(&self, package: Package, blob: Blob) -> Result<Option<String>> {
        either_flat!(self, store => store.locate(package, blob))
    }

    async fn tags(&self, package: Package) -> Result<Vec<String>> {
        either_flat!(self, store => store.tags(package))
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
        either!(self, writer => writer.put_blob(package, blob, content).await)
    }

    async fn put_manifest(&self, package: Package, tag: &Tag, manifest: Bytes) -> Result<()> {
        either!(self, writer => writer.put_manifest(package, tag, manifest).await)
    }

    async fn move_tag(
        &self,
        package: Package,
        tag: &Tag,
        from: Option<Digest>,
        to: Digest,
    ) -> Result<()> {
        either!(self, writer => writer.move_tag(package, tag, from, to).await)
    }
}

impl fmt::Display for AnyStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        either!(self, store => store.fmt(f))
    }
}
