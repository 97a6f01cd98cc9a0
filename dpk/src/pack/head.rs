//! The head of a pack's index.

use alloc::vec::Vec;
use core::cmp::Ordering;
use core::fmt::Display;
use core::ops::Range;

use super::fields::Fields;
use super::{Format, KeyStarts};
use crate::{Bytes, Dataset, Error, KeyRange, PackFault, Result, Span};

/// The offset of the head's own CRC in the header.
pub(super) const CRC_AT: usize = 60;

/// The start of a pack's index: its totals, its parts, its key bounds, and the first key of each
/// [`Page`](super::Page). With the head in memory, a lookup reads one page and one block.
#[derive(Clone, Debug)]
pub struct Head {
    header: Header,
    pub(super) parts: Vec<PartEntry>,
    min_key: Bytes,
    pub(super) max_key: Bytes,
    pub(super) pages: Vec<PageEntry>,
    starts: KeyStarts,
}

/// The fields of the first 64 bytes.
#[derive(Clone, Debug)]
struct Header {
    format: Format,
    parts: u16,
    page_entries: u16,
    records: u64,
    blocks: u32,
    pages: u32,
    head_len: u32,
    pages_len: u64,
    crc: u32,
}

#[derive(Clone, Debug)]
pub(super) struct PartEntry {
    pub(super) size: u64,
    pub(super) blocks: Range<u32>,
}

#[derive(Clone, Debug)]
pub(super) struct PageEntry {
    pub(super) first_key: Bytes,
    /// Where the page lies, counted from the end of the head.
    bytes: Range<u64>,
    pub(super) crc: u32,
}

impl Head {
    /// The length of the header that starts an index, which is all that
    /// [`len_from`](Self::len_from) needs.
    pub const HEADER_LEN: usize = 64;

    /// Returns the length of the head of the index that starts with `bytes`.
    ///
    /// # Errors
    ///
    /// The [`PackFault`] that the first 64 bytes show.
    pub fn len_from(bytes: &[u8]) -> Result<u64> {
        Header::parse(bytes).map(|header| header.head_len.into())
    }

