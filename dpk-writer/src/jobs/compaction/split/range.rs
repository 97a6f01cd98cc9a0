//! Building one range of a split.

use dpk::pack::Compression;
use dpk::store::{Store, WritableStore};
use dpk::{ErrorKind, Result};
use dpk_reader::blocking::wait;

use super::divisible::{DivisiblePack, recipe_of};
use super::format::{Range, Split, invalid_split};
use super::scratch;
use crate::WriteOptions;
use crate::jobs::compaction::context::Context;
use crate::machinery::live_root::StoredRoot;
use crate::portable::plan::Plan;

/// Builds the range of `split` with this `number` into `scratch`, unless it is there already and sound.
/// Returns the number of its records.
pub(crate) fn run_range(
    store: &(impl Store + Sync),
    options: &WriteOptions,
    split: &Split,
    number: usize,
    scratch: &impl WritableStore,
) -> Result<u64> {
    split.validate()?;
    let Some(range) = split.ranges.get(number) else {
        let count = split.ranges();
        let cause =
            format_args!("the plan has {count} ranges, counted from 0, and no range {number}");
        return Err(invalid_split(cause));
    };
    let was_damaged = match stored_records(scratch, range) {
        Ok(records) => return Ok(records),
        Err(error) => error.kind() != ErrorKind::NotFound,
    };

    // Planning on the same root under the same policy gives the plan that was divided.
    let Some(root) = StoredRoot::read(store, split.root)? else {
        return Err(invalid_split(format_args!("the store lacks the plan's root, {}", split.root)));
    };
    let plan = wait(Plan::new(store, &root.snapshot, &split.policy()))?;
    let packs = DivisiblePack::all_of(&plan);
    let Some(pack) = packs.iter().find(|pack| recipe_of(pack.node) == range.recipe) else {
        return Err(invalid_split(format_args!("the plan's root gives no such {}", range.pack)));
    };

    // The range is only read once, by the assembly, which compresses its rows again.
    let options = options.clone().compression(Compression::Fast);
    let context = Context::new(store, &root.snapshot, &options, [pack.node])?;
    let rows = pack.build_range(&context, &range.keys())?;
    scratch::put(scratch, range, &rows, pack.node.span.end())?;

    // A store may keep a damaged blob when it is given the sound one.
    if was_damaged {
        let advice = "the store keeps a damaged copy of the range, so use another scratch store";
        stored_records(scratch, range).map_err(|error| error.context(advice))?;
    }
    Ok(rows.head().records())
}

/// Verifies the stored rows of `range`, and returns their number.
fn stored_records(scratch: &impl Store, range: &Range) -> Result<u64> {
    let manifest = scratch::read_manifest(scratch, range)?;
    let pack = scratch::open_verified(scratch, range, &manifest)?;
    Ok(pack.head().records())
}
