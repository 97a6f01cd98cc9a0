//! Writing a pack's index.

use alloc::vec;
use alloc::vec::Vec;
use core::num::NonZeroU16;

use bytes::BufMut;

use super::fields::put_key;
use super::format::INDEX_MAGIC;
use super::head::{self, PartEntry};
use super::{CompressedBlock, Format, Head};
use crate::{Error, ErrorKind, PackFault, Result};

const PART_HEADER_LEN: u64 = Format::PART_HEADER_LEN as u64;

/// Lays blocks out in parts, and writes the index that finds them. It holds about 50 bytes a block.
#[derive(Clone, Debug)]
pub struct IndexBuilder {
    format: Format,
    page_entries: NonZeroU16,
    max_part_bytes: u64,
    records: u64,
    blocks: u32,
    parts: Vec<PartEntry>,
    pages: Vec<PageStart>,
    /// All pages so far, end to end.
    page_bytes: Vec<u8>,
    last_key: Vec<u8>,
}

#[derive(Clone, Debug)]
struct PageStart {
    first_key: Vec<u8>,
    /// Where the page starts in `page_bytes`.
    offset: usize,
}

impl IndexBuilder {
    /// Makes a builder that starts a new part rather than let one outgrow `max_part_bytes`. A part
    /// always takes at least one block.
    pub fn new(format: Format, page_entries: NonZeroU16, max_part_bytes: u64) -> Self {
        Self {
            format,
            page_entries,
            max_part_bytes,
            records: 0,
            blocks: 0,
            parts: vec![PartEntry { size: PART_HEADER_LEN, blocks: 0..0 }],
            pages: Vec::new(),
            page_bytes: Vec::new(),
            last_key: Vec::new(),
        }
    }

    /// Adds the next block to the index, and returns the number of the part that it must be
    /// appended to.
    ///
    /// # Errors
    ///
    /// [`Order`](PackFault::Order) or [`Count`](PackFault::Count) if it cannot follow the last
    /// block, and [`Limit`](ErrorKind::Limit) past 65,535 parts or 2^32 - 1 blocks.
    pub fn push(&mut self, block: &CompressedBlock) -> Result<u16> {
        let full = self.format.block_records();
        if block.first_key <= self.last_key {
            return Err(Error::new(PackFault::Order, "a block starts before the last one ends"));
        }
        if !self.records.is_multiple_of(full.into()) || block.records > full {
            return Err(Error::new(PackFault::Count, "every block but the last must be full"));
        }
        let blocks = self.blocks.checked_add(1).ok_or_else(|| too_many("blocks"))?;
        let len = block.bytes.len() as u64;
        let last = &self.parts[self.parts.len() - 1];
        if !last.blocks.is_empty() && last.size + len > self.max_part_bytes {
            if self.parts.len() == usize::from(u16::MAX) {
                return Err(too_many("parts"));
            }
            self.parts.push(PartEntry { size: PART_HEADER_LEN, blocks: self.blocks..self.blocks });
        }
        if self.blocks.is_multiple_of(self.page_entries.get().into()) {
            self.pages.push(PageStart {
                first_key: block.first_key.clone(),
                offset: self.page_bytes.len(),
            });
        }
        let number = self.parts.len() - 1;
        let part = &mut self.parts[number];
        let out = &mut self.page_bytes;
        put_key(out, &block.first_key);
        out.put_u16_le(number as u16);
        out.put_u64_le(part.size);
        out.put_u32_le(len as u32);
        out.put_u32_le(block.raw_len);
        out.put_u16_le(block.records);
        out.put_u32_le(block.crc);
        part.size += len;
        part.blocks.end = blocks;
        self.blocks = blocks;
        self.records += u64::from(block.records);
        self.last_key.clone_from(&block.last_key);
        Ok(number as u16)
    }

    /// Returns the bytes of the index, which is the layer `idx`.
    ///
    /// # Errors
    ///
    /// [`Limit`](ErrorKind::Limit) if the head or a page would be 4 GiB or more.
    pub fn finish(self) -> Result<Vec<u8>> {
        let tables = self.tables()?;
        let mut idx = Vec::with_capacity(Head::HEADER_LEN + tables.len() + self.page_bytes.len());
        idx.put_slice(&self.format.header_start(INDEX_MAGIC));
        idx.put_slice(&[self.format.codec().id(), 0]);
        idx.put_u16_le(self.parts.len() as u16);
        idx.put_u16_le(self.page_entries.get());
        idx.put_bytes(0, 2);
        idx.put_u64_le(self.records);
        idx.put_u32_le(self.blocks);
        idx.put_u32_le(self.pages.len() as u32);
        idx.put_u32_le(length(Head::HEADER_LEN + tables.len())?);
        idx.put_bytes(0, 4);
        idx.put_u64_le(self.page_bytes.len() as u64);
        idx.resize(Head::HEADER_LEN, 0);
        idx.put_slice(&tables);
        let crc = head::crc_of(&idx);
        idx[head::CRC_AT..Head::HEADER_LEN].copy_from_slice(&crc.to_le_bytes());
        idx.put_slice(&self.page_bytes);
        Ok(idx)
    }

    /// Encodes the rest of the head: the table of parts, the key bounds and the table of pages.
    fn tables(&self) -> Result<Vec<u8>> {
        let mut out = Vec::new();
        for part in &self.parts {
            out.put_u64_le(part.size);
            out.put_u32_le(part.blocks.start);
            out.put_u32_le(part.blocks.end - part.blocks.start);
        }
        put_key(&mut out, self.pages.first().map_or(&[], |page| &page.first_key));
        put_key(&mut out, &self.last_key);
        for (number, page) in self.pages.iter().enumerate() {
            let end = self.pages.get(number + 1).map_or(self.page_bytes.len(), |next| next.offset);
            let bytes = &self.page_bytes[page.offset..end];
            put_key(&mut out, &page.first_key);
            out.put_u64_le(page.offset as u64);
            out.put_u32_le(length(bytes.len())?);
            out.put_u32_le(crc32fast::hash(bytes));
        }
        Ok(out)
    }
}

fn length(len: usize) -> Result<u32> {
    len.try_into().map_err(|_| too_many("index bytes"))
}

fn too_many(what: &str) -> Error {
    Error::new(ErrorKind::Limit, format_args!("the pack has more {what} than DPK1 can hold"))
}