    /// Reads the head of the index that starts with `bytes`.
    ///
    /// # Errors
    ///
    /// The [`PackFault`] that the head shows.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let header = Header::parse(bytes)?;
        let bytes = (bytes.get(..header.head_len as usize))
            .ok_or_else(|| too_short(bytes.len(), header.head_len))?;
        if crc_of(bytes) != header.crc {
            return Err(damaged("its CRC does not match"));
        }
        let mut fields = Fields(Bytes::copy_from_slice(&bytes[Self::HEADER_LEN..]));
        let head = Self::read_tables(header, &mut fields)
            .filter(|_| fields.0.is_empty())
            .ok_or_else(|| damaged("its tables do not fill its stated length"))?;
        head.check_parts()?;
        head.check_pages()?;
        Ok(head)
    }

    fn read_tables(header: Header, fields: &mut Fields) -> Option<Self> {
        let parts = (0..header.parts).map(|_| PartEntry::read(fields)).collect::<Option<_>>()?;
        let min_key = fields.key()?;
        let max_key = fields.key()?;
        let pages: Vec<_> =
            (0..header.pages).map(|_| PageEntry::read(fields)).collect::<Option<_>>()?;
        let starts = KeyStarts::new(pages.iter().map(|page| &page.first_key[..]));
        Some(Self { header, parts, min_key, max_key, pages, starts })
    }

    fn check_parts(&self) -> Result<()> {
        let header_len = Format::PART_HEADER_LEN as u64;
        let mut next_block = 0;
        for (number, part) in self.parts.iter().enumerate() {
            let is_sound = match part.blocks.len() as u64 {
                // Only the one part of an empty pack may have no block.
                0 => self.parts.len() == 1 && part.size == header_len,
                blocks => part.size >= header_len + blocks,
            };
            if !is_sound || part.blocks.start != next_block {
                return Err(damaged(format_args!("part {number} has impossible blocks or size")));
            }
            next_block = part.blocks.end;
        }
        if next_block != self.blocks() {
            return Err(damaged(format_args!(
                "its parts hold {next_block} of {} blocks",
                self.blocks()
            )));
        }
        Ok(())
    }

    fn check_pages(&self) -> Result<()> {
        let bounds_are_sound = match self.pages.first().zip(self.pages.last()) {
            None => self.min_key.is_empty() && self.max_key.is_empty(),
            Some((first, last)) => {
                !self.min_key.is_empty()
                    && first.first_key == self.min_key
                    && last.first_key <= self.max_key
            }
        };
        if !bounds_are_sound {
            return Err(damaged("its key bounds do not enclose its pages"));
        }
        if !self.pages.is_sorted_by(|a, b| self.in_order(&a.first_key, &b.first_key)) {
            return Err(Error::new(PackFault::Order, "the keys of the index head do not ascend"));
        }
        let end = self.pages.iter().try_fold(0, |end, page| {
            (page.bytes.start == end && !page.bytes.is_empty()).then_some(page.bytes.end)
        });
        if end != Some(self.header.pages_len) {
            return Err(Error::new(PackFault::Tiling, "the index pages leave gaps or overlap"));
        }
        Ok(())
    }

    /// Whether one index key may follow another. In `rev` an address can span blocks.
    pub(super) fn in_order(&self, earlier: &[u8], later: &[u8]) -> bool {
        match earlier.cmp(later) {
            Ordering::Less => true,
            Ordering::Equal => self.dataset() == Dataset::Rev,
            Ordering::Greater => false,
        }
    }

    /// Returns the dataset, codec and block size.
    pub fn format(&self) -> Format {
        self.header.format
    }

    /// Returns the dataset of the pack's records.
    pub fn dataset(&self) -> Dataset {
        self.header.format.dataset()
    }

    /// Returns the number of records in the pack.
    pub fn records(&self) -> u64 {
        self.header.records
    }

    /// Returns the number of blocks in the pack.
    pub fn blocks(&self) -> u32 {
        self.header.blocks
    }

    /// Returns the number of index pages.
    pub fn pages(&self) -> u32 {
        self.header.pages
    }

    /// Returns the number of blocks that every page but the last describes.
    pub fn page_entries(&self) -> u16 {
        self.header.page_entries
    }

    /// Returns the size of the whole index.
    pub fn index_size(&self) -> u64 {
        u64::from(self.header.head_len) + self.header.pages_len
    }

    /// Returns the size of each part, in order.
    pub fn part_sizes(&self) -> impl ExactSizeIterator<Item = u64> {
        self.parts.iter().map(|part| part.size)
    }

    /// Returns the first key and the last, unless the pack is empty.
    pub fn key_bounds(&self) -> Option<(&[u8], &[u8])> {
        (self.records() > 0).then_some((&self.min_key, &self.max_key))
    }

    /// Returns the last page that starts at or before `key`, if any does.
    pub fn page_for(&self, key: &[u8]) -> Option<u32> {
        let after = self.starts.rank(key, &self.pages, |page| &page.first_key);
        (after as u32).checked_sub(1)
    }

    /// Returns the pages whose blocks may hold keys of `range`.
    pub fn pages_of(&self, range: &KeyRange) -> Range<u32> {
        if !self.key_bounds().is_some_and(|(min, max)| range.touches(min, max)) {
            return 0..0;
        }
        let end = self.pages.partition_point(|page| !range.ends_before(&page.first_key));
        self.page_for(range.start()).unwrap_or(0)..end as u32
    }

    /// Returns the first key of each page, in order.
    pub fn page_keys(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.pages.iter().map(|page| &*page.first_key)
    }

    /// Returns where page `number` lies in the index, if there is one.
    pub fn page_bytes(&self, number: u32) -> Option<Range<u64>> {
        let Range { start, end } = self.pages.get(number as usize)?.bytes;
        let head_len = u64::from(self.header.head_len);
        Some(head_len + start..head_len + end)
    }

    /// Checks, from the two heads alone, that this pack is the time copy of the one with
    /// `key_head`, which covers `span`. Whether they hold the same rows takes a full verification.
    ///
    /// # Errors
    ///
    /// [`Dataset`](PackFault::Dataset), [`Count`](PackFault::Count), or
    /// [`Order`](PackFault::Order) for a time outside the span.
    pub fn check_time_copy_of(&self, key_head: &Self, span: Span) -> Result<()> {
        let fault = |fault, cause: &dyn Display| {
            Err(Error::new(fault, format_args!("the time copy {cause}")))
        };
        if key_head.dataset().time_copy() != Some(self.dataset()) {
            let own = self.dataset();
            let other = key_head.dataset();
            return fault(PackFault::Dataset, &format_args!("of {other} is a pack of {own}"));
        }
        if self.records() != key_head.records() {
            let own = self.records();
            let other = key_head.records();
            return fault(PackFault::Count, &format_args!("has {own} records for {other}"));
        }
        let seconds = span.start().seconds()..span.end().seconds();
        let inside = |key: &[u8]| {
            key.first_chunk()
                .is_some_and(|&time| seconds.contains(&u32::from_be_bytes(time).into()))
        };
        match self.key_bounds() {
            Some((min, max)) if !inside(min) || !inside(max) => {
                fault(PackFault::Order, &format_args!("has rows outside {span}"))
            }
            _ => Ok(()),
        }
    }
}

