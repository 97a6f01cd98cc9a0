//! Host names or domains in key order, merged across all live packs.

use alloc::borrow::ToOwned;
use alloc::boxed::Box;
use alloc::collections::{BTreeSet, VecDeque};
use alloc::vec::Vec;
use core::mem;

use dpk::record::{Row, SourceSet};
use dpk::root::Entry;
use dpk::source::Registry;
use dpk::store::Store;
use dpk::{Dataset, Day, KeyRange, Result, Sha256, SuffixList};
use futures_util::future::try_join;

use super::{Allowance, Context, SUFFIX_LIST_LABEL, Scan, Scannable, Scanner};
use crate::Query;
use crate::answer::{Host, Meta, Seen};
use crate::corpus::LiveSource;
use crate::pack::{Advance, Decoding, MergedScan};
use crate::search::{NameFilter, NameSearch};

#[derive(Debug)]
pub(crate) struct NameScanner<S> {
    dataset: Dataset,
    decoding: Decoding,
    must_fetch_suffix_list: bool,
    /// The range that `merge` reads, and those after it.
    ranges: VecDeque<KeyRange>,
    merge: Option<MergedScan<LiveSource<S>>>,
    /// How many of `ranges` have had their first blocks fetched ahead.
    prefetched: usize,
    /// The identities of packs that are not to be read.
    pub(super) skipped_packs: BTreeSet<Sha256>,
    decoder: HostDecoder,
}

impl Scannable for NameSearch {
    fn scan<S: Store>(query: &Query<S>, position: &[u8]) -> Result<Scan<S>> {
        let (scanner, context) = NameScanner::new(query, position)?;
        Ok(Scan::new(context, Scanner::Names(Box::new(scanner))))
    }
}

impl<S> NameScanner<S> {
    #[inline]
    pub(super) fn row(&self) -> Option<&Host> {
        self.decoder.host.as_ref()
    }
}

impl<S: Store> NameScanner<S> {
    /// A scanner that starts at the key `position`, and the context that it needs.
    pub(super) fn new(query: &Query<S>, position: &[u8]) -> Result<(Self, Context<S>)> {
        let corpus = &query.corpus;
        let dataset = query.search.kind.dataset();
        let mut meta = corpus.meta(dataset)?;
        let filter = NameFilter::new(&query.search, &query.predicate, corpus.registry())?;
        let window = filter.window();
        if filter.rests_on_its_window() {
            meta.window = corpus.lacks(dataset, window, &query.search.sources);
        }

        let ranges = query.search.scope.key_ranges();
        let ranges = ranges.into_iter().filter(|range| !range.ends_before(position));
        let scanner = Self {
            dataset,
            decoding: Decoding::new(filter.sieve(), corpus.options()),
            must_fetch_suffix_list: filter.needs_suffix_list(),
            ranges: ranges.map(|range| range.starting_at(position)).collect(),
            merge: None,
            prefetched: 0,
            skipped_packs: BTreeSet::new(),
            decoder: HostDecoder::new(filter, meta.censored_until),
        };
        Ok((scanner, Context::new(corpus, window, meta)))
    }

