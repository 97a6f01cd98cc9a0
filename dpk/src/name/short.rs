//! The fast path for names of at most 63 bytes that are already in normal form, as nearly all are.
//!
//! Lengths of names and labels are too irregular to predict, so nothing here loops over bytes. Text
//! is read as four lanes that overlap as far as its length demands, and labels are found from a mask.

use wide::u8x16;

use crate::lanes::{self, LANE};

/// The longest short name. None of its labels can be too long, and the mask of its dots fits a
/// `u64`.
const MAX_LEN: usize = 63;
/// Every label is copied as this many bytes, so that the copy needs no branch.
const COPY_LEN: usize = MAX_LEN + 1;
/// The size of a buffer that has room for a copy which starts at a name's last byte.
pub(super) const BUFFER_LEN: usize = 2 * COPY_LEN;

/// A name or a key that is short, lower case, and has no empty label.
#[derive(Clone, Copy)]
pub(super) struct ShortName<'a> {
    text: &'a [u8],
    /// Bit `n` is set if byte `n` is a dot.
    dots: u64,
}

impl<'a> ShortName<'a> {
    #[inline]
    pub(super) fn new(text: &'a [u8]) -> Option<Self> {
        if !(1..=MAX_LEN).contains(&text.len()) {
            return None;
        }
        let mut dots = 0;
        let mut allowed = u8x16::splat(u8::MAX);
        for_each_lane(text, |start, lane| {
            let lane = u8x16::from(lane);
            dots |= u64::from(in_range(lane, b'.', b'.').to_bitmask()) << start;
            allowed &= (in_range(lane, b'a', b'z') | in_range(lane, b'0', b'9'))
                | (in_range(lane, b'-', b'.') | in_range(lane, b'_', b'_'));
        });
        // A label is empty where two dots meet. A dot is imagined before the text and after it.
        let empty_labels = (dots << 1 | 1) & (dots | 1 << text.len());
        (allowed.all() && empty_labels == 0).then_some(Self { text, dots })
    }

    /// Writes the labels in reverse order at the start of `out`, and returns them.
    #[inline]
    pub(super) fn reverse_into(self, out: &mut [u8; BUFFER_LEN]) -> &[u8] {
        let Self { text, mut dots } = self;
        let mut padded = [0; BUFFER_LEN];
        for_each_lane(text, |start, lane| padded[start..][..LANE].copy_from_slice(&lane));
        let mut end = text.len();
        loop {
            let start = COPY_LEN - dots.leading_zeros() as usize;
            let at = text.len() - end;
            // The copy goes past the label's end, and the next label overwrites the excess.
            out[at..][..COPY_LEN].copy_from_slice(&padded[start..][..COPY_LEN]);
            out[text.len() - start] = b'.';
            let Some(dot) = start.checked_sub(1) else { return &out[..text.len()] };
            end = dot;
            dots ^= 1 << dot;
        }
    }
}

/// Returns all ones for each byte from `first` to `last`, and zero for the others.
#[inline(always)]
fn in_range(lane: u8x16, first: u8, last: u8) -> u8x16 {
    (lane - u8x16::splat(first)).saturating_sub(u8x16::splat(last - first)).simd_eq(u8x16::splat(0))
}

/// Visits lanes that cover `text`, each with its offset. Less than a lane is padded with letters.
#[inline(always)]
fn for_each_lane(text: &[u8], mut visit: impl FnMut(usize, [u8; LANE])) {
    if text.len() < LANE {
        let mut lane = [b'a'; LANE];
        lane[..text.len()].copy_from_slice(text);
        return visit(0, lane);
    }
    lanes::for_each(text, visit);
}
