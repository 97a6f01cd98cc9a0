/// How a key departs from a lower one, its base. Among keys of one base, a lower code is a lower
/// key: the later it departs, and then the lower the byte there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Code(u64);

impl Code {
    pub(crate) const EQUAL: Self = Self(0);
    pub(crate) const OVER: Self = Self(u64::MAX);
    const FAR: u64 = 1 << 55;

    #[inline]
    pub(crate) fn new(key: &[u8], shared: usize) -> Self {
        // Whether the key ends there is too irregular to predict.
        let byte = key.get(shared.min(key.len().wrapping_sub(1))).copied().unwrap_or(0);
        let departs = Self((Self::FAR - shared as u64) << 8 | u64::from(byte));
        core::hint::select_unpredictable(shared < key.len(), departs, Self::EQUAL)
    }

    #[inline]
    pub(crate) fn shared(self) -> usize {
        (Self::FAR - (self.0 >> 8)) as usize
    }
}
