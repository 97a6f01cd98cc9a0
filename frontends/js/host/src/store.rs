//! A folder or a registry, behind one type.

use std::fmt;
use std::ops::Range;

use dpk::store::{Package, Reference, Store};
use dpk::{Blob, Bytes, Error, ErrorKind, Result};
use futures_util::FutureExt;
use ghcr_client::{Address, CachedStore, FolderReader, RegistryBuilder, RegistryStore};

use crate::cache::WebCache;
use crate::imports::Host;
use crate::transport::Fetch;

/// A corpus in a folder or a registry.
#[derive(Clone, Debug)]
pub struct AnyStore(Kind);

#[derive(Clone, Debug)]
enum Kind {
    Folder(FolderReader),
    Registry {
        store: CachedStore<RegistryStore<Fetch>, Option<WebCache>>,
        settings: RegistryBuilder,
    },
}

impl AnyStore {
    /// Opens the registry at `location` if that is an [`Address`], and otherwise the folder.
    /// `configure` sets up the registry. Nothing is read yet.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](ErrorKind::InvalidArgument) for a malformed address, and for a folder if the
    /// host has no files.
    pub fn open(
        host: &Host,
        location: &str,
        configure: impl FnOnce(RegistryBuilder) -> RegistryBuilder,
    ) -> Result<Self> {
        let files = host.files();
        let exists = || files.as_ref().is_some_and(|files| files.exists(location));
        if let Some(address) = Address::from_location(location, exists)? {
            return Ok(Self::registry(configure(RegistryStore::builder(address)), host));
        }
        let Some(files) = files else {
            let cause = "only Node can read a folder; give a registry as oci://HOST/NAMESPACE";
            return Err(Error::new(ErrorKind::InvalidArgument, cause));
        };
        let path = files.resolve(location);
        Ok(Self(Kind::Folder(FolderReader::new(files, path))))
    }

    /// The same store, which waits for no request that this one has started.
    #[must_use]
    pub fn independent(&self, host: &Host) -> Self {
        match &self.0 {
            Kind::Folder(_) => self.clone(),
            Kind::Registry { settings, .. } => Self::registry(settings.clone(), host),
        }
    }

    fn registry(settings: RegistryBuilder, host: &Host) -> Self {
        let store = settings.clone().build_with(Fetch(host.clone()));
        let store = CachedStore::new(store, host.cache().map(WebCache));
        Self(Kind::Registry { store, settings })
    }
}

/// A registry's futures are large. They are boxed so that those of the queries stay small.
impl Store for AnyStore {
    async fn manifest(&self, package: Package, reference: &Reference) -> Result<Option<Bytes>> {
        match &self.0 {
            Kind::Folder(store) => store.manifest(package, reference).await,
            Kind::Registry { store, .. } => store.manifest(package, reference).boxed_local().await,
        }
    }

    async fn read(&self, package: Package, blob: Blob, range: Range<u64>) -> Result<Bytes> {
        match &self.0 {
            Kind::Folder(store) => store.read(package, blob, range).await,
            Kind::Registry { store, .. } => store.read(package, blob, range).boxed_local().await,
        }
    }

    async fn tags(&self, package: Package) -> Result<Vec<String>> {
        match &self.0 {
            Kind::Folder(store) => store.tags(package).await,
            Kind::Registry { store, .. } => store.tags(package).boxed_local().await,
        }
    }

    fn distrust(&self, package: Package, blob: Blob) {
        if let Kind::Registry { store, .. } = &self.0 {
            store.distrust(package, blob);
        }
    }
}

impl fmt::Display for AnyStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Kind::Folder(store) => store.fmt(f),
            Kind::Registry { store, .. } => store.fmt(f),
        }
    }
}
