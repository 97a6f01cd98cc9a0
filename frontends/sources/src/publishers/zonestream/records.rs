//! Reads a topic, record by record.

use std::ops::Range;

use dpk::{Bytes, Result, Timestamp};
use dpk_writer::live::RawLane;

use super::batch::Batch;
use super::broker::Broker;
use super::raw::RawBatches;
use crate::publishers::unusable;

const FETCH_BYTES: i32 = 4 << 20;
/// A step of a bisection needs only one record, and so fetches less.
const PROBE_BYTES: i32 = 64 << 10;

pub(super) struct Records {
    broker: Broker,
    /// The offsets that the broker had at the start. Later records are for the next run.
    offsets: Range<i64>,
    /// The offset of the next record.
    offset: i64,
    fetch_bytes: i32,
    /// The batches of the last response that have not been decoded yet.
    fetched: Bytes,
    batch: Batch,
    /// The index of the next record in `batch`.
    record_index: usize,
    raw_batches: RawBatches,
}

impl Records {
    pub(super) fn new(mut broker: Broker) -> Result<Self> {
        let offsets = broker.offsets()?;
        Ok(Self {
            raw_batches: RawBatches::new(broker.topic),
            broker,
            offset: offsets.start,
            offsets,
            fetch_bytes: FETCH_BYTES,
            fetched: Bytes::new(),
            batch: Batch::default(),
            record_index: 0,
        })
    }

    /// Returns the offset of the next record.
    pub(super) fn offset(&self) -> i64 {
        self.offset
    }

    /// Returns whether the broker has `offset`, or will give it to its next record.
    pub(super) fn has_offset(&self, offset: i64) -> bool {
        (self.offsets.start..=self.offsets.end).contains(&offset)
    }

    pub(super) fn go_to(&mut self, offset: i64) {
        self.offset = offset;
        self.fetched = Bytes::new();
        self.batch = Batch::default();
        self.record_index = 0;
    }

    /// Goes to the first record at or after `time`. Returns the time from which no record is
    /// missing, or `None` if the topic is empty.
    ///
    /// This bisects the offsets, since not every broker can look up a time.
    pub(super) fn seek(&mut self, time: Timestamp) -> Result<Option<Timestamp>> {
        let mut low = self.offsets.start;
        let mut high = self.offsets.end;
        self.go_to(low);
        let first = self.next_time()?;
        if first.is_none_or(|first| first >= time) {
            return Ok(first);
        }
        self.fetch_bytes = PROBE_BYTES;
        while low < high {
            let middle = low.midpoint(high);
            self.go_to(middle);
            if self.next_time()?.is_none_or(|found| found >= time) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        self.fetch_bytes = FETCH_BYTES;
        self.go_to(low);
        Ok(Some(time))
    }

    /// Returns the time of the next record, without moving past it.
    #[inline]
    pub(super) fn next_time(&mut self) -> Result<Option<Timestamp>> {
        while self.offset < self.offsets.end {
            match self.batch.records.get(self.record_index) {
                // A response starts with the whole batch that holds the offset.
                Some(record) if record.offset < self.offset => self.record_index += 1,
                Some(record) => return Ok(Some(record.time)),
                None => self.next_batch().map_err(|error| {
                    error.context(format_args!("{}, offset {}", self.broker.url, self.offset))
                })?,
            }
        }
        Ok(None)
    }

    /// Moves past the record that [`next_time`](Self::next_time) has found, and returns its value.
    /// Its batch is kept in `raw`.
    #[inline]
    pub(super) fn take(&mut self, raw: &mut RawLane) -> Result<&[u8]> {
        self.raw_batches.keep(&self.batch, raw)?;
        let record = &self.batch.records[self.record_index];
        self.record_index += 1;
        self.offset = record.offset.saturating_add(1);
        Ok(self.batch.value(record))
    }

    pub(super) fn end_window(&mut self, raw: &mut RawLane) -> Result<()> {
        self.raw_batches.end_window(raw)
    }

    /// Moves on from a batch whose records have all been read.
    fn next_batch(&mut self) -> Result<()> {
        // A batch may end in offsets that hold no record.
        if self.batch.offsets.end > self.offset {
            self.offset = self.batch.offsets.end;
            return Ok(());
        }
        if self.open_fetched_batch()? {
            return Ok(());
        }
        // Anything that is left is the start of a batch that the last response had no room for.
        self.fetched = self.broker.fetch(self.offset, self.fetch_bytes)?;
        if self.open_fetched_batch()? {
            return Ok(());
        }
        Err(unusable("the broker sent no whole batch"))
    }

    /// Opens the first fetched batch that reaches past the current offset, and returns whether
    /// there was one.
    fn open_fetched_batch(&mut self) -> Result<bool> {
        while let Some(batch) = Batch::split_from(&mut self.fetched)? {
            if batch.offsets.end > self.offset {
                self.batch = batch;
                self.record_index = 0;
                return Ok(true);
            }
        }
        Ok(false)
    }
}
