//! The rows of a feed in time order. Its packs hold disjoint times, so they are read one after another,
//! though the first blocks of many are fetched at once.

mod decoder;
mod pack_reader;
mod position;
mod sites;
mod suffixes;
mod union;

use alloc::boxed::Box;
use alloc::collections::VecDeque;
use alloc::vec::Vec;

use dpk::root::Entry;
use dpk::source::Registry;
use dpk::store::Store;
use dpk::{Error, ErrorKind, Result};
use futures_util::future;

pub(super) use self::decoder::ArrivalDecoder;
use self::pack_reader::{PackReader, Step};
use self::position::Position;
pub(crate) use self::sites::add_sightings_of_hosted_sites;
pub(super) use self::sites::{SiteScanner, added_hosted_sites};
pub(crate) use self::suffixes::check_suffixes;
pub(super) use self::union::UnionScanner;
use super::{Context, SUFFIX_LIST_LABEL, Scan, Scannable, Scanner};
use crate::answer::Meta;
use crate::pack::Advance;
use crate::search::common::window;
use crate::search::{FeedFilter, FeedKind, FeedSearch, Order};
use crate::{Corpus, FeedQuery};

/// How many packs are opened ahead, at least, for each that a scan has been through.
const WAVE_GROWTH: usize = 3;

#[derive(Debug)]
pub(crate) struct FeedScanner<S> {
    /// The pack that `reader` reads and those after it, as indexes into the root's list.
    packs: VecDeque<usize>,
    reader: Option<PackReader<S>>,
    /// How many of `packs` have been opened ahead.
    opened: usize,
    /// How many packs have been read to their end.
    passed: usize,
    is_started: bool,
    must_check_suffixes: bool,
    position: Position,
    decoder: ArrivalDecoder,
}

impl Scannable for FeedSearch {
    fn scan<S: Store>(query: &FeedQuery<S>, position: &[u8]) -> Result<Scan<S>> {
        if query.corpus.is_union() {
            let (scanner, context) = UnionScanner::new(query, position)?;
            return Ok(Scan::new(context, Scanner::Union(Box::new(scanner))));
        }
        if query.search.kind == FeedKind::Sites {
            let (scanner, context) = SiteScanner::new(query, position)?;
            return Ok(Scan::new(context, Scanner::Sites(Box::new(scanner))));
        }
        let (scanner, context) = FeedScanner::new(query, position)?;
        Ok(Scan::new(context, Scanner::Feed(Box::new(scanner))))
    }
}

impl<S> FeedScanner<S> {
    /// The decoder that holds the current row.
    #[inline]
    pub(super) fn decoder(&self) -> &ArrivalDecoder {
        &self.decoder
    }
}

impl<S: Store> FeedScanner<S> {
    /// A scanner that starts after the time key `position`, and the context that it needs.
    pub(super) fn new(query: &FeedQuery<S>, position: &[u8]) -> Result<(Self, Context<S>)> {
        let corpus = &query.corpus;
        let registry = corpus.snapshot().registry();
        let dataset = query.search.kind.dataset();
        let entries = corpus.snapshot().root().entries(dataset);

        let meta = meta_of(query)?;
        let filter = FeedFilter::new(&query.search, &query.predicate, registry)?;
        let window = filter.window();

        // A later page need not check the suffixes again.
        let must_check_suffixes = position.is_empty() && !query.search.suffixes.is_empty();
        let position = Position::new(window, query.search.order, position);
        let keys = filter.key_range();
        let is_needed = |entry: &Entry| {
            entry.key_bounds().is_some_and(|(min, max)| keys.touches(min, max))
                && !position.times_left_in(entry, registry).is_empty()
        };
        let mut packs = Vec::from_iter((0..entries.len()).filter(|&at| is_needed(&entries[at])));
        if query.search.order == Order::NewestFirst {
            packs.reverse();
        }

        let scanner = Self {
            packs: packs.into(),
            reader: None,
            opened: 0,
            passed: 0,
            is_started: false,
            must_check_suffixes,
            position,
            decoder: ArrivalDecoder::new(filter),
        };
        Ok((scanner, Context::new(corpus, window, meta)))
    }

    /// The packs that a scan of `query` would read, in that order.
    pub(crate) fn packs_of(query: &FeedQuery<S>) -> Result<Vec<&Entry>> {
        let (scanner, _) = Self::new(query, &[])?;
        let entries = query.corpus.snapshot().root().entries(query.search.kind.dataset());
        Ok(scanner.packs.iter().map(|&at| &entries[at]).collect())
    }

    /// A scan of `query` that leaves out the packs in `skipped`, and does not check the suffixes.
    pub(crate) fn scan_without(query: &FeedQuery<S>, skipped: &[&Entry]) -> Result<Scan<S>> {
        let (mut scanner, context) = Self::new(query, &[])?;
        let entries = query.corpus.snapshot().root().entries(query.search.kind.dataset());
        scanner.packs.retain(|&at| !skipped.contains(&&entries[at]));
        scanner.must_check_suffixes = false;
        Ok(Scan::new(context, Scanner::Feed(Box::new(scanner))))
    }

    pub(super) async fn advance(&mut self, context: &mut Context<S>) -> Result<Advance> {
        if !self.is_started {
            // It is boxed, or the future of every row would carry its state.
            Box::pin(self.start(context)).await?;
        }
        while let Some(&at) = self.packs.front() {
            let advance = self.advance_in_pack(at, context).await;
            let advance = context.corpus.tolerance().tolerate(advance)?;
            let entry = self.entry(at, &context.corpus);
            match advance {
                Ok(Advance::Over) => {}
                Ok(advance) => return Ok(advance),
                Err(error) => context.meta.note_missing(context.corpus.pack_label(entry), &error),
            }
            self.position.pass_pack(entry);
            self.reader = None;
            self.opened = self.opened.saturating_sub(1);
            self.passed += 1;
            self.packs.pop_front();
        }
        Ok(Advance::Over)
    }

