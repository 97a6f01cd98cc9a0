//! A cursor's place in a block, and the quick step from one record to the next.

use crate::Dataset;
use crate::record::{self, KeyFlags, Row, body};

/// A suffix shorter than this has a one-byte length, and is copied as this many bytes: two vector
/// moves and no branch.
const SHORT_SUFFIX: usize = 32;
/// Two one-byte lengths, a short suffix, and the word in which short bodies are compared.
const WINDOW: usize = 2 + SHORT_SUFFIX + 8;
/// A one-byte shared length, and a short suffix.
pub(super) const MIN_KEY_BUFFER: usize = 128 + SHORT_SUFFIX;

/// All that is known of the current record but its key's bytes. It is small enough for a loop to
/// hold in registers.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Place {
    pub(super) shared: usize,
    /// Zero once the block is over.
    pub(super) key_len: usize,
    pub(super) flags: u8,
    pub(super) body_start: usize,
    pub(super) body_end: usize,
    /// The records so far, this one included, and the bytes of their keys.
    pub(super) records: usize,
    pub(super) key_bytes: u64,
}

/// The last body, if it was short. Most records repeat it, and then need no parsing.
#[derive(Clone, Copy, Debug)]
pub(super) struct KnownBody {
    bytes: u64,
    mask: u64,
    len: usize,
}

impl KnownBody {
    /// No word matches this one.
    pub(super) const NONE: Self = Self { bytes: 1, mask: 0, len: 0 };

    /// Measures the body that starts `input`, and `word`.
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

impl Place {
    #[inline(always)]
    pub(super) fn row<'a>(&self, dataset: Dataset, raw: &'a [u8], key: &'a [u8]) -> Row<'a> {
        let key = &key[..self.key_len];
        let body = &raw[self.body_start..self.body_end];
        Row { dataset, key, flags: KeyFlags::from_bits_retain(self.flags), body }
    }

    /// The place of the next record, whose key is then in `key`, if that record is sound, has
    /// one-byte lengths and is not near the block's end: nearly all are.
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
        // Past the last key's end, any byte ascends. Which case holds is too irregular to predict.
        let least_byte = usize::from(shared < self.key_len) * (usize::from(key[shared]) + 1);
        if shared > self.key_len
            || first_byte < least_byte
            || suffix_len == 0
            || flags < record::least_flags(dataset)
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
