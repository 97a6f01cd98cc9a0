//! What the corpus lacks within the window that was asked for.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec::Vec;

use dpk::root::{Entry, Root, Snapshot};
use dpk::source::{Source, SourceId};
use dpk::{Dataset, Day, Span, Tier, Timestamp};
use serde::{Deserialize, Serialize};

use super::meta::{SECONDS_A_DAY, as_of, has_data};

/// What could mislead in an answer from a feed, or about the names of a window.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FeedWindow {
    /// The time that was asked for, by the query or by its cursor.
    #[serde(rename = "window")]
    pub span: Span,
    /// The days in the window that a source is known to lack. What it would have seen on one of them
    /// is missing, or looks new later. A feed also lacks the days that are quarantined.
    pub gaps: BTreeMap<SourceId, Vec<Day>>,
    /// The sources whose data ends a day or more before the window does, and when it ends. If the query
    /// names sources, only those are listed. Otherwise, those whose data ends within the window are.
    pub sources_ended: BTreeMap<SourceId, Timestamp>,
    /// The days, up to the window's end, with data that no compaction has joined yet. Rows of these
    /// days are missing or provisional, and rows of later days may not be new.
    pub unbuilt_days: Vec<Day>,
    /// In an answer about sites, the days in the window whose host names the corpus has not joined.
    /// Their sites below shared domains, such as `example.github.io`, are missing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub days_without_sites: Vec<Day>,
    /// How many of the rows read so far were left out only for being suspect.
    pub suspect_hidden: u64,
}

impl FeedWindow {
    /// What `dataset`, which is a feed or a ledger, lacks of `window`.
    pub(crate) fn new(
        snapshot: &Snapshot,
        dataset: Dataset,
        window: Span,
        sources_asked_for: &BTreeSet<SourceId>,
    ) -> Self {
        // The ledger is the dataset of all sightings, from which a feed is built.
        let ledger = dataset.ledger().unwrap_or(dataset);
        let is_feed = ledger != dataset;
        let unbuilt = is_feed.then(|| unbuilt_days(snapshot.root(), dataset, ledger, window));
        Self {
            span: window,
            gaps: gaps(snapshot, ledger, window, is_feed),
            sources_ended: sources_ended(snapshot, ledger, window, sources_asked_for),
            unbuilt_days: unbuilt.unwrap_or_default(),
            days_without_sites: Vec::new(),
            suspect_hidden: 0,
        }
    }

    /// Leaves out what the sources lacked already at an `earlier` root.
    pub(crate) fn keep_news_since(&mut self, earlier: &Self) {
        self.gaps.retain(|source, days| {
            let known = earlier.gaps.get(source).map_or(&[][..], Vec::as_slice);
            days.retain(|day| known.binary_search(day).is_err());
            !days.is_empty()
        });
        self.sources_ended.retain(|source, end| earlier.sources_ended.get(source) != Some(end));
    }

    /// Adds what another corpus of a union lacks.
    pub(crate) fn joined_with(mut self, other: Self) -> Self {
        let add_days = |days: &mut Vec<Day>, more: Vec<Day>| {
            days.extend(more);
            days.sort_unstable();
            days.dedup();
        };
        for (source, days) in other.gaps {
            add_days(self.gaps.entry(source).or_default(), days);
        }
        for (source, end) in other.sources_ended {
            let latest = self.sources_ended.entry(source).or_insert(end);
            *latest = end.max(*latest);
        }
        add_days(&mut self.unbuilt_days, other.unbuilt_days);
        self
    }

    /// Adds the [`days_without_sites`](Self::days_without_sites) of `root`.
    pub(crate) fn note_days_without_sites(&mut self, root: &Root) {
        let days = entries_with_data(root, Dataset::Feed).flat_map(|entry| entry.span().days());
        let mut days = BTreeSet::from_iter(days.filter(|day| day.span().overlaps(self.span)));
        days.retain(|&day| !is_joined(root, Dataset::NewName, day));
        days.extend(&self.days_without_sites);
        self.days_without_sites = days.into_iter().collect();
    }
}

fn gaps(
    snapshot: &Snapshot,
    ledger: Dataset,
    window: Span,
    is_feed: bool,
) -> BTreeMap<SourceId, Vec<Day>> {
    let mut gaps = BTreeMap::new();
    for source in snapshot.registry().iter().filter(|source| is_source_of(source, ledger)) {
        let mut days = snapshot.root().gaps().get(source.id()).cloned().unwrap_or_default();
        if is_feed {
            days.extend(source.quarantined());
        }
        let days = Vec::from_iter(days.into_iter().filter(|day| day.span().overlaps(window)));
        if !days.is_empty() {
            gaps.insert(source.id().clone(), days);
        }
    }
    gaps
}

fn sources_ended(
    snapshot: &Snapshot,
    ledger: Dataset,
    window: Span,
    asked_for: &BTreeSet<SourceId>,
) -> BTreeMap<SourceId, Timestamp> {
    let mut ends = BTreeMap::new();
    for entry in entries_with_data(snapshot.root(), ledger) {
        for id in entry.sources() {
            let end = ends.entry(id).or_insert(Timestamp::MIN);
            *end = entry.span().end().max(*end);
        }
    }

    let window_end = window.end().min(as_of(snapshot.root()).unwrap_or(Timestamp::MAX));
    let mut ended = BTreeMap::new();
    for (id, end_of_packs) in ends {
        let Some(source) = snapshot.registry().get(id.as_str()) else { continue };
        let end =
            snapshot.root().end_of_data(source).map_or(end_of_packs, |end| end.min(end_of_packs));
        let matters =
            if asked_for.is_empty() { window.start() < end } else { asked_for.contains(id) };
        let ends_early = end.saturating_add(SECONDS_A_DAY) <= window_end;
        if matters && ends_early && is_source_of(source, ledger) {
            ended.insert(id.clone(), end);
        }
    }
    ended
}

fn unbuilt_days(root: &Root, feed: Dataset, ledger: Dataset, window: Span) -> Vec<Day> {
    let mut unbuilt = BTreeSet::new();
    for entry in entries_with_data(root, ledger) {
        // Even before the window, data that is not merged may show that a later row is not new.
        let is_unmerged = entry.tier() < Tier::Day;
        for day in entry.span().days().take_while(|day| day.start() < window.end()) {
            if is_unmerged || (day.span().overlaps(window) && !is_joined(root, feed, day)) {
                unbuilt.insert(day);
            }
        }
    }
    unbuilt.into_iter().collect()
}

fn is_joined(root: &Root, feed: Dataset, day: Day) -> bool {
    entries_with_data(root, feed)
        .any(|entry| entry.tier() >= Tier::Day && entry.span().covers(day.span()))
}

fn entries_with_data(root: &Root, dataset: Dataset) -> impl Iterator<Item = &Entry> {
    root.entries(dataset).iter().filter(|entry| has_data(entry))
}

fn is_source_of(source: &Source, dataset: Dataset) -> bool {
    source.feeds(dataset) && !source.is_hidden()
}
