//! Offset-value coding, which lets a merge compare most keys as integers.

/// Where and how a key differs from a lower one, its base.
///
/// Among keys with the same base, a lower code means a lower key. The high bits fall as the shared
/// prefix grows, and the low byte is the key's first byte after that prefix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct KeyCode(u64);

impl KeyCode {
    /// The code of a key that equals its base.
    pub(crate) const EQUAL: Self = Self(0);
    /// The code of an input that has no more keys. It sorts after all others.
    pub(crate) const EXHAUSTED: Self = Self(u64::MAX);
    const MAX_SHARED: u64 = 1 << 55;

    /// Returns the code of `key`, which shares exactly `shared` bytes with its base.
    #[inline]
    pub(crate) fn new(key: &[u8], shared: usize) -> Self {
        // Whether the key ends there is too irregular to predict, so both codes are computed.
        let byte = key.get(shared.min(key.len().wrapping_sub(1))).copied().unwrap_or(0);
        let differs = Self((Self::MAX_SHARED - shared as u64) << 8 | u64::from(byte));
        core::hint::select_unpredictable(shared < key.len(), differs, Self::EQUAL)
    }

    /// Returns how many bytes the key shares with its base.
    #[inline]
    pub(crate) fn shared(self) -> usize {
        (Self::MAX_SHARED - (self.0 >> 8)) as usize
    }
}
