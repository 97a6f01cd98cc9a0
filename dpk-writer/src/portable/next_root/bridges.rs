//! Finds where a root needs empty segments of the bridge.
//!
//! A hole is legal only if one source borders it on both sides. Where no real source does, the bridge is
//! made that source, with an empty segment on the day before the hole and on the day after it.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;

use dpk::root::{Entry, Gaps, Hole, holes};
use dpk::source::SourceId;
use dpk::{Dataset, Day, Timestamp};

use super::gaps::{DATASETS_WITH_DAYS, lists_all_days};
use super::live_set::LiveSet;

/// Returns, in order, the days that need a segment of the bridge and have none yet. They lie beside the
/// holes that `gaps` do not excuse.
pub(super) fn missing(packs: &LiveSet<'_>, gaps: &Gaps) -> Vec<(Dataset, Day)> {
    let mut missing = BTreeSet::new();
    for dataset in DATASETS_WITH_DAYS {
        for hole in holes(packs.in_dataset(dataset)) {
            if hole.is_excused(gaps) {
                continue;
            }
            if !packs.is_rearranged && awaits_windows(&hole, dataset, packs, gaps) {
                continue;
            }
            let span = hole.span();
            let day_before = span.start().saturating_add(-1).day();
            let day_after = span.end().day();
            // If the two days meet, bridging them leaves no hole to border. Only a day that covers some
            // of the hole is needed then.
            let hole_remains = day_before.span().end() < day_after.start();
            let is_needed = |day: Day| hole_remains || day.span().overlaps(span);

            if is_needed(day_before) && !has_bridge(hole.before()) {
                missing.insert((dataset, day_before));
            }
            if is_needed(day_after) && !has_bridge(hole.after()) {
                missing.insert((dataset, day_after));
            }
        }
    }
    missing.into_iter().collect()
}

/// Whether `hole` lies between a newly added window and other packs of the same stream. The windows in
/// between are then still to come, unless the stream's `gaps` give them up.
fn awaits_windows(hole: &Hole<'_>, dataset: Dataset, packs: &LiveSet<'_>, gaps: &Gaps) -> bool {
    let is_before_hole = |entry: &Entry| entry.span().start() < hole.span().start();
    for &neighbour in hole.before().iter().chain(hole.after()) {
        let is_new_window = is_window(neighbour) && packs.added().any(|added| added == neighbour);
        if !is_new_window {
            continue;
        }
        for stream in neighbour.sources() {
            let continues_across_hole = packs.in_dataset(dataset).any(|other| {
                is_before_hole(other) != is_before_hole(neighbour)
                    && other.sources().contains(stream)
            });
            if continues_across_hole && !lists_all_days(gaps, stream, hole.span()) {
                return true;
            }
        }
    }
    false
}

/// Whether `entry` starts or ends within a day.
fn is_window(entry: &Entry) -> bool {
    let is_midnight = |time: Timestamp| time.day().start() == time;
    !is_midnight(entry.span().start()) || !is_midnight(entry.span().end())
}

fn has_bridge(entries: &[&Entry]) -> bool {
    entries.iter().any(|entry| entry.sources().iter().any(SourceId::is_bridge))
}
