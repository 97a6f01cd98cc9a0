//! The blocks of a key range, one after another, fetched ahead in ever longer runs.

use alloc::collections::VecDeque;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::ops::Range;

use dpk::pack::{Block, BlockCursor, BlockEntry};
use dpk::{Bytes, KeyRange, Result};

use super::{Pack, PackSource, run_len};
use crate::join;

/// The blocks of the first request. Only these go through the cache: a small query is likely to be
/// asked again, and a long scan would push out everything else.
const FIRST_RUN: usize = 4;
const GROWTH: usize = 8;
const MAX_RUN: usize = 4096;
/// What a small pack may read ahead beside large ones: a first run of usual blocks.
const LEAST_SHARE: u64 = 80 << 10;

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
    last_run: usize,
    next_run: usize,
    max_run: usize,
    max_run_bytes: u64,
}

impl<P: PackSource> Walk<P> {
    pub(super) fn new(pack: Pack<P>, range: KeyRange, direction: Direction) -> Self {
        Self {
            max_run_bytes: pack.options().read_ahead_bytes,
            unread_pages: pack.head().pages_of(&range),
            pack,
            range,
            direction,
            entries: VecDeque::new(),
            fetched: VecDeque::new(),
            visited: 0,
            last_run: 0,
            next_run: FIRST_RUN,
            max_run: MAX_RUN,
        }
    }

    /// Reads ahead as one of `walks` walks, whose packs have `all_blocks` blocks and which may visit
    /// `budget` of them. Shares go by size, so that all run low at about the same key.
    pub(super) fn share(&mut self, walks: usize, all_blocks: u64, budget: usize) {
        self.max_run = (budget / walks).clamp(1, MAX_RUN);
        let by_size = u128::from(self.max_run_bytes) * u128::from(self.pack.head().blocks())
            / u128::from(all_blocks.max(1));
        let least = LEAST_SHARE.min(self.max_run_bytes / walks as u64);
        self.max_run_bytes = least.max(by_size as u64);
    }

    /// Fetches at first only the blocks that `rows` rows can be in, if those are few.
    pub(super) fn expect(&mut self, rows: usize) {
        let blocks = rows.div_ceil(self.pack.head().format().block_records().into());
        self.next_run = self.next_run.min(blocks.saturating_add(1));
    }

    /// Skips the short runs, for a caller that will not stop early.
    pub(super) fn hurry(&mut self) {
        self.next_run = MAX_RUN;
    }

    /// Whether no block is left, for certain.
    pub(super) fn is_over(&self) -> bool {
        self.entries.is_empty() && self.unread_pages.is_empty()
    }

    /// Whether the next block has to be fetched.
    pub(super) fn is_dry(&self) -> bool {
        self.fetched.is_empty() && self.runs_low()
    }

    /// Whether there is more to fetch, and half of the last run is used up.
    pub(super) fn runs_low(&self) -> bool {
        let has_more = self.entries.len() > self.fetched.len() || !self.unread_pages.is_empty();
        has_more && self.fetched.len() <= self.last_run / 2 && self.cached_next().is_none()
    }

    fn cached_next(&self) -> Option<Arc<Block>> {
        self.pack.cached_block(self.entries.front().filter(|_| self.visited < FIRST_RUN)?)
    }

    /// The next block, with a cursor on its first key that is not below the range.
    ///
    /// The walk passes a block only by returning it. A call that is dropped, or whose error is, thus
    /// loses nothing.
    pub(super) async fn next(&mut self) -> Result<Option<(BlockEntry, BlockCursor)>> {
        let mut cached = self.cached_next();
        while cached.is_none() && self.fetched.is_empty() && !self.is_over() {
            self.read_ahead().await?;
            cached = self.cached_next();
        }
        let Some(entry) = self.entries.front().cloned() else { return Ok(None) };
        let compressed = self.fetched.front().map_or(&[][..], |bytes| bytes);
        let start = self.range.start();
        let is_kept = self.visited < FIRST_RUN && self.pack.options().cache.capacity() > 0;
        let cursor = match cached {
            Some(block) => block.seek(start)?,
            None if is_kept || entry.first_key() < start => {
                self.pack.decode_block(&entry, compressed)?.seek(start)?
            }
            None => entry
                .open(compressed)
                .map_err(|error| self.pack.error_in_block(entry.number(), error))?,
        };
        self.entries.pop_front();
        self.fetched.pop_front();
        self.visited += 1;
        Ok(Some((entry, cursor)))
    }

    /// Fetches the next run, in requests that go side by side.
    pub(super) async fn read_ahead(&mut self) -> Result<()> {
        let run = self.next_run.min(self.max_run);
        let had = self.fetched.len();
        while self.entries.len() < had + run && !self.unread_pages.is_empty() {
            self.read_pages(run).await?;
        }
        if had == 0 && self.cached_next().is_some() {
            return Ok(());
        }
        let options = self.pack.options();
        let ahead = &self.entries.make_contiguous()[had..];
        let mut ahead = &ahead[..run_len(ahead.iter().take(run), self.max_run_bytes)];
        let mut requests = Vec::new();
        while let Some(blocks) = ahead.split_off(..run_len(ahead, options.max_request_bytes))
            && !blocks.is_empty()
        {
            requests.push(self.pack.read_run(blocks));
        }
        let blocks = join::in_order(requests, options.concurrency).await?;
        self.fetched.extend(blocks.into_iter().flatten());
        (self.last_run, self.next_run) = (self.fetched.len() - had, run * GROWTH);
        Ok(())
    }

    async fn read_pages(&mut self, blocks: usize) -> Result<()> {
        let Range { start, end } = self.unread_pages;
        let head = self.pack.head();
        let count = self.pack.pages_within(self.max_run_bytes);
        let count = count.min(blocks.div_ceil(head.page_entries().into()) as u32).min(end - start);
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
