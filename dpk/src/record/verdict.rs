//! The fields of a feed's row.

use super::{Basis, Confidence, FeedFlags, SourceSet};
use crate::Tick;

/// What a feed says of a new domain or name: when it appeared, who says so, and how surely.
///
/// ```
/// use dpk::Tick;
/// use dpk::record::{Basis, FeedFlags, SourceBit, Verdict};
///
/// let verdict = Verdict::new(Tick::new(300).unwrap(), SourceBit::new(1).unwrap().into())
///     .with_basis(Basis::NrdList)
///     .with_flags(FeedFlags::PROVISIONAL);
/// assert!(verdict.has_basis(Basis::NrdList));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Verdict {
    pub(super) first_seen: Tick,
    pub(super) sources: SourceSet,
    pub(super) bases: u64,
    pub(super) confidence: Confidence,
    pub(super) flags: FeedFlags,
}

impl Verdict {
    /// Makes the verdict that `sources` first saw a name at `first_seen`, which counts seconds
    /// whatever their precision.
    pub const fn new(first_seen: Tick, sources: SourceSet) -> Self {
        let confidence = Confidence::UNSTATED;
        let flags = FeedFlags::empty();
        Self { first_seen, sources, bases: 0, confidence, flags }
    }

    /// Returns the verdict with one more basis.
    #[must_use]
    pub const fn with_basis(self, basis: Basis) -> Self {
        Self { bases: self.bases | 1 << basis.id(), ..self }
    }

    /// Returns the verdict with this confidence.
    #[must_use]
    pub const fn with_confidence(self, confidence: Confidence) -> Self {
        Self { confidence, ..self }
    }

    /// Returns the verdict with these flags.
    #[must_use]
    pub const fn with_flags(self, flags: FeedFlags) -> Self {
        Self { flags, ..self }
    }

    /// Returns the first sighting, in seconds.
    pub const fn first_seen(&self) -> Tick {
        self.first_seen
    }

    /// Returns the sources that saw the name.
    pub const fn sources(&self) -> SourceSet {
        self.sources
    }

    /// Returns whether some source gave this basis.
    pub const fn has_basis(&self, basis: Basis) -> bool {
        self.bases >> basis.id() & 1 == 1
    }

    /// Returns a mask with bit `n` set for each [basis id](Basis::id) `n`, including those that
    /// this version does not know.
    pub const fn basis_bits(&self) -> u64 {
        self.bases
    }

    /// Returns the strongest confidence stated.
    pub const fn confidence(&self) -> Confidence {
        self.confidence
    }

    /// Returns the flags, which say among other things whether the row is suspect.
    pub const fn flags(&self) -> FeedFlags {
        self.flags
    }

    pub(super) fn merge(self, other: Self) -> Self {
        // The merged verdict is provisional only if both are.
        let settled = (self.flags ^ other.flags) & FeedFlags::PROVISIONAL;
        Self {
            first_seen: self.first_seen.min(other.first_seen),
            sources: self.sources.union(other.sources),
            bases: self.bases | other.bases,
            confidence: self.confidence.stronger(other.confidence),
            flags: (self.flags | other.flags) - settled,
        }
    }
}
