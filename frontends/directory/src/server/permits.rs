//! A counting semaphore that never waits.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

/// A fixed number of permits.
pub(super) struct Permits {
    free: Arc<AtomicUsize>,
}

/// One permit, which is given back when it is dropped.
pub(super) struct Permit {
    free: Arc<AtomicUsize>,
}

impl Permits {
    pub(super) fn new(count: usize) -> Self {
        Self { free: Arc::new(AtomicUsize::new(count)) }
    }

    pub(super) fn try_acquire(&self) -> Option<Permit> {
        self.free.fetch_update(SeqCst, SeqCst, |free| free.checked_sub(1)).ok()?;
        Some(Permit { free: self.free.clone() })
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        self.free.fetch_add(1, SeqCst);
    }
}
