use alloc::vec;
use alloc::vec::Vec;
use core::fmt::Display;

use super::page::BlockEnd;
use super::{BlockEntry, MAX_BLOCK_BYTES, SortedInput};
use crate::record::{self, KeyFlags, Row, body};
use crate::{Bytes, Dataset, Error, ErrorKind, PackFault, Quoted, Result, varint};

/// A suffix shorter than this has a one-byte length, and is copied as this many bytes: two vector
/// moves and no branch.
const SHORT_SUFFIX: usize = 32;
/// Two one-byte lengths, a short suffix, and the word in which short bodies are compared.
const WINDOW: usize = 2 + SHORT_SUFFIX + 8;
/// A one-byte shared length, and a short suffix.
const MIN_KEY_BUFFER: usize = 128 + SHORT_SUFFIX;

/// Walks the records of a raw block, checking each as it gets there.
///
/// ```
/// use dpk::{Dataset, pack::BlockCursor};
///
/// let raw = &b"\x00\x15com.a\x01\x07\x00\x04\x05b\x01\x07\x00"[..];
/// let mut cursor = BlockCursor::new(Dataset::Names, raw.into())?;
/// let mut names = Vec::new();
/// while let Some(row) = cursor.row() {
///     names.push(row.name()?);
///     cursor.advance()?;
/// }
/// assert_eq!(names, ["a.com", "b.com"]);
/// # Ok::<(), dpk::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct BlockCursor {
    dataset: Dataset,
    raw: Bytes,
    /// The current key, and after it what the fixed-length copies left.
    key: Vec<u8>,
    /// Zero once the block is over.
    key_len: usize,
    shared: usize,
    place: Place,
    /// The last body, if it was short. Most records repeat it, and then need no parsing.
    known_body: ShortBody,
    /// The record count and the last key that the index promises.
    promised: Option<(u16, BlockEnd)>,
    repeated_key: bool,
}

/// All that a cursor needs, beside the key, to go on from a record.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Place {
    flags: KeyFlags,
    body_start: usize,
    body_end: usize,
    records: usize,
    key_bytes: usize,
}

#[derive(Clone, Copy, Debug)]
struct ShortBody {
    bytes: u64,
    mask: u64,
    len: usize,
}

impl ShortBody {
    /// No word matches this one.
    const NONE: Self = Self { bytes: 1, mask: 0, len: 0 };

    #[inline]
    fn new(word: u64, len: usize) -> Self {
        if len > 8 {
            return Self::NONE;
        }
        let mask = u64::MAX >> (64 - 8 * len);
        Self { bytes: word & mask, mask, len }
    }
}

impl BlockCursor {
    /// A cursor on the first record of `raw`.
    ///
    /// # Errors
    ///
    /// As [`advance`](Self::advance), and [`Unsupported`](ErrorKind::Unsupported) for `rev`.
    pub fn new(dataset: Dataset, raw: Bytes) -> Result<Self> {
        if dataset == Dataset::Rev {
            return Err(Error::new(
                ErrorKind::Unsupported,
                "the records of rev have no layout yet",
            ));
        }
        let mut cursor = Self::resume(dataset, raw, &[], Place::default());
        cursor.advance_slowly()?;
        Ok(cursor)
    }

    pub(super) fn for_entry(entry: &BlockEntry, raw: Bytes) -> Result<Self> {
        let mut cursor = Self::new(entry.format.dataset(), raw)?;
        if *cursor.key() != entry.first_key {
            let (found, listed) = (Quoted(cursor.key()), Quoted(&entry.first_key));
            let message = format_args!("it starts at {found}, but the index says {listed}");
            return Err(Error::new(PackFault::Order, message));
        }
        cursor.promised = Some((entry.records, entry.end.clone()));
        Ok(cursor)
    }

