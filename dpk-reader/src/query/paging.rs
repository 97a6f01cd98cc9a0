//! Rows a page at a time.

use alloc::vec::Vec;

use dpk::store::Store;
use dpk::{Error, ErrorKind, Result};

use super::{Cursor, QueryRow, Rows};
use crate::answer::{Answer, Meta};
use crate::pack::{Advance, is_budget};

/// How much one [page](crate::QueryBuilder::page) may hold and cost, and where it starts.
#[derive(Clone, Debug)]
#[must_use]
pub struct Paging {
    limit: usize,
    blocks: usize,
    pub(super) cursor: Option<Cursor>,
}

impl Paging {
    /// A first page of at most `limit` rows, whatever they cost to find.
    pub fn limit(limit: usize) -> Self {
        Self { limit, blocks: usize::MAX, cursor: None }
    }

    /// Ends the page early, as [`partial`](Meta::partial), rather than visit more than `blocks` blocks.
    /// Cached blocks count too, so that a page never depends on the cache.
    pub fn block_budget(self, blocks: usize) -> Self {
        Self { blocks, ..self }
    }

    /// Goes on from a page's [`next_cursor`](Meta::next_cursor).
    pub fn cursor(self, cursor: impl Into<Option<Cursor>>) -> Self {
        Self { cursor: cursor.into(), ..self }
    }

    /// Reads one page from `rows`, which already stand at the cursor.
    pub(super) async fn fill<S: Store, R: QueryRow>(
        &self,
        rows: Rows<S, R>,
    ) -> Result<Answer<Vec<R>>> {
        if self.limit == 0 {
            let cause = "a page must be allowed at least one row";
            return Err(Error::new(ErrorKind::InvalidArgument, cause));
        }
        let mut rows = rows.expecting(self.limit).with_block_budget(self.blocks);
        let start = rows.cursor();

        let mut data = Vec::new();
        let mut budget_error = None;
        while data.len() < self.limit && budget_error.is_none() {
            match rows.advance().await {
                Ok(Advance::Row) => data.extend(rows.current().cloned()),
                Ok(Advance::Over) => break,
                Ok(Advance::OutOfBudget) => budget_error = Some(self.too_few_blocks(&rows.meta())),
                Err(error) if is_budget(&error) => budget_error = Some(error),
                Err(error) => return Err(error),
            }
        }

        let meta = Meta { partial: budget_error.is_some(), ..rows.meta() };
        match budget_error {
            // A caller that followed the same cursor again would never finish.
            Some(error) if meta.next_cursor == start => Err(error),
            _ => Ok(Answer { data, meta }),
        }
    }

    fn too_few_blocks(&self, meta: &Meta) -> Error {
        let blocks = self.blocks;
        let packs = meta.tiers_read.len();
        let cause = format_args!("a budget of {blocks} blocks is too small for {packs} packs");
        Error::new(ErrorKind::Budget, cause)
    }
}
