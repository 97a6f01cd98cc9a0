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
    /// By manifest digest.
    slots: BTreeMap<Digest, Arc<Slot>>,
}

/// A live pack, and its index once a query has opened it.
pub(super) struct Slot {
    pub(super) source: StoredPack<()>,
    pub(super) index: Once<Arc<Index>>,
    pub(super) time_index: Once<Arc<Index>>,
}

impl State {
    /// The state of a root, which shares with `other` the packs and the list that both have.
    pub(super) fn new(digest: Digest, snapshot: Snapshot, other: Option<&Self>) -> Self {
        let known = other.into_iter().flat_map(|other| {
            entries(&other.snapshot).map(|entry| (entry.manifest(), (entry, other.slot(entry))))
        });
        let known = BTreeMap::from_iter(known);
        let slot = |entry: &Entry| match known.get(&entry.manifest()) {
            Some(&(same, slot)) if same == entry => slot.clone(),
            _ => Arc::new(Slot {
                source: StoredPack::of_entry((), entry),
                index: Once::new(),
                time_index: Once::new(),
            }),
        };
        let slots = entries(&snapshot).map(|entry| (entry.manifest(), slot(entry))).collect();
        let same_list = other.filter(|other| other.snapshot.root().psl() == snapshot.root().psl());
        let suffix_list = same_list.map(|other| other.suffix_list.clone()).unwrap_or_default();
        Self { digest, snapshot, suffix_list, slots }
    }

    pub(super) fn slot(&self, entry: &Entry) -> &Arc<Slot> {
        &self.slots[&entry.manifest()]
    }
}

fn entries(snapshot: &Snapshot) -> impl Iterator<Item = &Entry> {
    snapshot.root().all_entries().map(|(_, entry)| entry)
}
