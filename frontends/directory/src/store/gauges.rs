use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

/// What a store said of itself after its last commit.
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
    /// The keys that it remembers.
    pub fn identities(&self) -> usize {
        self.identities.load(Relaxed)
    }

    /// The records whose content it still has, some of which may have expired.
    pub fn records(&self) -> usize {
        self.records.load(Relaxed)
    }

    /// The leases that it has retired since it was opened.
    pub fn retired(&self) -> usize {
        self.retired.load(Relaxed)
    }

    /// `ready`, `busy` with a commit, `failed`, or `released` once it is dropped.
    pub fn state(&self) -> &'static str {
        let states = [
            (&self.is_released, "released"),
            (&self.has_failed, "failed"),
            (&self.is_busy, "busy"),
        ];
        states.into_iter().find(|(holds, _)| holds.load(Relaxed)).map_or("ready", |(_, name)| name)
    }
}
