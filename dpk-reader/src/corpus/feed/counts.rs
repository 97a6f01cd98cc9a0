//! Rows counted by suffix or by day.

use alloc::collections::{BTreeMap, VecDeque};
use alloc::string::String;
use alloc::vec::Vec;

use dpk::feed::{SuffixCount, Summary};
use dpk::record::FeedFlags;
use dpk::root::Entry;
use dpk::store::Store;
use dpk::{Dataset, Error, ErrorKind, Name, Result, Span};

use super::filter::FeedFilter;
use super::{FeedQuery, Inclusion};
use crate::answer::{Answer, DayCount, Meta};
use crate::corpus::filter::window;
use crate::{fetch, join};

impl<S: Store> FeedQuery<S> {
    /// How many rows each suffix has. Suspect rows are always counted, and also counted apart.
    ///
    /// With no filter but the window and suffixes, a pack of domains that lies within it gives its summary and is not read.
    ///
    /// # Errors
    ///
    /// As [`rows`](Self::rows) and [`FeedRows::next`](super::FeedRows::next).
    pub async fn count_by_suffix(&self) -> Result<Answer<BTreeMap<String, SuffixCount>>> {
        let corpus = &self.corpus;
        let dataset = self.filter.dataset;
        let query = self.clone().suspect(Inclusion::Include).order(Default::default());
        let suffixes = query.filter.suffixes.clone();
        let plain =
            FeedFilter { suspect: Inclusion::Include, suffixes, ..FeedFilter::new(Dataset::Feed) };
        let is_plain = query.filter == plain;
        let mut rows = query.rows()?;
        let window = window(self.since, self.until)?;

        let entries = corpus.snapshot().root().entries(dataset);
        let summary_of = |&at: &usize| {
            corpus
                .handle
                .tolerance
                .tolerate_async(self.summary(&entries[at], is_plain.then_some(window)))
        };
        let summaries = join::in_order(
            rows.packs.iter().map(summary_of).collect(),
            corpus.handle.options.concurrency,
        );
        let mut total = Summary::default();
        let mut summed = Vec::new();
        let mut unsummed = VecDeque::new();
        for (summary, &at) in summaries.await?.into_iter().zip(&rows.packs) {
            match summary {
                Ok(Some(summary)) => {
                    total.merge(summary);
                    summed.push(entries[at].tag());
                }
                _ => unsummed.push_back(at),
            }
        }
        rows.packs = unsummed;

        let list = if dataset == Dataset::Feed { None } else { Some(corpus.suffix_list().await?) };
        while let Some(row) = rows.next().await? {
            let of_name = list.map(|list| list.suffix(&row.name));
            let of_domain = || row.name.as_str().split_once('.').unwrap_or_default().1;
            let suffix = of_name.as_ref().map_or_else(of_domain, |suffix| suffix.as_str());
            total.count(suffix, row.flags.contains(FeedFlags::SUSPECT), &row.sources);
        }
        let mut data = total.into_counts();
        let mut meta = rows.meta();
        if is_plain && !plain.suffixes.is_empty() {
            let asked = Vec::from_iter(plain.suffixes.iter().flat_map(|key| Name::from_key(key)));
            data.retain(|name, _| asked.iter().any(|suffix| suffix == name.as_str()));
        }
        summed.into_iter().for_each(|tag| meta.note_read(tag));
        meta.sources_used =
            data.values().flat_map(|count| count.by_source.keys().cloned()).collect();
        meta.sources_used.sort_unstable();
        meta.sources_used.dedup();
        Ok(Answer { data, meta })
    }

    /// How many rows each day that the window touches has, as [`count_by_suffix`](Self::count_by_suffix)
    /// counts them. An end of the window that is left open is the corpus's.
    ///
    /// # Errors
    ///
    /// As `count_by_suffix`.
    pub async fn count_by_day(&self) -> Result<Answer<Vec<DayCount>>> {
        let mut meta = Meta { next_cursor: None, ..self.rows()?.meta() };
        let known = Span::new(meta.corpus_since.start(), meta.as_of);
        let since = self.since.unwrap_or(meta.corpus_since.start());
        let mut data = Vec::new();
        for date in Vec::from_iter(
            Span::new(since, self.until.unwrap_or(meta.as_of)).into_iter().flat_map(Span::days),
        ) {
            let mut count = DayCount { date, new: 0, suspect: 0 };
            if known.is_some_and(|known| known.overlaps(date.span())) {
                let answer = self
                    .clone()
                    .since(date.start())
                    .until(date.span().end())
                    .count_by_suffix()
                    .await?;
                count.new = answer.data.values().map(|it| it.new).sum();
                count.suspect = answer.data.values().map(|it| it.suspect).sum();
                meta.extend(answer.meta);
            }
            data.push(count);
        }
        Ok(Answer { data, meta })
    }

    /// The summary of a pack, if it has one and all its rows are `wanted`.
    async fn summary(&self, entry: &Entry, wanted: Option<Span>) -> Result<Option<Summary>> {
        if !wanted.is_some_and(|wanted| wanted.covers(entry.span())) {
            return Ok(None);
        }
        let store = &self.corpus.handle.store;
        let read = async {
            let manifest = fetch::manifest_of(store, entry).await?;
            let package = entry.package();
            let layer = fetch::layer(store, package, &manifest, Summary::TITLE, Summary::MAX_BYTES);
            match layer.await?.map(|bytes| Summary::parse(&bytes)).transpose()? {
                Some(summary) if summary.rows() != entry.count() => {
                    Err(Error::new(ErrorKind::Corrupt, "its summary counts other rows than it has"))
                }
                summary => Ok(summary),
            }
        };
        read.await.map_err(|error| error.context(entry.tag()))
    }
}
