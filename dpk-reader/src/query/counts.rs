//! The rows of a feed, counted by suffix or by day.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::string::String;
use alloc::vec::Vec;

use dpk::feed::{SuffixCount, Summary};
use dpk::record::FeedFlags;
use dpk::root::Entry;
use dpk::store::Store;
use dpk::{Error, ErrorKind, Result, Span};

use super::{FeedQuery, Rows};
use crate::answer::{Answer, Arrival, DayCount, Meta};
use crate::scan::{FeedScanner, check_suffixes};
use crate::search::{FeedKind, FeedSearch, Inclusion, Order};
use crate::{fetch, join};

const MAX_COUNTED_DAYS: usize = 36_600;

type SuffixCounts = BTreeMap<String, SuffixCount>;

impl<S: Store> FeedQuery<S> {
    /// How many rows each suffix has. Suspect rows are always counted, and are also counted apart.
    ///
    /// A pack of domains carries a summary of its counts. If the query has no filter but its window
    /// and suffixes, a pack that lies wholly in the window gives that summary and is not read.
    ///
    /// # Errors
    ///
    /// As [`rows`](Self::rows) and [`Rows::next`].
    pub async fn count_by_suffix(&self) -> Result<Answer<BTreeMap<String, SuffixCount>>> {
        self.check_before_counting().await?;
        self.count_checked().await
    }

    /// How many rows each day that the window touches has, counted as by
    /// [`count_by_suffix`](Self::count_by_suffix). Where the window is open, it ends with the corpus.
    ///
    /// # Errors
    ///
    /// As `count_by_suffix`, and [`Limit`](ErrorKind::Limit) for a window of over a hundred years.
    pub async fn count_by_day(&self) -> Result<Answer<Vec<DayCount>>> {
        let mut meta = self.check_before_counting().await?;
        let corpus_span = Span::new(meta.corpus_since.start(), meta.as_of);
        let since = self.search.since.unwrap_or(meta.corpus_since.start());
        let until = self.search.until.unwrap_or(meta.as_of);
        let days = Span::new(since, until).into_iter().flat_map(Span::days);
        let days = Vec::from_iter(days.take(MAX_COUNTED_DAYS + 1));
        if days.len() > MAX_COUNTED_DAYS {
            let cause =
                "at most 36,600 days are counted one by one; leave the window's far end open";
            return Err(Error::new(ErrorKind::Limit, cause));
        }

        let mut data = Vec::new();
        for date in days {
            let mut count = DayCount { date, new: 0, suspect: 0 };
            if corpus_span.is_some_and(|span| span.overlaps(date.span())) {
                let one_day = self.clone().since(date.start()).until(date.span().end());
                let answer = one_day.count_checked().await?;
                count.new = answer.data.values().map(|suffix| suffix.new).sum();
                count.suspect = answer.data.values().map(|suffix| suffix.suspect).sum();
                meta.extend(answer.meta);
            }
            data.push(count);
        }
        Ok(Answer { data, meta })
    }

    /// Fails where reading the first row would, and returns the meta of an answer with no rows yet.
    async fn check_before_counting(&self) -> Result<Meta> {
        let meta = Meta { next_cursor: None, ..self.rows()?.meta() };
        check_suffixes(&self.corpus, &self.search).await?;
        Ok(meta)
    }

