//! The blocks of a key range, one after another, fetched ahead in ever longer runs.

use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::ops::Range;

use dpk::pack::{BlockCursor, BlockEntry};
use dpk::{Bytes, KeyRange, Result};

use super::{Pack, PackSource, run_len};

/// The blocks of the first request. Only these go through the cache: a small query is likely to be
/// asked again, and a long scan would push out everything else.
const FIRST_RUN: usize = 4;
const GROWTH: usize = 4;
const MAX_RUN: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Direction {
    Forward,
    Backward,
}

#[derive(Debug)]
pub(super) struct Walk<P> {
    pub(super) pack: Pack<P>,
    pub(super) range: KeyRange,
    direction: Direction,
    unread_pages: Range<u32>,
    /// The next blocks of the range. The first few have their bytes in `fetched`.
    entries: VecDeque<BlockEntry>,
    fetched: VecDeque<Bytes>,
    visited: usize,
    run: usize,
    max_run: usize,
    max_run_bytes: u64,
}

impl<P: PackSource> Walk<P> {
    pub(super) fn new(pack: Pack<P>, range: KeyRange, direction: Direction) -> Self {
        Self {
            max_run_bytes: pack.options().max_request_bytes,
            unread_pages: pack.head().pages_of(&range),
            pack,
            range,
            direction,
            entries: VecDeque::new(),
            fetched: VecDeque::new(),
            visited: 0,
            run: FIRST_RUN,
            max_run: MAX_RUN,
        }
    }

    /// Reads ahead as one of `walks` walks that may visit `blocks` blocks between them.
    pub(super) fn share(&mut self, walks: usize, blocks: usize) {
        self.max_run = (blocks / walks).clamp(1, MAX_RUN);
        self.max_run_bytes /= walks as u64;
    }

    /// Whether no block is left, for certain.
    pub(super) fn is_over(&self) -> bool {
        self.entries.is_empty() && self.unread_pages.is_empty()
    }

    /// The next block, with a cursor on its first key that is not below the range.
    ///
    /// The walk passes a block only by returning it. A call that is dropped, or whose error is, thus
    /// loses nothing.
    pub(super) async fn next(&mut self) -> Result<Option<(BlockEntry, BlockCursor)>> {
        let run = self.run.min(self.max_run);
        while self.fetched.is_empty() && self.entries.len() < run && !self.unread_pages.is_empty() {
            self.read_pages(run).await?;
        }
        let Some(entry) = self.entries.front().cloned() else { return Ok(None) };
        let caching = self.visited < FIRST_RUN;
        let cached = if caching { self.pack.cached_block(&entry) } else { None };
        if cached.is_none() && self.fetched.is_empty() {
            let len = run_len(self.entries.iter().take(run), self.max_run_bytes);
            self.fetched = self.pack.read_run(&self.entries.make_contiguous()[..len]).await?.into();
            self.run = run * GROWTH;
        }
        let compressed = self.fetched.front().map_or(&[][..], |bytes| bytes);
        let start = self.range.start();
        let cursor = match cached {
            Some(block) => block.seek(start)?,
            None if caching || entry.first_key() < start => {
                self.pack.decode_block(&entry, compressed)?.seek(start)?
            }
            None => entry
                .open(compressed)
                .map_err(|error| self.pack.blame_block(entry.number(), error))?,
        };
        self.entries.pop_front();
        self.fetched.pop_front();
        self.visited += 1;
        Ok(Some((entry, cursor)))
    }

    async fn read_pages(&mut self, blocks: usize) -> Result<()> {
        let Range { start, end } = self.unread_pages;
        let head = self.pack.head();
        let page_bytes = head.index_size() / u64::from(head.pages());
        let count = (blocks.div_ceil(head.page_entries().into()) as u64)
            .min(self.max_run_bytes / page_bytes)
            .clamp(1, (end - start).into()) as u32;
        let (now, later) = match self.direction {
            Direction::Forward => (start..start + count, start + count..end),
            Direction::Backward => (end - count..end, start..end - count),
        };
        let pages = self.pack.pages(now).await?;
        let in_range = |entry: &&BlockEntry| {
            !self.range.ends_before(entry.first_key())
                && entry.next_key().is_none_or(|next| *self.range.start() < **next)
        };
        let mut entries: Vec<_> =
            pages.iter().flat_map(|page| page.entries()).filter(in_range).cloned().collect();
        if self.direction == Direction::Backward {
            entries.reverse();
        }
        self.entries.extend(entries);
        self.unread_pages = later;
        Ok(())
    }
}
