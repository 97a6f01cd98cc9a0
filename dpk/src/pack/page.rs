//! The pages of a pack's index, and their entries.

use alloc::vec::Vec;
use core::fmt::Display;
use core::ops::Range;

use super::fields::Fields;
use super::{BlockCursor, Format, Head, KeyStarts, MAX_BLOCK_BYTES};
use crate::{Bytes, Error, PackFault, Result};

/// A piece of the index that says where some consecutive blocks are.
#[derive(Clone, Debug)]
pub struct Page {
    entries: Vec<BlockEntry>,
    starts: KeyStarts,
}

/// The index's entry for one block, which says where the block is and what it must decode to.
#[derive(Clone, Debug)]
pub struct BlockEntry {
    number: u32,
    part: u16,
    bytes: Range<u64>,
    raw_len: u32,
    crc: u32,
    pub(super) format: Format,
    pub(super) records: u16,
    pub(super) first_key: Bytes,
    pub(super) end: BlockEnd,
}

/// What is known of a block's last key.
#[derive(Clone, Debug)]
pub(super) enum BlockEnd {
    /// The last key is below this one, which starts the next block.
    Before(Bytes),
    /// The last key is this one, which ends the pack.
    At(Bytes),
}

impl Page {
    /// Reads page `number` from its [bytes](Head::page_bytes).
    ///
    /// # Errors
    ///
    /// [`Page`](PackFault::Page) if it is damaged, and [`Order`](PackFault::Order) or
    /// [`Tiling`](PackFault::Tiling) if its keys or its blocks are out of place.
    pub fn parse(head: &Head, number: u32, bytes: &[u8]) -> Result<Self> {
        let fault = |fault, cause: &dyn Display| {
            Error::new(fault, format_args!("index page {number}: {cause}"))
        };
        let listed = (head.pages.get(number as usize))
            .ok_or_else(|| fault(PackFault::Page, &"the head does not list it"))?;
        if crc32fast::hash(bytes) != listed.crc {
            return Err(fault(PackFault::Page, &"its CRC does not match"));
        }
        let first_block = number * u32::from(head.page_entries());
        let mut fields = Fields(Bytes::copy_from_slice(bytes));
        let mut entries = (first_block..head.blocks())
            .take(head.page_entries().into())
            .map(|block| BlockEntry::read(head, block, &mut fields))
            .collect::<Option<Vec<_>>>()
            .filter(|_| fields.0.is_empty())
            .ok_or_else(|| fault(PackFault::Page, &"its entries do not fill it"))?;

        // Each block ends before the next starts. The pack's last keeps the end that it was read with.
        let mut next_key = head.pages.get(number as usize + 1).map(|next| next.first_key.clone());
        for entry in entries.iter_mut().rev() {
            if let Some(next_key) = next_key.replace(entry.first_key.clone()) {
                entry.end = BlockEnd::Before(next_key);
            }
        }
        if next_key.as_ref() != Some(&listed.first_key) {
            return Err(fault(PackFault::Order, &"its first key is not the one in the head"));
        }
        let mut previous = None;
        for entry in &entries {
            entry.check(head, previous).map_err(|(kind, cause)| {
                fault(kind, &format_args!("block {} {cause}", entry.number))
            })?;
            previous = Some(entry);
        }
        Ok(Self { starts: KeyStarts::new(entries.iter().map(BlockEntry::first_key)), entries })
    }

    /// Returns the page's blocks, in order. There is at least one.
    pub fn entries(&self) -> &[BlockEntry] {
        &self.entries
    }

    /// Returns the page's last block that starts at or before `key`, if any does.
    pub fn entry_for(&self, key: &[u8]) -> Option<&BlockEntry> {
        self.entries[..self.starts.rank(key, &self.entries, BlockEntry::first_key)].last()
    }
}

impl BlockEntry {
    fn read(head: &Head, number: u32, fields: &mut Fields) -> Option<Self> {
        let first_key = fields.key()?;
        let part = fields.u16()?;
        let offset = fields.u64()?;
        let bytes = offset..offset + u64::from(fields.u32()?);
        let raw_len = fields.u32()?;
        let records = fields.u16()?;
        let crc = fields.u32()?;
        let format = head.format();
        let end = BlockEnd::At(head.max_key.clone());
        Some(Self { number, part, bytes, raw_len, crc, format, records, first_key, end })
    }

