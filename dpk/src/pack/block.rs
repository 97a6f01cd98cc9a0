//! A decoded block that can be searched, as a cache keeps it.

use alloc::vec::Vec;
use core::convert::Infallible;
use core::hint::black_box;
use core::iter;
use core::ops::{ControlFlow, Range};

use super::position::Position;
use super::{BlockCursor, is_below};
use crate::{Bytes, Dataset, Result};

/// The records from one checkpoint to the next, and the checkpoints from one coarse one to the
/// next.
const STRIDE: usize = 16;
const CACHE_LINE: usize = 64;
/// The usual sizes of a checkpoint and of a record, which say how much to reserve and to prefetch.
const CHECKPOINT_BYTES: usize = 48;
const RECORD_BYTES: usize = 14;

/// A block that has been checked to its end, and can be searched by key.
///
/// A [`BlockCursor`] can only read a block from its start, because each key is stored as a
/// difference from the one before. A `Block` keeps some keys whole, as checkpoints to start from.
/// That pays for a block which is searched more than once.
///
/// ```
/// use dpk::Dataset;
/// use dpk::pack::{Block, BlockCursor};
///
/// let raw = &b"\x00\x15com.a\x01\x07\x00\x04\x05c\x01\x07\x00"[..];
/// let block = Block::new(BlockCursor::new(Dataset::Names, raw.into())?)?;
/// assert_eq!(block.seek(b"com.b")?.row().unwrap().key(), b"com.c");
/// assert!(block.seek(b"com.d")?.is_over());
/// # Ok::<(), dpk::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Block {
    dataset: Dataset,
    raw: Bytes,
    /// An encoded [`Checkpoint`] for every sixteenth record.
    checkpoints: Vec<u8>,
    /// A copy of every sixteenth checkpoint.
    coarse_checkpoints: Vec<u8>,
}

/// A record with its whole key.
struct Checkpoint<'a> {
    key: &'a [u8],
    flags: u8,
    body: Range<usize>,
    /// Where this checkpoint starts in [`Block::checkpoints`].
    offset: usize,
}

impl Block {
    /// Reads a block to its end from a `cursor` that is on its first record, as one that was just
    /// [opened](super::BlockEntry::open) is.
    ///
    /// # Errors
    ///
    /// As [`BlockCursor::advance`].
    pub fn new(mut cursor: BlockCursor) -> Result<Self> {
        let mut checkpoints =
            Vec::with_capacity(cursor.expected_records() / STRIDE * CHECKPOINT_BYTES);
        let mut coarse_checkpoints = Vec::with_capacity(checkpoints.capacity() / STRIDE);
        let mut add_checkpoint = |position: Position, key: &[u8]| {
            let body = position.body_start..position.body_end;
            let offset = checkpoints.len();
            Checkpoint { key, flags: position.flags, body, offset }.write(&mut checkpoints);
            if position.records % (STRIDE * STRIDE) == 1 {
                coarse_checkpoints.extend_from_slice(&checkpoints[offset..]);
            }
        };
        let ControlFlow::Continue(()) = cursor.walk_positions(|position, row| {
            if position.records % STRIDE == 1 {
                add_checkpoint(position, row.key());
            }
            ControlFlow::<Infallible>::Continue(())
        })?;
        Ok(Self {
            dataset: cursor.dataset(),
            raw: cursor.raw().clone(),
            checkpoints,
            coarse_checkpoints,
        })
    }

    /// Returns a cursor on the first record whose key is at least `key`, or past the end if there
    /// is none.
    ///
    /// # Errors
    ///
    /// None in practice: the records have passed the cursor's checks before.
    pub fn seek(&self, key: &[u8]) -> Result<BlockCursor> {
        let Some(Checkpoint { key: start, flags, body, .. }) = self.checkpoint_for(key) else {
            return BlockCursor::new(self.dataset, Bytes::new());
        };
        prefetch(&self.raw[body.end..], STRIDE * RECORD_BYTES);
        let position =
            Position { flags, body_start: body.start, body_end: body.end, ..Position::default() };
        let mut cursor = BlockCursor::resume(self.dataset, self.raw.clone(), start, position);
        let _found = cursor.walk(|row| {
            if is_below(row.key(), key) {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        })?;
        Ok(cursor)
    }

    /// Finds the last checkpoint that is not above `key`.
    ///
    /// Among many cached blocks, a search spends its time on misses of the processor's cache. So it
    /// reads just three short stretches of memory: the coarse checkpoints, the checkpoints after
    /// one of those, and the records after one of these.
    fn checkpoint_for(&self, key: &[u8]) -> Option<Checkpoint<'_>> {
        let coarse = Checkpoint::nearest(&self.coarse_checkpoints, key)?;
        Checkpoint::nearest(&self.checkpoints[coarse.offset..], key)
    }

    /// Returns the bytes of memory that the block holds.
    pub fn memory_bytes(&self) -> usize {
        self.raw.len() + self.checkpoints.capacity() + self.coarse_checkpoints.capacity()
    }
}

impl<'a> Checkpoint<'a> {
    #[inline(never)]
    fn write(&self, out: &mut Vec<u8>) {
        let lengths = (self.key.len() as u32) << 8 | u32::from(self.flags);
        let header = [lengths, self.body.start as u32, self.body.end as u32, self.offset as u32];
        out.extend_from_slice(header.map(u32::to_ne_bytes).as_flattened());
        out.extend_from_slice(self.key);
    }

    #[inline]
    fn take(input: &mut &'a [u8]) -> Option<Self> {
        let header: &[[u8; 4]; 4] = input.split_off(..16)?.as_chunks().0.first_chunk()?;
        let [lengths, start, end, offset] = header.map(|word| u32::from_ne_bytes(word) as usize);
        Some(Self {
            key: input.split_off(..lengths >> 8)?,
            flags: lengths as u8,
            body: start..end,
            offset,
        })
    }

    /// Returns the last of `checkpoints` whose key is not above `key`, or else the first.
    #[inline]
    fn nearest(mut checkpoints: &'a [u8], key: &[u8]) -> Option<Self> {
        prefetch(checkpoints, STRIDE * CHECKPOINT_BYTES);
        let first = Self::take(&mut checkpoints);
        let later = iter::from_fn(|| Self::take(&mut checkpoints));
        later.take_while(|checkpoint| !is_below(key, checkpoint.key)).last().or(first)
    }
}

/// Brings the first `len` of `bytes` into the processor's cache. The reads do not depend on each
/// other, so their misses overlap.
#[inline]
fn prefetch(bytes: &[u8], len: usize) {
    let lines = bytes[..len.min(bytes.len())].chunks(CACHE_LINE);
    black_box(lines.fold(0, |all, line| all ^ line[0]));
}
