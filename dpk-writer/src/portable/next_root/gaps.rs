//! Keeps `gaps` true and holes legal, in whatever order days arrive.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;

use dpk::root::{Entry, Gaps, Hole, holes};
use dpk::source::{Registry, SourceId};
use dpk::{Dataset, Day, Precision, Tier};

use super::live_set::LiveSet;

/// The datasets that have day segments.
const BRIDGED: [Dataset; 2] = [Dataset::Names, Dataset::Domains];

/// The gaps of the next root, given those `carried` into it.
///
/// They cannot be worked out afresh, since a tier pack does not say on which of its days it holds
/// each source.
pub(super) fn updated(carried: &Gaps, packs: &LiveSet<'_>, registry: &Registry) -> Gaps {
    let mut gaps = carried.clone();
    clear_filled_days(&mut gaps, packs);
    list_skipped_days(&mut gaps, packs, registry);

    // The bridge lists the holes that no real source excuses, and nothing else.
    let bridge = SourceId::bridge();
    let mut bridged = BTreeSet::new();
    gaps.remove(&bridge);
    for hole in Dataset::ALL
        .iter()
        .filter(|it| !it.is_pairs())
        .flat_map(|&dataset| holes(packs.of(dataset)))
    {
        if hole.is_excused(&gaps) {
            continue;
        }
        // A day that was filled in one dataset stays listed while a hole in another needs it.
        let was_listed = |id: &&SourceId| {
            carried.get(*id).is_some_and(|days| hole.span().days().all(|day| days.contains(&day)))
        };
        if let Some(source) = hole.bordered_by().filter(|id| !id.is_bridge()).find(was_listed) {
            gaps.entry(source.clone()).or_default().extend(hole.span().days());
        } else if hole.bordered_by().any(SourceId::is_bridge) {
            bridged.extend(hole.span().days());
        }
    }
    gaps.insert(bridge, bridged);
    gaps
}

fn clear_filled_days(gaps: &mut Gaps, packs: &LiveSet<'_>) {
    for segment in packs.arrivals().filter(|entry| entry.tier() == Tier::Segment) {
        for source in segment.sources() {
            if let Some(days) = gaps.get_mut(source) {
                days.retain(|day| !segment.span().covers(day.span()));
            }
        }
    }
}

/// Each day source that gains a pack lacks the days between its own packs, in any dataset.
fn list_skipped_days(gaps: &mut Gaps, packs: &LiveSet<'_>, registry: &Registry) {
    let is_daily = |id: &&SourceId| {
        registry.get(id.as_str()).is_some_and(|source| source.precision() == Precision::Day)
    };
    let sources = packs.arrivals().flat_map(Entry::sources).filter(|id| !id.is_bridge());
    for source in sources.filter(is_daily).collect::<BTreeSet<_>>() {
        for dataset in BRIDGED {
            let own = packs.of(dataset).filter(|entry| entry.sources().contains(source));
            for span in holes(own).iter().map(Hole::span) {
                let skipped = span.days().filter(|day| span.covers(day.span()));
                gaps.entry(source.clone()).or_default().extend(skipped);
            }
        }
    }
}

/// The days beside each hole that `gaps` does not excuse, where the bridge is not there yet.
pub(super) fn missing_bridges(packs: &LiveSet<'_>, gaps: &Gaps) -> Vec<(Dataset, Day)> {
    let mut missing = BTreeSet::new();
    for dataset in BRIDGED {
        for hole in holes(packs.of(dataset)).iter().filter(|hole| !hole.is_excused(gaps)) {
            if !packs.is_rearranged && is_owed(hole, dataset, packs, gaps) {
                continue;
            }
            let span = hole.span();
            let first = span.start().saturating_add(-1).day();
            let last = span.end().day();
            // Where the two days meet, no hole is left to border.
            let stays_open = first.span().end() < last.start();
            for (side, day) in [(hole.before(), first), (hole.after(), last)] {
                if (stays_open || day.span().overlaps(span)) && !side.iter().any(|e| has_bridge(e))
                {
                    missing.insert((dataset, day));
                }
            }
        }
    }
    missing.into_iter().collect()
}

/// Whether a new window is beside `hole` and its stream goes on at the other side, so that the
/// windows between are still to come, unless `gaps` gives them up.
fn is_owed(hole: &Hole<'_>, dataset: Dataset, packs: &LiveSet<'_>, gaps: &Gaps) -> bool {
    let is_given_up =
        |id| gaps.get(id).is_some_and(|days| hole.span().days().all(|day| days.contains(&day)));
    let is_new_window =
        |entry: &&&Entry| !has_whole_days(entry) && packs.arrivals().any(|new| new == **entry);
    let is_across = |a: &Entry, b: &Entry| {
        (a.span().start() < hole.span().start()) != (b.span().start() < hole.span().start())
    };
    hole.before().iter().chain(hole.after()).filter(is_new_window).any(|window| {
        let same_stream = |other: &Entry| {
            window.sources().iter().any(|id| other.sources().contains(id) && !is_given_up(id))
        };
        packs.of(dataset).any(|other| is_across(window, other) && same_stream(other))
    })
}

fn has_whole_days(entry: &Entry) -> bool {
    [entry.span().start(), entry.span().end()].iter().all(|time| time.day().start() == *time)
}

fn has_bridge(entry: &Entry) -> bool {
    entry.sources().iter().any(SourceId::is_bridge)
}
