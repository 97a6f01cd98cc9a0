//! The rows that a corpus has gained since an earlier root.
//!
//! Both scanners read rows in key order from the packs that only the later root has, and drop those
//! that the earlier root had too. Each of the two sides gets half of a budget of blocks.

use alloc::boxed::Box;
use alloc::collections::BTreeSet;
use alloc::vec::Vec;
use core::cmp::Ordering;
use core::mem;

use dpk::record::{Record, Row};
use dpk::root::Entry;
use dpk::source::Registry;
use dpk::store::Store;
use dpk::{Dataset, Digest, KeyRange, Result, Sha256};

use super::feed::{ArrivalDecoder, FeedScanner, UnionScanner, added_hosted_sites, check_suffixes};
use super::names::NameScanner;
use super::{Context, Scan, Scannable, Scanner};
use crate::answer::{Host, Meta};
use crate::corpus::LiveSource;
use crate::pack::{Advance, MergedScan, Pack, Tolerance};
use crate::search::{FeedFilter, FeedKind, FeedSearch, NameSearch};
use crate::{Corpus, FeedQuery, Query};

/// Starts a scan of the rows of `query` whose names the corpus did not have at the root `earlier`.
pub(crate) async fn added_names<S: Store>(query: &Query<S>, earlier: &[Digest]) -> Result<Scan<S>> {
    let now = query.corpus.strict();
    let before = earlier_corpus(&now, earlier).await?;
    let old_packs = pack_identities(&before, query.search.kind.dataset());

    let mut known = None;
    if !old_packs.is_empty() {
        // A name is not new if the corpus had it at all, whether or not it passed the filters then.
        let scope = query.search.scope.clone();
        let unfiltered = NameSearch { scope, ..NameSearch::of(query.search.kind) };
        let (scanner, context) = NameScanner::new(&before.query(unfiltered), &[])?;
        known = Some(KnownNames { scanner, context, last_key: Vec::new() });
    }
    let (mut candidates, context) = NameScanner::new(&query.on(now), &[])?;
    candidates.skipped_packs = old_packs;

    let scanner = AddedNameScanner { candidates, known, is_started: false, undecided_key: None };
    Ok(Scan::new(context, Scanner::AddedNames(Box::new(scanner))))
}

#[derive(Debug)]
pub(crate) struct AddedNameScanner<S> {
    /// The rows of the packs that the earlier root lacks.
    candidates: NameScanner<S>,
    /// The names of the earlier root, until they run out.
    known: Option<KnownNames<S>>,
    is_started: bool,
    /// The key of a candidate that has been read but not yet compared. It is kept here so that a
    /// dropped future loses no row.
    undecided_key: Option<Vec<u8>>,
}

#[derive(Debug)]
struct KnownNames<S> {
    scanner: NameScanner<S>,
    context: Context<S>,
    last_key: Vec<u8>,
}

impl<S> AddedNameScanner<S> {
    pub(super) fn row(&self) -> Option<&Host> {
        self.candidates.row()
    }
}

impl<S: Store> AddedNameScanner<S> {
    pub(super) async fn advance(&mut self, context: &mut Context<S>) -> Result<Advance> {
        if !self.is_started {
            self.is_started = true;
            if let Some(known) = &mut self.known {
                context.allowance.blocks /= 2;
                known.context.allowance = context.allowance;
            }
        }
        loop {
            let Some(key) = &self.undecided_key else {
                match self.candidates.advance(context).await? {
                    Advance::Row => self.undecided_key = self.row().map(|host| host.name.key()),
                    end => return Ok(end),
                }
                continue;
            };
            if let Some(known) = &mut self.known {
                match known.seek(key).await? {
                    Advance::Row => {}
                    Advance::Over => self.known = None,
                    Advance::OutOfBudget => return Ok(Advance::OutOfBudget),
                }
            }
            let was_known = self.known.as_ref().is_some_and(|known| known.last_key == *key);
            self.undecided_key = None;
            if !was_known {
                return Ok(Advance::Row);
            }
        }
    }

