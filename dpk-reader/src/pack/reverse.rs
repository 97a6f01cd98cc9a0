//! A scan in descending order.

use dpk::record::{Row, RowList};
use dpk::{KeyRange, Result};

use super::read_ahead::{BlockReader, Direction};
use super::{Pack, PackSource, is_budget};

/// The rows of a key range in descending order, from [`Pack::scan_back`].
#[derive(Debug)]
#[must_use = "a scan reads nothing until it is asked for a row"]
pub struct ReverseScan<P> {
    pub(super) blocks: BlockReader<P>,
    /// A front-coded block can only be read forwards, so its rows are first copied here.
    rows: RowList,
    /// How many of `rows` are still to be returned, from the last down.
    rows_left: usize,
    failed: bool,
}

impl<P: PackSource> ReverseScan<P> {
    pub(super) fn new(pack: Pack<P>, range: KeyRange) -> Self {
        let blocks = BlockReader::new(pack, range, Direction::Backward);
        Self { blocks, rows: RowList::default(), rows_left: 0, failed: false }
    }

    /// Returns the next lower row, or `None` after the lowest. Dropping the future loses no row.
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
        self.rows_left == 0 && !self.failed && !self.blocks.is_over()
    }

    pub(super) async fn load(&mut self) -> Result<()> {
        let loaded = self.read_next_block().await;
        if loaded.as_ref().is_err_and(|error| !is_budget(error)) {
            self.failed = true;
        }
        loaded
    }

    pub(super) fn pop(&mut self) -> Option<Row<'_>> {
        self.rows_left = self.rows_left.checked_sub(1)?;
        self.rows.get(self.rows_left)
    }

    async fn read_next_block(&mut self) -> Result<()> {
        let Some((entry, mut cursor)) = self.blocks.next().await? else { return Ok(()) };
        self.rows.clear();
        while let Some(row) = cursor.row().filter(|row| !self.blocks.range.ends_before(row.key())) {
            // More rows than the index states end in an error, and must not fill memory before
            // that.
            if self.rows.len() < entry.records().into() {
                self.rows.push(row);
            }
            cursor
                .advance()
                .map_err(|error| self.blocks.pack.error_in_block(entry.number(), error))?;
        }
        self.rows_left = self.rows.len();
        Ok(())
    }
}
