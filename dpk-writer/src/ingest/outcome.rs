use alloc::vec::Vec;

use dpk::{Dataset, Digest, Sha256, Span, Tag};

/// What an ingest did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outcome {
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
    /// The source's segment for each span and dataset, in that order.
    pub segments: Vec<SegmentOutcome>,
}

/// One live segment after an ingest.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SegmentOutcome {
    /// Its dataset.
    pub dataset: Dataset,
    /// Its day or window.
    pub span: Span,
    /// Its tag in the package `obs`.
    pub tag: Tag,
    /// Its distinct names or domains.
    pub records: u64,
    /// The bytes of its parts and index.
    pub bytes: u64,
    /// How it came about.
    pub change: Change,
}

/// How a segment came about.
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

/// How far a commit is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Progress {
    /// Asking for the right to write, which another writer may hold.
    Waiting,
    /// Merging and compressing a segment. Repeated names make it end short of the total.
    Writing {
        /// The rows written.
        done: u64,
        /// The rows taken in.
        total: u64,
    },
    /// Reading a segment back.
    Verifying {
        /// The bytes checked.
        done: u64,
        /// The segment's bytes.
        total: u64,
    },
    /// Putting blobs and the root into the store.
    Storing,
}