    pub(super) fn report(&self, meta: &mut Meta, registry: &Registry) {
        self.candidates.report(meta, registry);
    }
}

impl<S: Store> KnownNames<S> {
    /// Advances to the first name whose key is not below `key`.
    async fn seek(&mut self, key: &[u8]) -> Result<Advance> {
        while *self.last_key < *key {
            match (self.scanner.advance(&mut self.context).await?, self.scanner.row()) {
                (Advance::Row, Some(host)) => self.last_key = host.name.key(),
                (end, _) => return Ok(end),
            }
        }
        Ok(Advance::Row)
    }
}

/// Starts a scan of the rows that `query` gives now, and did not give at the root `earlier`.
pub(crate) async fn added_feed_rows<S: Store>(
    query: &FeedQuery<S>,
    earlier: &[Digest],
) -> Result<Scan<S>> {
    let query = query.on(query.corpus.strict());
    // This checks the search before anything is read.
    FeedSearch::scan(&query, &[])?;
    check_suffixes(&query.corpus, &query.search).await?;
    let before = earlier_corpus(&query.corpus, earlier).await?;
    let (scanner, mut context) = if before.is_union() {
        let (scanner, context) = Box::pin(UnionScanner::added_since(&query, &before)).await?;
        (Scanner::Union(Box::new(scanner)), context)
    } else {
        let (scanner, context) = AddedFeedScanner::new(&query, &before, Wanted::Added).await?;
        (Scanner::AddedFeed(Box::new(scanner)), context)
    };
    // Whoever polls would otherwise be told of every old gap each time.
    if let Some(lacks) = &mut context.meta.window
        && let Some(old) =
            before.lacks(query.search.kind.dataset(), lacks.span, &query.search.sources)
    {
        lacks.keep_news_since(&old);
    }
    Ok(Scan::new(context, scanner))
}

/// Which of the rows that a query gives now are wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wanted {
    /// Those that it did not give at the earlier root.
    Added,
    /// Also those that it gave with other fields.
    Changed,
}

#[derive(Debug)]
pub(crate) struct AddedFeedScanner<S> {
    wanted: Wanted,
    gained: ChangedPacks<S>,
    lost: ChangedPacks<S>,
    /// Whether the current row of `gained` has passed the filter, but has yet to be looked for in
    /// `lost`. It is kept here so that a dropped future loses no row.
    is_undecided: bool,
    /// How the last search for a stored row ended, unless its row has been given since.
    stored_step: Option<Advance>,
    /// In a query for sites, those that no pack holds. The next one is the last.
    hosted: Vec<Record>,
    hosted_decoder: ArrivalDecoder,
    row_is_hosted: bool,
}

/// The packs of a feed that one root has and the other has not.
#[derive(Debug)]
struct ChangedPacks<S> {
    corpus: Corpus<S>,
    /// The packs, until the first row is asked for and the budget is known.
    packs: Vec<Pack<LiveSource<S>>>,
    merge: Option<MergedScan<LiveSource<S>>>,
    decoder: ArrivalDecoder,
}

impl<S> AddedFeedScanner<S> {
    /// The decoder that holds the current row.
    pub(super) fn decoder(&self) -> &ArrivalDecoder {
        if self.row_is_hosted { &self.hosted_decoder } else { &self.gained.decoder }
    }
}

impl<S: Store> AddedFeedScanner<S> {
    /// A scanner of what the query's corpus has gained since `before`, and the context that it needs.
    pub(super) async fn new(
        query: &FeedQuery<S>,
        before: &Corpus<S>,
        wanted: Wanted,
    ) -> Result<(Self, Context<S>)> {
        let now = &query.corpus;
        let (_, mut context) = FeedScanner::new(query, &[])?;
        let gained = ChangedPacks::open(query, now, before, &mut context.meta).await?;
        let lost = ChangedPacks::open(query, before, now, &mut context.meta).await?;
        let mut hosted = Vec::new();
        if query.search.kind == FeedKind::Sites {
            let decoder = decoder_for(query, before).await?;
            hosted = added_hosted_sites(now, before, decoder, wanted, &mut context.meta).await?;
            hosted.reverse();
        }
        let scanner = Self {
            wanted,
            gained,
            lost,
            is_undecided: false,
            stored_step: None,
            hosted,
            hosted_decoder: decoder_for(query, now).await?,
            row_is_hosted: false,
        };
        Ok((scanner, context))
    }

