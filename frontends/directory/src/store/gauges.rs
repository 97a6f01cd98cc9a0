//! A store's figures for monitoring.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

/// The figures of a store as of its last commit.
#[derive(Debug, Default)]
pub struct Gauges {
    pub(super) identities: AtomicUsize,
    pub(super) records: AtomicUsize,
    pub(super) retired: AtomicUsize,
    pub(super) is_busy: AtomicBool,
    pub(super) has_failed: AtomicBool,
    pub(super) is_released: AtomicBool,
}

impl Gauges {
    /// Returns the number of keys that the store remembers.
    pub fn identities(&self) -> usize {
        self.identities.load(Relaxed)
    }

    /// Returns the number of records whose content the store still has. Some of them may have
    /// expired.
    pub fn records(&self) -> usize {
        self.records.load(Relaxed)
    }

    /// Returns the number of leases that the store has retired since it was opened.
    pub fn retired(&self) -> usize {
        self.retired.load(Relaxed)
    }

    /// Returns the store's state: `ready`, `busy` during a commit, `failed`, or `released` once the
    /// store has been dropped.
    pub fn state(&self) -> &'static str {
        if self.is_released.load(Relaxed) {
            "released"
        } else if self.has_failed.load(Relaxed) {
            "failed"
        } else if self.is_busy.load(Relaxed) {
            "busy"
        } else {
            "ready"
        }
    }
}
