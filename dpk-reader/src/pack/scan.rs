//! A scan in ascending order.

use core::ops::ControlFlow;

use dpk::pack::{BlockCursor, SortedInput};
use dpk::record::{Record, Row};
use dpk::{Bytes, Error, KeyRange, Result};
use futures_util::{Stream, stream};

use super::read_ahead::{BlockReader, Direction};
use super::{Pack, PackSource, is_budget};

/// The rows of a key range in ascending order, from [`Pack::scan`].
///
/// However long the range is, the scan holds only one decoded block and what it has [read
/// ahead](crate::Options::read_ahead_bytes).
#[derive(Debug)]
#[must_use = "a scan reads nothing until it is asked for a row"]
pub struct Scan<P> {
    pub(super) blocks: BlockReader<P>,
    state: State,
}

#[derive(Debug)]
enum State {
    /// The next block is not loaded yet. Its first key is known, unless it is the scan's first
    /// block.
    BeforeBlock(Option<Bytes>),
    InBlock(OpenBlock),
    Over,
}

#[derive(Debug)]
struct OpenBlock {
    cursor: BlockCursor,
    number: u32,
    /// The next block's first key, if that is in the range.
    next_key: Option<Bytes>,
    /// Whether the range ends in this block. Only then are its keys compared with that end.
    holds_range_end: bool,
}

impl<P: PackSource> Scan<P> {
    pub(super) fn new(pack: Pack<P>, range: KeyRange) -> Self {
        let blocks = BlockReader::new(pack, range, Direction::Forward);
        let state = if blocks.is_over() { State::Over } else { State::BeforeBlock(None) };
        Self { blocks, state }
    }

    /// Returns the next row, or `None` after the last. Dropping the future loses no row.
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

    /// Calls `visit` with each remaining row. This is the fastest way through a range, and it reads
    /// ahead in full from the start.
    ///
    /// # Errors
    ///
    /// As [`next`](Self::next), and the first error of `visit`.
    pub async fn try_for_each<E: From<Error>>(
        mut self,
        mut visit: impl FnMut(Row<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        self.blocks.expect_all_rows();
        self.step()?;
        loop {
            match &mut self.state {
                State::Over => return Ok(()),
                State::BeforeBlock(_) => self.load().await?,
                State::InBlock(block) => {
                    let end = self.blocks.range.end().filter(|_| block.holds_range_end);
                    let flow = visit_up_to(end, &mut block.cursor, &mut visit);
                    match flow
                        .map_err(|error| self.blocks.pack.error_in_block(block.number, error))?
                    {
                        ControlFlow::Break(outcome) => return outcome,
                        ControlFlow::Continue(()) => self.leave_finished_block(),
                    }
                }
            }
        }
    }

    /// Turns the remaining rows into a stream of owned records.
    pub fn into_stream(self) -> impl Stream<Item = Result<Record>> {
        stream::try_unfold(self, |mut scan| async move {
            let record = scan.next().await?.map(Row::to_record);
            Ok(record.map(|record| (record, scan)))
        })
    }

    #[inline]
    pub(super) fn needs_block(&self) -> bool {
        matches!(self.state, State::BeforeBlock(_))
    }

    #[inline]
    pub(super) fn row(&self) -> Option<Row<'_>> {
        match &self.state {
            State::InBlock(block) => block.cursor.row(),
            _ => None,
        }
    }

    /// Moves past the current row, if there is one, without any I/O.
    #[inline]
    pub(super) fn step(&mut self) -> Result<()> {
        if let State::InBlock(block) = &mut self.state {
            if let Err(error) = block.cursor.advance() {
                let number = block.number;
                self.state = State::Over;
                return Err(self.blocks.pack.error_in_block(number, error));
            }
            if block.holds_range_end || block.cursor.is_over() {
                self.leave_finished_block();
            }
        }
        Ok(())
    }

    pub(super) async fn load(&mut self) -> Result<()> {
        let loaded = self.blocks.next().await;
        // Only a scan that ran out of requests stays where it is, so that it can be resumed.
        if !loaded.as_ref().is_err_and(is_budget) {
            self.state = State::Over;
        }
        if let Some((entry, cursor)) = loaded? {
            let next_key =
                entry.next_key().filter(|key| !self.blocks.range.ends_before(key)).cloned();
            let holds_range_end = next_key.is_none() && self.blocks.range.end().is_some();
            self.state = State::InBlock(OpenBlock {
                cursor,
                number: entry.number(),
                next_key,
                holds_range_end,
            });
            self.leave_finished_block();
        }
        Ok(())
    }

    /// Leaves the current block if it has no more rows of the range.
    fn leave_finished_block(&mut self) {
        if let State::InBlock(block) = &mut self.state
            && block.cursor.row().is_none_or(|row| self.blocks.range.ends_before(row.key()))
        {
            self.state = match block.next_key.take() {
                Some(key) => State::BeforeBlock(Some(key)),
                None => State::Over,
            };
        }
    }
}

/// Visits the rows of one block that are below `end`. It breaks with the outcome of the whole scan.
///
/// It is never inlined into the future, whose variables live in memory instead of in registers.
#[inline(never)]
fn visit_up_to<E>(
    end: Option<&[u8]>,
    cursor: &mut BlockCursor,
    visit: &mut impl FnMut(Row<'_>) -> Result<(), E>,
) -> Result<ControlFlow<Result<(), E>>> {
    let mut visit = |row: Row<'_>| match visit(row) {
        Ok(()) => ControlFlow::Continue(()),
        Err(error) => ControlFlow::Break(Err(error)),
    };
    match end {
        Some(end) => {
            cursor.walk(|row| if row.key() < end { visit(row) } else { ControlFlow::Break(Ok(())) })
        }
        None => cursor.walk(visit),
    }
}

/// What a merge needs of a scan. Between blocks the key is the one that the index gives, so that a
/// block is not fetched before its turn.
impl<P> Scan<P> {
    #[inline]
    pub(super) fn key(&self) -> Option<&[u8]> {
        match &self.state {
            State::InBlock(block) => block.cursor.key(),
            State::BeforeBlock(key) => key.as_deref(),
            State::Over => None,
        }
    }

    #[inline]
    pub(super) fn shared(&self) -> Option<usize> {
        match &self.state {
            State::InBlock(block) => block.cursor.shared(),
            _ => None,
        }
    }
}