    pub(super) async fn advance(&mut self, context: &mut Context<S>) -> Result<Advance> {
        let step = match self.stored_step {
            Some(step) => step,
            None => self.advance_in_packs(context.allowance.blocks / 2).await?,
        };
        self.stored_step = Some(step);

        let stored_key = self.gained.current_key().unwrap_or_default();
        let comes_first = |site: &mut Record| match step {
            Advance::Row => site.row().key() < stored_key,
            Advance::Over => true,
            Advance::OutOfBudget => false,
        };
        let registry = context.corpus.snapshot().registry();
        while let Some(site) = self.hosted.pop_if(comes_first) {
            if self.hosted_decoder.accept_of_any_time(site.row(), registry)? {
                self.row_is_hosted = true;
                return Ok(Advance::Row);
            }
        }
        self.row_is_hosted = false;
        self.stored_step = None;
        Ok(step)
    }

    /// The stored row that the current one has replaced, if there was one.
    pub(super) fn replaced_row(&self) -> Option<Row<'_>> {
        let has_same_key = |row: &Row<'_>| Some(row.key()) == self.gained.current_key();
        self.lost.current_row().filter(|row| !self.row_is_hosted && has_same_key(row))
    }

    async fn advance_in_packs(&mut self, blocks: usize) -> Result<Advance> {
        loop {
            if !self.is_undecided {
                match self.gained.merge(blocks).advance().await? {
                    Advance::Row => self.is_undecided = self.gained.keeps_current_row()?,
                    end => return Ok(end),
                }
                continue;
            }
            let key = self.gained.current_key().unwrap_or_default();
            if self.lost.seek(key, blocks).await? == Advance::OutOfBudget {
                return Ok(Advance::OutOfBudget);
            }
            let was_given = self.lost.current_key() == Some(key)
                && match self.wanted {
                    Wanted::Added => self.lost.keeps_current_row()?,
                    Wanted::Changed => self.lost.current_row() == self.gained.current_row(),
                };
            self.is_undecided = false;
            if !was_given {
                return Ok(Advance::Row);
            }
        }
    }

    pub(super) fn report(&self, meta: &mut Meta, registry: &Registry) {
        let sources = self.gained.decoder.sources_used();
        meta.set_sources_used(sources.union(self.hosted_decoder.sources_used()), registry);
    }
}

impl<S: Store> ChangedPacks<S> {
    /// Opens the packs of the query's feed that `own` has and `other` has not.
    async fn open(
        query: &FeedQuery<S>,
        own: &Corpus<S>,
        other: &Corpus<S>,
        meta: &mut Meta,
    ) -> Result<Self> {
        let packs = open_unshared_packs(query.search.kind.dataset(), own, other, meta).await?;
        Ok(Self {
            corpus: own.clone(),
            packs,
            merge: None,
            decoder: decoder_for(query, own).await?,
        })
    }

    fn merge(&mut self, blocks: usize) -> &mut MergedScan<LiveSource<S>> {
        self.merge.get_or_insert_with(|| {
            let range = self.decoder.filter().key_range();
            MergedScan::with_limits(mem::take(&mut self.packs), &range, blocks, Tolerance::Strict)
        })
    }

    /// Advances to the first row whose key is not below `key`.
    async fn seek(&mut self, key: &[u8], blocks: usize) -> Result<Advance> {
        while self.current_key().is_none_or(|current| current < key) {
            match self.merge(blocks).advance().await? {
                Advance::Row => {}
                end => return Ok(end),
            }
        }
        Ok(Advance::Row)
    }

