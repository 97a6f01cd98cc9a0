//! Encoding rows into blocks.

use alloc::vec::Vec;

use super::{BlockCursor, Format, MAX_BLOCK_BYTES, common_prefix};
use crate::record::Row;
use crate::{Bytes, Dataset, Error, ErrorKind, PackFault, Quoted, Result, lanes, varint};

/// Front-codes ascending rows into raw blocks.
///
/// ```
/// use dpk::pack::{BlockBuilder, Format};
/// use dpk::record::{KeyFlags, Record, Sighting, SourceBit};
/// use dpk::{Dataset, Tick};
///
/// let seen = Sighting::new(SourceBit::new(0).unwrap(), Tick::new(7).unwrap());
/// let mut builder = BlockBuilder::new(Format::new(Dataset::Names));
/// for key in ["com.a", "com.b"] {
///     builder.push(Record::name(key, KeyFlags::EXACT, [seen])?.row())?;
/// }
/// let block = builder.take().unwrap();
/// assert_eq!(block.bytes()[..], *b"\x00\x15com.a\x01\x07\x00\x04\x05b\x01\x07\x00");
/// # Ok::<(), dpk::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct BlockBuilder {
    format: Format,
    bytes: Vec<u8>,
    records: u16,
    key_bytes: usize,
    first_key: Vec<u8>,
    /// This is kept from one block to the next, so that the order of keys is checked across blocks.
    last_key: Vec<u8>,
}

/// The records of one block, not yet compressed.
#[derive(Clone, Debug)]
pub struct RawBlock {
    dataset: Dataset,
    pub(super) bytes: Bytes,
    pub(super) records: u16,
    pub(super) first_key: Vec<u8>,
    pub(super) last_key: Vec<u8>,
}

impl BlockBuilder {
    /// Makes a builder of blocks in `format`.
    pub fn new(format: Format) -> Self {
        Self {
            format,
            bytes: Vec::new(),
            records: 0,
            key_bytes: 0,
            first_key: Vec::new(),
            last_key: Vec::new(),
        }
    }

    /// Adds `row`, and returns the block if that fills it.
    ///
    /// # Errors
    ///
    /// [`Order`](PackFault::Order) unless its key is above the last,
    /// [`Dataset`](PackFault::Dataset) if it is of another dataset, and
    /// [`Limit`](ErrorKind::Limit) if the block would outgrow [`MAX_BLOCK_BYTES`]. The row is then
    /// left out, and the builder is as it was.
    #[inline]
    pub fn push(&mut self, row: Row<'_>) -> Result<Option<RawBlock>> {
        let common = common_prefix(&self.last_key, row.key);
        if row.key.get(common) <= self.last_key.get(common) || row.dataset != self.format.dataset()
        {
            return Err(self.error_for_misplaced(row));
        }
        let shared = if self.records == 0 { 0 } else { common };
        let start = self.bytes.len();
        let suffix = &row.key[shared..];
        varint::put(&mut self.bytes, shared as u64);
        varint::put(&mut self.bytes, (suffix.len() as u64) << 2 | u64::from(row.flags.bits()));
        lanes::append_end(&mut self.bytes, row.key, shared);
        self.bytes.extend_from_slice(row.body);
        if self.bytes.len().max(self.key_bytes + row.key.len()) > MAX_BLOCK_BYTES {
            self.bytes.truncate(start);
            return Err(error_for_overfull(row));
        }
        if self.records == 0 {
            self.first_key = row.key.to_vec();
        }
        self.last_key.clear();
        lanes::append(&mut self.last_key, row.key);
        self.key_bytes += row.key.len();
        self.records += 1;
        Ok(if self.records == self.format.block_records() { self.take() } else { None })
    }

    /// Ends the block early and returns it, unless it has no row. In a pack, only the last block
    /// may be short.
    pub fn take(&mut self) -> Option<RawBlock> {
        if self.records == 0 {
            return None;
        }
        let block = RawBlock {
            dataset: self.format.dataset(),
            bytes: Bytes::copy_from_slice(&self.bytes),
            records: self.records,
            first_key: core::mem::take(&mut self.first_key),
            last_key: self.last_key.clone(),
        };
        self.bytes.clear();
        self.records = 0;
        self.key_bytes = 0;
        Some(block)
    }

    #[cold]
    fn error_for_misplaced(&self, row: Row<'_>) -> Error {
        let key = Quoted(row.key);
        let last = Quoted(&self.last_key);
        let dataset = self.format.dataset();
        if row.dataset == dataset {
            Error::new(PackFault::Order, format_args!("keys must ascend, but {key} follows {last}"))
        } else {
            Error::new(
                PackFault::Dataset,
                format_args!("{key} is of {}, not {dataset}", row.dataset),
            )
        }
    }
}

#[cold]
fn error_for_overfull(row: Row<'_>) -> Error {
    let key = Quoted(row.key);
    Error::new(
        ErrorKind::Limit,
        format_args!("{key} takes a block past 16 MiB: use smaller blocks"),
    )
}

impl RawBlock {
    /// Returns the block's bytes, which are what a pack's identity is the hash of.
    pub fn bytes(&self) -> &Bytes {
        &self.bytes
    }

    /// Makes a cursor on the first record.
    ///
    /// # Errors
    ///
    /// As [`BlockCursor::new`].
    pub fn cursor(&self) -> Result<BlockCursor> {
        BlockCursor::new(self.dataset, self.bytes.clone())
    }
}
