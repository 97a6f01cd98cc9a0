use alloc::collections::BTreeSet;
use alloc::vec::Vec;

use dpk::root::Root;
use dpk::{Digest, Tag, Timestamp};
use serde::{Deserialize, Serialize};

/// One root in a corpus's history, and what it changed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Revision {
    /// The digest of the root.
    pub root: Digest,
    /// Its number, from 1.
    pub root_seq: u64,
    /// When it was made.
    pub created: Timestamp,
    /// The time up to which it has data, unless it has none.
    pub as_of: Option<Timestamp>,
    /// How many packs are live in it.
    pub packs: usize,
    /// The packs that the root before did not have.
    pub added: Vec<Tag>,
    /// The packs of the root before that it does not have.
    pub removed: Vec<Tag>,
    /// The manifests that it withdrew, as a rollback or a retraction does.
    pub withdrawn: Vec<Digest>,
}

impl Revision {
    pub(crate) fn new(digest: Digest, root: &Root, previous: Option<&Root>) -> Self {
        let withdrawn = root.withdrawn().iter().filter(|&(_, &at)| at == root.created());
        Self {
            root: digest,
            root_seq: root.seq(),
            created: root.created(),
            as_of: super::meta::as_of(root),
            packs: root.all_entries().count(),
            added: packs_only_in(root, previous),
            removed: previous.map_or_else(Vec::new, |previous| packs_only_in(previous, Some(root))),
            withdrawn: withdrawn.map(|(&manifest, _)| manifest).collect(),
        }
    }
}

/// The tags of the packs that `root` has and `other` has not.
fn packs_only_in(root: &Root, other: Option<&Root>) -> Vec<Tag> {
    let other_entries = other.into_iter().flat_map(Root::all_entries);
    let shared: BTreeSet<_> = other_entries.map(|(_, entry)| entry.manifest()).collect();
    let own = root.all_entries().filter(|(_, entry)| !shared.contains(&entry.manifest()));
    own.map(|(_, entry)| entry.tag().clone()).collect()
}
