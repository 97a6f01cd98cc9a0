//! A topic, read record by record.

use std::ops::Range;

use dpk::{Bytes, Result, Timestamp};
use dpk_writer::live::RawLane;
use serde_json::json;

use super::batch::Batch;
use super::broker::Broker;
use crate::publishers::unusable;

const FETCH_BYTES: i32 = 4 << 20;
const PROBE_BYTES: i32 = 64 << 10;
const MEMBER_BYTES: usize = 4 << 20;

pub(super) struct Records {
    broker: Broker,
    /// What the broker had at the start. Later records are for the next run.
    offsets: Range<i64>,
    offset: i64,
    fetch_bytes: i32,
    /// The batches of the last answer that have not been opened.
    fetched: Bytes,
    batch: Batch,
    /// The next record of `batch`.
    at: usize,
    member: Member,
}

/// Batches on their way to the raw lane.
#[derive(Default)]
struct Member {
    bytes: Vec<u8>,
    batches: u64,
    offsets: Range<i64>,
    /// The base offset of the last batch that this window has kept.
    last: Option<i64>,
}

impl Records {
    pub(super) fn new(mut broker: Broker) -> Result<Self> {
        let offsets = broker.offsets()?;
        let (fetched, batch, at, member) = Default::default();
        Ok(Self {
            broker,
            offset: offsets.start,
            offsets,
            fetch_bytes: FETCH_BYTES,
            fetched,
            batch,
            at,
            member,
        })
    }

    /// That of the next record.
    pub(super) fn offset(&self) -> i64 {
        self.offset
    }

    /// Says whether the broker has that offset, or will have it next.
    pub(super) fn go_to(&mut self, offset: i64) -> bool {
        (self.offset, self.fetched, self.batch, self.at) =
            (offset, Bytes::new(), Batch::default(), 0);
        (self.offsets.start..=self.offsets.end).contains(&offset)
    }

    /// Goes to the first record from `time` on. Gives the time from which nothing is missing, unless the topic
    /// is empty.
    ///
    /// It bisects, since not every broker can look a time up.
    pub(super) fn seek(&mut self, time: Timestamp) -> Result<Option<Timestamp>> {
        let Range { start: mut low, end: mut high } = self.offsets;
        self.go_to(low);
        let first = self.next_time()?;
        if first.is_none_or(|first| first >= time) {
            return Ok(first);
        }
        self.fetch_bytes = PROBE_BYTES;
        while low < high {
            let middle = low.midpoint(high);
            self.go_to(middle);
            if self.next_time()?.is_none_or(|it| it >= time) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        self.fetch_bytes = FETCH_BYTES;
        self.go_to(low);
        Ok(Some(time))
    }

    #[inline]
    pub(super) fn next_time(&mut self) -> Result<Option<Timestamp>> {
        while self.offset < self.offsets.end {
            match self.batch.records.get(self.at) {
                // An answer starts with the whole batch that holds the offset.
                Some(record) if record.offset < self.offset => self.at += 1,
                Some(record) => return Ok(Some(record.time)),
                None => self.open_batch().map_err(|error| {
                    error.context(format_args!("{}, offset {}", self.broker.url, self.offset))
                })?,
            }
        }
        Ok(None)
    }

    /// The value of the record that [`next_time`](Self::next_time) has found. Its batch goes to `raw`.
    #[inline]
    pub(super) fn take(&mut self, raw: &mut RawLane) -> Result<&[u8]> {
        if self.member.last != Some(self.batch.offsets.start) {
            if self.member.bytes.len() >= MEMBER_BYTES {
                self.flush(raw)?;
            }
            let Member { bytes, batches, offsets, last } = &mut self.member;
            let base = self.batch.offsets.start;
            *offsets = if *batches == 0 { base } else { offsets.start }..self.batch.offsets.end;
            (*batches, *last) = (*batches + 1, Some(base));
            bytes.extend_from_slice(&self.batch.raw);
        }
        let record = &self.batch.records[self.at];
        (self.at, self.offset) = (self.at + 1, record.offset.saturating_add(1));
        Ok(self.batch.value(record))
    }

    pub(super) fn end_window(&mut self, raw: &mut RawLane) -> Result<()> {
        self.member.last = None;
        self.flush(raw)
    }

    fn flush(&mut self, raw: &mut RawLane) -> Result<()> {
        let Member { bytes, batches, offsets, .. } = &mut self.member;
        if *batches > 0 {
            let labels = json!({
                "topic": self.broker.topic, "partition": 0, "batches": batches,
                "base_offset": offsets.start, "last_offset": offsets.end - 1,
            });
            raw.keep(bytes, &labels)?;
        }
        bytes.clear();
        *batches = 0;
        Ok(())
    }

    fn open_batch(&mut self) -> Result<()> {
        // A batch may end in offsets that hold no record.
        if self.batch.offsets.end > self.offset {
            self.offset = self.batch.offsets.end;
            return Ok(());
        }
        let mut has_fetched = false;
        loop {
            match Batch::split_from(&mut self.fetched)? {
                Some(batch) if batch.offsets.end > self.offset => {
                    (self.batch, self.at) = (batch, 0);
                    return Ok(());
                }
                Some(_) => {}
                None if has_fetched => return Err(unusable("the broker sent no whole batch")),
                // What is left is the start of a batch that the answer had no room for.
                None => {
                    (self.fetched, has_fetched) =
                        (self.broker.fetch(self.offset, self.fetch_bytes)?, true);
                }
            }
        }
    }
}
