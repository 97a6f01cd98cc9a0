//! The feed of a union of corpora.
//!
//! Each corpus's own feed gives *candidates*. A batch of them is *settled* against the other corpora,
//! which drops those that one saw on an earlier day, and merges in what they saw on the same day. The
//! settled rows of all corpora are then merged in order, and only then filtered by their verdicts.

mod candidates;
mod settling;
mod uncovered;

use alloc::borrow::ToOwned;
use alloc::collections::{BTreeSet, VecDeque};
use alloc::vec::Vec;

use dpk::record::Record;
use dpk::source::Registry;
use dpk::store::Store;
use dpk::{Dataset, Result};

use self::candidates::Candidates;
use self::settling::Settler;
use self::uncovered::uncovered_keys;
use super::sites::precedes;
use super::{ArrivalDecoder, check_suffixes, meta_of};
use crate::answer::Meta;
use crate::corpus::Member;
use crate::pack::Advance;
use crate::scan::added::decoder_for;
use crate::scan::{Allowance, Context, SUFFIX_LIST_LABEL};
use crate::search::{FeedFilter, Order};
use crate::{Corpus, FeedQuery};

/// The most candidates that are settled at once. Each batch may read all of another corpus's ledger.
const MAX_BATCH: usize = 1 << 18;
const MIN_BATCH: usize = 64;

#[derive(Debug)]
pub(crate) struct UnionScanner<S> {
    inputs: Vec<Input<S>>,
    settler: Settler<S>,
    /// In a scan of what was added, the union as it was, and a decoder that tells what it gave.
    earlier: Option<(Settler<S>, ArrivalDecoder)>,
    /// In a scan of what was added, the rows that a corpus no longer hides, in key order.
    uncovered: VecDeque<Record>,
    decoder: ArrivalDecoder,
    is_started: bool,
    order: Order,
    /// The key after which the rest of the rows come. It is empty at the start.
    last_key: Vec<u8>,
}

#[derive(Debug)]
struct Input<S> {
    candidates: Candidates<S>,
    /// The next rows, with keys that sort in the order of the scan.
    settled: VecDeque<Record>,
}

impl<S> UnionScanner<S> {
    /// The decoder that holds the current row.
    pub(crate) fn decoder(&self) -> &ArrivalDecoder {
        &self.decoder
    }
}

impl<S: Store> UnionScanner<S> {
    /// A scanner in time order that starts after the time key `position`, and the context that it needs.
    pub(super) fn new(query: &FeedQuery<S>, position: &[u8]) -> Result<(Self, Context<S>)> {
        let (mut scanner, context) = Self::without_inputs(query, query.search.order)?;
        position.clone_into(&mut scanner.last_key);
        for candidates in Candidates::in_time_order(query, position)? {
            scanner.inputs.push(Input { candidates, settled: VecDeque::new() });
        }
        Ok((scanner, context))
    }

    /// A scanner, in key order, of the rows that `query` did not give at the roots of `before`.
    pub(crate) async fn added_since(
        query: &FeedQuery<S>,
        before: &Corpus<S>,
    ) -> Result<(Self, Context<S>)> {
        let (mut scanner, mut context) = Self::without_inputs(query, Order::OldestFirst)?;
        for candidates in Candidates::added_since(query, before).await? {
            scanner.inputs.push(Input { candidates, settled: VecDeque::new() });
        }
        // A store's bits never change, but a union's may. So the earlier rows get today's.
        let mut members = query.corpus.members();
        for (member, Member { corpus, .. }) in members.iter_mut().zip(before.members()) {
            member.corpus = corpus;
        }
        let settler = Settler { members, ..Settler::new(query, &context.meta) };
        scanner.earlier = Some((settler, decoder_for(query, before).await?));
        scanner.find_uncovered(query, before, &mut context.meta).await?;
        Ok((scanner, context))
    }

    /// Finds the rows that the union did not give at the roots of `before` for a sighting that is now gone.
    async fn find_uncovered(
        &mut self,
        query: &FeedQuery<S>,
        before: &Corpus<S>,
        meta: &mut Meta,
    ) -> Result<()> {
        let Some((earlier, decoder)) = &mut self.earlier else { return Ok(()) };
        let range = decoder.filter().key_range();
        let keys = uncovered_keys(query, before, &range, meta).await?;
        let keys = Vec::from_iter(keys.iter().map(Vec::as_slice));
        for batch in keys.chunks(MAX_BATCH) {
            let mut given = BTreeSet::new();
            for record in earlier.rows_of(batch, meta).await? {
                if decoder.accept_of_any_time(record.row(), query.corpus.registry())? {
                    given.insert(record.row().key().to_vec());
                }
            }
            let mut rows = self.settler.rows_of(batch, meta).await?;
            rows.retain(|record| !given.contains(record.row().key()));
            self.uncovered.extend(rows);
        }
        Ok(())
    }

    fn without_inputs(query: &FeedQuery<S>, order: Order) -> Result<(Self, Context<S>)> {
        let meta = meta_of(query)?;
        let filter = FeedFilter::new(&query.search, &query.predicate, query.corpus.registry())?;
        let window = filter.window();
        let scanner = Self {
            inputs: Vec::new(),
            settler: Settler::new(query, &meta),
            earlier: None,
            uncovered: VecDeque::new(),
            decoder: ArrivalDecoder::new(filter),
            is_started: false,
            order,
            last_key: Vec::new(),
        };
        Ok((scanner, Context::new(&query.corpus, window, meta)))
    }

