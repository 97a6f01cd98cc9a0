use alloc::borrow::ToOwned;
use alloc::collections::{BTreeSet, VecDeque};
use alloc::vec;
use alloc::vec::Vec;

use dpk::record::{Row, SourceSet};
use dpk::root::Entry;
use dpk::source::Registry;
use dpk::store::Store;
use dpk::{Dataset, Day, KeyRange, Result, Sha256, Span};
use futures_util::{Stream, stream};

use super::filter::{Filter, wanted_sources, window};
use super::paging::Pageable;
use super::{Corpus, Cursor, LiveSource};
use crate::answer::{Host, Meta, Seen};
use crate::pack::{Advance, MergedScan, is_budget};

/// The rows of a [`Query`](super::Query). Each is lent from a buffer that the next one reuses.
#[derive(Debug)]
#[must_use = "nothing is read until a row is asked for"]
pub struct Rows<S> {
    corpus: Corpus<S>,
    meta: Meta,
    window: Span,
    /// The range that `scan` reads, and those after it.
    ranges: VecDeque<KeyRange>,
    scan: Option<MergedScan<LiveSource<S>>>,
    blocks_left: usize,
    /// How many of the ranges have had their first blocks fetched ahead.
    prefetched: usize,
    sieve: Sieve,
    /// Packs that are not read, by their identity.
    skipped: BTreeSet<Sha256>,
}

/// Turns the rows that pass a filter into hosts.
#[derive(Debug)]
struct Sieve {
    filter: Filter,
    wanted: SourceSet,
    used: SourceSet,
    censored_until: Option<Day>,
    host: Option<Host>,
    /// The bytes behind the host's times, and the filter's verdict on them. Neighbours mostly have
    /// the same, and then need no decoding.
    body: Vec<u8>,
    body_passes: bool,
    body_sources: SourceSet,
}

impl<S: Store> Rows<S> {
    pub(super) fn new(corpus: Corpus<S>, filter: Filter, start: &[u8]) -> Result<Self> {
        let meta = corpus.meta(Dataset::Names)?;
        let ranges = filter.ranges(start).into();
        let window = window(filter.since, filter.until)?;
        let sieve = Sieve {
            wanted: wanted_sources(&filter.sources, corpus.snapshot().registry())?,
            filter,
            used: SourceSet::default(),
            censored_until: meta.censored_until,
            host: None,
            body: Vec::new(),
            body_passes: false,
            body_sources: SourceSet::default(),
        };
        Ok(Self {
            corpus,
            meta,
            window,
            ranges,
            scan: None,
            blocks_left: usize::MAX,
            prefetched: 0,
            sieve,
            skipped: BTreeSet::new(),
        })
    }

    /// Stops them with a [`Budget`](dpk::ErrorKind::Budget) error rather than visit more than `blocks`
    /// blocks. The cursor in their [`meta`](Self::meta) then goes on. Call it before the first row.
    pub fn with_block_budget(self, blocks: usize) -> Self {
        Self { blocks_left: blocks, ..self }
    }

    pub(super) fn skipping(self, skipped: BTreeSet<Sha256>) -> Self {
        Self { skipped, ..self }
    }

    /// The next row, or `None` after the last. Dropping the future loses no row.
    ///
    /// # Errors
    ///
    /// As [`Pack::get`](crate::pack::Pack::get) if any pack cannot be read. The rows are then over,
    /// and the cursor in their [`meta`](Self::meta) tries again from the row that failed.
    pub async fn next(&mut self) -> Result<Option<&Host>> {
        Ok(if self.advance().await?.has_row()? { self.host() } else { None })
    }

    /// The remaining rows as a stream of owned hosts.
    pub fn into_stream(self) -> impl Stream<Item = Result<Host>> {
        stream::try_unfold(self, |mut rows| async move {
            Ok(rows.next().await?.cloned().map(|host| (host, rows)))
        })
    }

    /// What the rows so far rest on, with a cursor for the rest.
    pub fn meta(&self) -> Meta {
        let mut meta = self.meta.clone().with_sources_used(self.sieve.used, self.corpus.snapshot());
        self.scan.iter().flat_map(MergedScan::lost).for_each(|lost| meta.note_missing(lost));
        Meta { next_cursor: self.cursor(), ..meta }
    }

    fn cursor(&self) -> Option<Cursor> {
        let key = match &self.scan {
            Some(scan) if scan.is_started() => {
                scan.next_key().or(self.ranges.get(1).map(KeyRange::start))
            }
            _ => self.ranges.front().map(KeyRange::start),
        };
        key.map(|key| self.cursor_at(key)).or_else(|| self.meta.next_cursor.clone())
    }

