use alloc::collections::VecDeque;
use alloc::vec::Vec;

use dpk::root::Entry;
use dpk::store::Store;
use dpk::{Error, ErrorKind, KeyRange, Result, Span};
use futures_util::{Stream, stream};

use super::Order;
use super::filter::FeedFilter;
use super::reading::{Allowance, Reading, Step};
use super::sieve::Sieve;
use crate::answer::{Arrival, FeedWindow, Meta};
use crate::corpus::paging::Pageable;
use crate::corpus::{Corpus, Cursor};
use crate::join;
use crate::pack::{Advance, is_budget};

/// The rows of a [`FeedQuery`](super::FeedQuery).
#[derive(Debug)]
#[must_use = "nothing is read until a row is asked for"]
pub struct FeedRows<S> {
    corpus: Corpus<S>,
    meta: Meta,
    /// The pack that `reading` is of, and those after it, by their places in the root.
    pub(super) packs: VecDeque<usize>,
    reading: Option<Reading<S>>,
    /// How many of `packs` have been opened ahead.
    opened: usize,
    allowance: Allowance,
    has_failed: bool,
    sieve: Sieve,
}

impl<S: Store> FeedRows<S> {
    pub(super) fn new(
        corpus: Corpus<S>,
        filter: FeedFilter,
        window: Span,
        last: &[u8],
    ) -> Result<Self> {
        let dataset = filter.dataset;
        let keys = filter.keys();
        let snapshot = corpus.snapshot();
        let ledger = dataset.ledger().unwrap_or(dataset);
        let entries = snapshot.root().entries(dataset);
        let mut meta = corpus.meta(ledger)?;
        if entries.is_empty() {
            let cause =
                format_args!("the corpus has no {dataset} dataset until a compaction builds it");
            return Err(Error::new(ErrorKind::MissingDataset(dataset), cause));
        }
        let parts = (snapshot.root(), snapshot.registry());
        meta.window = Some(FeedWindow::new(parts, (dataset, ledger), window, &filter.sources));
        let sieve = Sieve::new(filter, window, last, snapshot.registry())?;

        let is_needed = |entry: &Entry| {
            entry.key_bounds().is_some_and(|(min, max)| keys.touches(min, max))
                && !sieve.times_in(entry, snapshot.registry()).is_empty()
        };
        let mut packs = Vec::from_iter((0..entries.len()).filter(|&at| is_needed(&entries[at])));
        if sieve.filter.order == Order::NewestFirst {
            packs.reverse();
        }
        let packs = packs.into();
        let allowance = Allowance { rows: usize::MAX, blocks: usize::MAX };
        Ok(Self {
            corpus,
            meta,
            packs,
            reading: None,
            opened: 0,
            allowance,
            has_failed: false,
            sieve,
        })
    }

    /// Says that only about `rows` rows will be asked for, so that less is fetched. More may be.
    pub fn expecting(mut self, rows: usize) -> Self {
        self.allowance.rows = rows;
        self
    }

    /// Stops them with a [`Budget`](dpk::ErrorKind::Budget) error rather than visit more than `blocks`
    /// blocks. The cursor in their [`meta`](Self::meta) then goes on. Call it before the first row.
    pub fn with_block_budget(mut self, blocks: usize) -> Self {
        self.allowance.blocks = blocks;
        self
    }

    /// The next row, or `None` after the last. Dropping the future loses no row.
    ///
    /// # Errors
    ///
    /// As [`Pack::get`](crate::pack::Pack::get) if a pack cannot be read. The rows are then over, and
    /// the cursor in their [`meta`](Self::meta) tries again from the row that failed.
    pub async fn next(&mut self) -> Result<Option<&Arrival>> {
        Ok(if self.advance().await?.has_row()? { self.row() } else { None })
    }

    /// The remaining rows as a stream of owned arrivals.
    pub fn into_stream(self) -> impl Stream<Item = Result<Arrival>> {
        stream::try_unfold(self, |mut rows| async move {
            Ok(rows.next().await?.cloned().map(|arrival| (arrival, rows)))
        })
    }

