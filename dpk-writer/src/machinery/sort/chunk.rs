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
    batch: Batch,
    /// Pages of rows, handed to buckets as they fill.
    arena: Vec<u8>,
    /// The [prefix](prefix_of) at which each bucket but the first begins.
    bounds: Vec<u64>,
    buckets: Vec<Bucket>,
    rows: usize,
    /// The size at which the bounds are set, until they are.
    sample_bytes: usize,
    /// A prefix from each batch. Input that comes in runs makes these a better sample, for the next time.
    spread: Vec<u64>,
}

/// The last few rows, which are in no bucket yet.
#[derive(Debug, Default)]
struct Batch {
    bytes: Vec<u8>,
    /// The [prefix](prefix_of) of each, and then its bucket; and its bytes.
    rows: Vec<(u64, Range<usize>)>,
}

#[derive(Clone, Debug, Default)]
struct Bucket {
    /// What is filled of each page but the last.
    closed: Vec<Range<usize>>,
    open: Range<usize>,
    room: usize,
    rows: usize,
}

impl Chunk {
    /// A chunk that is full at about `limit` bytes, the handles for sorting it included.
    pub(super) fn new(dataset: Dataset, limit: usize) -> Self {
        let (batch, arena, bounds, spread) = Default::default();
        let buckets = vec![Bucket::default()];
        Self {
            dataset,
            limit,
            batch,
            arena,
            bounds,
            buckets,
            rows: 0,
            sample_bytes: SAMPLE_BYTES,
            spread,
        }
    }

    /// An empty one of the same kind.
    pub(super) fn another(&self) -> Self {
        Self::new(self.dataset, self.limit)
    }

    pub(super) fn dataset(&self) -> Dataset {
        self.dataset
    }

    pub(super) fn is_empty(&self) -> bool {
        self.rows == 0 && self.batch.rows.is_empty()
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
        let start = self.batch.bytes.len();
        Rows::append(row, &mut self.batch.bytes);
        self.batch.rows.push((prefix_of(row.key()), start..self.batch.bytes.len()));
        if self.batch.bytes.len() >= PAGE_BYTES {
            self.deal();
            if self.arena.len() >= self.sample_bytes {
                self.set_bounds()?;
            }
        }
        Ok(())
    }

    /// Moves the batch into the buckets, which must be done before they are sorted.
    #[inline(never)]
    pub(super) fn deal(&mut self) {
        let Batch { bytes, rows } = &mut self.batch;
        self.spread.extend(rows.first().map(|(prefix, _)| prefix));
        // In a loop of their own, the searches overlap.
        for (prefix, _) in &mut *rows {
            *prefix = self.bounds.partition_point(|bound| bound <= prefix) as u64;
        }
        bytes.extend_from_slice(&[0; SLACK]);
        self.rows += rows.len();
        for (bucket, row) in rows.drain(..) {
            let bucket = &mut self.buckets[bucket as usize];
            let out = bucket.take(row.len(), &mut self.arena);
            // A copy of fixed length has no branch to mispredict; the next row covers the excess.
            if row.len() <= SLACK {
                out[..SLACK].copy_from_slice(&bytes[row.start..][..SLACK]);
            } else {
                out[..row.len()].copy_from_slice(&bytes[row]);
            }
        }
        bytes.clear();
    }

    /// Drops the rows, and keeps the memory and what they showed of the keys.
    pub(super) fn cleared(mut self) -> Self {
        let mut spread = core::mem::take(&mut self.spread);
        spread.sort_unstable();
        self.bound_by(spread.len(), |at| spread[at]);
        self.arena.clear();
        Self { rows: 0, ..self }
    }

    /// The buckets in order, as groups that are each worth a thread.
    pub(super) fn shares(&self) -> impl Iterator<Item = Range<usize>> {
        let mut start = 0;
        let mut rows = 0;
        (1..).zip(&self.buckets).filter_map(move |(end, bucket)| {
            rows += bucket.rows;
            (rows >= SHARE_ROWS || end == self.buckets.len()).then(|| {
                rows = 0;
                core::mem::replace(&mut start, end)..end
            })
        })
    }

    /// The rows of one bucket, in key order.
    pub(super) fn sort(&self, bucket: usize) -> Vec<Handle> {
        let rows = Rows(&self.arena);
        let mut handles = Vec::with_capacity(self.buckets[bucket].rows);
        self.fetch(bucket);
        self.buckets[bucket].pages().for_each(|page| handles.extend(rows.handles(page)));
        rows.sort(&mut handles);
        handles
    }

    /// Visits each key's merged row.
    pub(super) fn read(
        &self,
        sorted: &[Handle],
        visit: impl FnMut(Row<'_>) -> Result<()>,
    ) -> Result<()> {
        Rows(&self.arena).try_for_each(self.dataset, sorted, visit)
    }

    /// Brings a bucket into this core's cache, with misses that overlap instead of one by one.
    fn fetch(&self, bucket: usize) {
        for page in self.buckets[bucket].pages() {
            black_box(self.arena[page].iter().step_by(CACHE_LINE).fold(0, |all, byte| all ^ byte));
        }
    }

    #[cold]
    fn set_bounds(&mut self) -> Result<()> {
        let sample = core::mem::replace(self, self.another());
        let sorted = sample.sort(0);
        let rows = Rows(&sample.arena);
        self.bound_by(sample.rows, |at| prefix_of(rows.key(sorted[at])));
        sample.read(&sorted, |row| self.push(row))
    }

    /// Makes empty buckets that would share `len` ascending prefixes equally.
    fn bound_by(&mut self, len: usize, prefix: impl Fn(usize) -> u64) {
        let buckets = (self.limit / BUCKET_BYTES).min(MAX_BUCKETS).min(len);
        self.bounds = (1..buckets).map(|nth| prefix(nth * len / buckets)).collect();
        self.bounds.dedup();
        self.buckets = vec![Bucket::default(); self.bounds.len() + 1];
        self.sample_bytes = usize::MAX;
    }
}

impl Bucket {
    fn pages(&self) -> impl Iterator<Item = Range<usize>> {
        self.closed.iter().chain([&self.open]).cloned()
    }

    /// The place for a row of `len` bytes, with [`SLACK`] after it.
    #[inline]
    fn take<'a>(&mut self, len: usize, arena: &'a mut Vec<u8>) -> &'a mut [u8] {
        if self.room < len {
            self.room = len.max(PAGE_BYTES - SLACK);
            self.closed.push(core::mem::replace(&mut self.open, arena.len()..arena.len()));
            arena.resize(arena.len() + self.room + SLACK, 0);
        }
        let start = self.open.end;
        (self.open.end, self.room, self.rows) = (start + len, self.room - len, self.rows + 1);
        &mut arena[start..]
    }
}

/// The first eight bytes of `key`, padded with zeros. A lower key never has a higher prefix.
#[inline]
fn prefix_of(key: &[u8]) -> u64 {
    let padded = || core::array::from_fn(|at| key.get(at).copied().unwrap_or(0));
    u64::from_be_bytes(key.first_chunk().copied().unwrap_or_else(padded))
}
