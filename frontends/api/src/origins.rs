//! Which caches served a request.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use dpk::store::{Package, Reference, Store};
use dpk::{Blob, Bytes, Result};
use http::{HeaderName, Response};

use crate::reply::{ROOT, Stale, set};

dpk::spelled_enum! {
    /// A place that bytes come from.
    #[non_exhaustive]
    pub enum Origin: "an origin" {
        /// A data centre's own cache.
        Cache = "cache",
        /// The corpus's store, of whatever kind.
        Store = "ghcr",
        /// A bucket.
        R2 = "r2",
    }
}

/// The origins that have served one request. Put a clone among the request's extensions.
#[derive(Clone, Debug, Default)]
pub struct Origins(Arc<Bits>);

#[derive(Debug, Default)]
struct Bits {
    all: AtomicU8,
    root: AtomicU8,
}

/// A store whose every answer counts for [`Origin::Store`].
#[derive(Clone, Debug)]
pub struct Noted<S> {
    store: S,
    origins: Origins,
}

impl Origins {
    /// Says that `origin` gave a manifest.
    pub fn note(&self, origin: Origin) {
        self.0.all.fetch_or(1 << origin as u8, Relaxed);
    }

    /// Says that `origin` gave bytes of a blob in `package`.
    pub fn note_blob(&self, origin: Origin, package: Package) {
        self.note(origin);
        if package == Package::Root {
            self.0.root.compare_exchange(0, 1 << origin as u8, Relaxed, Relaxed).ok();
        }
    }

    /// `store`, noting its answers here.
    pub fn watch<S>(&self, store: S) -> Noted<S> {
        Noted { store, origins: self.clone() }
    }

    pub(crate) fn describe<B>(&self, response: &mut Response<B>) {
        if !response.headers().contains_key(ROOT) || response.extensions().get::<Stale>().is_some()
        {
            return;
        }
        let names = |bits: &AtomicU8| {
            Vec::from_iter(
                Origin::ALL
                    .iter()
                    .filter(|&&it| bits.load(Relaxed) >> it as u8 & 1 == 1)
                    .map(|it| it.as_str()),
            )
        };
        let all = names(&self.0.all);
        let headers = response.headers_mut();
        let summary = match all[..] {
            [] | ["cache"] => "hit",
            [only] => only,
            _ => "mixed",
        };
        set(headers, const { HeaderName::from_static("x-domains-cache") }, summary);
        set(
            headers,
            const { HeaderName::from_static("x-domains-cache-tiers") },
            if all.is_empty() { "cache".into() } else { all.join(",") },
        );
        names(&self.0.root).iter().for_each(|origin| {
            set(headers, const { HeaderName::from_static("x-domains-root-tier") }, origin);
        });
    }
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
