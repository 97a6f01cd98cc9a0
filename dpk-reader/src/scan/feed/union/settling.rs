//! What the other corpora of a union say of one corpus's new rows.

use alloc::vec::Vec;

use dpk::record::{FeedFlags, Record, Row};
use dpk::source::Registry;
use dpk::store::Store;
use dpk::{Dataset, Day, DomainFinder, Result};

use crate::answer::Meta;
use crate::corpus::Member;
use crate::scan::feed::sites::added::rows_of as rows_of_hosted_sites;
use crate::scan::feed::sites::hosted::day_of;
use crate::scan::feed::sites::ledger;
use crate::search::FeedKind;
use crate::{Corpus, FeedQuery};

/// The dataset in whose form rows of every kind are held while they are settled.
pub(super) const ROWS: Dataset = Dataset::NewName;

#[derive(Debug)]
pub(super) struct Settler<S> {
    pub(super) members: Vec<Member<S>>,
    pub(super) registry: Registry,
    pub(super) kind: FeedKind,
    pub(super) censored_until: Option<Day>,
}

impl<S: Store> Settler<S> {
    pub(super) fn new(query: &FeedQuery<S>, meta: &Meta) -> Self {
        Self {
            members: query.corpus.members(),
            registry: query.corpus.registry().clone(),
            kind: query.search.kind,
            censored_until: meta.censored_until,
        }
    }

    /// The union's row for each of the `candidates` of the corpus `own`, or `None` if it was new on an
    /// earlier day. The candidates must be in key order.
    pub(super) async fn settle(
        &self,
        own: usize,
        candidates: &[Record],
        meta: &mut Meta,
    ) -> Result<Vec<Option<Record>>> {
        let mut rows = Vec::from_iter(candidates.iter().cloned().map(Some));
        for other in self.others(own) {
            let all = Vec::from_iter(0..candidates.len());
            let known = self.seen_before(&other.corpus, candidates, all, 1, meta).await?;
            let old = self.seen_before(&other.corpus, candidates, known.clone(), 0, meta).await?;
            for &at in &old {
                rows[at] = None;
            }

            let same_day = known.into_iter().filter(|&at| rows[at].is_some());
            let keys = Vec::from_iter(same_day.map(|at| candidates[at].row().key()));
            for rival in self.feed_rows(other, &keys, meta).await? {
                if let Ok(at) =
                    candidates.binary_search_by(|own| own.row().key().cmp(rival.row().key()))
                    && let Some(row) = &mut rows[at]
                {
                    row.merge(rival.row())?;
                }
            }
        }
        let finish = |row: Option<Record>| row.map(|row| self.with_flags_of_union(row)).transpose();
        rows.into_iter().map(finish).collect()
    }

    /// The union's rows for the keys of `candidates`. Of the corpus `own`, the caller knows the `stored` rows,
    /// which spares a lookup in all its feed.
    pub(super) async fn rows_for(
        &self,
        candidates: &[Record],
        own: usize,
        stored: &[Record],
        meta: &mut Meta,
    ) -> Result<Vec<Record>> {
        let keys = Vec::from_iter(candidates.iter().map(|record| record.row().key()));
        let mut rows = self.settle(own, stored, meta).await?;
        for (number, member) in self.members.iter().enumerate() {
            let mut keys = keys.clone();
            if number == own {
                (keys, _) = self.split_hosted(&member.corpus, keys, |key| key).await?;
            }
            let found = self.feed_rows(member, &keys, meta).await?;
            rows.extend(self.settle(number, &found, meta).await?);
        }
        Ok(rows.into_iter().flatten().collect())
    }

    /// The union's rows for these sorted `keys`, in that order. A key may have a row from each corpus.
    pub(super) async fn rows_of(&self, keys: &[&[u8]], meta: &mut Meta) -> Result<Vec<Record>> {
        let mut rows = Vec::new();
        for (number, member) in self.members.iter().enumerate() {
            let found = self.feed_rows(member, keys, meta).await?;
            rows.extend(self.settle(number, &found, meta).await?.into_iter().flatten());
        }
        rows.sort_by(|a, b| a.row().key().cmp(b.row().key()));
        Ok(rows)
    }

    fn others(&self, own: usize) -> Vec<&Member<S>> {
        self.members[..own].iter().chain(&self.members[own + 1..]).collect()
    }

