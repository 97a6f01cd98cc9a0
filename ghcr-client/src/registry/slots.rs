use std::hash::Hash;
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, PoisonError};

use lru::LruCache;

/// Several times the blobs of a large root. To lose a slot only costs a request.
pub(super) const MAX_SLOTS: NonZeroUsize = NonZeroUsize::new(4096).unwrap();

/// A value for each key, behind a lock of its own that may be held across a request. Whoever finds a
/// slot empty fills it, and the others who wanted it wait and share the result.
pub(super) struct Slots<K, V>(Mutex<LruCache<K, Arc<async_lock::Mutex<V>>>>);

impl<K: Eq + Hash, V: Default> Slots<K, V> {
    pub(super) fn new() -> Self {
        Self(Mutex::new(LruCache::sparse(MAX_SLOTS)))
    }

    pub(super) fn get(&self, key: K) -> Arc<async_lock::Mutex<V>> {
        let mut slots = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        Arc::clone(slots.get_or_insert(key, Arc::default))
    }
}
