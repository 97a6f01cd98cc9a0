//! Which caches served a request.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use dpk::store::{BoxedStore, Package, Reference, Store};
use dpk::{Blob, Bytes, Result};
use http::{HeaderName, Response};

use crate::reply::{ROOT, Stale, set};

const CACHE: HeaderName = HeaderName::from_static("x-domains-cache");
const CACHE_TIERS: HeaderName = HeaderName::from_static("x-domains-cache-tiers");
const ROOT_TIER: HeaderName = HeaderName::from_static("x-domains-root-tier");

dpk::spelled_enum! {
    /// A place that bytes come from.
    #[non_exhaustive]
    pub enum Origin: "an origin" {
        /// A data centre's own cache.
        Cache = "cache",
        /// The corpus's store, of whatever kind.
        Store = "ghcr",
        /// A bucket of Cloudflare's R2.
        R2 = "r2",
    }
}

/// The origins that have served one request. Put a clone among the request's extensions.
#[derive(Clone, Debug, Default)]
pub struct Origins(Arc<Bits>);

#[derive(Debug, Default)]
struct Bits {
    /// One bit for each origin that served anything.
    all: AtomicU8,
    /// The bit of the first origin that served a blob of the root.
    root: AtomicU8,
}

/// Wraps a store, and notes each of its answers in some [`Origins`] as coming from [`Origin::Store`].
#[derive(Clone, Debug)]
pub struct Noted<S> {
    store: S,
    origins: Origins,
}

impl Origins {
    /// Says that `origin` gave a manifest.
    pub fn note(&self, origin: Origin) {
        self.0.all.fetch_or(origin.bit(), Relaxed);
    }

    /// Says that `origin` gave bytes of a blob in `package`.
    pub fn note_blob(&self, origin: Origin, package: Package) {
        self.note(origin);
        if package == Package::Root {
            self.0.root.compare_exchange(0, origin.bit(), Relaxed, Relaxed).ok();
        }
    }

    /// Wraps `store`, so that its answers are noted here.
    pub fn watch<S>(&self, store: S) -> Noted<S> {
        Noted { store, origins: self.clone() }
    }

    /// Adds the headers that say which origins served, unless no fresh root answered.
    pub(crate) fn describe<B>(&self, response: &mut Response<B>) {
        let is_stale = response.extensions().get::<Stale>().is_some();
        if is_stale || !response.headers().contains_key(ROOT) {
            return;
        }
        let headers = response.headers_mut();
        let mut names = origin_names(&self.0.all);
        // An answer that read nothing came from memory, which counts as a cache.
        if names.is_empty() {
            names.push(Origin::Cache.as_str());
        }
        let summary = match names[..] {
            ["cache"] => "hit",
            [only] => only,
            _ => "mixed",
        };
        set(headers, CACHE, summary);
        set(headers, CACHE_TIERS, names.join(","));
        if let Some(name) = origin_names(&self.0.root).first() {
            set(headers, ROOT_TIER, name);
        }
    }
}

impl Origin {
    fn bit(self) -> u8 {
        1 << self as u8
    }
}

fn origin_names(bits: &AtomicU8) -> Vec<&'static str> {
    let bits = bits.load(Relaxed);
    let origins = Origin::ALL.iter().filter(|origin| bits & origin.bit() != 0);
    origins.map(|origin| origin.as_str()).collect()
}

impl<S: Store> Store for Noted<S> {
    async fn manifest(&self, package: Package, reference: &Reference) -> Result<Option<Bytes>> {
        self.store.manifest(package, reference).await.inspect(|_| self.origins.note(Origin::Store))
    }

    async fn read(&self, package: Package, blob: Blob, range: Range<u64>) -> Result<Bytes> {
        self.store
            .read(package, blob, range)
            .await
            .inspect(|_| self.origins.note_blob(Origin::Store, package))
    }

    async fn locate(&self, package: Package, blob: Blob) -> Result<Option<String>> {
        self.store.locate(package, blob).await
    }

    async fn tags(&self, package: Package) -> Result<Vec<String>> {
        self.store.tags(package).await
    }

    fn distrust(&self, package: Package, blob: Blob) {
        self.store.distrust(package, blob);
    }
}

dpk::impl_send_store!(Noted<BoxedStore>);
