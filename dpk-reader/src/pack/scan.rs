use core::ops::ControlFlow;

use dpk::pack::{BlockCursor, SortedInput};
use dpk::record::{Record, Row};
use dpk::{Bytes, Error, KeyRange, Result};
use futures_util::{Stream, stream};

use super::walk::{Direction, Walk};
use super::{Pack, PackSource, is_budget};

/// The rows of a key range in ascending order, from [`Pack::scan`].
///
/// It holds one decoded block and what it has [read ahead](crate::Options::read_ahead_bytes), however long the range.
#[derive(Debug)]
#[must_use = "a scan reads nothing until it is asked for a row"]
pub struct Scan<P> {
    pub(super) walk: Walk<P>,
    state: State,
}

#[derive(Debug)]
enum State {
    /// Before a block, whose first key is known unless it is the scan's first.
    Between(Option<Bytes>),
    Within(Within),
    Over,
}

#[derive(Debug)]
struct Within {
    cursor: BlockCursor,
    number: u32,
    /// The next block's first key, if that is in the range.
    next_key: Option<Bytes>,
    /// Only the range's last block has keys to compare with its end.
    may_overrun: bool,
}

impl<P: PackSource> Scan<P> {
    pub(super) fn new(pack: Pack<P>, range: KeyRange) -> Self {
        let walk = Walk::new(pack, range, Direction::Forward);
        Self { state: if walk.is_over() { State::Over } else { State::Between(None) }, walk }
    }

    /// The next row, or `None` after the last. Dropping the future loses no row.
    ///
    /// # Errors
    ///
    /// As [`Pack::get`]. The scan is then over.
    #[inline]
    pub async fn next(&mut self) -> Result<Option<Row<'_>>> {
        self.step()?;
        while self.needs_block() {
            self.load().await?;
        }
        Ok(self.row())
    }

    /// Calls `visit` with each remaining row: the fastest way through a range, and one that reads
    /// ahead in full from the start.
    ///
    /// # Errors
    ///
    /// As [`next`](Self::next), and the first error of `visit`.
    pub async fn try_for_each<E: From<Error>>(
        mut self,
        mut visit: impl FnMut(Row<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        self.walk.hurry();
        self.step()?;
        loop {
            match &mut self.state {
                State::Over => return Ok(()),
                State::Between(_) => self.load().await?,
                State::Within(within) => {
                    let end = self.walk.range.end().filter(|_| within.may_overrun);
                    let flow = visit_up_to(end, &mut within.cursor, &mut visit);
                    match flow
                        .map_err(|error| self.walk.pack.error_in_block(within.number, error))?
                    {
                        ControlFlow::Break(outcome) => return outcome,
                        ControlFlow::Continue(()) => self.settle(),
                    }
                }
            }
        }
    }

    /// The remaining rows as a stream of owned records.
    pub fn into_stream(self) -> impl Stream<Item = Result<Record>> {
        stream::try_unfold(self, |mut scan| async move {
            Ok(scan.next().await?.map(Row::to_record).map(|record| (record, scan)))
        })
    }

    #[inline]
    pub(super) fn needs_block(&self) -> bool {
        matches!(self.state, State::Between(_))
    }

    #[inline]
    pub(super) fn row(&self) -> Option<Row<'_>> {
        match &self.state {
            State::Within(within) => within.cursor.row(),
            _ => None,
        }
    }

    /// Leaves the current row, if there is one, without any I/O.
    #[inline]
    pub(super) fn step(&mut self) -> Result<()> {
        if let State::Within(within) = &mut self.state {
            if let Err(error) = within.cursor.advance() {
                let number = within.number;
                self.state = State::Over;
                return Err(self.walk.pack.error_in_block(number, error));
            }
            if within.may_overrun || within.cursor.is_over() {
                self.settle();
            }
        }
        Ok(())
    }

    pub(super) async fn load(&mut self) -> Result<()> {
        let block = self.walk.next().await;
        if !block.as_ref().is_err_and(is_budget) {
            self.state = State::Over;
        }
        if let Some((entry, cursor)) = block? {
            let next_key =
                entry.next_key().filter(|key| !self.walk.range.ends_before(key)).cloned();
            let may_overrun = next_key.is_none() && self.walk.range.end().is_some();
            self.state =
                State::Within(Within { cursor, number: entry.number(), next_key, may_overrun });
            self.settle();
        }
        Ok(())
    }

    /// Leaves a block that has no more of the range.
    fn settle(&mut self) {
        if let State::Within(within) = &mut self.state
            && within.cursor.row().is_none_or(|row| self.walk.range.ends_before(row.key()))
        {
            self.state =
                within.next_key.take().map_or(State::Over, |key| State::Between(Some(key)));
        }
    }
}

/// Not part of the future, whose variables would live in memory instead of in registers.
#[inline(never)]
fn visit_up_to<E>(
    end: Option<&[u8]>,
    cursor: &mut BlockCursor,
    visit: &mut impl FnMut(Row<'_>) -> Result<(), E>,
) -> Result<ControlFlow<Result<(), E>>> {
    let mut visit = |row: Row<'_>| {
        visit(row).map_or_else(|error| ControlFlow::Break(Err(error)), ControlFlow::Continue)
    };
    match end {
        Some(end) => {
            cursor.walk(|row| if row.key() < end { visit(row) } else { ControlFlow::Break(Ok(())) })
        }
        None => cursor.walk(visit),
    }
}

/// Between blocks a scan plays the key that the index gives, so that a block is not fetched before
/// its turn.
impl<P> Scan<P> {
    #[inline]
    pub(super) fn key(&self) -> Option<&[u8]> {
        match &self.state {
            State::Within(within) => within.cursor.key(),
            State::Between(key) => key.as_deref(),
            State::Over => None,
        }
    }

    #[inline]
    pub(super) fn shared(&self) -> Option<usize> {
        match &self.state {
            State::Within(within) => within.cursor.shared(),
            _ => None,
        }
    }
}