    fn cursor_at(&self, key: &[u8]) -> Cursor {
        Cursor::new(self.corpus.digest(), self.window, &self.sieve.filter.fingerprint(), key)
    }

    pub(super) fn host(&self) -> Option<&Host> {
        self.sieve.host.as_ref()
    }

    /// Ends the rows, and keeps a cursor so that their meta does not call them complete.
    #[cold]
    fn give_up(&mut self) {
        let after_host = self.host().map(|host| [host.name.key(), vec![0]].concat());
        let rest = core::mem::take(&mut self.ranges).pop_front();
        let rest = rest.map(|range| range.starting_at(&after_host.unwrap_or_default()));
        self.meta.next_cursor = rest.map(|range| self.cursor_at(range.start()));
        self.scan = None;
    }

    async fn try_advance(&mut self) -> Result<Advance> {
        while !self.ranges.is_empty() {
            let Some(scan) = &mut self.scan else {
                self.prefetch().await?;
                let range = &self.ranges[0];
                let touched = |entry: &Entry| {
                    entry.key_bounds().is_some_and(|(min, max)| range.touches(min, max))
                        && !self.skipped.contains(&entry.identity())
                };
                let packs = self.corpus.packs(Dataset::Names, touched, &mut self.meta).await?;
                let tolerance = self.corpus.handle.tolerance;
                self.scan =
                    Some(MergedScan::with_limits(packs, range, self.blocks_left, tolerance));
                continue;
            };
            match (scan.advance().await?, scan.row()) {
                (Advance::OutOfBudget, _) => return Ok(Advance::OutOfBudget),
                (Advance::Row, Some(row)) => {
                    if self.sieve.take(row, self.corpus.snapshot().registry())? {
                        return Ok(Advance::Row);
                    }
                }
                _ => {
                    self.blocks_left = scan.blocks_left();
                    scan.lost().for_each(|lost| self.meta.note_missing(lost));
                    self.scan = None;
                    self.ranges.pop_front();
                    self.prefetched = self.prefetched.saturating_sub(1);
                }
            }
        }
        Ok(Advance::Over)
    }

    async fn prefetch(&mut self) -> Result<()> {
        let packs = self.corpus.snapshot().root().entries(Dataset::Names).len();
        let affordable = self.ranges.len().min(self.blocks_left / packs.max(1));
        let count = self.corpus.ranges_to_prefetch().min(affordable);
        // A name and those below it are two ranges, but mostly in one block.
        if self.prefetched == 0 && count > 2 && self.skipped.is_empty() {
            let keys =
                Vec::from_iter(self.ranges.range(..count).map(|range| range.start().to_vec()));
            self.corpus.prefetch(&keys, &mut self.meta).await?;
            self.prefetched = count;
        }
        Ok(())
    }
}

impl<S: Store> Pageable for Rows<S> {
    type Row = Host;

    async fn advance(&mut self) -> Result<Advance> {
        let advance = self.try_advance().await;
        if advance.as_ref().is_err_and(|error| !is_budget(error)) {
            self.give_up();
        }
        advance
    }

    fn row(&self) -> Option<&Host> {
        self.host()
    }

    fn meta(&self) -> Meta {
        self.meta()
    }
}

impl Sieve {
    /// Whether `row` passes. If so, it is now the host.
    #[inline]
    fn take(&mut self, row: Row<'_>, registry: &Registry) -> Result<bool> {
        if !self.filter.keeps_flags(row.flags()) {
            return Ok(false);
        }
        let host = match &mut self.host {
            Some(host) => host,
            none => none.insert(Host::read(row, registry, self.censored_until)?),
        };
        if !row.body().iter().eq(&self.body) {
            host.seen = Seen::read(row, registry, core::mem::take(&mut host.seen.sources))?;
            self.body_sources = row.sources();
            self.body_passes =
                self.body_sources.intersects(self.wanted) && self.filter.keeps_times(&host.seen);
            row.body().clone_into(&mut self.body);
        }
        if !self.body_passes {
            return Ok(false);
        }
        row.name_into(&mut host.name)?;
        if !self.filter.screen.keeps(&host.name, &mut host.matched) {
            return Ok(false);
        }
        host.set_flags(row, self.censored_until);
        self.used = self.used.union(self.body_sources);
        Ok(true)
    }
}
