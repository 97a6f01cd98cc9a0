use alloc::vec::Vec;

use dpk::record::{KeyFlags, Row};
use dpk::{KeyRange, Result};

use super::walk::{Direction, Walk};
use super::{Pack, PackSource, is_budget};

/// The rows of a key range in descending order, from [`Pack::scan_back`].
#[derive(Debug)]
#[must_use = "a scan reads nothing until it is asked for a row"]
pub struct ReverseScan<P> {
    pub(super) walk: Walk<P>,
    /// Front coding reads one way only, so a block's keys and bodies are first laid out here.
    bytes: Vec<u8>,
    rows: Vec<LaidOut>,
    failed: bool,
}

#[derive(Debug)]
struct LaidOut {
    key_start: usize,
    body_start: usize,
    end: usize,
    flags: KeyFlags,
}

impl<P: PackSource> ReverseScan<P> {
    pub(super) fn new(pack: Pack<P>, range: KeyRange) -> Self {
        let walk = Walk::new(pack, range, Direction::Backward);
        Self { walk, bytes: Vec::new(), rows: Vec::new(), failed: false }
    }

    /// The next row down, or `None` after the lowest. Dropping the future loses no row.
    ///
    /// # Errors
    ///
    /// As [`Pack::get`]. The scan is then over.
    pub async fn next(&mut self) -> Result<Option<Row<'_>>> {
        while self.needs_block() {
            self.load().await?;
        }
        self.pop()
    }

    pub(super) fn needs_block(&self) -> bool {
        self.rows.is_empty() && !self.failed && !self.walk.is_over()
    }

    pub(super) async fn load(&mut self) -> Result<()> {
        let loaded = self.lay_out().await;
        if loaded.as_ref().is_err_and(|error| !is_budget(error)) {
            (self.rows, self.failed) = (Vec::new(), true);
        }
        loaded
    }

    pub(super) fn pop(&mut self) -> Result<Option<Row<'_>>> {
        let Some(LaidOut { key_start, body_start, end, flags }) = self.rows.pop() else {
            return Ok(None);
        };
        let (key, body) = (&self.bytes[key_start..body_start], &self.bytes[body_start..end]);
        Row::new(self.walk.pack.head().dataset(), key, flags, body).map(Some)
    }

    async fn lay_out(&mut self) -> Result<()> {
        let Some((entry, mut cursor)) = self.walk.next().await? else { return Ok(()) };
        self.bytes.clear();
        while let Some(row) = cursor.row().filter(|row| !self.walk.range.ends_before(row.key())) {
            let key_start = self.bytes.len();
            self.bytes.extend_from_slice(row.key());
            let body_start = self.bytes.len();
            self.bytes.extend_from_slice(row.body());
            self.rows.push(LaidOut {
                key_start,
                body_start,
                end: self.bytes.len(),
                flags: row.flags(),
            });
            // Rows beyond the stated number end in an error, and must not fill memory first.
            if self.rows.len() > entry.records().into() {
                self.rows.pop();
                self.bytes.truncate(key_start);
            }
            cursor.advance().map_err(|error| self.walk.pack.blame_block(entry.number(), error))?;
        }
        Ok(())
    }
}
