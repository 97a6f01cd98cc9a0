//! A store that counts the bytes read from one blob.

use std::ops::Range;
use std::sync::Mutex;

use dpk::store::{Package, Reference, Store, WritableStore};
use dpk::{Blob, Bytes, Result};

pub struct Counting<'a, S> {
    store: &'a S,
    blob: Blob,
    bytes: Mutex<u64>,
}

impl<'a, S> Counting<'a, S> {
    pub fn new(store: &'a S, blob: Blob) -> Self {
        Self { store, blob, bytes: Mutex::new(0) }
    }

    /// The share of the blob that has been read since the last call.
    pub fn take_share(&self) -> f64 {
        std::mem::take(&mut *self.bytes.lock().unwrap()) as f64 / self.blob.size() as f64
    }
}

impl<S: Store> Store for Counting<'_, S> {
    async fn manifest(&self, package: Package, reference: &Reference) -> Result<Option<Bytes>> {
        self.store.manifest(package, reference).await
    }

    async fn read(&self, package: Package, blob: Blob, range: Range<u64>) -> Result<Bytes> {
        if blob == self.blob {
            *self.bytes.lock().unwrap() += range.end - range.start;
        }
        self.store.read(package, blob, range).await
    }

    async fn tags(&self, package: Package) -> Result<Vec<String>> {
        self.store.tags(package).await
    }
}

impl<S: WritableStore> WritableStore for Counting<'_, S> {
    type Writer = S::Writer;

    async fn writer(&self) -> Result<S::Writer> {
        self.store.writer().await
    }
}
