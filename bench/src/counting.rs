//! A store that counts the bytes read from one blob.

use std::ops::Range;
use std::sync::Mutex;

use dpk::store::{Package, Reference, Store, WritableStore};
use dpk::{Blob, Bytes, Result};

/// Passes every call on to `store`, and counts the bytes that are read from `blob`.
pub struct CountingStore<'a, S> {
    store: &'a S,
    blob: Blob,
    bytes_read: Mutex<u64>,
}

impl<'a, S> CountingStore<'a, S> {
    pub fn new(store: &'a S, blob: Blob) -> Self {
        Self { store, blob, bytes_read: Mutex::new(0) }
    }

    /// Returns the percentage of the blob that has been read since the last call.
    pub fn take_percent_read(&self) -> f64 {
        let bytes_read = std::mem::take(&mut *self.bytes_read.lock().unwrap());
        bytes_read as f64 / self.blob.size() as f64 * 100.0
    }
}

impl<S: Store> Store for CountingStore<'_, S> {
    async fn manifest(&self, package: Package, reference: &Reference) -> Result<Option<Bytes>> {
        self.store.manifest(package, reference).await
    }

    async fn read(&self, package: Package, blob: Blob, range: Range<u64>) -> Result<Bytes> {
        if blob == self.blob {
            *self.bytes_read.lock().unwrap() += range.end - range.start;
        }
        self.store.read(package, blob, range).await
    }

    async fn tags(&self, package: Package) -> Result<Vec<String>> {
        self.store.tags(package).await
    }
}

impl<S: WritableStore> WritableStore for CountingStore<'_, S> {
    type Writer = S::Writer;

    async fn writer(&self) -> Result<S::Writer> {
        self.store.writer().await
    }
}
