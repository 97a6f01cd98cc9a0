//! The Cache API as a cache of what a registry sends.

use std::cell::RefCell;
use std::collections::BTreeSet;

use dpk::{Bytes, Sha256};
use ghcr_client::{ByteCache, CacheKey};
use js_sys::Uint8Array;
use wasm_bindgen::JsCast;

use crate::imports;

thread_local! {
    /// The objects whose cached bytes have failed a check. The Cache API cannot list an object's
    /// ranges to delete them, so they are fetched again from then on, which overwrites them.
    static DISTRUSTED: RefCell<BTreeSet<Sha256>> = RefCell::default();
}

#[derive(Clone, Debug)]
pub(crate) struct WebCache(pub(crate) imports::Cache);

impl ByteCache for WebCache {
    async fn get(&self, key: &CacheKey) -> Option<Bytes> {
        if DISTRUSTED.with_borrow(|objects| objects.contains(&key.object())) {
            return None;
        }
        let found = self.0.get(&key.to_string()).await.ok()?;
        let entry = Bytes::from(found.dyn_ref::<Uint8Array>()?.to_vec());
        let (bytes, checksum) = entry.split_last_chunk()?;
        (checksum_of(bytes) == *checksum).then(|| entry.slice_ref(bytes))
    }

    async fn put(&self, key: &CacheKey, bytes: Bytes) {
        let entry = [&bytes[..], &checksum_of(&bytes)].concat();
        self.0.put(&key.to_string(), Uint8Array::from(&entry[..])).await.ok();
    }

    fn evict(&self, object: Sha256) {
        DISTRUSTED.with_borrow_mut(|objects| objects.insert(object));
    }
}

/// Each entry ends in this, so that one that was cut short or damaged counts as absent.
fn checksum_of(bytes: &[u8]) -> [u8; 4] {
    crc32fast::hash(bytes).to_le_bytes()
}
