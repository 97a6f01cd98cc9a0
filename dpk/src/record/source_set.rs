//! The bits by which records name their sources.

use alloc::vec::Vec;
use core::fmt;

/// The number, 0 to 63, that stands for a source in records. The source registry maps it to an id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
pub struct SourceBit(u8);

impl SourceBit {
    /// Returns the bit with this number, unless it is above 63.
    #[inline]
    pub const fn new(number: u8) -> Option<Self> {
        if number < 64 { Some(Self(number)) } else { None }
    }

    /// Returns the bit's number, from 0 to 63.
    #[inline]
    pub const fn get(self) -> u8 {
        self.0
    }
}

impl<'de> serde::Deserialize<'de> for SourceBit {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let number = u8::deserialize(deserializer)?;
        Self::new(number).ok_or_else(|| serde::de::Error::custom("a source bit is at most 63"))
    }
}

impl fmt::Display for SourceBit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A set of [`SourceBit`]s.
///
/// ```
/// use dpk::record::{SourceBit, SourceSet};
///
/// let set: SourceSet = [9, 0].into_iter().filter_map(SourceBit::new).collect();
/// assert_eq!(set.mask(), 0b10_0000_0001);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct SourceSet(u64);

impl SourceSet {
    /// Returns the set with source `n` in it for each bit `n` of `mask`.
    #[inline]
    pub const fn from_mask(mask: u64) -> Self {
        Self(mask)
    }

    /// Returns the set as 64 bits.
    #[inline]
    pub const fn mask(self) -> u64 {
        self.0
    }

    /// Returns whether the set has no source.
    #[inline]
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Returns whether `bit` is in the set.
    #[inline]
    pub const fn contains(self, bit: SourceBit) -> bool {
        self.0 >> bit.0 & 1 == 1
    }

    /// Returns whether some source is in both sets.
    pub const fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Returns the sources in either set.
    #[must_use]
    #[inline]
    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Returns the sources, lowest bit first.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = SourceBit> + Clone {
        let mut rest = self.0;
        core::iter::from_fn(move || {
            let lowest = SourceBit::new(rest.trailing_zeros() as u8)?;
            rest &= rest - 1;
            Some(lowest)
        })
    }
}

impl From<SourceBit> for SourceSet {
    #[inline]
    fn from(bit: SourceBit) -> Self {
        Self(1 << bit.0)
    }
}

impl FromIterator<SourceBit> for SourceSet {
    fn from_iter<I: IntoIterator<Item = SourceBit>>(bits: I) -> Self {
        bits.into_iter().map(Self::from).fold(Self::default(), Self::union)
    }
}

impl<'de> serde::Deserialize<'de> for SourceSet {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::<SourceBit>::deserialize(deserializer).map(Self::from_iter)
    }
}

impl serde::Serialize for SourceSet {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}
