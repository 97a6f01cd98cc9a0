//! The evidence that a domain is new.

use super::SourceBit;
use crate::Tick;

spelled_enum! {
    /// The reason why a source holds a domain to be new.
    #[non_exhaustive]
    pub enum Basis: "a basis" {
        /// A registry's zone gained it.
        Zone = "zone",
        /// RDAP gives its registration date.
        Rdap = "rdap",
        /// A third party lists it as new.
        NrdList = "nrd-list",
        /// A third party matched its certificate to a registration date.
        NrdCtRdap = "nrd-ct+rdap",
        /// A certificate named it for the first time in the corpus.
        CtFirst = "ct-first",
    }
}

impl Basis {
    /// Returns the number that stands for the basis in records.
    pub const fn id(self) -> u8 {
        self as u8
    }

    /// Returns the basis with this [`id`](Self::id).
    pub fn from_id(id: u8) -> Option<Self> {
        Self::ALL.get(usize::from(id)).copied()
    }

    /// Returns how strong such evidence is: 1 is from a registry, 2 is a third party's claim, and 3
    /// is only a sign of newness.
    pub const fn tier(self) -> u8 {
        match self {
            Self::Zone | Self::Rdap => 1,
            Self::NrdList | Self::NrdCtRdap => 2,
            Self::CtFirst => 3,
        }
    }
}

/// How sure a source is of its claim, from 1 (strongest) to 10 (weakest), if it says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize)]
pub struct Confidence(u8);

impl Confidence {
    /// The source does not say.
    pub const UNSTATED: Self = Self(0);

    /// Returns the confidence of this level, or `None` if it is above 10. Level 0 is
    /// [`UNSTATED`](Self::UNSTATED).
    pub const fn new(level: u8) -> Option<Self> {
        if level <= 10 { Some(Self(level)) } else { None }
    }

    /// Returns the level, which is 0 for [`UNSTATED`](Self::UNSTATED).
    pub const fn get(self) -> u8 {
        self.0
    }

    /// Returns the stronger of the two, which is the lower level. Any stated level beats an
    /// unstated one.
    #[must_use]
    pub fn stronger(self, other: Self) -> Self {
        core::cmp::min_by_key(self, other, |level| level.0.wrapping_sub(1))
    }
}

impl<'de> serde::Deserialize<'de> for Confidence {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let level = u8::deserialize(deserializer)?;
        Self::new(level).ok_or_else(|| serde::de::Error::custom("a confidence is at most 10"))
    }
}

/// One source's reason to hold a domain new.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Evidence {
    pub(super) tier: u8,
    pub(super) basis: u8,
    pub(super) source: SourceBit,
    pub(super) at: Tick,
    pub(super) confidence: Confidence,
}

impl Evidence {
    /// Makes evidence from `source`, dated `at` in that source's unit.
    pub const fn new(basis: Basis, source: SourceBit, at: Tick, confidence: Confidence) -> Self {
        Self { tier: basis.tier(), basis: basis.id(), source, at, confidence }
    }

    /// Returns the [tier](Basis::tier) as stored.
    pub const fn tier(&self) -> u8 {
        self.tier
    }

    /// Returns the basis, unless it is one that this version does not know.
    pub fn basis(&self) -> Option<Basis> {
        Basis::from_id(self.basis)
    }

    /// Returns the [basis id](Basis::id) as stored.
    pub const fn basis_id(&self) -> u8 {
        self.basis
    }

    /// Returns the source that gave the evidence.
    pub const fn source(&self) -> SourceBit {
        self.source
    }

    /// Returns the date of the evidence, in its source's unit.
    pub const fn at(&self) -> Tick {
        self.at
    }

    /// Returns how sure the source is.
    pub const fn confidence(&self) -> Confidence {
        self.confidence
    }

    /// Returns what a record orders its evidence by. No two of its entries have the same.
    pub(super) fn identity(&self) -> (u8, u8, SourceBit) {
        (self.tier, self.basis, self.source)
    }
}
