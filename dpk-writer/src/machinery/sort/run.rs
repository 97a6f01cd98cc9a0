//! Runs: sorted rows that are put aside until they are merged.
//!
//! A run is kept as raw DPK1 blocks. Those take about half the size of the rows, and their front coding
//! tells the merge how much each key shares with the one before. A month of pairs is larger than a disk
//! even so, and its blocks are deflated when they do not fit in memory.

use alloc::collections::VecDeque;
use alloc::vec::Vec;

use dpk::pack::{
    BlockBuilder, BlockCursor, Codec, Compression, Compressor, Format, RawBlock, SortedInput,
    Tournament,
};
use dpk::record::{Record, Row};
use dpk::{Bytes, Dataset, Error, ErrorKind, Result};

use crate::Workspace;
use crate::machinery::workspace::HeldBytes;

/// A block ends after this many bytes of keys and bodies. It is small because a merge holds one block of
/// every run.
const BLOCK_BYTES: usize = 48 << 10;

#[derive(Debug)]
pub(super) struct Run {
    dataset: Dataset,
    blocks: VecDeque<RunBlock>,
}

#[derive(Debug)]
enum RunBlock {
    Raw(HeldBytes),
    Deflated { held: HeldBytes, raw_len: usize },
}

impl Run {
    pub(super) fn new(dataset: Dataset) -> Self {
        Self { dataset, blocks: VecDeque::new() }
    }

    /// Adds a run whose keys are all above this one's.
    pub(super) fn append(&mut self, mut higher: Self) {
        self.blocks.append(&mut higher.blocks);
    }

    /// Removes the first block and returns a cursor on it. After the last block, the cursor is empty.
    fn take_block(&mut self) -> Result<BlockCursor> {
        let raw = match self.blocks.pop_front() {
            None => Bytes::new(),
            Some(RunBlock::Raw(held)) => held.read(0..held.len())?,
            Some(RunBlock::Deflated { held, raw_len }) => {
                let deflated = held.read(0..held.len())?;
                let Some(raw) = Codec::Deflate.inflate(&deflated, raw_len) else {
                    return Err(Error::new(ErrorKind::Io, "the temporary file is damaged"));
                };
                raw.into()
            }
        };
        BlockCursor::new(self.dataset, raw)
    }
}

/// Writes rows in ascending order of key as a run.
pub(super) struct RunWriter<'a> {
    workspace: &'a Workspace,
    builder: BlockBuilder,
    /// The size of the keys and bodies in the open block.
    block_bytes: usize,
    /// Made when the first block has to be deflated.
    compressor: Option<Compressor>,
    run: Run,
}

impl<'a> RunWriter<'a> {
    pub(super) fn new(dataset: Dataset, workspace: &'a Workspace) -> Self {
        let builder = BlockBuilder::new(Format::new(dataset));
        Self { workspace, builder, block_bytes: 0, compressor: None, run: Run::new(dataset) }
    }

    #[inline]
    pub(super) fn push(&mut self, row: Row<'_>) -> Result<()> {
        self.block_bytes += row.key().len() + row.body().len();
        match self.builder.push(row)? {
            Some(full_block) => self.add_block(full_block),
            None if self.block_bytes >= BLOCK_BYTES => self.end_block(),
            None => Ok(()),
        }
    }

    pub(super) fn finish(mut self) -> Result<Run> {
        self.end_block()?;
        Ok(self.run)
    }

    fn end_block(&mut self) -> Result<()> {
        match self.builder.take() {
            Some(block) => self.add_block(block),
            None => Ok(()),
        }
    }

    fn add_block(&mut self, block: RawBlock) -> Result<()> {
        self.block_bytes = 0;
        let raw_len = block.bytes().len();
        let held_block = if self.run.dataset.is_pairs() && !self.workspace.has_room_for(raw_len) {
            let compressor = self
                .compressor
                .get_or_insert_with(|| Compressor::new(Codec::Deflate, Compression::Fast));
            let deflated = Bytes::copy_from_slice(compressor.compress(block)?.bytes());
            RunBlock::Deflated { held: self.workspace.hold(deflated)?, raw_len }
        } else {
            RunBlock::Raw(self.workspace.hold(block.bytes().clone())?)
        };
        self.run.blocks.push_back(held_block);
        Ok(())
    }
}

/// Reads a run once, and frees each block as it leaves it.
struct RunReader {
    run: Run,
    cursor: BlockCursor,
}

impl RunReader {
    fn new(mut run: Run) -> Result<Self> {
        let cursor = run.take_block()?;
        Ok(Self { run, cursor })
    }

    #[inline]
    fn advance(&mut self) -> Result<()> {
        self.cursor.advance()?;
        if self.cursor.is_over() {
            self.cursor = self.run.take_block()?;
        }
        Ok(())
    }
}

impl SortedInput for RunReader {
    #[inline]
    fn key(&self) -> Option<&[u8]> {
        self.cursor.key()
    }

    #[inline]
    fn shared(&self) -> Option<usize> {
        self.cursor.shared()
    }
}

/// Calls `visit` with the merged row of each key of `runs`, in ascending order.
pub(super) fn merge_runs(
    runs: impl IntoIterator<Item = Run>,
    mut visit: impl FnMut(Row<'_>) -> Result<()>,
) -> Result<()> {
    let readers = runs.into_iter().map(RunReader::new).collect::<Result<Vec<_>>>()?;
    let mut tournament = Tournament::new(readers);
    // One record serves for all keys, so that its buffer is allocated once.
    let mut merged: Option<Record> = None;
    let mut key_repeats = false;
    while let Some(reader) = tournament.winner()
        && let Some(row) = reader.cursor.row()
    {
        let record = merged.get_or_insert_with(|| row.to_record());
        if key_repeats {
            record.merge(row)?;
        } else {
            record.set(row);
        }
        reader.advance()?;
        key_repeats = tournament.replay(record.row().key());
        if !key_repeats {
            visit(record.row())?;
        }
    }
    Ok(())
}