    /// Moves to the next row if the blocks in hand have one, and says whether it did.
    #[inline]
    pub(super) fn advance_at_once(&mut self, context: &Context<S>) -> Result<bool> {
        let Some(merge) = &mut self.merge else { return Ok(false) };
        while merge.advance_at_once()?
            && let Some(row) = merge.row()
        {
            if self.decoder.accept(row, context.corpus.registry())? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether [`fill`](Self::fill) may stand in for reading row by row.
    #[cfg(feature = "std")]
    pub(super) fn can_fill_batches(&self) -> bool {
        self.decoder.filter.judges_keys_only()
    }

    /// Gives the next `len` rows to `push`, and builds no host. Returns false if none is left.
    #[cfg(feature = "std")]
    pub(super) async fn fill(
        &mut self,
        mut len: usize,
        context: &mut Context<S>,
        mut push: impl FnMut(Row<'_>),
    ) -> Result<bool> {
        while len > 0 {
            if !self.advance(context).await?.has_row()? {
                return Ok(false);
            }
            let Some(merge) = &mut self.merge else { continue };
            let HostDecoder { filter, sources_used, .. } = &mut self.decoder;
            while let Some(row) = merge.row() {
                if filter.keeps_flags(row.flags()) && filter.keeps_key(row.key()) {
                    *sources_used = sources_used.union(row.sources());
                    push(row);
                    len -= 1;
                }
                if len == 0 || !merge.advance_at_once()? {
                    break;
                }
            }
        }
        Ok(true)
    }

    pub(super) async fn advance(&mut self, context: &mut Context<S>) -> Result<Advance> {
        while !self.ranges.is_empty() {
            let Some(merge) = &mut self.merge else {
                self.prefetch(context).await?;
                self.open_next_range(context).await?;
                continue;
            };
            match (merge.advance().await?, merge.row()) {
                (Advance::OutOfBudget, _) => return Ok(Advance::OutOfBudget),
                (Advance::Row, Some(row)) => {
                    let is_kept = self.decoder.accept(row, context.corpus.registry())?;
                    if is_kept || self.advance_at_once(context)? {
                        return Ok(Advance::Row);
                    }
                }
                _ => self.close_range(context),
            }
        }
        Ok(Advance::Over)
    }

    async fn open_next_range(&mut self, context: &mut Context<S>) -> Result<()> {
        let range = &self.ranges[0];
        let is_needed = |entry: &Entry| {
            entry.key_bounds().is_some_and(|(min, max)| range.touches(min, max))
                && !self.skipped_packs.contains(&entry.identity())
        };
        let corpus = &context.corpus;
        let tolerance = corpus.tolerance();
        let fetch_list = tolerance.tolerate_async(async {
            Ok(if self.must_fetch_suffix_list { Some(corpus.suffix_list().await?) } else { None })
        });
        let open_packs = corpus.open_packs(self.dataset, is_needed, &mut context.meta);
        // This is boxed, or the future of every row would carry its state.
        let (packs, list) = Box::pin(try_join(open_packs, fetch_list)).await?;
        match list {
            Ok(Some(list)) => self.decoder.suffix_list = Some(list.clone()),
            Ok(None) => {}
            Err(error) => context.meta.note_missing(SUFFIX_LIST_LABEL, &error),
        }
        self.must_fetch_suffix_list = false;

        let Allowance { rows, blocks } = context.allowance;
        let merge = MergedScan::with_limits(packs, range, blocks, tolerance);
        self.merge = Some(merge.expecting_rows(rows).decoding(&self.decoding));
        Ok(())
    }

    fn close_range(&mut self, context: &mut Context<S>) {
        self.note_lost_packs(&mut context.meta);
        if let Some(merge) = self.merge.take() {
            context.allowance.blocks = merge.blocks_left();
        }
        self.ranges.pop_front();
        self.prefetched = self.prefetched.saturating_sub(1);
    }

    /// Fetches the first blocks of many ranges at once, where each would otherwise wait for round
    /// trips of its own.
    async fn prefetch(&mut self, context: &mut Context<S>) -> Result<()> {
        let pack_count = context.corpus.entries(self.dataset).count();
        let affordable = context.allowance.blocks / pack_count.max(1);
        let count =
            context.corpus.ranges_to_prefetch(self.dataset).min(affordable).min(self.ranges.len());
        // A name and those below it are two ranges, but mostly lie in one block.
        if self.prefetched == 0 && count > 2 && self.skipped_packs.is_empty() {
            let starts = self.ranges.range(..count).map(|range| range.start().to_vec());
            let keys = Vec::from_iter(starts);
            context.corpus.prefetch(self.dataset, &keys, &mut context.meta).await?;
            self.prefetched = count;
        }
        Ok(())
    }

    /// The first key that has not been read, unless all have.
    pub(super) fn position(&self) -> Option<&[u8]> {
        match &self.merge {
            Some(merge) if merge.is_started() => {
                merge.next_key().or(self.ranges.get(1).map(KeyRange::start))
            }
            _ => self.ranges.front().map(KeyRange::start),
        }
    }

    /// Moves the position to just after the last row, because a merge that has failed no longer knows
    /// its next key.
    pub(super) fn fall_back_to_last_row(&mut self) {
        self.merge = None;
        if let Some(host) = &self.decoder.host
            && let Some(range) = self.ranges.front_mut()
        {
            let mut next_key = host.name.key();
            next_key.push(0);
            *range = mem::take(range).starting_at(&next_key);
        }
    }

    pub(super) fn report(&self, meta: &mut Meta, registry: &Registry) {
        meta.set_sources_used(self.decoder.sources_used, registry);
        self.note_lost_packs(meta);
    }

    fn note_lost_packs(&self, meta: &mut Meta) {
        for (pack, error) in self.merge.iter().flat_map(MergedScan::lost) {
            meta.note_missing(pack, error);
        }
    }
}

/// Turns the rows that pass a filter into hosts, all in one buffer.
#[derive(Debug)]
struct HostDecoder {
    filter: NameFilter,
    censored_until: Option<Day>,
    /// The list that tells where in a name a brand stands, if the hunt has brands.
    suffix_list: Option<SuffixList>,
    host: Option<Host>,
    sightings: CachedSightings,
    sources_used: SourceSet,
}

/// What is known of the sightings that were decoded last. Neighbouring rows mostly have the same
/// ones, and then need no decoding.
#[derive(Debug, Default)]
struct CachedSightings {
    encoded: Vec<u8>,
    sources: SourceSet,
    are_kept: bool,
}

impl HostDecoder {
    fn new(filter: NameFilter, censored_until: Option<Day>) -> Self {
        Self {
            filter,
            censored_until,
            suffix_list: None,
            host: None,
            sightings: CachedSightings::default(),
            sources_used: SourceSet::default(),
        }
    }

    /// Whether `row` passes the filter. If it does, `host` now holds it.
    #[inline]
    fn accept(&mut self, row: Row<'_>, registry: &Registry) -> Result<bool> {
        if !self.filter.keeps_flags(row.flags()) || !self.filter.keeps_key(row.key()) {
            return Ok(false);
        }
        let host = match &mut self.host {
            Some(host) => host,
            empty => empty.insert(Host::read(row, registry, self.censored_until)?),
        };

        let sightings = &mut self.sightings;
        if !row.body().iter().eq(&sightings.encoded) {
            let buffer = mem::take(&mut host.seen.sources);
            host.seen = Seen::read(row, registry, buffer)?;
            host.set_censored(self.censored_until);
            row.body().clone_into(&mut sightings.encoded);
            sightings.sources = row.sources();
            sightings.are_kept = self.filter.keeps_sightings(&host.seen, sightings.sources);
        }
        if !sightings.are_kept {
            return Ok(false);
        }

        row.name_into(&mut host.name)?;
        host.set_flags(row.flags());
        if !self.filter.keeps_host(host, self.suffix_list.as_ref()) {
            return Ok(false);
        }
        self.sources_used = self.sources_used.union(sightings.sources);
        Ok(true)
    }
}
