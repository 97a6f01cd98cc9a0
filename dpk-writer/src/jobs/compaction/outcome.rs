//! What a compaction reports to its caller.

use alloc::vec::Vec;

use dpk::dump::Dump;
use dpk::{Digest, Tag};

use crate::portable::plan::{Unit, Waiting};

/// The result of a [`Compaction`](crate::Compaction).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Compacted {
    /// The digest of the root that is live now.
    pub root: Digest,
    /// The sequence number of that root.
    pub root_seq: u64,
    /// Whether the compaction wrote that root. If not, nothing was due.
    pub changed: bool,
    /// The packs that were due, in order. Some may have been merged into later ones.
    pub built: Vec<Built>,
    /// The units that have data but were not built, each with the reason.
    pub waiting: Vec<Waiting>,
    /// The dumps that were written.
    pub dumps: Vec<Dump>,
}

/// One pack that a compaction built.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Built {
    /// The unit that the pack covers.
    #[serde(flatten)]
    pub unit: Unit,
    /// The tag under which it is stored.
    pub tag: Tag,
    /// The number of its records.
    pub records: u64,
    /// Its size in bytes, without any time copy.
    pub bytes: u64,
    /// Whether the store had it from an earlier run.
    pub was_stored: bool,
}