    fn current_row(&self) -> Option<Row<'_>> {
        self.merge.as_ref()?.row()
    }

    fn current_key(&self) -> Option<&[u8]> {
        self.current_row().map(Row::key)
    }

    fn keeps_current_row(&mut self) -> Result<bool> {
        let Some(row) = self.merge.as_ref().and_then(MergedScan::row) else { return Ok(false) };
        self.decoder.accept_of_any_time(row, self.corpus.snapshot().registry())
    }
}

/// Shows `visit` each key of `range` whose row differs between the packs of `dataset` that only `now` has
/// and those that only `before` has. It gets the row of each side, in that order.
pub(super) async fn visit_differences<S: Store>(
    dataset: Dataset,
    now: &Corpus<S>,
    before: &Corpus<S>,
    range: &KeyRange,
    meta: &mut Meta,
    mut visit: impl FnMut(Option<Row<'_>>, Option<Row<'_>>),
) -> Result<()> {
    let gained = open_unshared_packs(dataset, now, before, meta).await?;
    let lost = open_unshared_packs(dataset, before, now, meta).await?;
    let mut gained = MergedScan::new(gained, range.clone());
    let mut lost = MergedScan::new(lost, range.clone());

    gained.next().await?;
    lost.next().await?;
    while let Some(order) = compare_keys(&gained, &lost) {
        let gained_row = gained.row().filter(|_| order.is_le());
        let lost_row = lost.row().filter(|_| order.is_ge());
        if gained_row != lost_row {
            visit(gained_row, lost_row);
        }
        if order.is_le() {
            gained.next().await?;
        }
        if order.is_ge() {
            lost.next().await?;
        }
    }
    Ok(())
}

/// Which of two scans has the lesser key, unless both are over.
fn compare_keys<S: Store>(
    a: &MergedScan<LiveSource<S>>,
    b: &MergedScan<LiveSource<S>>,
) -> Option<Ordering> {
    match (a.row(), b.row()) {
        (Some(a), Some(b)) => Some(a.key().cmp(b.key())),
        (Some(_), None) => Some(Ordering::Less),
        (None, Some(_)) => Some(Ordering::Greater),
        (None, None) => None,
    }
}

/// Opens the packs of `dataset` that `own` has and `other` has not.
async fn open_unshared_packs<S: Store>(
    dataset: Dataset,
    own: &Corpus<S>,
    other: &Corpus<S>,
    meta: &mut Meta,
) -> Result<Vec<Pack<LiveSource<S>>>> {
    let shared = pack_identities(other, dataset);
    let has_changed = |entry: &Entry| entry.count() > 0 && !shared.contains(&entry.identity());
    own.open_packs(dataset, has_changed, meta).await
}

/// A decoder that tests rows of `corpus` as `query` would.
pub(super) async fn decoder_for<S: Store>(
    query: &FeedQuery<S>,
    corpus: &Corpus<S>,
) -> Result<ArrivalDecoder> {
    // The query's own root is the later one, and knows every source that the search may name.
    let registry = query.corpus.registry();
    let filter = FeedFilter::new(&query.search, &query.predicate, registry)?;
    let mut decoder = ArrivalDecoder::new(filter);
    decoder.set_suffix_list(corpus.suffix_list().await?);
    Ok(decoder)
}

async fn earlier_corpus<S: Store>(now: &Corpus<S>, earlier: &[Digest]) -> Result<Corpus<S>> {
    now.at_roots(earlier).await.map_err(|error| error.context("the earlier root"))
}

/// The identities of the packs that have rows. A pack that was built again with the same rows keeps
/// its identity, and so does not count as changed.
fn pack_identities<S>(corpus: &Corpus<S>, dataset: Dataset) -> BTreeSet<Sha256> {
    corpus.entries(dataset).filter(|entry| entry.count() > 0).map(Entry::identity).collect()
}
