use alloc::vec::Vec;

use dpk::{Error, ErrorKind, Result};

use super::Cursor;
use crate::answer::{Answer, Meta};
use crate::pack::{Advance, is_budget};

/// How much one [page](super::Query::page) may hold and cost, and where it starts.
#[derive(Clone, Debug)]
#[must_use]
pub struct Paging {
    pub(super) limit: usize,
    pub(super) blocks: usize,
    pub(super) cursor: Option<Cursor>,
}

/// Rows that a page can be filled from.
pub(super) trait Pageable {
    type Row: Clone;

    async fn advance(&mut self) -> Result<Advance>;
    fn row(&self) -> Option<&Self::Row>;
    fn meta(&self) -> Meta;
}

impl Paging {
    /// A first page of at most `limit` rows, whatever they cost to find.
    pub fn limit(limit: usize) -> Self {
        Self { limit, blocks: usize::MAX, cursor: None }
    }

    /// Ends the page early, as [`partial`](crate::answer::Meta::partial), rather than visit more than
    /// `blocks` blocks. Cached blocks count too, so that a page never depends on the cache.
    pub fn block_budget(self, blocks: usize) -> Self {
        Self { blocks, ..self }
    }

    /// Goes on from a page's [`next_cursor`](crate::answer::Meta::next_cursor).
    pub fn cursor(self, cursor: impl Into<Option<Cursor>>) -> Self {
        Self { cursor: cursor.into(), ..self }
    }

    pub(super) async fn fill<R: Pageable>(&self, mut rows: R) -> Result<Answer<Vec<R::Row>>> {
        let Self { limit, blocks, .. } = *self;
        if limit == 0 {
            let cause = "a page must be allowed at least one row";
            return Err(Error::new(ErrorKind::InvalidArgument, cause));
        }
        let start = rows.meta().next_cursor;
        let mut data = Vec::new();
        let mut shortage = None;
        while data.len() < limit && shortage.is_none() {
            match rows.advance().await {
                Ok(Advance::Row) => data.extend(rows.row().cloned()),
                Ok(Advance::Over) => break,
                Ok(Advance::OutOfBudget) => {
                    let packs = rows.meta().tiers_read.len();
                    let message =
                        format_args!("a budget of {blocks} blocks is too small for {packs} packs");
                    shortage = Some(Error::new(ErrorKind::Budget, message));
                }
                Err(error) if is_budget(&error) => shortage = Some(error),
                Err(error) => return Err(error),
            }
        }
        let meta = Meta { partial: shortage.is_some(), ..rows.meta() };
        if let Some(error) = shortage.filter(|_| meta.next_cursor == start) {
            return Err(error);
        }
        Ok(Answer { data, meta })
    }
}
