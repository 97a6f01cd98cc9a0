//! Rows in memory, distributed into buckets by the start of their keys.
//!
//! A sort goes back to its rows in no particular order, and is several times faster if they stay in the
//! processor's cache. Buckets are that small, and since their keys do not overlap they need no merge.

use alloc::vec;
use alloc::vec::Vec;
use core::hint::black_box;
use core::mem;
use core::ops::Range;

use dpk::pack::MAX_BLOCK_BYTES;
use dpk::record::Row;
use dpk::{Dataset, Error, ErrorKind, Quoted, Result};

use super::rows::{Handle, PADDING_BYTES, Rows};

/// Buckets get their memory in pages of this size.
const PAGE_BYTES: usize = 4 << 10;
/// The size that a bucket of a full chunk should have.
const BUCKET_BYTES: usize = 512 << 10;
const MAX_BUCKETS: usize = 512;
/// The first rows, up to this size, are the sample that sets the buckets' bounds. A sample that misleads
/// costs only time.
const SAMPLE_BYTES: usize = 1 << 20;
/// Buckets are sorted in groups of about this many rows, each a few milliseconds of work.
const GROUP_ROWS: usize = 1 << 15;
const CACHE_LINE_BYTES: usize = 64;

/// As many unsorted rows as may be in memory at once.
#[derive(Debug)]
pub(super) struct Chunk {
    dataset: Dataset,
    /// The size in bytes at which the chunk is full.
    limit: usize,
    pending: PendingRows,
    /// The pages of all buckets, in the order in which they were handed out.
    arena: Vec<u8>,
    /// The [prefix](prefix_of) at which each bucket but the first begins.
    bounds: Vec<u64>,
    buckets: Vec<Bucket>,
    /// The number of rows in the buckets.
    rows: usize,
    /// Whether the bounds are still to be set. Until then, all rows go into one bucket.
    is_sampling: bool,
    /// The first prefix of each batch of pending rows. These set the bounds when the chunk is used again,
    /// as they are a better sample than the first rows if the input comes in runs.
    prefix_sample: Vec<u64>,
}

/// The last few rows, which are in no bucket yet.
#[derive(Debug, Default)]
struct PendingRows {
    bytes: Vec<u8>,
    rows: Vec<PendingRow>,
}

#[derive(Debug)]
struct PendingRow {
    /// The row's [prefix](prefix_of), until [`Chunk::flush`] replaces it by the number of its bucket.
    prefix_or_bucket: u64,
    /// Where the row is in [`PendingRows::bytes`].
    bytes: Range<usize>,
}

#[derive(Clone, Debug, Default)]
struct Bucket {
    /// The filled part of each page but the last, as a range of the arena.
    full_pages: Vec<Range<usize>>,
    /// The filled part of the last page.
    open_page: Range<usize>,
    /// The bytes that are free in the last page.
    room: usize,
    rows: usize,
}

impl Chunk {
    /// Returns a chunk that is full at about `limit` bytes, including the handles for sorting it.
    pub(super) fn new(dataset: Dataset, limit: usize) -> Self {
        Self {
            dataset,
            limit,
            pending: PendingRows::default(),
            arena: Vec::new(),
            bounds: Vec::new(),
            buckets: vec![Bucket::default()],
            rows: 0,
            is_sampling: true,
            prefix_sample: Vec::new(),
        }
    }

    /// Returns a new, empty chunk with the same dataset and limit.
    pub(super) fn new_like(&self) -> Self {
        Self::new(self.dataset, self.limit)
    }

    pub(super) fn dataset(&self) -> Dataset {
        self.dataset
    }

    pub(super) fn is_empty(&self) -> bool {
        self.rows == 0 && self.pending.rows.is_empty()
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
        let start = self.pending.bytes.len();
        Rows::append(row, &mut self.pending.bytes);
        let bytes = start..self.pending.bytes.len();
        self.pending.rows.push(PendingRow { prefix_or_bucket: prefix_of(row.key()), bytes });

        if self.pending.bytes.len() >= PAGE_BYTES {
            self.flush();
            if self.is_sampling && self.arena.len() >= SAMPLE_BYTES {
                self.end_sampling()?;
            }
        }
        Ok(())
    }

    /// Moves the pending rows into their buckets. This must be done before the buckets are sorted.
    #[inline(never)]
    pub(super) fn flush(&mut self) {
        let PendingRows { bytes, rows } = &mut self.pending;
        self.prefix_sample.extend(rows.first().map(|row| row.prefix_or_bucket));
        // The searches have a loop of their own, so that the processor can overlap them.
        for row in &mut *rows {
            let prefix = row.prefix_or_bucket;
            row.prefix_or_bucket = self.bounds.partition_point(|&bound| bound <= prefix) as u64;
        }

        bytes.extend_from_slice(&[0; PADDING_BYTES]);
        self.rows += rows.len();
        for row in rows.drain(..) {
            let len = row.bytes.len();
            let bucket = &mut self.buckets[row.prefix_or_bucket as usize];
            let destination = bucket.allocate(len, &mut self.arena);
            // A copy of fixed length has no branch to mispredict. The next row overwrites the excess.
            if len <= PADDING_BYTES {
                let padded_row = &bytes[row.bytes.start..][..PADDING_BYTES];
                destination[..PADDING_BYTES].copy_from_slice(padded_row);
            } else {
                destination[..len].copy_from_slice(&bytes[row.bytes]);
            }
        }
        bytes.clear();
    }

