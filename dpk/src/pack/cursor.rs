use alloc::vec;
use alloc::vec::Vec;
use core::fmt::Display;
use core::ops::ControlFlow;

use super::page::BlockEnd;
use super::place::{KnownBody, MIN_KEY_BUFFER, Place};
use super::{BlockEntry, MAX_BLOCK_BYTES, SortedInput};
use crate::record::{self, Row, body};
use crate::{Bytes, Dataset, Error, ErrorKind, PackFault, Quoted, Result, varint};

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
    place: Place,
    known_body: KnownBody,
    /// The record count and the last key that the index promises.
    promised: Option<(u16, BlockEnd)>,
    repeated_key: bool,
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
            let found = Quoted(cursor.key());
            let listed = Quoted(&entry.first_key);
            let message = format_args!("it starts at {found}, but the index says {listed}");
            return Err(Error::new(PackFault::Order, message));
        }
        cursor.promised = Some((entry.records, entry.end.clone()));
        Ok(cursor)
    }

    pub(super) fn resume(dataset: Dataset, raw: Bytes, key: &[u8], place: Place) -> Self {
        let mut buffer = vec![0; key.len().max(MIN_KEY_BUFFER)];
        buffer[..key.len()].copy_from_slice(key);
        let place = Place { key_len: key.len(), ..place };
        let known_body = KnownBody::NONE;
        Self { dataset, raw, key: buffer, place, known_body, promised: None, repeated_key: false }
    }

    /// The current record, unless the block is over.
    #[inline]
    pub fn row(&self) -> Option<Row<'_>> {
        (!self.is_over()).then(|| self.place.row(self.dataset, &self.raw, &self.key))
    }

    /// Whether the cursor has passed the last record.
    #[inline]
    pub fn is_over(&self) -> bool {
        self.place.key_len == 0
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
        &self.key[..self.place.key_len]
    }

    pub(super) fn dataset(&self) -> Dataset {
        self.dataset
    }

    pub(super) fn promised_records(&self) -> usize {
        self.promised.as_ref().map_or(0, |&(records, _)| records.into())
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
        let Self { dataset, raw, key, known_body, .. } = self;
        let Some(next) = self.place.step(*dataset, raw, key, known_body) else {
            return self.advance_slowly();
        };
        self.place = next;
        Ok(())
    }

    /// Visits the current record and those after it, faster than a loop over
    /// [`advance`](Self::advance). If `visit` breaks, the cursor stays on that record.
    ///
    /// # Errors
    ///
    /// As `advance`.
    #[inline]
    pub fn walk<B>(
        &mut self,
        mut visit: impl FnMut(Row<'_>) -> ControlFlow<B>,
    ) -> Result<ControlFlow<B>> {
        self.walk_places(|_, row| visit(row))
    }

    #[inline]
    pub(super) fn walk_places<B>(
        &mut self,
        mut visit: impl FnMut(Place, Row<'_>) -> ControlFlow<B>,
    ) -> Result<ControlFlow<B>> {
        while !self.is_over() {
            // With the dataset a constant, the loop has fewer branches.
            let flow = match self.dataset {
                Dataset::Names => self.walk_quickly(Dataset::Names, &mut visit),
                other => self.walk_quickly(other, &mut visit),
            };
            if flow.is_break() {
                return Ok(flow);
            }
            self.advance_slowly()?;
        }
        Ok(ControlFlow::Continue(()))
    }

    /// Visits the current record, and those after it for as long as a quick step reaches them.
    #[inline(always)]
    fn walk_quickly<B>(
        &mut self,
        dataset: Dataset,
        visit: &mut impl FnMut(Place, Row<'_>) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let raw = &self.raw[..];
        let key = &mut self.key[..];
        let mut place = self.place;
        let mut known_body = self.known_body;
        let mut flow = visit(place, place.row(dataset, raw, key));
        while flow.is_continue()
            && let Some(next) = place.step(dataset, raw, key, &mut known_body)
        {
            place = next;
            flow = visit(place, place.row(dataset, raw, key));
        }
        (self.place, self.known_body) = (place, known_body);
        flow
    }

    #[inline(never)]
    fn advance_slowly(&mut self) -> Result<()> {
        let outcome =
            if self.place.body_end < self.raw.len() { self.read() } else { self.finish() };
        if outcome.is_err() {
            self.place = Place { body_end: self.raw.len(), ..Place::default() };
            self.promised = None;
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
        if shared > self.place.key_len {
            return Err(malformed("shares more than the previous key has"));
        }
        self.repeated_key = suffix.is_empty() && shared == self.place.key_len;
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
        } else if self.place.key_bytes + key_len as u64 > MAX_BLOCK_BYTES as u64 {
            return Err(malformed("takes the block's keys past 16 MiB"));
        }
        let body_len =
            body::measure(self.dataset, rest).ok_or_else(|| malformed("has a bad field"))?;
        if self.key.len() < key_len {
            self.key.resize(key_len, 0);
        }
        self.key[shared..key_len].copy_from_slice(suffix);
        let body_start = self.raw.len() - rest.len();
        self.place =
            self.place.next(shared, suffix.len(), flags, body_start..body_start + body_len);
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        let last_key = &self.key[..core::mem::take(&mut self.place.key_len)];
        if self.place.key_bytes > MAX_BLOCK_BYTES as u64 {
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
        (self.place.shared > 0).then_some(self.place.shared)
    }
}