    /// What the rows so far rest on, with a cursor for the rest.
    pub fn meta(&self) -> Meta {
        let Sieve { filter, window, used, suspect_hidden, last, .. } = &self.sieve;
        let mut meta = self.meta.clone().with_sources_used(*used, self.corpus.snapshot());
        meta.window.iter_mut().for_each(|window| window.suspect_hidden = *suspect_hidden);
        let cursor = || Cursor::new(self.corpus.digest(), *window, &filter.fingerprint(), last);
        Meta { next_cursor: (!self.packs.is_empty()).then(cursor), ..meta }
    }

    async fn try_advance(&mut self) -> Result<Advance> {
        while let Some(&at) = self.packs.front() {
            let read = self.read(at).await;
            let entry = &self.corpus.snapshot().root().entries(self.sieve.filter.dataset)[at];
            let name = self.corpus.state.slot(entry).source.label();
            match self.meta.unless_lost(name, self.corpus.handle.tolerance.tolerate(read)?) {
                Some(Advance::Over) | None => self.sieve.pass(entry.span()),
                Some(advance) => return Ok(advance),
            }
            (self.reading, self.opened) = (None, self.opened.saturating_sub(1));
            self.packs.pop_front();
        }
        Ok(Advance::Over)
    }

    /// Advances within one pack.
    async fn read(&mut self, at: usize) -> Result<Advance> {
        if self.reading.is_none() {
            self.open_ahead().await;
            let snapshot = self.corpus.snapshot();
            let filter = &self.sieve.filter;
            let entry = &snapshot.root().entries(filter.dataset)[at];
            self.meta.note_read(entry.tag());
            let times = self.sieve.times_in(entry, snapshot.registry());
            self.reading =
                Reading::open(&self.corpus, (entry, filter), times, &mut self.allowance).await?;
        }
        let Some(reading) = &mut self.reading else { return Ok(Advance::OutOfBudget) };
        let registry = self.corpus.snapshot().registry();
        loop {
            let terms = (self.sieve.filter.order, self.allowance);
            match reading.take(terms, |row| self.sieve.take(row, registry))? {
                Step::Row(false) => {}
                Step::Row(true) => {
                    self.allowance.rows = self.allowance.rows.saturating_sub(1).max(1);
                    return Ok(Advance::Row);
                }
                Step::Over => return Ok(Advance::Over),
                Step::NeedsBlock if self.allowance.blocks == 0 => return Ok(Advance::OutOfBudget),
                Step::NeedsBlock => {
                    reading.load().await?;
                    self.allowance.blocks -= 1;
                }
            }
        }
    }

    /// Opens side by side the packs that the rows still wanted are likely to come from.
    async fn open_ahead(&mut self) {
        let corpus = &self.corpus;
        let filter = &self.sieve.filter;
        let mut rows = self.allowance.rows as u64;
        if self.opened > 0 || corpus.handle.store.has_budget() {
            return;
        }
        let entries = corpus.snapshot().root().entries(filter.dataset);
        let by_key = filter.keys() != KeyRange::all();
        let mut opening = Vec::new();
        for entry in
            self.packs.iter().take(corpus.handle.options.concurrency).map(|&at| &entries[at])
        {
            // A failure shows when the pack's turn comes.
            opening.push(async move {
                Ok(if by_key || entry.time_copy().is_none() {
                    corpus.pack(filter.dataset, entry).await.is_ok()
                } else {
                    corpus.time_copy(filter.dataset, entry).await.is_ok()
                })
            });
            rows = rows.saturating_sub(entry.count());
            if rows == 0 {
                break;
            }
        }
        let count = opening.len();
        self.opened = join::in_order(opening, count).await.map_or(0, |_| count);
    }
}

impl<S: Store> Pageable for FeedRows<S> {
    type Row = Arrival;

    async fn advance(&mut self) -> Result<Advance> {
        if self.has_failed {
            return Ok(Advance::Over);
        }
        let advance = self.try_advance().await;
        self.has_failed = advance.as_ref().is_err_and(|error| !is_budget(error));
        advance
    }

    fn row(&self) -> Option<&Arrival> {
        self.sieve.arrival.as_ref()
    }

    fn meta(&self) -> Meta {
        self.meta()
    }
}