    /// Drops the rows but keeps their memory, and sets the buckets' bounds from their keys.
    pub(super) fn cleared(mut self) -> Self {
        let mut sample = mem::take(&mut self.prefix_sample);
        sample.sort_unstable();
        self.make_buckets(sample.len(), |index| sample[index]);
        self.arena.clear();
        self.rows = 0;
        self
    }

    /// Returns the numbers of all buckets in order, in groups that are each worth a thread.
    pub(super) fn bucket_groups(&self) -> Vec<Range<usize>> {
        let mut groups = Vec::new();
        let mut start = 0;
        let mut rows = 0;
        for (number, bucket) in self.buckets.iter().enumerate() {
            rows += bucket.rows;
            let end = number + 1;
            if rows >= GROUP_ROWS || end == self.buckets.len() {
                groups.push(start..end);
                start = end;
                rows = 0;
            }
        }
        groups
    }

    /// Returns the rows of one bucket in key order.
    pub(super) fn sort_bucket(&self, number: usize) -> Vec<Handle> {
        let bucket = &self.buckets[number];
        let rows = Rows::new(&self.arena);
        let mut handles = Vec::with_capacity(bucket.rows);
        self.prefetch(bucket);
        for page in bucket.pages() {
            handles.extend(rows.handles(page));
        }
        rows.sort(&mut handles);
        handles
    }

    /// Calls `visit` with the merged row of each key of a `sorted` bucket.
    pub(super) fn try_for_each(
        &self,
        sorted: &[Handle],
        visit: impl FnMut(Row<'_>) -> Result<()>,
    ) -> Result<()> {
        Rows::new(&self.arena).try_for_each(self.dataset, sorted, visit)
    }

    /// Brings `bucket` into this core's cache by reading a byte of each cache line. Read together like
    /// this, the misses overlap instead of coming one by one.
    fn prefetch(&self, bucket: &Bucket) {
        for page in bucket.pages() {
            let one_byte_a_line = self.arena[page].iter().step_by(CACHE_LINE_BYTES);
            black_box(one_byte_a_line.fold(0, |touched, byte| touched ^ byte));
        }
    }

    /// Sets the buckets' bounds from the rows so far, and distributes those rows again.
    #[cold]
    fn end_sampling(&mut self) -> Result<()> {
        let sample = mem::replace(self, self.new_like());
        let sorted = sample.sort_bucket(0);
        let rows = Rows::new(&sample.arena);
        self.make_buckets(sample.rows, |index| prefix_of(rows.key(sorted[index])));
        sample.try_for_each(&sorted, |row| self.push(row))
    }

    /// Makes empty buckets that would each get an equal share of a sample of prefixes, which
    /// `sorted_prefix` returns by their index in ascending order.
    fn make_buckets(&mut self, sample_len: usize, sorted_prefix: impl Fn(usize) -> u64) {
        let count = (self.limit / BUCKET_BYTES).min(MAX_BUCKETS).min(sample_len);
        self.bounds = (1..count).map(|number| sorted_prefix(number * sample_len / count)).collect();
        self.bounds.dedup();
        self.buckets = vec![Bucket::default(); self.bounds.len() + 1];
        self.is_sampling = false;
    }
}

impl Bucket {
    fn pages(&self) -> impl Iterator<Item = Range<usize>> {
        self.full_pages.iter().chain([&self.open_page]).cloned()
    }

    /// Reserves `len` bytes for a row, and returns the arena from there on. At least [`PADDING_BYTES`]
    /// after the row may be overwritten.
    #[inline]
    fn allocate<'a>(&mut self, len: usize, arena: &'a mut Vec<u8>) -> &'a mut [u8] {
        if self.room < len {
            let new_page = arena.len()..arena.len();
            self.full_pages.push(mem::replace(&mut self.open_page, new_page));
            self.room = len.max(PAGE_BYTES - PADDING_BYTES);
            arena.resize(arena.len() + self.room + PADDING_BYTES, 0);
        }
        let start = self.open_page.end;
        self.open_page.end = start + len;
        self.room -= len;
        self.rows += 1;
        &mut arena[start..]
    }
}

/// The first eight bytes of `key`, padded with zeros. A lower key never has a higher prefix.
#[inline]
fn prefix_of(key: &[u8]) -> u64 {
    let padded = || core::array::from_fn(|index| key.get(index).copied().unwrap_or(0));
    u64::from_be_bytes(key.first_chunk().copied().unwrap_or_else(padded))
}
