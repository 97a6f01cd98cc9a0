//! Caching what never changes in a store, so that it is fetched once.

#[cfg(any(unix, windows))]
mod disk;

use std::fmt;
use std::ops::Range;

use dpk::manifest::Manifest;
use dpk::store::{Package, Reference, Store};
use dpk::{Blob, Bytes, Result, Sha256};

#[cfg(any(unix, windows))]
pub use self::disk::DiskCache;

/// A cache of bytes that can be fetched again. It may lose them at any time, so it has no errors,
/// but it must never return other bytes than it was given.
pub trait ByteCache {
    /// Returns the bytes of `key`, if they are there and whole.
    fn get(&self, key: &CacheKey) -> impl Future<Output = Option<Bytes>>;

    /// Keeps `bytes`, if it can.
    fn put(&self, key: &CacheKey, bytes: Bytes) -> impl Future<Output = ()>;

    /// Drops the bytes of every key with this [object](CacheKey::object).
    fn evict(&self, object: Sha256);
}

/// The key of one manifest, or of one range of a blob, in one store. It displays as a relative
/// path.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CacheKey {
    object: Sha256,
    range: Option<Range<u64>>,
}

impl CacheKey {
    /// Returns a hash of the store and of the manifest or blob. All ranges of one blob have the
    /// same.
    pub fn object(&self) -> Sha256 {
        self.object
    }
}

impl fmt::Display for CacheKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.range {
            Some(Range { start, end }) => write!(f, "{}/{start}-{end}", self.object),
            None => write!(f, "{}/manifest", self.object),
        }
    }
}

/// `None` keeps nothing.
impl<C: ByteCache> ByteCache for Option<C> {
    async fn get(&self, key: &CacheKey) -> Option<Bytes> {
        self.as_ref()?.get(key).await
    }

    async fn put(&self, key: &CacheKey, bytes: Bytes) {
        if let Some(cache) = self {
            cache.put(key, bytes).await;
        }
    }

    fn evict(&self, object: Sha256) {
        if let Some(cache) = self {
            cache.evict(object);
        }
    }
}

/// A store behind a [`ByteCache`]. A query that is repeated asks the store for `root:latest` alone.
///
/// A range cannot be checked against its blob's digest, so stores never share entries: one could
/// otherwise answer for another. They are told apart by their `Display`.
///
/// ```
/// use ghcr_client::{CachedStore, DiskCache, RegistryStore};
///
/// # #[cfg(feature = "reqwest")]
/// let store = CachedStore::new(RegistryStore::public(), DiskCache::new("/var/cache/dpk"));
/// ```
#[derive(Clone, Debug)]
pub struct CachedStore<S, C> {
    store: S,
    cache: C,
    name: String,
}

impl<S: fmt::Display, C> CachedStore<S, C> {
    /// Puts `cache` in front of `store`.
    pub fn new(store: S, cache: C) -> Self {
        Self { name: store.to_string(), store, cache }
    }
}

impl<S, C> CachedStore<S, C> {
    fn object(&self, package: Package, id: impl fmt::Display) -> Sha256 {
        Sha256::of(format!("{}\n{package}\n{id}", self.name).as_bytes())
    }
}

/// Each of these awaits `fetch`, a call to the inner store, only if the cache cannot answer.
impl<S, C: ByteCache> CachedStore<S, C> {
    async fn cached_manifest(
        &self,
        package: Package,
        reference: &Reference,
        fetch: impl Future<Output = Result<Option<Bytes>>>,
    ) -> Result<Option<Bytes>> {
        // A tag may move, except in `ref`, whose tags are made from the hashes of their files.
        if matches!(reference, Reference::Tag(_)) && package != Package::Ref {
            return fetch.await;
        }
        let key = CacheKey { object: self.object(package, reference), range: None };
        if let Some(bytes) = self.cache.get(&key).await {
            return Ok(Some(bytes));
        }
        let manifest = fetch.await?;
        if let Some(bytes) = &manifest
            && Manifest::parse(bytes).is_ok()
        {
            self.cache.put(&key, bytes.clone()).await;
        }
        Ok(manifest)
    }

    async fn cached_range(
        &self,
        package: Package,
        blob: Blob,
        range: Range<u64>,
        fetch: impl Future<Output = Result<Bytes>>,
    ) -> Result<Bytes> {
        let key = CacheKey { object: self.object(package, blob), range: Some(range) };
        if let Some(bytes) = self.cache.get(&key).await {
            return Ok(bytes);
        }
        let bytes = fetch.await?;
        self.cache.put(&key, bytes.clone()).await;
        Ok(bytes)
    }
}

impl<S: Store, C: ByteCache> Store for CachedStore<S, C> {
    async fn manifest(&self, package: Package, reference: &Reference) -> Result<Option<Bytes>> {
        let fetch = async { self.store.manifest(package, reference).await };
        self.cached_manifest(package, reference, fetch).await
    }

    async fn read(&self, package: Package, blob: Blob, range: Range<u64>) -> Result<Bytes> {
        let fetch = async { self.store.read(package, blob, range.clone()).await };
        self.cached_range(package, blob, range.clone(), fetch).await
    }

    async fn locate(&self, package: Package, blob: Blob) -> Result<Option<String>> {
        self.store.locate(package, blob).await
    }

    async fn tags(&self, package: Package) -> Result<Vec<String>> {
        self.store.tags(package).await
    }

    fn distrust(&self, package: Package, blob: Blob) {
        self.cache.evict(self.object(package, blob));
        self.store.distrust(package, blob);
    }
}

/// Makes a [`SendStore`] behind this cache one too. [`ByteCache`] does not declare its futures
/// `Send`, so that can be proved only for one type of cache at a time.
#[cfg(any(unix, windows))]
macro_rules! impl_send_store_behind {
    ($cache:ty) => {
        impl<S: dpk::store::SendStore> dpk::store::SendStore for CachedStore<S, $cache> {
            async fn manifest_send(
                &self,
                package: Package,
                reference: &Reference,
            ) -> Result<Option<Bytes>> {
                let fetch = async { self.store.manifest_send(package, reference).await };
                self.cached_manifest(package, reference, fetch).await
            }

            async fn read_send(
                &self,
                package: Package,
                blob: Blob,
                range: Range<u64>,
            ) -> Result<Bytes> {
                let fetch = async { self.store.read_send(package, blob, range.clone()).await };
                self.cached_range(package, blob, range.clone(), fetch).await
            }

            async fn locate_send(&self, package: Package, blob: Blob) -> Result<Option<String>> {
                self.store.locate_send(package, blob).await
            }

            async fn tags_send(&self, package: Package) -> Result<Vec<String>> {
                self.store.tags_send(package).await
            }
        }
    };
}

#[cfg(any(unix, windows))]
impl_send_store_behind!(DiskCache);
#[cfg(any(unix, windows))]
impl_send_store_behind!(Option<DiskCache>);

impl<S, C> fmt::Display for CachedStore<S, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.fmt(f)
    }
}
