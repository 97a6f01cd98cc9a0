//! The exact join: which records of some days no earlier day has.
//!
//! The days are merged, so that each key goes to its first, and the keys are then looked up in the
//! ledger. That is read once for all the days, and only where it could hold one of the keys.

use alloc::vec::Vec;

use dpk::feed::CENSORED_DAYS;
use dpk::pack::{SortedInput, Tournament};
use dpk::record::{FeedFlags, Record, Row};
use dpk::root::Entry;
use dpk::source::Registry;
use dpk::store::Store;
use dpk::{Dataset, KeyRange, Result, Timestamp};
use dpk_reader::blocking::wait;
use dpk_reader::pack::{MergedScan, PackSource};

use super::threads;
use super::work::{Input, Work};
use crate::WrittenPack;
use crate::portable::plan::Node;

/// How many keys are looked up at once.
const BATCH: usize = 1 << 17;

/// The records of one day that may be new, or those that were quarantined.
struct Lane<P> {
    rows: MergedScan<P>,
    day: usize,
    is_quarantined: bool,
}

impl<P: PackSource> SortedInput for Lane<P> {
    fn key(&self) -> Option<&[u8]> {
        self.rows.row().map(Row::key)
    }
}

/// A record, and the number of the first day that has its key.
type Candidate = (Record, usize);

impl<'a, S: Store + Sync> Work<'a, S> {
    /// The keys `range` of planned days of a feed, between which the `ledger` has no data.
    pub(super) fn join(
        &self,
        days: &[Node],
        ledger: &[Node],
        range: &KeyRange,
    ) -> Result<Vec<WrittenPack>> {
        let since = ledger.iter().flat_map(|node| node.days.keys()).min();
        let start = days[0].span.start();
        let history = self.open(&self.earlier(ledger, start), 1)?;
        let mut outputs = Vec::new();
        for day in days {
            let age = since.map_or(0, |since| day.span.start().day().number() - since.number());
            let is_censored = day.dataset == Dataset::NewName && age < CENSORED_DAYS.into();
            let flags = if is_censored { FeedFlags::CENSORED } else { FeedFlags::empty() };
            outputs.push((self.judge(day, flags)?, self.admits(day), self.writer(day.dataset)));
        }

        let mut lanes = self.lanes(days, range)?;
        loop {
            let batch = wait(next_batch(&mut lanes))?;
            if batch.is_empty() {
                return outputs.into_iter().map(|(.., writer)| writer.finish()).collect();
            }
            let shares =
                batch.chunks(batch.len().div_ceil(self.workspace.thread_count().get()).max(4096));
            let registry = self.snapshot.registry();
            let new =
                threads::each(shares, |share| wait(not_in(&history, share, start, registry)))?;
            for (record, day) in new.into_iter().flatten() {
                let (judge, admits, writer) = &mut outputs[*day];
                if admits(record.row().key()) {
                    judge.pass(record.row(), |row| writer.push(row))?;
                }
            }
        }
    }

    /// The packs of `ledger` with data from before `time`, the largest first.
    pub(super) fn earlier(&self, ledger: &[Node], time: Timestamp) -> Vec<Entry> {
        let earlier = ledger.iter().filter(|node| node.days.keys().any(|day| day.start() < time));
        let mut entries = self.entries_of(earlier);
        entries.retain(|entry| entry.span().start() < time);
        entries.sort_by_key(|entry| core::cmp::Reverse(entry.count()));
        entries
    }

    fn lanes(
        &self,
        days: &[Node],
        range: &KeyRange,
    ) -> Result<Tournament<Lane<impl PackSource + use<'a, S>>>> {
        let mut lanes = Vec::new();
        for (day, node) in days.iter().enumerate() {
            for is_quarantined in [false, true] {
                let inputs =
                    node.inputs().iter().filter(|it| it.quarantined.is_empty() != is_quarantined);
                let mut rows = MergedScan::new(
                    self.open(&self.entries_of(inputs), days.len())?,
                    range.clone(),
                );
                if wait(rows.next())?.is_some() {
                    lanes.push(Lane { rows, day, is_quarantined });
                }
            }
        }
        Ok(Tournament::new(lanes))
    }
}

/// The next keys, each with the record of its first day, unless all of that was quarantined.
async fn next_batch(lanes: &mut Tournament<Lane<impl PackSource>>) -> Result<Vec<Candidate>> {
    let mut batch = Vec::new();
    let mut best = None::<(Record, (usize, bool))>;
    while batch.len() < BATCH
        && let Some(lane) = lanes.winner()
        && let Some(row) = lane.rows.row()
    {
        let rank = (lane.day, lane.is_quarantined);
        let (record, best_rank) = best.get_or_insert_with(|| (row.to_record(), rank));
        if rank < *best_rank {
            record.set(row);
            *best_rank = rank;
        }
        lane.rows.next().await?;
        if !lanes.replay(record.row().key())
            && let Some((record, (day, false))) = best.take()
        {
            batch.push((record, day));
        }
    }
    Ok(batch)
}

/// Those of `candidates` that no pack of `history` saw before `time`.
async fn not_in<'c>(
    history: &[Input<'_, impl Store>],
    candidates: &'c [Candidate],
    time: Timestamp,
    registry: &Registry,
) -> Result<Vec<&'c Candidate>> {
    let mut left = Vec::from_iter(candidates);
    for pack in history {
        let keys = Vec::from_iter(left.iter().map(|(record, _)| record.row().key()));
        let mut found = pack.get_many(&keys).await?.into_iter();
        left.retain(|_| {
            !found.next().flatten().is_some_and(|it| is_before(it.row(), time, registry))
        });
    }
    Ok(left)
}

/// A pack of a week or more may have later days too.
pub(super) fn is_before(row: Row<'_>, time: Timestamp, registry: &Registry) -> bool {
    let first = |seen: dpk::record::Sighting| {
        seen.first().resolve(registry.by_bit(seen.source())?.precision())
    };
    row.sightings().any(|seen| first(seen).is_none_or(|first| first.span().start() < time))
}
