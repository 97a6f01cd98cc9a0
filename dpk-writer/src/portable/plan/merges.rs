//! Which packs of `names` and `domains` are merged into which.

use alloc::vec::Vec;

use dpk::store::Store;
use dpk::{Dataset, Result, Tier};

use super::node::Node;
use super::planner::Planner;
use super::readiness::{Extent, reason_to_wait};
use super::step::{Reason, Unit};
use super::tree::Tree;
use super::units::{can_merge_into, unmerged_units};

/// Plans the merges of `packs`, which are all that the ledger `dataset` has. Returns the packs that
/// will be live after those merges.
pub(super) async fn plan_ledger(
    planner: &mut Planner<'_, impl Store>,
    dataset: Dataset,
    mut packs: Vec<Node>,
) -> Result<Vec<Node>> {
    let Some(extent) = Extent::of(&packs) else { return Ok(Vec::new()) };
    let is_data_segment = |pack: &&Node| pack.tier == Tier::Segment && !pack.is_bridge();
    let segments: Vec<Node> = packs.iter().filter(is_data_segment).cloned().collect();

    let policy = planner.policy;
    let must_be_rebuilt =
        |pack: &Node| is_outdated(pack, &segments, &extent) || policy.has_damage_in(pack);
    planner.tree.unfold(&mut packs, must_be_rebuilt).await?;
    let too_late = segments_too_late(&mut planner.tree, segments, &packs).await?;

    for tier in [Tier::Hour, Tier::Day, Tier::Week, Tier::Month, Tier::Year] {
        for span in unmerged_units(tier, &packs) {
            let unit = Unit { dataset, tier, span };
            let inputs: Vec<Node> =
                packs.iter().filter(|pack| is_input_of(unit, pack)).cloned().collect();
            if let Some(reason) =
                reason_to_wait(planner.snapshot, policy.now, unit, &inputs, &extent)
            {
                planner.add_waiting(unit, reason);
            } else if is_blocked(unit, &packs, &too_late) {
                planner.add_waiting(unit, Reason::InputsGone);
            } else {
                packs.retain(|pack| !is_input_of(unit, pack));
                packs.push(planner.add_merge(unit, inputs));
            }
        }
        packs.sort_by_key(|pack| pack.span.start());
    }
    Ok(packs)
}

fn is_input_of(unit: Unit, pack: &Node) -> bool {
    unit.span.covers(pack.span) && can_merge_into(unit.tier, pack)
}

/// Whether `pack` is a tier pack that would come out differently now. That is so if one of the
/// `segments` belongs in it, or if a retraction has left it reaching beyond the ledger's days.
fn is_outdated(pack: &Node, segments: &[Node], extent: &Extent) -> bool {
    if pack.tier == Tier::Segment {
        return false;
    }
    let unit = pack.unit();
    !extent.days.covers(pack.span) || segments.iter().any(|segment| is_input_of(unit, segment))
}

/// Whether `unit` overlaps a tier pack that it cannot take in, or a segment that came `too_late`.
fn is_blocked(unit: Unit, packs: &[Node], too_late: &[Node]) -> bool {
    let is_in_the_way = |pack: &Node| {
        pack.tier != Tier::Segment && pack.span.overlaps(unit.span) && !is_input_of(unit, pack)
    };
    packs.iter().any(is_in_the_way)
        || too_late.iter().any(|segment| segment.span.overlaps(unit.span))
}

/// Returns those of `segments` that lie under or before a week, month or year that cannot be unfolded.
///
/// The feed of such a pack cannot be joined again, so it would be wrong once the segments were merged.
/// They stay segments instead, by which readers know that the feed lacks them.
async fn segments_too_late(
    tree: &mut Tree<'_, impl Store>,
    mut segments: Vec<Node>,
    packs: &[Node],
) -> Result<Vec<Node>> {
    let Some(earliest) = segments.iter().map(|segment| segment.span.start()).min() else {
        return Ok(Vec::new());
    };
    let is_affected = |pack: &Node| pack.tier > Tier::Day && earliest < pack.span.end();
    let mut affected: Vec<Node> = packs.iter().filter(|pack| is_affected(pack)).cloned().collect();
    tree.unfold(&mut affected, is_affected).await?;

    let still_folded = affected.iter().filter(|pack| is_affected(pack));
    let Some(end) = still_folded.map(|pack| pack.span.end()).max() else { return Ok(Vec::new()) };
    segments.retain(|segment| segment.span.start() < end);
    Ok(segments)
}