    pub(crate) async fn advance(&mut self, context: &mut Context<S>) -> Result<Advance> {
        if !self.is_started {
            self.start(context).await?;
        }
        loop {
            // No row can be given while any corpus may still have an earlier one.
            while let Some(number) = self.inputs.iter().position(Input::needs_rows) {
                if !self.refill(number, context).await? {
                    return Ok(Advance::OutOfBudget);
                }
            }
            let Some(record) = self.take_first() else { return Ok(Advance::Over) };
            let row = record.row();
            // Two corpora that saw a name at the same time both give it.
            if row.key() != self.last_key {
                row.key().clone_into(&mut self.last_key);
                if self.decoder.accept_of_any_time(row, context.corpus.registry())? {
                    return Ok(Advance::Row);
                }
            }
        }
    }

    async fn start(&mut self, context: &mut Context<S>) -> Result<()> {
        let corpus = &context.corpus;
        match corpus.tolerance().tolerate(corpus.suffix_list().await)? {
            Ok(list) => self.decoder.set_suffix_list(list),
            Err(error) => context.meta.note_missing(SUFFIX_LIST_LABEL, &error),
        }
        if self.last_key.is_empty() {
            check_suffixes(corpus, self.decoder.filter().search()).await?;
        }
        let blocks = context.allowance.blocks.div_ceil(self.inputs.len().max(1));
        for input in &mut self.inputs {
            input.candidates.allow(Allowance { blocks, ..context.allowance });
        }
        self.is_started = true;
        Ok(())
    }

    /// Settles the next batch of an input. It returns false if the budget allows none.
    async fn refill(&mut self, number: usize, context: &mut Context<S>) -> Result<bool> {
        let Input { candidates, settled } = &mut self.inputs[number];
        let batch_len = context.allowance.rows.clamp(MIN_BATCH, MAX_BATCH);
        if !candidates.read(batch_len).await? {
            return Ok(false);
        }
        let own = candidates.member();
        let meta = &mut context.meta;
        let mut rows = self.settler.settle(own, candidates.batch(), meta).await?;

        if let Some((earlier, decoder)) = &mut self.earlier {
            let stored = candidates.replaced();
            for given in earlier.rows_for(candidates.batch(), own, stored, meta).await? {
                if decoder.accept_of_any_time(given.row(), context.corpus.registry())? {
                    let by_key = |row: &Record| row.row().key().cmp(given.row().key());
                    if let Ok(at) = candidates.batch().binary_search_by(by_key) {
                        rows[at] = None;
                    }
                }
            }
            settled.extend(rows.into_iter().flatten());
        } else {
            *settled = in_time_order(candidates.batch(), rows, self.order)?.into();
        }
        candidates.drop_batch();
        // A caller that has come this far wants more rows than it expected.
        context.allowance.rows = batch_len.saturating_mul(2);
        Ok(true)
    }

    fn take_first(&mut self) -> Option<Record> {
        let order = self.order;
        let queues = self.inputs.iter_mut().map(|input| &mut input.settled);
        let first = queues
            .chain([&mut self.uncovered])
            .filter(|queue| !queue.is_empty())
            .reduce(|a, b| if precedes(order, b[0].row().key(), a[0].row().key()) { b } else { a });
        first?.pop_front()
    }

    /// The time key after which the rest of the rows come, unless there are none.
    pub(crate) fn position(&self) -> Option<&[u8]> {
        let has_more = |input: &Input<S>| !input.settled.is_empty() || input.needs_rows();
        let has_more = self.inputs.iter().any(has_more) || !self.uncovered.is_empty();
        has_more.then_some(&self.last_key)
    }

    pub(crate) fn report(&self, meta: &mut Meta, registry: &Registry) {
        for input in &self.inputs {
            meta.extend(input.candidates.meta().clone());
        }
        meta.set_sources_used(self.decoder.sources_used(), registry);
        if let Some(window) = &mut meta.window {
            window.suspect_hidden = self.decoder.suspect_hidden();
        }
    }
}

impl<S> Input<S> {
    fn needs_rows(&self) -> bool {
        self.settled.is_empty() && !self.candidates.are_over()
    }
}

/// The `settled` rows of `candidates` as a time copy would hold them, in the order of the scan.
fn in_time_order(
    candidates: &[Record],
    settled: Vec<Option<Record>>,
    order: Order,
) -> Result<Vec<Record>> {
    let time_of = |record: &Record| record.row().verdict().map(|verdict| verdict.first_seen());
    let mut rows = Vec::new();
    for (candidate, settled) in candidates.iter().zip(settled) {
        // A row that another corpus saw earlier that day comes from that one, at its own time.
        if let Some(record) = settled.filter(|record| time_of(record) == time_of(candidate))
            && let Some(verdict) = record.row().verdict()
        {
            rows.push(Record::feed(
                Dataset::NewNameByTime,
                record.row().key(),
                record.row().flags(),
                verdict,
            )?);
        }
    }
    rows.sort_unstable_by(|a, b| a.row().key().cmp(b.row().key()));
    if order == Order::NewestFirst {
        rows.reverse();
    }
    Ok(rows)
}
