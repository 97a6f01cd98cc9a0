//! What an ingest of names or of pairs reports when it has committed.

use alloc::vec::Vec;

use dpk::root::Entry;
use dpk::{Dataset, Digest, Sha256, Span, Tag};

/// The outcome of an ingest.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Ingested {
    /// The digest of the root that is live now.
    pub root: Digest,
    /// The sequence number of that root.
    pub root_seq: u64,
    /// Whether that root is new. If not, the store is as it was.
    pub changed: bool,
    /// Whether this was the source's first ingest into the corpus.
    pub registered: bool,
    /// The hash of the suffix list that the store pinned before, if it pins another now.
    pub unpinned: Option<Sha256>,
    /// The source's segment for each span and dataset, in that order, or the month's pack of each
    /// dataset that was given a pair.
    pub packs: Vec<IngestedPack>,
}

/// One pack that is live after an ingest.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct IngestedPack {
    /// The dataset that the pack belongs to.
    pub dataset: Dataset,
    /// The day, window or month that the pack covers.
    pub span: Span,
    /// The tag under which the pack is stored.
    pub tag: Tag,
    /// How many distinct names, domains or pairs the pack holds.
    pub records: u64,
    /// The size in bytes of the pack's parts and index.
    pub bytes: u64,
    /// How the pack relates to what the corpus had before.
    pub change: Change,
}

impl IngestedPack {
    pub(crate) fn new(dataset: Dataset, entry: &Entry, change: Change) -> Self {
        Self {
            dataset,
            span: entry.span(),
            tag: entry.tag().clone(),
            records: entry.count(),
            bytes: entry.bytes(),
            change,
        }
    }
}

/// How an ingested pack relates to what the corpus had before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Change {
    /// The pack is the source's first for its span.
    Added,
    /// The pack replaces one with this many records, and holds those too.
    Merged(u64),
    /// The pack was live already, and held everything that the ingest was given.
    Unchanged,
    /// The pack replaces a damaged one with the same records.
    Repaired,
}