    pub(super) fn resume(dataset: Dataset, raw: Bytes, key: &[u8], place: Place) -> Self {
        let mut buffer = vec![0; key.len().max(MIN_KEY_BUFFER)];
        buffer[..key.len()].copy_from_slice(key);
        let (key_len, known_body) = (key.len(), ShortBody::NONE);
        Self {
            dataset,
            raw,
            key: buffer,
            key_len,
            shared: 0,
            place,
            known_body,
            promised: None,
            repeated_key: false,
        }
    }

    /// The current record, unless the block is over.
    #[inline]
    pub fn row(&self) -> Option<Row<'_>> {
        let Place { flags, body_start, body_end, .. } = self.place;
        let body = &self.raw[body_start..body_end];
        (!self.is_over()).then(|| Row { dataset: self.dataset, key: self.key(), flags, body })
    }

    /// Whether the cursor has passed the last record.
    #[inline]
    pub fn is_over(&self) -> bool {
        self.key_len == 0
    }

    /// Whether an [`Order`](PackFault::Order) fault came from the same key twice in a row.
    pub fn met_repeated_key(&self) -> bool {
        self.repeated_key
    }

    /// The whole raw block.
    pub fn raw(&self) -> &Bytes {
        &self.raw
    }

    #[inline]
    pub(super) fn key(&self) -> &[u8] {
        &self.key[..self.key_len]
    }

    pub(super) fn dataset(&self) -> Dataset {
        self.dataset
    }

    pub(super) fn promised_records(&self) -> usize {
        self.promised.as_ref().map_or(0, |&(records, _)| records.into())
    }

    pub(super) fn place(&self) -> Place {
        self.place
    }

    /// Moves to the next record, or past the last.
    ///
    /// # Errors
    ///
    /// [`Record`](PackFault::Record) or [`Order`](PackFault::Order) if that record is malformed or
    /// misplaced, and [`Count`](PackFault::Count) if the block ends with too few or too many. The
    /// block is then over.
    #[inline]
    pub fn advance(&mut self) -> Result<()> {
        match self.advance_quickly() {
            Some(()) => Ok(()),
            None => self.advance_slowly(),
        }
    }

    /// Takes a sound record with one-byte lengths that is not near the block's end: nearly all.
    #[inline]
    fn advance_quickly(&mut self) -> Option<()> {
        let start = self.place.body_end;
        let window: &[u8; WINDOW] = self.raw.get(start..)?.first_chunk()?;
        let [shared, lengths, first_byte, ..] = *window;
        if (shared | lengths) >= 0x80 {
            return None;
        }
        let (shared, suffix_len, flags) =
            (usize::from(shared), usize::from(lengths >> 2), lengths & 3);
        let key: &mut [u8; MIN_KEY_BUFFER] = self.key.first_chunk_mut()?;
        // `&` and `|`, since which side holds is too irregular to predict.
        let ascends =
            (shared == self.key_len) | ((shared < self.key_len) & (first_byte > key[shared]));
        let long_enough = shared + suffix_len >= *record::key_lengths(self.dataset).start();
        if !(ascends
            & long_enough
            & (suffix_len > 0)
            & (flags >= record::least_flags(self.dataset)))
        {
            return None;
        }
        let body_start = start + 2 + suffix_len;
        let word = u64::from_le_bytes(*window[2 + suffix_len..].first_chunk()?);
        let mut body_len = self.known_body.len;
        if word & self.known_body.mask != self.known_body.bytes {
            body_len = body::measure(self.dataset, &self.raw[body_start..])?;
            self.known_body = ShortBody::new(word, body_len);
        }
        key[shared..][..SHORT_SUFFIX].copy_from_slice(&window[2..][..SHORT_SUFFIX]);
        self.land(shared, suffix_len, flags, body_start, body_len);
        Some(())
    }

    #[inline(never)]
    fn advance_slowly(&mut self) -> Result<()> {
        let outcome =
            if self.place.body_end < self.raw.len() { self.read() } else { self.finish() };
        if outcome.is_err() {
            self.place = Place { body_end: self.raw.len(), ..Place::default() };
            (self.key_len, self.promised) = (0, None);
        }
        outcome
    }

    fn read(&mut self) -> Result<()> {
        let number = self.place.records;
        let fault =
            |fault, cause: &dyn Display| Error::new(fault, format_args!("record {number} {cause}"));
        let malformed = |cause: &str| fault(PackFault::Record, &cause);
        let mut rest = &self.raw[self.place.body_end..];
        let (shared, suffix, flags) =
            take_key(&mut rest).ok_or_else(|| malformed("has a cut key"))?;
        if shared > self.key_len {
            return Err(malformed("shares more than the previous key has"));
        }
        self.repeated_key = suffix.is_empty() && shared == self.key_len;
        match suffix.first().cmp(&self.key().get(shared)) {
            core::cmp::Ordering::Greater => {}
            core::cmp::Ordering::Equal if !suffix.is_empty() => {
                return Err(malformed("shares less than it could"));
            }
            _ => {
                return Err(fault(
                    PackFault::Order,
                    &format_args!("is not above {}", Quoted(self.key())),
                ));
            }
        }
        let key_len = shared + suffix.len();
        if !record::key_lengths(self.dataset).contains(&key_len) {
            return Err(malformed("has a key of impossible length"));
        } else if flags < record::least_flags(self.dataset) {
            return Err(malformed("is flagged neither exact nor wildcard"));
        } else if self.place.key_bytes + key_len > MAX_BLOCK_BYTES {
            return Err(malformed("takes the block's keys past 16 MiB"));
        }
        let body_len =
            body::measure(self.dataset, rest).ok_or_else(|| malformed("has a bad field"))?;
        if self.key.len() < key_len {
            self.key.resize(key_len, 0);
        }
        self.key[shared..key_len].copy_from_slice(suffix);
        self.land(shared, suffix.len(), flags, self.raw.len() - rest.len(), body_len);
        Ok(())
    }

    #[inline]
    fn land(
        &mut self,
        shared: usize,
        suffix_len: usize,
        flags: u8,
        body_start: usize,
        body_len: usize,
    ) {
        (self.shared, self.key_len) = (shared, shared + suffix_len);
        self.place = Place {
            flags: KeyFlags::from_bits_retain(flags),
            body_start,
            body_end: body_start + body_len,
            records: self.place.records + 1,
            key_bytes: self.place.key_bytes.saturating_add(self.key_len),
        };
    }

    fn finish(&mut self) -> Result<()> {
        let last_key = &self.key[..core::mem::take(&mut self.key_len)];
        if self.place.key_bytes > MAX_BLOCK_BYTES {
            return Err(Error::new(PackFault::Record, "its keys add up to more than 16 MiB"));
        }
        let Some((promised, end)) = self.promised.take() else { return Ok(()) };
        let records = self.place.records;
        if records != usize::from(promised) {
            let message = format_args!("it has {records} records, but the index says {promised}");
            return Err(Error::new(PackFault::Count, message));
        }
        self.repeated_key = matches!(&end, BlockEnd::Before(next) if *last_key == **next);
        let (sound, what, listed) = match &end {
            BlockEnd::Before(next) => (*last_key < **next, "the next block starts at", next),
            BlockEnd::At(last) => (*last_key == **last, "the index ends at", last),
        };
        if !sound {
            let message =
                format_args!("it ends at {}, but {what} {}", Quoted(last_key), Quoted(listed));
            return Err(Error::new(PackFault::Order, message));
        }
        Ok(())
    }
}

/// Takes the shared length, the suffix and the flags.
fn take_key<'a>(input: &mut &'a [u8]) -> Option<(usize, &'a [u8], u8)> {
    let shared = usize::try_from(varint::take(input)?).ok()?;
    let lengths = varint::take(input)?;
    let suffix = input.split_off(..usize::try_from(lengths >> 2).ok()?)?;
    Some((shared, suffix, lengths as u8 & 3))
}

impl SortedInput for BlockCursor {
    #[inline]
    fn key(&self) -> Option<&[u8]> {
        (!self.is_over()).then(|| self.key())
    }

    #[inline]
    fn shared(&self) -> Option<usize> {
        (self.shared > 0).then_some(self.shared)
    }
}