    async fn count_checked(&self) -> Result<Answer<SuffixCounts>> {
        let query = self.clone().suspect(Inclusion::Include).order(Order::default());

        let mut total = Summary::default();
        let mut summarized_packs = Vec::new();
        for (entry, summary) in query.usable_summaries().await? {
            total.merge(summary);
            summarized_packs.push(entry);
        }
        let mut rows = match query.search.kind {
            _ if query.corpus.is_union() => query.rows()?,
            FeedKind::Sites => query.rows()?,
            _ => Rows::without_cursor(FeedScanner::scan_without(&query, &summarized_packs)?),
        };
        query.count_rows(&mut rows, &mut total).await?;

        let mut data = total.into_counts();
        let suffixes = &query.search.suffixes;
        if !summarized_packs.is_empty() && !suffixes.is_empty() {
            // A summary holds every suffix of its pack.
            data.retain(|counted, _| suffixes.iter().any(|suffix| suffix == counted.as_str()));
        }

        let mut meta = rows.meta();
        for entry in summarized_packs {
            meta.note_read(entry.tag());
        }
        let sources = BTreeSet::from_iter(data.values().flat_map(|count| count.by_source.keys()));
        meta.sources_used = sources.into_iter().cloned().collect();
        Ok(Answer { data, meta })
    }

    async fn count_rows(&self, rows: &mut Rows<S, Arrival>, total: &mut Summary) -> Result<()> {
        let suffix_list = match self.search.kind {
            FeedKind::Domains | FeedKind::Sites => None,
            FeedKind::Names => Some(self.corpus.suffix_list().await?),
        };
        while let Some(row) = rows.next().await? {
            let is_suspect = row.flags.contains(FeedFlags::SUSPECT);
            match suffix_list {
                Some(list) => {
                    total.count(list.suffix(&row.name).as_str(), is_suspect, &row.sources);
                }
                None => {
                    // A domain's suffix is all of it but the first label.
                    let (_, suffix) = row.name.as_str().split_once('.').unwrap_or_default();
                    total.count(suffix, is_suspect, &row.sources);
                }
            }
        }
        Ok(())
    }

    /// The packs whose summaries can stand in for their rows, with those summaries.
    async fn usable_summaries(&self) -> Result<Vec<(&Entry, Summary)>> {
        // A summary counts rows that another corpus may have seen earlier.
        if self.corpus.is_union() || !self.filters_only_by_time_and_suffix() {
            return Ok(Vec::new());
        }
        let mut packs = FeedScanner::packs_of(self)?;
        packs.retain(|entry| {
            self.search.since.is_none_or(|since| since <= entry.span().start())
                && self.search.until.is_none_or(|until| entry.span().end() <= until)
        });

        let tolerance = self.corpus.tolerance();
        let reads =
            packs.iter().map(|entry| tolerance.tolerate_async(self.read_summary(entry))).collect();
        let summaries = join::in_order(reads, self.corpus.options().concurrency).await?;
        let mut usable = Vec::new();
        for (entry, summary) in packs.into_iter().zip(summaries) {
            // A pack whose summary is absent or lost has its rows counted instead.
            if let Ok(Some(summary)) = summary {
                usable.push((entry, summary));
            }
        }
        Ok(usable)
    }

    /// It compares whole searches, so that a new filter cannot be overlooked here.
    fn filters_only_by_time_and_suffix(&self) -> bool {
        let plain = FeedSearch {
            since: self.search.since,
            until: self.search.until,
            suffixes: self.search.suffixes.clone(),
            suspect: Inclusion::Include,
            ..FeedSearch::of(FeedKind::Domains)
        };
        self.search == plain && self.predicate.is_empty()
    }

    async fn read_summary(&self, entry: &Entry) -> Result<Option<Summary>> {
        let summary = read_summary(self.corpus.metered_store(), entry).await;
        summary.map_err(|error| error.context(entry.tag()))
    }
}

async fn read_summary(store: &impl Store, entry: &Entry) -> Result<Option<Summary>> {
    let manifest = fetch::manifest_of(store, entry).await?;
    let layer = fetch::layer(store, entry.package(), &manifest, Summary::TITLE, Summary::MAX_BYTES);
    let Some(bytes) = layer.await? else { return Ok(None) };
    let summary = Summary::parse(&bytes)?;
    if summary.rows() != entry.count() {
        return Err(Error::new(ErrorKind::Corrupt, "its summary counts other rows than it has"));
    }
    Ok(Some(summary))
}
