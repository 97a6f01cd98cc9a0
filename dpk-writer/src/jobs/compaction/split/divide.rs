//! Dividing the large packs of a plan into ranges.

use alloc::vec::Vec;

use dpk::root::Entry;
use dpk::store::Store;
use dpk::{Error, ErrorKind, KeyRange, Result};
use dpk_reader::blocking::wait;

use super::divisible::{DivisiblePack, recipe_of};
use super::format::{Range, Split};
use crate::WriteOptions;
use crate::jobs::compaction::context::Context;
use crate::jobs::compaction::key_ranges::divide;
use crate::machinery::live_root::StoredRoot;
use crate::portable::plan::{Plan, Policy};

/// Each range is a job, and a matrix of GitHub Actions can have no more jobs than this.
const MAX_RANGES: u64 = 256;

/// Plans a compaction of `root`, and cuts each pack that reads over `range_bytes` into ranges.
pub(crate) fn divide_plan(
    store: &impl Store,
    root: &StoredRoot,
    policy: &Policy,
    options: &WriteOptions,
    range_bytes: u64,
) -> Result<Split> {
    if !policy.retracted.is_empty() {
        return Err(Error::new(ErrorKind::InvalidArgument, "a retraction cannot be split"));
    }
    let plan = wait(Plan::new(store, &root.snapshot, policy))?;
    let packs = DivisiblePack::all_of(&plan);
    let sizes: Vec<u64> = packs.iter().map(|pack| total_bytes(&pack.entries_read())).collect();
    let range_bytes = range_bytes_within_limit(&sizes, range_bytes);

    // Only indexes are read here, so the context is for building no pack.
    let context = Context::new(store, &root.snapshot, options, [])?;
    let mut ranges = Vec::new();
    for (pack, size) in packs.iter().zip(sizes) {
        let count = range_count(size, range_bytes);
        if count == 0 {
            continue;
        }
        let tag = pack.node.unit().tag()?;
        let recipe = recipe_of(pack.node);
        let inputs = context.open(&pack.entries_read())?;
        for keys in divide(&inputs, &KeyRange::all(), |_| count)? {
            ranges.push(Range::new(tag.clone(), recipe, &keys));
        }
    }
    Ok(Split::new(root.digest, policy, ranges))
}

fn total_bytes(entries: &[Entry]) -> u64 {
    entries.iter().map(Entry::bytes).fold(0, u64::saturating_add)
}

/// The number of ranges for a pack that reads `size` bytes. One that fits in a single range gets none,
/// and is built during the assembly.
fn range_count(size: u64, range_bytes: u64) -> u64 {
    if size > range_bytes { size.div_ceil(range_bytes) } else { 0 }
}

/// Raises `wanted` by an eighth at a time, until packs of these `sizes` have few enough ranges.
fn range_bytes_within_limit(sizes: &[u64], wanted: u64) -> u64 {
    let mut range_bytes = wanted.max(1);
    loop {
        let counts = sizes.iter().map(|&size| range_count(size, range_bytes));
        if counts.fold(0, u64::saturating_add) <= MAX_RANGES {
            return range_bytes;
        }
        range_bytes = range_bytes.saturating_add(range_bytes / 8 + 1);
    }
}
