//! A guard against a latest root that goes back.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use dpk::manifest::Manifest;
use dpk::store::{Content, Package, Reference, SendStore, Store, StoreWriter, WritableStore};
use dpk::{Blob, Bytes, Digest, Error, Result, RootFault, Sha256, Tag};

use crate::counter::Counter;

/// A store whose latest root may never go back, as it would behind a stale proxy or a replay.
///
/// It remembers the highest root number that it has seen in a file, which outlasts the process, and
/// refuses a lower one as [`Stale`](RootFault::Stale). A rollback is a new root, and so passes; a
/// past root may still be asked for by digest or by its own tag. Writing the first root of an empty
/// store starts the count afresh. If the file cannot be written, nothing new is remembered.
///
/// ```
/// use ghcr_client::{ForwardOnly, RegistryStore};
///
/// # #[cfg(feature = "reqwest")] {
/// let store = RegistryStore::public();
/// let store = ForwardOnly::new(store.clone(), "/var/lib/dpk", store.address());
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct ForwardOnly<S> {
    inner: S,
    file: PathBuf,
}

impl<S> ForwardOnly<S> {
    /// Guards `store`. What has been seen is kept in `folder`, under a `name` that no other store
    /// may have.
    pub fn new(store: S, folder: impl AsRef<Path>, name: impl fmt::Display) -> Self {
        let name = Sha256::of(name.to_string().as_bytes());
        Self { inner: store, file: folder.as_ref().join(format!("root-{name}")) }
    }

    /// Returns the store that is guarded.
    pub fn inner(&self) -> &S {
        &self.inner
    }

    /// Forgets what was seen, for a store that was restored or replaced on purpose.
    ///
    /// # Errors
    ///
    /// [`Io`](dpk::ErrorKind::Io) if the file is there and cannot be removed.
    pub fn reset(&self) -> Result<()> {
        match std::fs::remove_file(&self.file) {
            Err(error) if self.file.exists() => {
                Err(Error::from(error).context(self.file.display()))
            }
            _ => Ok(()),
        }
    }

    /// Awaits `fetch`, which asks the inner store for a manifest, and refuses a latest root that
    /// has gone back.
    async fn guard(
        &self,
        package: Package,
        reference: &Reference,
        fetch: impl Future<Output = Result<Option<Bytes>>>,
    ) -> Result<Option<Bytes>> {
        if !matches!(reference, Reference::Tag(tag) if is_latest_root(package, tag)) {
            return fetch.await;
        }
        // The file is read first, because another process may see a newer root while this request
        // is under way.
        let highest = Counter::peek(&self.file).ok().flatten().unwrap_or(0);
        let manifest = fetch.await?;
        if let Some(manifest) = &manifest {
            self.check_and_remember(manifest, highest)?;
        }
        Ok(manifest)
    }

    fn check_and_remember(&self, manifest: &[u8], highest: u64) -> Result<()> {
        // Bytes that are not a root manifest are left for the reader to refuse.
        let Ok(seq) = Manifest::parse(manifest).and_then(|manifest| manifest.root_seq()) else {
            return Ok(());
        };
        if seq < highest {
            let message = format_args!(
                "the latest root is number {seq}, but number {highest} has been seen there. If the \
                 store was restored or replaced on purpose, reset the trust in it or delete {}",
                self.file.display()
            );
            return Err(Error::new(RootFault::Stale, message));
        }
        if seq > highest {
            // A reader that cannot write the file must still get its answer.
            self.remember(seq).ok();
        }
        Ok(())
    }

    fn remember(&self, seq: u64) -> std::io::Result<()> {
        let mut counter = Counter::lock(&self.file)?;
        let highest = counter.get()?.unwrap_or(0);
        counter.set(highest.max(seq))
    }
}

fn is_latest_root(package: Package, tag: &Tag) -> bool {
    package == Package::Root && *tag == Tag::latest()
}

impl<S: Store> Store for ForwardOnly<S> {
    async fn manifest(&self, package: Package, reference: &Reference) -> Result<Option<Bytes>> {
        let fetch = async { self.inner.manifest(package, reference).await };
        self.guard(package, reference, fetch).await
    }

    async fn read(&self, package: Package, blob: Blob, range: Range<u64>) -> Result<Bytes> {
        self.inner.read(package, blob, range).await
    }

    async fn locate(&self, package: Package, blob: Blob) -> Result<Option<String>> {
        self.inner.locate(package, blob).await
    }

    async fn tags(&self, package: Package) -> Result<Vec<String>> {
        self.inner.tags(package).await
    }

    fn distrust(&self, package: Package, blob: Blob) {
        self.inner.distrust(package, blob);
    }
}

impl<S: SendStore> SendStore for ForwardOnly<S> {
    async fn manifest_send(
        &self,
        package: Package,
        reference: &Reference,
    ) -> Result<Option<Bytes>> {
        let fetch = async { self.inner.manifest_send(package, reference).await };
        self.guard(package, reference, fetch).await
    }

    async fn read_send(&self, package: Package, blob: Blob, range: Range<u64>) -> Result<Bytes> {
        self.inner.read_send(package, blob, range).await
    }

    async fn locate_send(&self, package: Package, blob: Blob) -> Result<Option<String>> {
        self.inner.locate_send(package, blob).await
    }

    async fn tags_send(&self, package: Package) -> Result<Vec<String>> {
        self.inner.tags_send(package).await
    }
}

impl<S: WritableStore> WritableStore for ForwardOnly<S> {
    type Writer = ForwardOnly<S::Writer>;

    async fn writer(&self) -> Result<Self::Writer> {
        Ok(ForwardOnly { inner: self.inner.writer().await?, file: self.file.clone() })
    }
}

impl<W: StoreWriter> StoreWriter for ForwardOnly<W> {
    async fn put_blob(
        &self,
        package: Package,
        blob: Blob,
        content: Arc<dyn Content>,
    ) -> Result<()> {
        self.inner.put_blob(package, blob, content).await
    }

    async fn put_manifest(&self, package: Package, tag: &Tag, manifest: Bytes) -> Result<()> {
        self.inner.put_manifest(package, tag, manifest).await
    }

    async fn move_tag(
        &self,
        package: Package,
        tag: &Tag,
        from: Option<Digest>,
        to: Digest,
    ) -> Result<()> {
        if from.is_none() && is_latest_root(package, tag) {
            self.reset()?;
        }
        self.inner.move_tag(package, tag, from, to).await
    }
}

impl<S: fmt::Display> fmt::Display for ForwardOnly<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.fmt(f)
    }
}
