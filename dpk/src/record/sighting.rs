//! When a source saw a name.

use super::SourceBit;
use crate::Tick;

/// The first and the last time that one source saw a name, in that source's unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
pub struct Sighting {
    #[serde(rename = "bit")]
    pub(super) source: SourceBit,
    pub(super) first: Tick,
    pub(super) last: Tick,
}

impl<'de> serde::Deserialize<'de> for Sighting {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(serde::Deserialize)]
        struct Unchecked {
            bit: SourceBit,
            first: Tick,
            last: Tick,
        }
        let Unchecked { bit, first, last } = Unchecked::deserialize(deserializer)?;
        if last < first {
            return Err(serde::de::Error::custom("the last sighting is before the first"));
        }
        Ok(Self { source: bit, first, last })
    }
}

impl Sighting {
    /// Makes a single sighting by `source`.
    pub const fn new(source: SourceBit, at: Tick) -> Self {
        Self { source, first: at, last: at }
    }

    /// Returns the sighting widened to take in `at`.
    #[must_use]
    #[inline]
    pub fn and(self, at: Tick) -> Self {
        Self { first: self.first.min(at), last: self.last.max(at), ..self }
    }

    /// Returns the source that saw the name.
    #[inline]
    pub const fn source(&self) -> SourceBit {
        self.source
    }

    /// Returns the time of the first sighting.
    #[inline]
    pub const fn first(&self) -> Tick {
        self.first
    }

    /// Returns the time of the last sighting.
    #[inline]
    pub const fn last(&self) -> Tick {
        self.last
    }
}
