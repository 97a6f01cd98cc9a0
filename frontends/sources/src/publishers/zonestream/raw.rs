//! Keeps the batches of a window as they were sent, so that the window can be read again.

use std::ops::Range;

use dpk::Result;
use dpk_writer::live::RawLane;
use serde_json::json;

use super::batch::Batch;

/// Batches are gathered into members of about this size.
const MEMBER_BYTES: usize = 4 << 20;

/// Gathers batches, and writes them to a window's raw lane as one member.
pub(super) struct RawBatches {
    topic: &'static str,
    bytes: Vec<u8>,
    batches: u64,
    offsets: Range<i64>,
    /// The base offset of the last batch that the current window has kept.
    last_kept: Option<i64>,
}

impl RawBatches {
    pub(super) fn new(topic: &'static str) -> Self {
        Self { topic, bytes: Vec::new(), batches: 0, offsets: 0..0, last_kept: None }
    }

    /// Keeps `batch`, unless the current window has just kept it.
    #[inline]
    pub(super) fn keep(&mut self, batch: &Batch, raw: &mut RawLane) -> Result<()> {
        if self.last_kept == Some(batch.offsets.start) {
            return Ok(());
        }
        if self.bytes.len() >= MEMBER_BYTES {
            self.flush(raw)?;
        }
        if self.batches == 0 {
            self.offsets.start = batch.offsets.start;
        }
        self.offsets.end = batch.offsets.end;
        self.batches += 1;
        self.bytes.extend_from_slice(&batch.raw);
        self.last_kept = Some(batch.offsets.start);
        Ok(())
    }

    /// Writes what is left. A batch that spans two windows is kept again by the next.
    pub(super) fn end_window(&mut self, raw: &mut RawLane) -> Result<()> {
        self.last_kept = None;
        self.flush(raw)
    }

    fn flush(&mut self, raw: &mut RawLane) -> Result<()> {
        if self.batches == 0 {
            return Ok(());
        }
        let labels = json!({
            "topic": self.topic,
            "partition": super::PARTITION,
            "batches": self.batches,
            "base_offset": self.offsets.start,
            "last_offset": self.offsets.end - 1,
        });
        raw.keep(&self.bytes, &labels)?;
        self.bytes.clear();
        self.batches = 0;
        Ok(())
    }
}
