use super::SourceBit;
use crate::Tick;

/// When one source first and last saw a name, in that source's unit.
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
    /// One sighting by `source`.
    pub const fn new(source: SourceBit, at: Tick) -> Self {
        Self { source, first: at, last: at }
    }

    /// The sighting widened to take in `at`.
    #[must_use]
    #[inline]
    pub fn and(self, at: Tick) -> Self {
        Self { first: self.first.min(at), last: self.last.max(at), ..self }
    }

    /// The source.
    #[inline]
    pub const fn source(&self) -> SourceBit {
        self.source
    }

    /// The earliest time.
    #[inline]
    pub const fn first(&self) -> Tick {
        self.first
    }

    /// The latest time.
    #[inline]
    pub const fn last(&self) -> Tick {
        self.last
    }
}
