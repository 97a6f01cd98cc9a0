//! The provisional hours of `feed`.
//!
//! A domain is new in an hour if it is neither in the ledger filter, which has the domains of earlier
//! days, nor in the delta, which has those that were new in the earlier hours of the same day.

use dpk::ledger::{Delta, Filter};
use dpk::record::FeedFlags;
use dpk::store::Store;
use dpk::{Dataset, Result};

use super::history::for_each_row;
use super::judge::Judge;
use crate::WrittenPack;
use crate::jobs::compaction::built::BuiltPacks;
use crate::jobs::compaction::context::Context;
use crate::portable::plan::Node;

/// Builds the planned `hour`, and adds its new domains to `delta`.
pub(crate) fn build_hour(
    context: &Context<'_, impl Store>,
    built: &BuiltPacks,
    hour: &Node,
    filter: &Filter,
    delta: &mut Delta,
) -> Result<WrittenPack> {
    let mut judge = Judge::new(context, built, hour, FeedFlags::PROVISIONAL)?;
    let mut writer = context.pack_writer(Dataset::Feed);
    let inputs = context.open(&built.entries_of(hour.inputs()))?;
    for_each_row(inputs, |row| {
        let is_new = !filter.contains(row.key()) && delta.insert(row.key());
        if is_new {
            judge.write_feed_row(row, &mut writer)?;
        }
        Ok(())
    })?;
    writer.finish()
}

/// Adds the domains of `hour`, which is stored already, to `delta`.
pub(crate) fn add_to_delta(
    context: &Context<'_, impl Store>,
    built: &BuiltPacks,
    hour: &Node,
    delta: &mut Delta,
) -> Result<()> {
    let packs = context.open(&built.entries_of([hour]))?;
    for_each_row(packs, |row| {
        delta.insert(row.key());
        Ok(())
    })
}
