//! A cursor's position in a block, and the fast path from one record to the next.

use crate::Dataset;
use crate::record::{self, KeyFlags, Row, body};

/// A suffix shorter than this has a one-byte length, and is copied as this many bytes: two vector
/// moves and no branch.
const SHORT_SUFFIX: usize = 32;
/// The bytes that the fast path reads: two one-byte lengths, a short suffix, and the word in which
/// short bodies are compared.
const WINDOW: usize = 2 + SHORT_SUFFIX + 8;
/// The key buffer that the fast path needs: room for a one-byte shared length and a short suffix.
pub(super) const MIN_KEY_BUFFER: usize = 128 + SHORT_SUFFIX;

/// All that is known of the current record, except the bytes of its key. It is small enough for a
/// loop to hold in registers.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Position {
    /// How many bytes the key shares with the previous one.
    pub(super) shared: usize,
    /// The length of the key, which is zero once the block is over.
    pub(super) key_len: usize,
    pub(super) flags: u8,
    pub(super) body_start: usize,
    pub(super) body_end: usize,
    /// How many records have been read, this one included.
    pub(super) records: usize,
    /// The total length of the keys of those records.
    pub(super) key_bytes: u64,
}

/// The body of the previous record, if it fits in eight bytes. Most records repeat it, and then
/// need no parsing.
#[derive(Clone, Copy, Debug)]
pub(super) struct KnownBody {
    bytes: u64,
    mask: u64,
    len: usize,
}

impl KnownBody {
    /// A body that no word matches.
    pub(super) const NONE: Self = Self { bytes: 1, mask: 0, len: 0 };

    /// Measures the body at the start of `input`, whose first eight bytes are `word`.
    #[inline(never)]
    fn measure(dataset: Dataset, input: &[u8], word: u64) -> Option<Self> {
        let len = body::measure(dataset, input)?;
        if len > size_of::<u64>() {
            return Some(Self { len, ..Self::NONE });
        }
        let mask = u64::MAX.checked_shr(64 - 8 * len as u32).unwrap_or(0);
        Some(Self { bytes: word & mask, mask, len })
    }
}

impl Position {
    #[inline(always)]
    pub(super) fn row<'a>(&self, dataset: Dataset, raw: &'a [u8], key: &'a [u8]) -> Row<'a> {
        let key = &key[..self.key_len];
        let body = &raw[self.body_start..self.body_end];
        Row { dataset, key, flags: KeyFlags::from_bits_retain(self.flags), body }
    }

    /// Returns the position of the next record, and writes its key into `key`.
    ///
    /// This works for a sound record that has one-byte lengths and is not near the block's end, as
    /// nearly all are. For any other it returns `None`, and the caller takes the general path.
    #[inline(always)]
    pub(super) fn step(
        &self,
        dataset: Dataset,
        raw: &[u8],
        key: &mut [u8],
        known: &mut KnownBody,
    ) -> Option<Self> {
        let window: &[u8; WINDOW] = raw.get(self.body_end..)?.first_chunk()?;
        let [shared, lengths, first_byte] = [0, 1, 2].map(|at| usize::from(window[at]));
        if shared >= 0x80 || lengths >= 0x80 {
            return None;
        }
        let suffix_len = lengths >> 2;
        let flags = lengths as u8 & 3;
        let key: &mut [u8; MIN_KEY_BUFFER] = key.first_chunk_mut()?;
        // The suffix must start above the previous key's byte at that offset, or with any byte if
        // that key ends there. Which case holds is too irregular to predict, so it is multiplied
        // in.
        let least_byte = usize::from(shared < self.key_len) * (usize::from(key[shared]) + 1);
        if shared > self.key_len
            || first_byte < least_byte
            || suffix_len == 0
            || flags < record::min_flags(dataset)
            || shared + suffix_len < *record::key_lengths(dataset).start()
        {
            return None;
        }
        let body_start = self.body_end + 2 + suffix_len;
        let word = u64::from_le_bytes(*window[2 + suffix_len..].first_chunk()?);
        if word & known.mask != known.bytes {
            *known = KnownBody::measure(dataset, &raw[body_start..], word)?;
        }
        key[shared..][..SHORT_SUFFIX].copy_from_slice(&window[2..][..SHORT_SUFFIX]);
        Some(self.next(shared, suffix_len, flags, body_start..body_start + known.len))
    }

    #[inline(always)]
    pub(super) fn next(
        &self,
        shared: usize,
        suffix_len: usize,
        flags: u8,
        body: core::ops::Range<usize>,
    ) -> Self {
        let key_len = shared + suffix_len;
        let records = self.records + 1;
        let key_bytes = self.key_bytes + key_len as u64;
        Self {
            shared,
            key_len,
            flags,
            body_start: body.start,
            body_end: body.end,
            records,
            key_bytes,
        }
    }
}
