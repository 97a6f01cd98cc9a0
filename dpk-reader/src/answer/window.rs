use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec::Vec;

use dpk::root::Root;
use dpk::source::{Registry, SourceId};
use dpk::{Dataset, Day, Span, Tier, Timestamp};

use super::meta::{as_of, has_data};

/// What could mislead in an answer from a feed.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct FeedWindow {
    /// The time that was asked for, by the query or by its cursor.
    #[serde(rename = "window")]
    pub span: Span,
    /// The days in the window that a source is known to lack. What it would have seen on one of them
    /// is missing, or looks new later.
    pub gaps: BTreeMap<SourceId, Vec<Day>>,
    /// The sources whose data ends a day or more before the window does, and when: those that were
    /// asked for, and others if that is within the window.
    pub sources_ended: BTreeMap<SourceId, Timestamp>,
    /// The days, up to the window's end, with data that no compaction has joined yet. Rows of these
    /// days are missing or provisional, and rows of later days may not be new.
    pub unbuilt_days: Vec<Day>,
    /// How many of the rows read so far were left out only for being suspect.
    pub suspect_hidden: u64,
}

impl FeedWindow {
    pub(crate) fn new(
        (root, registry): (&Root, &Registry),
        (feed, ledger): (Dataset, Dataset),
        window: Span,
        asked_for: &[SourceId],
    ) -> Self {
        let real = |dataset| root.entries(dataset).iter().filter(|entry| has_data(entry));
        let is_joined = |day: &Day| {
            real(feed).any(|entry| entry.tier() >= Tier::Day && entry.span().covers(day.span()))
        };
        let mut unbuilt = BTreeSet::new();
        for entry in real(ledger) {
            let days = entry.span().days().take_while(|day| day.start() < window.end());
            let lacks = |day: &Day| day.span().overlaps(window) && !is_joined(day);
            unbuilt.extend(days.filter(|day| entry.tier() < Tier::Day || lacks(day)));
        }

        let feeds_it = |id: &SourceId| {
            registry.get(id.as_str()).is_some_and(|it| it.feeds(ledger) && !it.is_hidden())
        };
        let gaps = root.gaps().iter().filter(|(id, _)| feeds_it(id)).filter_map(|(id, days)| {
            let days = Vec::from_iter(days.iter().copied().filter(|it| it.span().overlaps(window)));
            (!days.is_empty()).then(|| (id.clone(), days))
        });
        let end = window.end().min(as_of(root).unwrap_or(Timestamp::MAX));
        let mut through = BTreeMap::new();
        for entry in real(ledger) {
            for id in entry.sources() {
                let last = through.entry(id).or_insert(entry.span().end());
                *last = entry.span().end().max(*last);
            }
        }
        let ended = through.into_iter().filter(|&(id, through)| {
            let matters =
                asked_for.contains(id) || asked_for.is_empty() && window.start() < through;
            matters && feeds_it(id) && through.saturating_add(86_400) <= end
        });
        Self {
            span: window,
            sources_ended: ended.map(|(id, through)| (id.clone(), through)).collect(),
            gaps: gaps.collect(),
            unbuilt_days: unbuilt.into_iter().collect(),
            suspect_hidden: 0,
        }
    }
}
