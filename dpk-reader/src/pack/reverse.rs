use dpk::record::{Row, RowList};
use dpk::{KeyRange, Result};

use super::walk::{Direction, Walk};
use super::{Pack, PackSource, is_budget};

/// The rows of a key range in descending order, from [`Pack::scan_back`].
#[derive(Debug)]
#[must_use = "a scan reads nothing until it is asked for a row"]
pub struct ReverseScan<P> {
    pub(super) walk: Walk<P>,
    /// Front coding reads one way only, so a block's rows are first laid out here.
    rows: RowList,
    /// How many of them are still to be given.
    left: usize,
    failed: bool,
}

impl<P: PackSource> ReverseScan<P> {
    pub(super) fn new(pack: Pack<P>, range: KeyRange) -> Self {
        let walk = Walk::new(pack, range, Direction::Backward);
        Self { walk, rows: RowList::default(), left: 0, failed: false }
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
        Ok(self.pop())
    }

    pub(super) fn needs_block(&self) -> bool {
        self.left == 0 && !self.failed && !self.walk.is_over()
    }

    pub(super) async fn load(&mut self) -> Result<()> {
        let loaded = self.lay_out().await;
        if loaded.as_ref().is_err_and(|error| !is_budget(error)) {
            self.failed = true;
        }
        loaded
    }

    pub(super) fn pop(&mut self) -> Option<Row<'_>> {
        self.left = self.left.checked_sub(1)?;
        self.rows.get(self.left)
    }

    async fn lay_out(&mut self) -> Result<()> {
        let Some((entry, mut cursor)) = self.walk.next().await? else { return Ok(()) };
        self.rows.clear();
        while let Some(row) = cursor.row().filter(|row| !self.walk.range.ends_before(row.key())) {
            // Rows beyond the stated number end in an error, and must not fill memory first.
            if self.rows.len() < entry.records().into() {
                self.rows.push(row);
            }
            cursor
                .advance()
                .map_err(|error| self.walk.pack.error_in_block(entry.number(), error))?;
        }
        self.left = self.rows.len();
        Ok(())
    }
}
