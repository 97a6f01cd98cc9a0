use alloc::vec::Vec;
use core::convert::Infallible;
use core::hint::black_box;
use core::iter;
use core::ops::{ControlFlow, Range};

use super::place::Place;
use super::{BlockCursor, is_below};
use crate::{Bytes, Dataset, Result};

/// Records from one signpost to the next, and signposts from one landmark to the next.
const STRIDE: usize = 16;
const CACHE_LINE: usize = 64;
/// The usual sizes of a post and of a record.
const POST_BYTES: usize = 48;
const RECORD_BYTES: usize = 14;

/// A block that is checked to its end, and can be entered near any key.
///
/// Among many cached blocks, a search spends its time on cache misses. So it reads just three short
/// stretches of memory: the landmarks, the signposts after one landmark, and the records after one
/// signpost.
#[derive(Clone, Debug)]
pub struct Block {
    dataset: Dataset,
    raw: Bytes,
    /// A [`Post`] for every sixteenth record.
    signposts: Vec<u8>,
    /// A copy of every sixteenth signpost.
    landmarks: Vec<u8>,
}

/// A record with its whole key.
struct Post<'a> {
    key: &'a [u8],
    flags: u8,
    body: Range<usize>,
    /// Where it is among the signposts.
    offset: usize,
}

impl Block {
    /// Walks a cursor that was just [opened](super::BlockEntry::open) to its block's end.
    ///
    /// # Errors
    ///
    /// As [`BlockCursor::advance`].
    pub fn new(mut cursor: BlockCursor) -> Result<Self> {
        let mut signposts = Vec::with_capacity(cursor.promised_records() / STRIDE * POST_BYTES);
        let mut landmarks = Vec::with_capacity(signposts.capacity() / STRIDE);
        let mut mark = |place: Place, key: &[u8]| {
            let body = place.body_start..place.body_end;
            let offset = signposts.len();
            Post { key, flags: place.flags, body, offset }.write(&mut signposts);
            if place.records % (STRIDE * STRIDE) == 1 {
                landmarks.extend_from_slice(&signposts[offset..]);
            }
        };
        let ControlFlow::Continue(()) = cursor.walk_places(|place, row| {
            if place.records % STRIDE == 1 {
                mark(place, row.key());
            }
            ControlFlow::<Infallible>::Continue(())
        })?;
        Ok(Self { dataset: cursor.dataset(), raw: cursor.raw().clone(), signposts, landmarks })
    }

    /// A cursor on the first record whose key is at least `key`, or past the end.
    ///
    /// # Errors
    ///
    /// None in practice: the records have passed the cursor's checks before.
    pub fn seek(&self, key: &[u8]) -> Result<BlockCursor> {
        let Some(Post { key: start, flags, body, .. }) = self.signpost_for(key) else {
            return BlockCursor::new(self.dataset, Bytes::new());
        };
        fetch(&self.raw[body.end..], STRIDE * RECORD_BYTES);
        let place = Place { flags, body_start: body.start, body_end: body.end, ..Place::default() };
        let mut cursor = BlockCursor::resume(self.dataset, self.raw.clone(), start, place);
        let _found = cursor.walk(|row| {
            if is_below(row.key(), key) {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        })?;
        Ok(cursor)
    }

    fn signpost_for(&self, key: &[u8]) -> Option<Post<'_>> {
        let landmark = Post::nearest(&self.landmarks, key)?;
        Post::nearest(&self.signposts[landmark.offset..], key)
    }

    /// The bytes of memory that the block holds.
    pub fn weight(&self) -> usize {
        self.raw.len() + self.signposts.capacity() + self.landmarks.capacity()
    }
}

impl<'a> Post<'a> {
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

    /// The last of `posts` whose key is not above `key`, or else the first.
    #[inline]
    fn nearest(mut posts: &'a [u8], key: &[u8]) -> Option<Self> {
        fetch(posts, STRIDE * POST_BYTES);
        let first = Self::take(&mut posts);
        let later = iter::from_fn(|| Self::take(&mut posts));
        later.take_while(|post| !is_below(key, post.key)).last().or(first)
    }
}

/// Brings the first `len` of `bytes` into the cache, with misses that overlap.
#[inline]
fn fetch(bytes: &[u8], len: usize) {
    let lines = bytes[..len.min(bytes.len())].chunks(CACHE_LINE);
    black_box(lines.fold(0, |all, line| all ^ line[0]));
}
