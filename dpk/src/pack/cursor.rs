//! Reading and checking the records of a block.

use alloc::vec;
use alloc::vec::Vec;
use core::fmt::Display;
use core::ops::ControlFlow;

use super::page::BlockEnd;
use super::position::{KnownBody, MIN_KEY_BUFFER, Position};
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
    /// A buffer that starts with the current key. The rest is what copies of a fixed length left
    /// behind.
    key: Vec<u8>,
    position: Position,
    known_body: KnownBody,
    /// What the index says of the block, if the cursor was opened through an index.
    expected: Option<Expected>,
    repeated_key: bool,
}

/// What is checked when a cursor reaches the end of its block.
#[derive(Clone, Debug)]
struct Expected {
    records: u16,
    end: BlockEnd,
}

impl BlockCursor {
    /// Makes a cursor on the first record of `raw`.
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
        let mut cursor = Self::resume(dataset, raw, &[], Position::default());
        cursor.advance_general()?;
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
        cursor.expected = Some(Expected { records: entry.records, end: entry.end.clone() });
        Ok(cursor)
    }

    /// Makes a cursor at a `position` in the middle of a block, where the record has this `key`.
    pub(super) fn resume(dataset: Dataset, raw: Bytes, key: &[u8], position: Position) -> Self {
        let mut buffer = vec![0; key.len().max(MIN_KEY_BUFFER)];
        buffer[..key.len()].copy_from_slice(key);
        let position = Position { key_len: key.len(), ..position };
        let known_body = KnownBody::NONE;
        Self {
            dataset,
            raw,
            key: buffer,
            position,
            known_body,
            expected: None,
            repeated_key: false,
        }
    }

    /// Returns the current record, unless the block is over.
    #[inline]
    pub fn row(&self) -> Option<Row<'_>> {
        (!self.is_over()).then(|| self.position.row(self.dataset, &self.raw, &self.key))
    }

    /// Returns whether the cursor has passed the last record.
    #[inline]
    pub fn is_over(&self) -> bool {
        self.position.key_len == 0
    }

    /// Returns whether the last [`Order`](PackFault::Order) fault came from the same key twice in a
    /// row, rather than from a key that is too low.
    pub fn met_repeated_key(&self) -> bool {
        self.repeated_key
    }

    /// Returns all the bytes of the inflated block, wherever the cursor is.
    pub fn raw(&self) -> &Bytes {
        &self.raw
    }

    #[inline]
    pub(super) fn key(&self) -> &[u8] {
        &self.key[..self.position.key_len]
    }

    pub(super) fn dataset(&self) -> Dataset {
        self.dataset
    }

    pub(super) fn expected_records(&self) -> usize {
        self.expected.as_ref().map_or(0, |expected| expected.records.into())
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
        let Some(next) = self.position.step(*dataset, raw, key, known_body) else {
            return self.advance_general();
        };
        self.position = next;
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
        self.walk_positions(|_, row| visit(row))
    }

    #[inline]
    pub(super) fn walk_positions<B>(
        &mut self,
        mut visit: impl FnMut(Position, Row<'_>) -> ControlFlow<B>,
    ) -> Result<ControlFlow<B>> {
        while !self.is_over() {
            // With the dataset a constant, the loop has fewer branches.
            let flow = match self.dataset {
                Dataset::Names => self.walk_fast_path(Dataset::Names, &mut visit),
                other => self.walk_fast_path(other, &mut visit),
            };
            if flow.is_break() {
                return Ok(flow);
            }
            self.advance_general()?;
        }
        Ok(ControlFlow::Continue(()))
    }

    /// Visits the current record, and those after it for as long as [`Position::step`] can reach
    /// them.
    #[inline(always)]
    fn walk_fast_path<B>(
        &mut self,
        dataset: Dataset,
        visit: &mut impl FnMut(Position, Row<'_>) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let raw = &self.raw[..];
        let key = &mut self.key[..];
        let mut position = self.position;
        let mut known_body = self.known_body;
        let mut flow = visit(position, position.row(dataset, raw, key));
        while flow.is_continue()
            && let Some(next) = position.step(dataset, raw, key, &mut known_body)
        {
            position = next;
            flow = visit(position, position.row(dataset, raw, key));
        }
        self.position = position;
        self.known_body = known_body;
        flow
    }

    /// Moves to any next record, or past the end, and says what is wrong with one that is
    /// malformed.
    #[inline(never)]
    fn advance_general(&mut self) -> Result<()> {
        let outcome = if self.position.body_end < self.raw.len() {
            self.read_record()
        } else {
            self.check_end()
        };
        if outcome.is_err() {
            self.position = Position { body_end: self.raw.len(), ..Position::default() };
            self.expected = None;
        }
        outcome
    }

    fn read_record(&mut self) -> Result<()> {
        let number = self.position.records;
        let fault =
            |fault, cause: &dyn Display| Error::new(fault, format_args!("record {number} {cause}"));
        let malformed = |cause: &str| fault(PackFault::Record, &cause);
        let mut rest = &self.raw[self.position.body_end..];
        let (shared, suffix, flags) =
            take_key(&mut rest).ok_or_else(|| malformed("has a cut key"))?;
        if shared > self.position.key_len {
            return Err(malformed("shares more than the previous key has"));
        }
        self.repeated_key = suffix.is_empty() && shared == self.position.key_len;
        // The suffix starts where the two keys differ, so its first byte decides their order.
        match suffix.first().cmp(&self.key().get(shared)) {
            core::cmp::Ordering::Greater => {}
            core::cmp::Ordering::Equal if !suffix.is_empty() => {
                return Err(malformed("shares less than it could"));
            }
            _ => {
                let previous = Quoted(self.key());
                return Err(fault(PackFault::Order, &format_args!("is not above {previous}")));
            }
        }
        let key_len = shared + suffix.len();
        if !record::key_lengths(self.dataset).contains(&key_len) {
            return Err(malformed("has a key of impossible length"));
        }
        if flags < record::min_flags(self.dataset) {
            return Err(malformed("is flagged neither exact nor wildcard"));
        }
        if self.position.key_bytes + key_len as u64 > MAX_BLOCK_BYTES as u64 {
            return Err(malformed("takes the block's keys past 16 MiB"));
        }
        let body_len =
            body::measure(self.dataset, rest).ok_or_else(|| malformed("has a bad field"))?;
        if self.key.len() < key_len {
            self.key.resize(key_len, 0);
        }
        self.key[shared..key_len].copy_from_slice(suffix);
        let body_start = self.raw.len() - rest.len();
        self.position =
            self.position.next(shared, suffix.len(), flags, body_start..body_start + body_len);
        Ok(())
    }

    fn check_end(&mut self) -> Result<()> {
        let last_key = &self.key[..core::mem::take(&mut self.position.key_len)];
        if self.position.key_bytes > MAX_BLOCK_BYTES as u64 {
            return Err(Error::new(PackFault::Record, "its keys add up to more than 16 MiB"));
        }
        let Some(Expected { records: expected, end }) = self.expected.take() else { return Ok(()) };
        let records = self.position.records;
        if records != usize::from(expected) {
            let message = format_args!("it has {records} records, but the index says {expected}");
            return Err(Error::new(PackFault::Count, message));
        }
        self.repeated_key = matches!(&end, BlockEnd::Before(next) if *last_key == **next);
        let misplaced = |what: &str, listed: &Bytes| {
            let message =
                format_args!("it ends at {}, but {what} {}", Quoted(last_key), Quoted(listed));
            Err(Error::new(PackFault::Order, message))
        };
        match &end {
            BlockEnd::Before(next) if *last_key >= **next => {
                misplaced("the next block starts at", next)
            }
            BlockEnd::At(last) if *last_key != **last => misplaced("the index ends at", last),
            _ => Ok(()),
        }
    }
}

/// Takes a key off the front of `input`. Returns how many bytes it shares with the previous key,
/// the rest of it, and its flags.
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
        (self.position.shared > 0).then_some(self.position.shared)
    }
}
