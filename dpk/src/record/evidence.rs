use super::SourceBit;
use crate::Tick;

spelled_enum! {
    /// Why a source holds a domain to be new.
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
    /// The number that stands for the basis in records.
    pub const fn id(self) -> u8 {
        self as u8
    }

    /// The basis with this [`id`](Self::id).
    pub fn from_id(id: u8) -> Option<Self> {
        Self::ALL.get(usize::from(id)).copied()
    }

    /// How strong such evidence is: 1 from a registry, 2 a third party's claim, 3 a proxy.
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

    /// The confidence of this level, 0 being [`UNSTATED`](Self::UNSTATED), unless it is above 10.
    pub const fn new(level: u8) -> Option<Self> {
        if level <= 10 { Some(Self(level)) } else { None }
    }

    /// The level, 0 being [`UNSTATED`](Self::UNSTATED).
    pub const fn get(self) -> u8 {
        self.0
    }

    /// The lower level of those that are stated.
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
    /// Evidence from `source`, dated `at` in that source's unit.
    pub const fn new(basis: Basis, source: SourceBit, at: Tick, confidence: Confidence) -> Self {
        Self { tier: basis.tier(), basis: basis.id(), source, at, confidence }
    }

    /// The [tier](Basis::tier) as stored.
    pub const fn tier(&self) -> u8 {
        self.tier
    }

    /// The basis, unless it is one that this version does not know.
    pub fn basis(&self) -> Option<Basis> {
        Basis::from_id(self.basis)
    }

    /// The [basis id](Basis::id) as stored.
    pub const fn basis_id(&self) -> u8 {
        self.basis
    }

    /// The source that gave it.
    pub const fn source(&self) -> SourceBit {
        self.source
    }

    /// Its date, in the source's unit.
    pub const fn at(&self) -> Tick {
        self.at
    }

    /// How sure the source is.
    pub const fn confidence(&self) -> Confidence {
        self.confidence
    }

    /// What a record orders its evidence by, and holds once.
    pub(super) fn triple(&self) -> (u8, u8, SourceBit) {
        (self.tier, self.basis, self.source)
    }
}
