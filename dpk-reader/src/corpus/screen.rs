//! A query's hunt. It is behind a trait so that programs with none do not link its tables.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt::Debug;

use dpk::{Name, Sha256};

use crate::answer::Hit;

pub(crate) trait Judge: Debug + Send + Sync {
    /// Whether `name` is kept. It adds the rules that it met to `hits`.
    fn keeps(&self, name: &Name, hits: &mut Vec<Hit>) -> bool;

    /// The same for the same rules, in any order.
    fn fingerprint(&self) -> Sha256;
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Screen(pub(crate) Option<Arc<dyn Judge>>);

impl Screen {
    #[inline]
    pub(super) fn keeps(&self, name: &Name, hits: &mut Vec<Hit>) -> bool {
        self.0.as_ref().is_none_or(|judge| {
            hits.clear();
            judge.keeps(name, hits)
        })
    }

    /// What it adds to a query's fingerprint.
    pub(super) fn fingerprint(&self) -> Vec<u8> {
        self.0.iter().flat_map(|judge| *judge.fingerprint().as_bytes()).collect()
    }
}

impl PartialEq for Screen {
    fn eq(&self, other: &Self) -> bool {
        self.fingerprint() == other.fingerprint()
    }
}
