//! The quick way through names of at most 63 bytes that are already in normal form: nearly all.
//!
//! Lengths of names and labels are too irregular to predict, so nothing here loops over bytes. Text
//! is read as four lanes that overlap as far as its length demands, and labels are found from a mask.

use wide::u8x16;

use crate::lanes::{self, LANE};

/// No label of such a name can be too long, and its dots fit one word.
const MAX_LEN: usize = 63;
const COPY: usize = MAX_LEN + 1;
/// Room for a copy that starts at a name's last byte.
pub(super) const BUFFER_LEN: usize = 2 * COPY;

/// A name or a key that is short, lower case, and has no empty label.
#[derive(Clone, Copy)]
pub(super) struct Short<'a> {
    text: &'a [u8],
    /// Bit `n` is set if byte `n` is a dot.
    dots: u64,
}

impl<'a> Short<'a> {
    #[inline]
    pub(super) fn new(text: &'a [u8]) -> Option<Self> {
        if !(1..=MAX_LEN).contains(&text.len()) {
            return None;
        }
        let mut dots = 0;
        let mut allowed = u8x16::splat(u8::MAX);
        for_each_lane(text, |start, lane| {
            let lane = u8x16::from(lane);
            dots |= u64::from(within(lane, b'.', b'.').to_bitmask()) << start;
            allowed &= (within(lane, b'a', b'z') | within(lane, b'0', b'9'))
                | (within(lane, b'-', b'.') | within(lane, b'_', b'_'));
        });
        // A dot at either end is beside an imagined one.
        let empty_labels = (dots << 1 | 1) & (dots | 1 << text.len());
        (allowed.all() && empty_labels == 0).then_some(Self { text, dots })
    }

    /// The labels in reverse order, written at the start of `out`.
    #[inline]
    pub(super) fn reverse_into(self, out: &mut [u8; BUFFER_LEN]) -> &[u8] {
        let Self { text, mut dots } = self;
        let mut padded = [0; BUFFER_LEN];
        for_each_lane(text, |start, lane| padded[start..][..LANE].copy_from_slice(&lane));
        let mut end = text.len();
        loop {
            let start = COPY - dots.leading_zeros() as usize;
            let at = text.len() - end;
            // The next label overwrites the excess.
            out[at..][..COPY].copy_from_slice(&padded[start..][..COPY]);
            out[text.len() - start] = b'.';
            let Some(dot) = start.checked_sub(1) else { return &out[..text.len()] };
            (end, dots) = (dot, dots ^ 1 << dot);
        }
    }
}

/// All ones for each byte from `first` to `last`, and zero for the others.
#[inline(always)]
fn within(lane: u8x16, first: u8, last: u8) -> u8x16 {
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