    /// Fetches the suffix list while the first packs open, so that it adds no round trip, and then
    /// checks the search's suffixes.
    async fn start(&mut self, context: &mut Context<S>) -> Result<()> {
        let corpus = &context.corpus;
        if !self.packs.is_empty() {
            let (list, opened) = future::join(corpus.suffix_list(), self.open_ahead(context)).await;
            self.opened = opened;
            match corpus.tolerance().tolerate(list)? {
                Ok(list) => self.decoder.set_suffix_list(list),
                Err(error) => context.meta.note_missing(SUFFIX_LIST_LABEL, &error),
            }
        }
        if self.must_check_suffixes {
            check_suffixes(corpus, self.decoder.filter().search()).await?;
        }
        self.is_started = true;
        Ok(())
    }

    async fn advance_in_pack(&mut self, at: usize, context: &mut Context<S>) -> Result<Advance> {
        if self.reader.is_none() {
            self.open_reader(at, context).await?;
        }
        let Some(reader) = &mut self.reader else { return Ok(Advance::OutOfBudget) };
        let registry = context.corpus.snapshot().registry();
        let allowance = &mut context.allowance;
        loop {
            let step = reader.next(*allowance, |row| {
                let is_kept = self.decoder.accept(row, registry)?;
                self.position.pass_row(row);
                Ok(is_kept)
            })?;
            match step {
                Step::Row { is_kept: false } => {}
                Step::Row { is_kept: true } => {
                    // A caller that asks for more rows than it expected is given one at a time.
                    allowance.rows = allowance.rows.saturating_sub(1).max(1);
                    return Ok(Advance::Row);
                }
                Step::Over => return Ok(Advance::Over),
                Step::NeedsBlock if allowance.blocks == 0 => return Ok(Advance::OutOfBudget),
                Step::NeedsBlock => {
                    reader.load_block().await?;
                    allowance.blocks -= 1;
                }
            }
        }
    }

    async fn open_reader(&mut self, at: usize, context: &mut Context<S>) -> Result<()> {
        if self.opened == 0 {
            self.opened = self.open_ahead(context).await;
        }
        let corpus = &context.corpus;
        let entry = self.entry(at, corpus);
        context.meta.note_read(entry.tag());
        let times = self.position.times_left_in(entry, corpus.snapshot().registry());
        let filter = self.decoder.filter();
        self.reader =
            PackReader::open(corpus, entry, filter, times, &mut context.allowance).await?;
        Ok(())
    }

    /// Fetches side by side the start of each pack that the expected rows are likely to come from, and
    /// returns how many packs those were.
    async fn open_ahead(&self, context: &Context<S>) -> usize {
        let corpus = &context.corpus;
        let filter = self.decoder.filter();
        let at_once = corpus.packs_to_prefetch().min(self.packs.len());
        let mut allowance = context.allowance;
        allowance.blocks /= at_once.max(1);
        // Some rows will be left out as suspect, or by the window's edge.
        let mut rows_wanted = allowance.rows.saturating_add(allowance.rows / 4) as u64;
        // Packs that gave fewer rows than expected show that a filter keeps few, so each wave is wider.
        let fewest_packs = WAVE_GROWTH * self.passed;
        let mut prefetches = Vec::new();
        for &at in self.packs.range(..at_once) {
            let entry = self.entry(at, corpus);
            let times = self.position.times_left_in(entry, corpus.snapshot().registry());
            prefetches.push(PackReader::prefetch(corpus, entry, filter, times, allowance));
            rows_wanted = rows_wanted.saturating_sub(entry.count());
            if rows_wanted == 0 && prefetches.len() >= fewest_packs {
                break;
            }
        }
        // A failure is ignored here. It shows again when the pack's turn comes.
        future::join_all(prefetches).await.len()
    }

    fn entry<'a>(&self, at: usize, corpus: &'a Corpus<S>) -> &'a Entry {
        &corpus.snapshot().root().entries(self.decoder.filter().dataset())[at]
    }

    /// The time key after which the rest of the rows come, unless there are none.
    pub(super) fn position(&self) -> Option<&[u8]> {
        (!self.packs.is_empty()).then(|| self.position.last_key())
    }

    pub(super) fn report(&self, meta: &mut Meta, registry: &Registry) {
        meta.set_sources_used(self.decoder.sources_used(), registry);
        if let Some(window) = &mut meta.window {
            window.suspect_hidden = self.decoder.suspect_hidden();
        }
    }
}

/// The meta of an answer to `query` that has read nothing yet.
fn meta_of<S>(query: &FeedQuery<S>) -> Result<Meta> {
    let FeedQuery { corpus, search, .. } = query;
    let dataset = search.kind.dataset();
    let mut meta = corpus.meta(dataset.ledger().unwrap_or(dataset))?;
    if corpus.entries(dataset).next().is_none() {
        let cause =
            format_args!("the corpus has no {dataset} dataset until a compaction builds it");
        return Err(Error::new(ErrorKind::MissingDataset(dataset), cause));
    }

    let window = window(search.since, search.until)?;
    meta.window = corpus.lacks(dataset, window, &search.sources);
    if let Some(lacks) = meta.window.as_mut().filter(|_| search.kind == FeedKind::Sites) {
        corpus.snapshots().for_each(|snapshot| lacks.note_days_without_sites(snapshot.root()));
    }
    Ok(meta)
}
