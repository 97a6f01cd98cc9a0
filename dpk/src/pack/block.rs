use alloc::vec::Vec;
use core::ops::Range;

use super::BlockCursor;
use super::cursor::Place;
use crate::{Bytes, Dataset, Result};

/// Records from one signpost to the next. Fewer would cost more to set up than they save a search.
const SIGNPOST_INTERVAL: usize = 16;

/// A block that is checked to its end, and can be entered near any key.
///
/// It keeps the raw bytes, and every sixteenth key in full.
#[derive(Clone, Debug)]
pub struct Block {
    dataset: Dataset,
    raw: Bytes,
    signposts: Vec<Signpost>,
    keys: Vec<u8>,
}

#[derive(Clone, Debug)]
struct Signpost {
    key: Range<u32>,
    place: Place,
}

impl Block {
    /// Walks a cursor that was just [opened](super::BlockEntry::open) to its block's end.
    ///
    /// # Errors
    ///
    /// As [`BlockCursor::advance`].
    pub fn new(mut cursor: BlockCursor) -> Result<Self> {
        let mut signposts =
            Vec::with_capacity(cursor.promised_records().div_ceil(SIGNPOST_INTERVAL));
        let mut keys = Vec::with_capacity(signposts.capacity() * 32);
        while !cursor.is_over() {
            let start = keys.len() as u32;
            keys.extend_from_slice(cursor.key());
            signposts.push(Signpost { key: start..keys.len() as u32, place: cursor.place() });
            for _ in 0..SIGNPOST_INTERVAL {
                cursor.advance()?;
            }
        }
        Ok(Self { dataset: cursor.dataset(), raw: cursor.raw().clone(), signposts, keys })
    }

    /// A cursor on the first record whose key is at least `key`, or past the end.
    ///
    /// # Errors
    ///
    /// None in practice: the records have passed the cursor's checks before.
    pub fn seek(&self, key: &[u8]) -> Result<BlockCursor> {
        let after = self.signposts.partition_point(|signpost| self.key_of(signpost) <= key);
        let Some(signpost) = self.signposts.get(after.saturating_sub(1)) else {
            return BlockCursor::new(self.dataset, Bytes::new());
        };
        let mut cursor = BlockCursor::resume(
            self.dataset,
            self.raw.clone(),
            self.key_of(signpost),
            signpost.place,
        );
        while !cursor.is_over() && cursor.key() < key {
            cursor.advance()?;
        }
        Ok(cursor)
    }

    /// The bytes of memory that the block holds.
    pub fn weight(&self) -> usize {
        self.raw.len() + self.keys.capacity() + self.signposts.capacity() * size_of::<Signpost>()
    }

    fn key_of(&self, signpost: &Signpost) -> &[u8] {
        &self.keys[signpost.key.start as usize..signpost.key.end as usize]
    }
}