    fn check(&self, head: &Head, previous: Option<&Self>) -> Result<(), (PackFault, &'static str)> {
        let raw_len = u64::from(self.raw_len);
        if !(1..=MAX_BLOCK_BYTES as u64).contains(&raw_len)
            || !(1..=raw_len + raw_len / 8 + 1024).contains(&(self.bytes.end - self.bytes.start))
        {
            return Err((PackFault::Page, "has an impossible length"));
        }
        let full = u64::from(self.format.block_records());
        if u64::from(self.records) != full.min(head.records() - u64::from(self.number) * full) {
            return Err((PackFault::Page, "has the wrong number of records"));
        }
        let in_order = match &self.end {
            BlockEnd::Before(next) => head.in_order(&self.first_key, next),
            BlockEnd::At(last) => self.first_key <= last,
        };
        if !in_order {
            return Err((PackFault::Order, "does not start before the next"));
        }
        if !self.fits_its_part(head, previous) {
            return Err((PackFault::Tiling, "leaves a gap or overlaps"));
        }
        Ok(())
    }

    /// Whether the block lies in its part with no gap, as far as this page can show.
    fn fits_its_part(&self, head: &Head, previous: Option<&Self>) -> bool {
        let Some(part) = head.parts.get(usize::from(self.part)) else { return false };
        let header_len = Format::PART_HEADER_LEN as u64;
        let starts_well = if self.number == part.blocks.start {
            self.bytes.start == header_len
        } else if let Some(previous) = previous {
            previous.adjoins(self)
        } else {
            self.bytes.start > header_len
        };
        let ends_well = if self.number + 1 == part.blocks.end {
            self.bytes.end == part.size
        } else {
            self.bytes.end < part.size
        };
        part.blocks.contains(&self.number) && starts_well && ends_well
    }

    /// Returns the block's number in the pack.
    pub fn number(&self) -> u32 {
        self.number
    }

    /// Returns the block's first key.
    pub fn first_key(&self) -> &[u8] {
        &self.first_key
    }

    /// Returns the next block's first key, unless this is the pack's last block.
    pub fn next_key(&self) -> Option<&Bytes> {
        match &self.end {
            BlockEnd::Before(next) => Some(next),
            BlockEnd::At(_) => None,
        }
    }

    /// Returns the number of the part that holds the block.
    pub fn part(&self) -> u16 {
        self.part
    }

    /// Returns where the compressed block lies in its part.
    pub fn bytes(&self) -> Range<u64> {
        self.bytes.clone()
    }

    /// Returns the block's length once inflated.
    pub fn raw_len(&self) -> usize {
        self.raw_len as usize
    }

    /// Returns the number of records in the block.
    pub fn records(&self) -> u16 {
        self.records
    }

    /// Returns the CRC-32 of the inflated block.
    pub fn crc(&self) -> u32 {
        self.crc
    }

    /// Returns whether `next` starts at the byte where this block ends, so that one request reads
    /// both.
    pub fn adjoins(&self, next: &Self) -> bool {
        self.part == next.part && self.bytes.end == next.bytes.start
    }

    /// Inflates the block's [bytes](Self::bytes) and checks the CRC. The cursor is on the first
    /// record, and checks the others as it reaches them.
    ///
    /// # Errors
    ///
    /// [`Inflate`](PackFault::Inflate), [`Crc`](PackFault::Crc), or a fault of the first record.
    pub fn open(&self, compressed: &[u8]) -> Result<BlockCursor> {
        let raw = (self.format.codec().inflate(compressed, self.raw_len())).ok_or_else(|| {
            Error::new(
                PackFault::Inflate,
                format_args!("it does not inflate to {} bytes", self.raw_len),
            )
        })?;
        if crc32fast::hash(&raw) != self.crc {
            return Err(Error::new(PackFault::Crc, "its CRC does not match"));
        }
        BlockCursor::for_entry(self, raw.into())
    }
}
