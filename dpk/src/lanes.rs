//! Reading and copying keys in lanes of 16 bytes, with no branch on their lengths.
//!
//! Nearly all keys have at most 64 bytes. Their lengths are too irregular to predict, and a
//! mispredicted branch inside `memcpy` costs more than copying a few bytes too many.

use alloc::vec::Vec;

pub(crate) const LANE: usize = 16;
const FOUR_LANES: usize = 4 * LANE;

/// Visits four lanes of `bytes`, each with its offset. They overlap as far as need be, and so cover
/// any length from one lane to four.
#[inline(always)]
pub(crate) fn for_each(bytes: &[u8], mut visit: impl FnMut(usize, [u8; LANE])) {
    let Some(last) = bytes.len().checked_sub(LANE) else { return };
    for start in [0, LANE, 2 * LANE, 3 * LANE] {
        let start = start.min(last);
        visit(start, bytes[start..].first_chunk().copied().unwrap_or_default());
    }
}

/// Does the same as `out.extend_from_slice(key)`, faster for usual keys.
#[inline(always)]
pub(crate) fn append(out: &mut Vec<u8>, key: &[u8]) {
    if !(LANE..=FOUR_LANES).contains(&key.len()) {
        return out.extend_from_slice(key);
    }
    let start = out.len();
    out.extend_from_slice(&[0; FOUR_LANES]);
    let room = &mut out[start..][..FOUR_LANES];
    for_each(key, |at, lane| room[at..][..LANE].copy_from_slice(&lane));
    out.truncate(start + key.len());
}

/// Does the same as `out.extend_from_slice(&key[from..])`, faster for usual keys.
#[inline(always)]
pub(crate) fn append_end(out: &mut Vec<u8>, key: &[u8], from: usize) {
    if !(LANE..=FOUR_LANES).contains(&key.len()) {
        return out.extend_from_slice(&key[from..]);
    }
    let mut padded = [0; 2 * FOUR_LANES];
    let end = out.len() + key.len() - from;
    for_each(key, |at, lane| padded[at..][..LANE].copy_from_slice(&lane));
    out.extend_from_slice(&padded[from..][..FOUR_LANES]);
    out.truncate(end);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_length_is_copied() {
        let bytes = Vec::from_iter(1..=100);
        for len in 0..=bytes.len() {
            let mut out = Vec::from([7]);
            append(&mut out, &bytes[..len]);
            append_end(&mut out, &bytes[..len], len / 3);
            assert_eq!(out, [&[7], &bytes[..len], &bytes[len / 3..len]].concat());
        }
    }
}
