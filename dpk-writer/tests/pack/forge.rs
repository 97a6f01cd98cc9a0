//! Assembles packs field by field, sound or not, with no code of the crates under test.

use crc32fast::hash as crc32;

/// The layers of a pack.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Files {
    pub(crate) idx: Vec<u8>,
    pub(crate) parts: Vec<Vec<u8>>,
}

impl Files {
    /// Overwrites bytes of the head, and puts its CRC right.
    pub(crate) fn patch_head(&mut self, at: usize, bytes: &[u8]) {
        let head_len = u32::from_le_bytes(self.idx[32..36].try_into().unwrap());
        self.idx[at..][..bytes.len()].copy_from_slice(bytes);
        self.idx[60..64].fill(0);
        let crc = crc32(&self.idx[..head_len as usize]);
        self.idx[60..64].copy_from_slice(&crc.to_le_bytes());
    }
}

/// A pack of one part.
#[derive(Clone, Debug)]
pub(crate) struct Forge {
    pub(crate) dataset: u8,
    pub(crate) codec: u8,
    pub(crate) block_records: u16,
    pub(crate) page_entries: u16,
    pub(crate) blocks: Vec<Block>,
    pub(crate) last_key: Vec<u8>,
}

/// A block's bytes, and what the index says of them.
#[derive(Clone, Debug)]
pub(crate) struct Block {
    pub(crate) first_key: Vec<u8>,
    pub(crate) stored: Vec<u8>,
    pub(crate) raw_len: u32,
    pub(crate) records: u16,
    pub(crate) crc: u32,
    /// Bytes before the block that belong to none.
    pub(crate) gap: usize,
}

/// Source bit 0, on day 298.
pub(crate) const SEEN: &[u8] = &[0x01, 0xaa, 0x02, 0x00];

impl Block {
    /// `raw` in DEFLATE's uncompressed form.
    pub(crate) fn new(first_key: impl AsRef<[u8]>, records: u16, raw: &[u8]) -> Self {
        let mut stored = Vec::new();
        for (left, piece) in (0..raw.len().div_ceil(0xffff)).rev().zip(raw.chunks(0xffff)) {
            let len = piece.len() as u16;
            stored.push(u8::from(left == 0));
            stored.extend([len, !len].map(u16::to_le_bytes).as_flattened());
            stored.extend(piece);
        }
        let first_key = first_key.as_ref().to_vec();
        let raw_len = raw.len() as u32;
        Self { first_key, stored, raw_len, records, crc: crc32(raw), gap: 0 }
    }

    /// Records of `names` with these keys, in whatever order they come.
    pub(crate) fn of_names(keys: &[&str]) -> Self {
        let mut raw = Vec::new();
        let mut previous = "";
        for &key in keys {
            let shared = previous.bytes().zip(key.bytes()).take_while(|(a, b)| a == b).count();
            raw.extend(record(shared, &key[shared..], 1, SEEN));
            previous = key;
        }
        Self::new(keys[0], keys.len() as u16, &raw)
    }
}

impl Forge {
    /// A pack of `names` with two records a block and two blocks a page.
    pub(crate) fn names(keys: &[&str]) -> Self {
        let blocks = keys.chunks(2).map(Block::of_names).collect();
        let last_key = keys[keys.len() - 1].into();
        Self { dataset: 1, codec: 1, block_records: 2, page_entries: 2, blocks, last_key }
    }

    /// A pack of this block alone.
    pub(crate) fn single(dataset: u8, block: Block, last_key: impl AsRef<[u8]>) -> Self {
        let block_records = block.records;
        let last_key = last_key.as_ref().to_vec();
        Self { dataset, codec: 1, block_records, page_entries: 2, blocks: vec![block], last_key }
    }

    pub(crate) fn files(&self) -> Files {
        let opening = [&[1, self.dataset][..], &self.block_records.to_le_bytes()].concat();
        let mut part = [b"DPK1", &opening[..], &[0, 0, self.codec], &[0; 5]].concat();
        let mut top_level = Vec::new();
        let mut second_level = Vec::new();
        let pages = self.blocks.chunks(self.page_entries.into());
        for blocks in pages.clone() {
            let page = blocks.iter().map(|block| place(block, &mut part)).collect::<Vec<_>>();
            let page = page.concat();
            top_level.extend(sized(&blocks[0].first_key));
            top_level.extend((second_level.len() as u64).to_le_bytes());
            top_level.extend((page.len() as u32).to_le_bytes());
            top_level.extend(crc32(&page).to_le_bytes());
            second_level.extend(page);
        }
        let blocks = (self.blocks.len() as u32).to_le_bytes();
        let parts_table = [&(part.len() as u64).to_le_bytes()[..], &[0; 4], &blocks].concat();
        let bounds = [sized(&self.blocks[0].first_key), sized(&self.last_key)].concat();
        let tables = [parts_table, bounds, top_level].concat();
        let records: u64 = self.blocks.iter().map(|block| u64::from(block.records)).sum();
        let idx = [
            &b"DPKI"[..],
            &opening,
            &[self.codec, 0],
            &1_u16.to_le_bytes(),
            &self.page_entries.to_le_bytes(),
            &[0; 2],
            &records.to_le_bytes(),
            &blocks,
            &(pages.len() as u32).to_le_bytes(),
            &(64 + tables.len() as u32).to_le_bytes(),
            &[0; 4],
            &(second_level.len() as u64).to_le_bytes(),
            &[0; 16],
            &tables,
            &second_level,
        ];
        let mut files = Files { idx: idx.concat(), parts: vec![part] };
        files.patch_head(0, &[]);
        files
    }
}

/// Adds `block` to `part`, and gives its index entry.
fn place(block: &Block, part: &mut Vec<u8>) -> Vec<u8> {
    part.resize(part.len() + block.gap, 0);
    let offset = part.len() as u64;
    part.extend(&block.stored);
    [
        &sized(&block.first_key)[..],
        &0_u16.to_le_bytes(),
        &offset.to_le_bytes(),
        &(block.stored.len() as u32).to_le_bytes(),
        &block.raw_len.to_le_bytes(),
        &block.records.to_le_bytes(),
        &block.crc.to_le_bytes(),
    ]
    .concat()
}

pub(crate) fn record(shared: usize, suffix: impl AsRef<[u8]>, flags: u8, body: &[u8]) -> Vec<u8> {
    let suffix = suffix.as_ref();
    let lengths = (suffix.len() as u64) << 2 | u64::from(flags);
    [&varint(shared as u64)[..], &varint(lengths), suffix, body].concat()
}

pub(crate) fn varint(value: u64) -> Vec<u8> {
    match value {
        0..0x80 => vec![value as u8],
        _ => [vec![value as u8 | 0x80], varint(value >> 7)].concat(),
    }
}

fn sized(key: &[u8]) -> Vec<u8> {
    [&(key.len() as u16).to_le_bytes(), key].concat()
}
