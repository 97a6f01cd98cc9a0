//! Working out which days each source has skipped.
//!
//! An ingest cannot do this exactly, because a root does not say on which of its days a tier pack holds
//! each source. The planner has read the packs' lists of inputs, which do.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;

use dpk::root::{Gaps, Snapshot};
use dpk::source::{Source, SourceId};
use dpk::{Day, Precision, Span};

use super::node::Node;
use super::policy::Policy;

/// Returns the gaps of the live root, with those of each daily source worked out afresh from `ledgers`.
pub(super) fn recompute(snapshot: &Snapshot, policy: &Policy, ledgers: &[Vec<Node>]) -> Gaps {
    let mut gaps = snapshot.root().gaps().clone();
    for id in daily_sources(snapshot) {
        let Some(days_with_data) = days_with_data(id, ledgers) else { continue };

        let source_gaps = gaps.entry(id.clone()).or_default();
        if policy.retracted.iter().any(|(retracted, _)| retracted == id) {
            source_gaps.clear();
        } else if let Some(last_day) = days_with_data.last() {
            // A publisher may be known to have skipped a day before its next day has arrived, so the
            // gaps after its last day stay.
            source_gaps.retain(|day| day > last_day);
        }
        source_gaps.extend(days_skipped(&days_with_data));
    }
    gaps
}

/// Adds the days from each source's last one to the end of the last of the `planned` packs that holds it.
///
/// A root takes a source to reach the end of its last pack. Without these gaps, a source that stopped in
/// the middle of a month would seem to have all of it once that is merged.
pub(super) fn add_days_after_last(gaps: &mut Gaps, snapshot: &Snapshot, planned: &[Vec<Node>]) {
    let sources = snapshot.registry().iter().filter(|source| !source.is_sample());
    for id in sources.map(Source::id).filter(|id| !id.is_bridge()) {
        let Some(last_day) = days_with_data(id, planned).and_then(|mut days| days.pop_last())
        else {
            continue;
        };
        let packs = planned.iter().flatten().filter(|pack| pack.sources.contains(id));
        let end = packs.map(|pack| pack.span.end()).max();
        if let Some(lacking) = end.and_then(|end| Span::new(last_day.span().end(), end)) {
            gaps.entry(id.clone()).or_default().extend(lacking.days());
        }
    }
}

fn daily_sources(snapshot: &Snapshot) -> impl Iterator<Item = &SourceId> {
    let daily = snapshot.registry().iter().filter(|source| source.precision() == Precision::Day);
    daily.map(Source::id).filter(|id| !id.is_bridge())
}

/// The days on which `source` has data, or `None` if another writer's pack makes them unknown.
fn days_with_data(source: &SourceId, ledgers: &[Vec<Node>]) -> Option<BTreeSet<Day>> {
    let mut days = BTreeSet::new();
    for pack in ledgers.iter().flatten().filter(|pack| pack.sources.contains(source)) {
        if pack.is_foreign {
            return None;
        }
        for (&day, contents) in &pack.days {
            if contents.sources.contains(source) {
                days.insert(day);
            }
        }
    }
    Some(days)
}

/// The days between the first and the last of `days` that are not among them.
fn days_skipped(days: &BTreeSet<Day>) -> Vec<Day> {
    let (Some(first), Some(last)) = (days.first(), days.last()) else { return Vec::new() };
    let Some(span) = Span::new(first.start(), last.start()) else { return Vec::new() };
    span.days().filter(|day| !days.contains(day)).collect()
}
