//! What is known of one root, and shared by every [`Corpus`](super::Corpus) on it.

use alloc::collections::BTreeMap;
use alloc::sync::Arc;

use dpk::root::{Entry, Snapshot};
use dpk::{Digest, SuffixList};
use spin::Once;

use crate::pack::{Index, StoredPack};

pub(super) struct State {
    pub(super) digest: Digest,
    pub(super) snapshot: Snapshot,
    pub(super) suffix_list: Arc<Once<SuffixList>>,
    /// The live packs, by the digests of their manifests.
    packs: BTreeMap<Digest, Arc<LivePack>>,
}

/// A live pack, and its indexes once a query has opened it.
pub(super) struct LivePack {
    pub(super) source: StoredPack<()>,
    pub(super) index: Once<Arc<Index>>,
    pub(super) time_index: Once<Arc<Index>>,
}

impl State {
    /// The state of a root. The packs and the suffix list that `other` has too are shared with it, so
    /// that they are not read again.
    pub(super) fn new(digest: Digest, snapshot: Snapshot, other: Option<&Self>) -> Self {
        let mut known_packs = BTreeMap::new();
        let mut suffix_list = Arc::default();
        if let Some(other) = other {
            for (_, entry) in other.snapshot.root().all_entries() {
                known_packs.insert(entry.manifest(), (entry, other.live_pack(entry)));
            }
            if other.snapshot.root().psl() == snapshot.root().psl() {
                suffix_list = other.suffix_list.clone();
            }
        }

        let mut packs = BTreeMap::new();
        for (_, entry) in snapshot.root().all_entries() {
            let pack = match known_packs.get(&entry.manifest()) {
                Some(&(known_entry, pack)) if known_entry == entry => pack.clone(),
                _ => Arc::new(LivePack::unopened(entry)),
            };
            packs.insert(entry.manifest(), pack);
        }
        Self { digest, snapshot, suffix_list, packs }
    }

    pub(super) fn live_pack(&self, entry: &Entry) -> &Arc<LivePack> {
        &self.packs[&entry.manifest()]
    }
}

impl LivePack {
    fn unopened(entry: &Entry) -> Self {
        Self {
            source: StoredPack::of_entry((), entry),
            index: Once::new(),
            time_index: Once::new(),
        }
    }
}
