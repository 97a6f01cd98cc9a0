use alloc::vec::Vec;

use dpk::root::Entry;
use dpk::{Dataset, Digest, Sha256, Span, Tag};

/// What an ingest did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Ingested {
    /// The root that is live now.
    pub root: Digest,
    /// Its number.
    pub root_seq: u64,
    /// Whether that root is new. If not, the store is as it was.
    pub changed: bool,
    /// Whether this was the source's first ingest into the corpus.
    pub registered: bool,
    /// The suffix list that the store pinned, if it pins another now.
    pub unpinned: Option<Sha256>,
    /// The source's segment for each span and dataset, in that order, or the month's pack of each
    /// dataset that was given a pair.
    pub packs: Vec<IngestedPack>,
}

/// One live pack after an ingest.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct IngestedPack {
    /// Its dataset.
    pub dataset: Dataset,
    /// Its day, window or month.
    pub span: Span,
    /// Its tag.
    pub tag: Tag,
    /// Its distinct names, domains or pairs.
    pub records: u64,
    /// The bytes of its parts and index.
    pub bytes: u64,
    /// How it came about.
    pub change: Change,
}

impl IngestedPack {
    pub(crate) fn of(dataset: Dataset, entry: &Entry, change: Change) -> Self {
        let span = entry.span();
        let tag = entry.tag().clone();
        Self { dataset, span, tag, records: entry.count(), bytes: entry.bytes(), change }
    }
}

/// How a pack came about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Change {
    /// It is the source's first for its span.
    Added,
    /// It takes the place of one with this many records, and holds those too.
    Merged(u64),
    /// It was there, and held everything.
    Unchanged,
    /// It takes the place of a damaged one with the same records.
    Repaired,
}