impl PartEntry {
    fn read(fields: &mut Fields) -> Option<Self> {
        let size = fields.u64()?;
        let first_block = fields.u32()?;
        let blocks = fields.u32()?;
        Some(Self { size, blocks: first_block..first_block.checked_add(blocks)? })
    }
}

impl PageEntry {
    fn read(fields: &mut Fields) -> Option<Self> {
        let first_key = fields.key()?;
        let offset = fields.u64()?;
        let len = fields.u32()?;
        let crc = fields.u32()?;
        Some(Self { first_key, bytes: offset..offset + u64::from(len), crc })
    }
}

impl Header {
    fn parse(bytes: &[u8]) -> Result<Self> {
        let header_is_cut = || too_short(bytes.len(), Head::HEADER_LEN as u32);
        let format = Format::of_index(*bytes.first_chunk().ok_or_else(header_is_cut)?)?;
        let bytes: &[u8; Head::HEADER_LEN] = bytes.first_chunk().ok_or_else(header_is_cut)?;
        let bad = |cause| Error::new(PackFault::Header, format_args!("the index header {cause}"));
        let reserved = [9..10, 14..16, 36..40, 48..CRC_AT];
        if reserved.into_iter().flatten().any(|at| bytes[at] != 0) {
            return Err(bad("has a reserved byte set"));
        }
        // Fields are little-endian.
        let number =
            |at: Range<usize>| bytes[at].iter().rfold(0, |n, &byte| n << 8 | u64::from(byte));
        let header = Self {
            format,
            parts: number(10..12) as u16,
            page_entries: number(12..14) as u16,
            records: number(16..24),
            blocks: number(24..28) as u32,
            pages: number(28..32) as u32,
            head_len: number(32..36) as u32,
            pages_len: number(40..48),
            crc: number(CRC_AT..Head::HEADER_LEN) as u32,
        };
        if header.parts == 0
            || header.page_entries == 0
            || header.pages_len > crate::varint::MAX
            || (header.head_len as usize) < Head::HEADER_LEN
        {
            return Err(bad("has a field out of range"));
        }
        if header.records.div_ceil(format.block_records().into()) != u64::from(header.blocks)
            || header.blocks.div_ceil(header.page_entries.into()) != header.pages
        {
            return Err(bad("has counts of records, blocks and pages that disagree"));
        }
        Ok(header)
    }
}

/// Returns the CRC of a whole head, whose own CRC field counts as zeros.
pub(super) fn crc_of(head: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    for piece in [&head[..CRC_AT], &[0; 4], &head[Head::HEADER_LEN..]] {
        hasher.update(piece);
    }
    hasher.finalize()
}

fn damaged(cause: impl Display) -> Error {
    Error::new(PackFault::Head, format_args!("the index head is damaged: {cause}"))
}

fn too_short(len: usize, needed: u32) -> Error {
    Error::new(PackFault::ShortRead, format_args!("the index ends after {len} of {needed} bytes"))
}
