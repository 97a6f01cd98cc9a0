//! Rows in memory, dealt into buckets by the start of their keys.
//!
//! A sort goes back to its rows in no order, and is several times faster if they stay in the
//! processor's cache. Buckets are that small, and since their keys do not overlap they need no merge.

use alloc::vec;
use alloc::vec::Vec;
use core::hint::black_box;
use core::ops::Range;

use dpk::pack::MAX_BLOCK_BYTES;
use dpk::record::Row;
use dpk::{Dataset, Error, ErrorKind, Quoted, Result};

use super::rows::{Handle, Rows, SLACK};

const PAGE_BYTES: usize = 4 << 10;
const BUCKET_BYTES: usize = 512 << 10;
const MAX_BUCKETS: usize = 512;
/// The first rows are the sample that sets the buckets' bounds. One that misleads costs only time.
const SAMPLE_BYTES: usize = 1 << 20;
/// The rows that are sorted as one job: a few milliseconds of work.
const SHARE_ROWS: usize = 1 << 15;
const CACHE_LINE: usize = 64;

#[derive(Debug)]
pub(super) struct Chunk {
    dataset: Dataset,
    limit: usize,
    /// Pages of rows, handed to buckets as they fill.
    arena: Vec<u8>,
    /// The [prefix](prefix_of) at which each bucket but the first begins.
    bounds: Vec<u64>,
    buckets: Vec<Bucket>,
    rows: usize,
    /// The size at which the bounds are set, until they are.
    sample_bytes: usize,
}

#[derive(Clone, Debug, Default)]
struct Bucket {
    /// What is filled of each page but the last.
    closed: Vec<Range<usize>>,
    open: Range<usize>,
    room: usize,
    rows: usize,
}

/// One bucket in key order.
pub(super) struct Sorted {
    bucket: usize,
    handles: Vec<Handle>,
}

impl Chunk {
    /// A chunk that is full at about `limit` bytes, the handles for sorting it included.
    pub(super) fn new(dataset: Dataset, limit: usize) -> Self {
        let (arena, bounds, buckets) = (Vec::new(), Vec::new(), vec![Bucket::default()]);
        Self { dataset, limit, arena, bounds, buckets, rows: 0, sample_bytes: SAMPLE_BYTES }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.rows == 0
    }

    pub(super) fn is_full(&self) -> bool {
        self.arena.len() + self.rows * size_of::<Handle>() >= self.limit
    }

    #[inline]
    pub(super) fn push(&mut self, row: Row<'_>) -> Result<()> {
        if row.body().len() > MAX_BLOCK_BYTES / 4 {
            let message = format_args!("{} has over 4 MiB of fields", Quoted(row.key()));
            return Err(Error::new(ErrorKind::Limit, message));
        }
        if self.arena.len() >= self.sample_bytes {
            self.set_bounds()?;
        }
        let (prefix, len) = (prefix_of(row.key()), Rows::stored_len(row));
        let bucket = &mut self.buckets[self.bounds.partition_point(|&bound| bound <= prefix)];
        if bucket.room < len {
            bucket.turn_page(&mut self.arena, len);
        }
        Rows::store(row, &mut self.arena[bucket.open.end..]);
        bucket.open.end += len;
        bucket.room -= len;
        bucket.rows += 1;
        self.rows += 1;
        Ok(())
    }

    /// Drops the rows, and keeps the memory and the bounds.
    pub(super) fn clear(&mut self) {
        self.arena.clear();
        self.buckets.fill(Bucket::default());
        self.rows = 0;
    }

    /// The buckets in order, as groups that are each worth a thread.
    pub(super) fn shares(&self) -> impl Iterator<Item = Range<usize>> {
        let (mut start, mut rows) = (0, 0);
        (1..).zip(&self.buckets).filter_map(move |(end, bucket)| {
            rows += bucket.rows;
            (rows >= SHARE_ROWS || end == self.buckets.len()).then(|| {
                rows = 0;
                core::mem::replace(&mut start, end)..end
            })
        })
    }

    pub(super) fn sort(&self, bucket: usize) -> Sorted {
        let (rows, mut handles) =
            (Rows(&self.arena), Vec::with_capacity(self.buckets[bucket].rows));
        self.fetch(bucket);
        self.buckets[bucket].pages().for_each(|page| handles.extend(rows.handles(page)));
        rows.sort(&mut handles);
        Sorted { bucket, handles }
    }

    /// Visits each key's merged row.
    pub(super) fn read(
        &self,
        sorted: &Sorted,
        visit: impl FnMut(Row<'_>) -> Result<()>,
    ) -> Result<()> {
        self.fetch(sorted.bucket);
        Rows(&self.arena).try_for_each(self.dataset, &sorted.handles, visit)
    }

    /// Brings a bucket into this core's cache, with misses that overlap instead of one by one.
    fn fetch(&self, bucket: usize) {
        for page in self.buckets[bucket].pages() {
            black_box(self.arena[page].iter().step_by(CACHE_LINE).fold(0, |all, byte| all ^ byte));
        }
    }

    #[cold]
    fn set_bounds(&mut self) -> Result<()> {
        let sample = core::mem::replace(self, Self::new(self.dataset, self.limit));
        let (sorted, rows) = (sample.sort(0), Rows(&sample.arena));
        let buckets = (self.limit / BUCKET_BYTES).min(MAX_BUCKETS);
        let bound = |nth| prefix_of(rows.key(sorted.handles[nth * sample.rows / buckets]));
        self.bounds = (1..buckets).map(bound).collect();
        self.bounds.dedup();
        self.buckets = vec![Bucket::default(); self.bounds.len() + 1];
        self.sample_bytes = usize::MAX;
        sample.read(&sorted, |row| self.push(row))
    }
}

impl Bucket {
    fn pages(&self) -> impl Iterator<Item = Range<usize>> {
        self.closed.iter().chain([&self.open]).cloned()
    }

    #[cold]
    fn turn_page(&mut self, arena: &mut Vec<u8>, row_len: usize) {
        let (start, len) = (arena.len(), PAGE_BYTES.max(row_len + SLACK));
        arena.resize(start + len, 0);
        self.closed.push(core::mem::replace(&mut self.open, start..start));
        self.room = len - SLACK;
    }
}

/// The first eight bytes of `key`, padded with zeros. A lower key never has a higher prefix.
#[inline]
fn prefix_of(key: &[u8]) -> u64 {
    let padded = || core::array::from_fn(|at| key.get(at).copied().unwrap_or(0));
    u64::from_be_bytes(key.first_chunk().copied().unwrap_or_else(padded))
}
