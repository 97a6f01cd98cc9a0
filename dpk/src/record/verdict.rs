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
    /// `sources` first saw it at `first_seen`, which counts seconds whatever their precision.
    pub const fn new(first_seen: Tick, sources: SourceSet) -> Self {
        let confidence = Confidence::UNSTATED;
        let flags = FeedFlags::empty();
        Self { first_seen, sources, bases: 0, confidence, flags }
    }

    /// The verdict with one more basis.
    #[must_use]
    pub const fn with_basis(self, basis: Basis) -> Self {
        Self { bases: self.bases | 1 << basis.id(), ..self }
    }

    /// The verdict with this confidence.
    #[must_use]
    pub const fn with_confidence(self, confidence: Confidence) -> Self {
        Self { confidence, ..self }
    }

    /// The verdict with these flags.
    #[must_use]
    pub const fn with_flags(self, flags: FeedFlags) -> Self {
        Self { flags, ..self }
    }

    /// The first sighting, in seconds.
    pub const fn first_seen(&self) -> Tick {
        self.first_seen
    }

    /// The sources that saw it.
    pub const fn sources(&self) -> SourceSet {
        self.sources
    }

    /// Whether some source gave this basis.
    pub const fn has_basis(&self, basis: Basis) -> bool {
        self.bases >> basis.id() & 1 == 1
    }

    /// Bit `n` for each [basis id](Basis::id) `n`, those unknown to this version included.
    pub const fn basis_bits(&self) -> u64 {
        self.bases
    }

    /// The strongest confidence stated.
    pub const fn confidence(&self) -> Confidence {
        self.confidence
    }

    /// The flags.
    pub const fn flags(&self) -> FeedFlags {
        self.flags
    }

    pub(super) fn merge(self, other: Self) -> Self {
        // One exact verdict settles the row.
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
