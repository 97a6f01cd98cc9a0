//! A lock for each key, so that requests for the same thing take turns.

use std::hash::Hash;
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, PoisonError};

use lru::LruCache;

/// How many keys are remembered: several times the blobs of a large root. Forgetting one only
/// costs a request.
pub(super) const MAX_KEYS: NonZeroUsize = NonZeroUsize::new(4096).unwrap();

/// A value for each key, behind a lock of its own that may be held across a request.
///
/// Whoever finds a value missing fetches it under the lock. The others who want it wait, and then
/// share the result.
pub(super) struct KeyedLocks<K, V>(Mutex<LruCache<K, Arc<async_lock::Mutex<V>>>>);

impl<K: Eq + Hash, V: Default> KeyedLocks<K, V> {
    pub(super) fn new() -> Self {
        Self(Mutex::new(LruCache::sparse(MAX_KEYS)))
    }

    /// Returns the lock of `key`, which at first holds the default value.
    pub(super) fn get(&self, key: K) -> Arc<async_lock::Mutex<V>> {
        let mut locks = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        Arc::clone(locks.get_or_insert(key, Arc::default))
    }
}
