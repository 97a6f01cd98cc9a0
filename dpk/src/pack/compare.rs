//! Comparing keys. The offset at which two keys differ is too irregular to predict, so most
//! comparisons take no branch on it.

use alloc::vec::Vec;

use wide::u8x16;

use crate::lanes::LANE;

/// Returns how many bytes `a` and `b` share at their start.
#[inline]
pub(crate) fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    common_prefix_from(a, b, 0)
}

/// Does the same as [`common_prefix`], given that they share at least `known` bytes.
#[inline(always)]
pub(crate) fn common_prefix_from(a: &[u8], b: &[u8], known: usize) -> usize {
    let len = a.len().min(b.len());
    let Some(last_lane) = len.checked_sub(LANE) else {
        return a.iter().zip(b).take_while(|(a, b)| a == b).count();
    };
    let differences = |start: usize| {
        let [a, b] = [a, b].map(|key| key[start..].first_chunk().copied().unwrap_or_default());
        u32::from(!(u8x16::from(a).simd_eq(u8x16::from(b)).to_bitmask() as u16))
    };
    let mut start = known.min(last_lane);
    loop {
        // Each round compares two lanes, which overlap if the shorter key ends within them.
        let second = last_lane.min(start + LANE);
        let found = differences(start) | differences(second) << (second - start);
        if (found != 0) | (second == last_lane) {
            return len.min(start + found.trailing_zeros() as usize);
        }
        start = last_lane.min(second + LANE);
    }
}

/// Returns `a < b`, without a call to `memcmp`.
#[inline]
pub(super) fn is_below(a: &[u8], b: &[u8]) -> bool {
    let shared = common_prefix(a, b);
    a.get(shared) < b.get(shared)
}

/// The first 16 bytes of some ascending keys, as integers side by side. Most steps of a search need
/// no more than these.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct KeyStarts(Vec<u128>);

impl KeyStarts {
    pub(super) fn new<'a>(keys: impl Iterator<Item = &'a [u8]>) -> Self {
        Self(keys.map(start_of).collect())
    }

    /// Returns how many of `items`, whose keys these are, have a key that is not above `key`.
    #[inline]
    pub(super) fn rank<T>(&self, key: &[u8], items: &[T], key_of: impl Fn(&T) -> &[u8]) -> usize {
        let start = start_of(key);
        let below = self.0.partition_point(|&other| other < start);
        if self.0.get(below) != Some(&start) {
            return below;
        }
        let ties = self.0[below..].partition_point(|&other| other == start);
        below + items[below..][..ties].partition_point(|item| !is_below(key, key_of(item)))
    }
}

#[inline]
fn start_of(key: &[u8]) -> u128 {
    u128::from_be_bytes(key.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; 16];
        padded[..key.len()].copy_from_slice(key);
        padded
    }))
}

#[cfg(test)]
mod tests {
    use alloc::vec;

    use super::*;

    #[test]
    fn keys_of_any_lengths_may_differ_anywhere() {
        for (a_len, b_len) in (0..100).flat_map(|a| (0..100).map(move |b| (a, b))) {
            let a = vec![1; a_len];
            for at in 0..=b_len {
                let mut b = vec![1; b_len];
                b[at..].iter_mut().step_by(3).for_each(|byte| *byte = 2);
                assert_eq!(common_prefix(&a, &b), at.min(a_len), "{a_len} {b_len} {at}");
                assert_eq!(common_prefix_from(&a, &b, at.min(a_len) * 3 / 4), at.min(a_len));
                assert_eq!((is_below(&a, &b), is_below(&b, &a)), (a < b, b < a));
            }
        }
    }
}