    /// Those of the `chosen` places in `candidates` whose names `corpus` saw before their day, or before so
    /// many `days_later`.
    async fn seen_before(
        &self,
        corpus: &Corpus<S>,
        candidates: &[Record],
        chosen: Vec<usize>,
        days_later: i32,
        meta: &mut Meta,
    ) -> Result<Vec<usize>> {
        let key = |at: usize| candidates[at].row().key();
        let day = |at: usize| day_of(candidates[at].row()).saturating_add(days_later);
        let (hosted, stored) = self.split_hosted(corpus, chosen, key).await?;
        let mut seen = Vec::new();

        let sites = Vec::from_iter(hosted.iter().map(|&at| (key(at), day(at))));
        let verdicts = ledger::seen_before(corpus, &sites, meta).await?;
        seen.extend(
            hosted.into_iter().zip(verdicts).filter_map(|(at, is_seen)| is_seen.then_some(at)),
        );

        let feed = self.kind.dataset();
        let keys = Vec::from_iter(stored.iter().map(|&at| key(at).to_vec()));
        let records = corpus.records_by_key(feed.ledger().unwrap_or(feed), &keys, meta).await?;
        for (at, record) in stored.into_iter().zip(records) {
            if record
                .is_some_and(|it| ledger::has_sighting_before(it.row(), day(at), corpus.registry()))
            {
                seen.push(at);
            }
        }
        seen.sort_unstable();
        Ok(seen)
    }

    /// The rows of the feed of `member` that have one of these sorted `keys`, in that order.
    async fn feed_rows(
        &self,
        member: &Member<S>,
        keys: &[&[u8]],
        meta: &mut Meta,
    ) -> Result<Vec<Record>> {
        let corpus = &member.corpus;
        let (hosted, stored) = self.split_hosted(corpus, keys.to_vec(), |key| key).await?;
        let stored = Vec::from_iter(stored.into_iter().map(Vec::from));
        let mut found = rows_of_hosted_sites(corpus, &hosted, meta).await?;
        found.extend(
            corpus.records_by_key(self.kind.dataset(), &stored, meta).await?.into_iter().flatten(),
        );
        found.sort_unstable_by(|a, b| a.row().key().cmp(b.row().key()));

        let mut rows = Vec::new();
        for record in &found {
            rows.extend(to_settle(record.row(), member)?);
        }
        Ok(rows)
    }

    /// Parts `items` into hosted sites, which no dataset holds, and the others.
    async fn split_hosted<'a, T: Copy>(
        &self,
        corpus: &Corpus<S>,
        items: Vec<T>,
        key_of: impl Fn(T) -> &'a [u8],
    ) -> Result<(Vec<T>, Vec<T>)> {
        if self.kind != FeedKind::Sites || items.is_empty() {
            return Ok((Vec::new(), items));
        }
        let mut finder = DomainFinder::new(corpus.suffix_list().await?);
        Ok(items.into_iter().partition(|&item| finder.hosted_site_of(key_of(item)).is_some()))
    }

    /// Sets the flags that depend on all the sources of a row, or on the age of the oldest corpus.
    fn with_flags_of_union(&self, record: Record) -> Result<Record> {
        let row = record.row();
        let Some(verdict) = row.verdict() else { return Ok(record) };
        let mut flags = verdict.flags();
        if self.has_two_families(row) {
            flags |= FeedFlags::CORROBORATED;
        }
        if self.censored_until.is_some_and(|until| until <= day_of(row)) {
            flags -= FeedFlags::CENSORED;
        }
        if flags == verdict.flags() {
            return Ok(record);
        }
        Record::feed(ROWS, row.key(), row.flags(), verdict.with_flags(flags))
    }

    fn has_two_families(&self, row: Row<'_>) -> bool {
        let mut families =
            row.sources().iter().filter_map(|bit| self.registry.by_bit(bit)?.family());
        families.next().is_some_and(|first| families.any(|family| family != first))
    }
}

/// A row of the feed of `member` in the form in which it is settled, unless it is of no feed.
pub(super) fn to_settle<S>(row: Row<'_>, member: &Member<S>) -> Result<Option<Record>> {
    let convert = |verdict| member.renumbered(Record::feed(ROWS, row.key(), row.flags(), verdict)?);
    row.verdict().map(convert).transpose()
}
