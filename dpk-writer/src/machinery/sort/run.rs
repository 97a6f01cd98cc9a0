//! Sorted rows put aside as raw DPK1 blocks: about half their size, and a merge can use the
//! shared lengths. Those of pairs, of which a month is larger than a disk, are also deflated on their way
//! to one.

use alloc::collections::VecDeque;

use dpk::pack::{
    BlockBuilder, BlockCursor, Codec, Compression, Compressor, Format, RawBlock, SortedInput,
};
use dpk::record::Row;
use dpk::{Bytes, Dataset, Error, ErrorKind, Result};

use crate::Workspace;
use crate::machinery::workspace::Stash;

/// The keys and bodies after which a block ends: few, since a merge holds a block of every run.
const BLOCK_BYTES: usize = 48 << 10;

#[derive(Debug)]
pub(super) struct Run {
    dataset: Dataset,
    /// Each with its raw length, if it is deflated.
    blocks: VecDeque<(Stash, Option<usize>)>,
}

pub(super) struct RunWriter<'a> {
    workspace: &'a Workspace,
    builder: BlockBuilder,
    block_bytes: usize,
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
        let full = self.builder.push(row)?;
        let full = full
            .or_else(|| if self.block_bytes >= BLOCK_BYTES { self.builder.take() } else { None });
        full.map_or(Ok(()), |block| self.stash(block))
    }

    pub(super) fn finish(mut self) -> Result<Run> {
        self.builder.take().map_or(Ok(()), |block| self.stash(block))?;
        Ok(self.run)
    }

    fn stash(&mut self, block: RawBlock) -> Result<()> {
        self.block_bytes = 0;
        let len = block.bytes().len();
        let (bytes, raw_len) = if self.run.dataset.is_pairs() && !self.workspace.has_room_for(len) {
            let new = || Compressor::new(Codec::Deflate, Compression::Fast);
            let deflated = self.compressor.get_or_insert_with(new).compress(block)?;
            (Bytes::copy_from_slice(deflated.bytes()), Some(len))
        } else {
            (block.bytes().clone(), None)
        };
        self.run.blocks.push_back((self.workspace.stash(bytes)?, raw_len));
        Ok(())
    }
}

/// Frees each block as it leaves it.
pub(super) struct RunReader {
    run: Run,
    cursor: BlockCursor,
}

impl RunReader {
    pub(super) fn new(mut run: Run) -> Result<Self> {
        Ok(Self { cursor: run.next_block()?, run })
    }

    #[inline]
    pub(super) fn row(&self) -> Option<Row<'_>> {
        self.cursor.row()
    }

    #[inline]
    pub(super) fn advance(&mut self) -> Result<()> {
        self.cursor.advance()?;
        if self.cursor.is_over() {
            self.cursor = self.run.next_block()?;
        }
        Ok(())
    }
}

impl Run {
    pub(super) fn new(dataset: Dataset) -> Self {
        Self { dataset, blocks: VecDeque::new() }
    }

    /// Adds a run whose keys are all above this one's.
    pub(super) fn append(&mut self, mut higher: Self) {
        self.blocks.append(&mut higher.blocks);
    }

    /// After the last block, a cursor that is over.
    fn next_block(&mut self) -> Result<BlockCursor> {
        let raw = match self.blocks.pop_front() {
            None => Bytes::new(),
            Some((block, None)) => block.read(0..block.len())?,
            Some((block, Some(len))) => {
                let raw = Codec::Deflate.inflate(&block.read(0..block.len())?, len);
                raw.ok_or_else(|| Error::new(ErrorKind::Io, "the temporary file is damaged"))?
                    .into()
            }
        };
        BlockCursor::new(self.dataset, raw)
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
