//! Building a tier pack by merging its inputs.
//!
//! The keys are divided into slices. Each slice is read, merged and checked in memory, several side by
//! side, and the slices are written in order. The written pack is then read back and checked again.

mod check;
mod checksum;
mod fields;

use alloc::vec::Vec;

use dpk::record::RowList;
use dpk::store::Store;
use dpk::{Error, KeyRange, Result};
use dpk_reader::blocking::wait;
use dpk_reader::join::{READS_AT_ONCE, in_order};
use dpk_reader::pack::{Pack, PackSource};

use self::check::MergeChecker;
use self::checksum::{Checksum, check_written_pack};
use super::built::BuiltPacks;
use super::context::Context;
use super::key_filter::KeyFilter;
use super::key_ranges::divide;
use crate::WrittenPack;
use crate::portable::plan::Node;
use crate::portable::threads;

/// A slice has about this many input records. They take about 12 MiB, and are enough that the blocks
/// which two slices both have to read are a small share.
const SLICE_RECORDS: u64 = 1 << 18;
/// The keys are first divided into sections of this many records, and each of those into slices, so that
/// the index of a vast pack is read a part at a time.
const SECTION_RECORDS: u64 = 32 * SLICE_RECORDS;

/// Merges the records that the inputs of `node` have in `range`, and checks the result against them.
pub(super) fn merge_inputs(
    context: &Context<'_, impl Store + Sync>,
    built: &BuiltPacks,
    node: &Node,
    range: &KeyRange,
) -> Result<WrittenPack> {
    let inputs = context.open(&built.entries_of(node.inputs()))?;
    let key_filter = KeyFilter::new(context, built, node);
    let thread_count = context.workspace.thread_count().get().min(context.workspace.max_slices());
    let mut mergers: Vec<SliceMerger> = (0..thread_count).map(|_| SliceMerger::default()).collect();

    let mut writer = context.pack_writer(node.dataset);
    let mut checksum = Checksum::default();
    for section in divide(&inputs, range, |records| records.div_ceil(SECTION_RECORDS))? {
        let slices = divide(&inputs, &section, |records| records.div_ceil(SLICE_RECORDS))?;
        for batch in slices.chunks(thread_count) {
            let slice_checksums =
                threads::map(mergers.iter_mut().zip(batch), |(merger, slice)| {
                    merger.read(&inputs, slice, &key_filter)?;
                    merger.merge()?;
                    merger.check()
                })?;
            for (merger, slice_checksum) in mergers.iter().zip(slice_checksums) {
                merger.output.iter().try_for_each(|row| writer.push(row))?;
                checksum.combine(slice_checksum);
            }
        }
    }
    let pack = writer.finish()?;
    check_written_pack(&pack, checksum, thread_count)?;
    Ok(pack)
}

/// One thread's buffers, which it fills again for each slice.
#[derive(Default)]
struct SliceMerger {
    /// The rows that each input has in the slice.
    inputs: Vec<RowList>,
    output: RowList,
    /// For each row of each input, the index of the output row that it went into.
    destinations: Vec<Vec<u32>>,
    checker: MergeChecker,
}

impl SliceMerger {
    fn read(
        &mut self,
        packs: &[Pack<impl PackSource>],
        slice: &KeyRange,
        key_filter: &KeyFilter<'_>,
    ) -> Result<()> {
        self.inputs.resize_with(packs.len(), RowList::default);
        let mut reads = Vec::with_capacity(packs.len());
        for (pack, rows) in packs.iter().zip(&mut self.inputs) {
            rows.clear();
            reads.push(pack.scan(slice.clone()).try_for_each(move |row| {
                if key_filter.allows(row.key()) {
                    rows.push(row);
                }
                Ok::<_, Error>(())
            }));
        }
        wait(in_order(reads, READS_AT_ONCE))?;
        Ok(())
    }

    fn merge(&mut self) -> Result<()> {
        self.output.clear();
        self.destinations.resize_with(self.inputs.len(), Vec::new);
        self.destinations.iter_mut().for_each(Vec::clear);
        self.output.merge(&self.inputs, |input, output_row| {
            self.destinations[input].push(output_row as u32);
        })
    }

    /// Checks the output against the inputs, and returns its checksum.
    fn check(&mut self) -> Result<Checksum> {
        self.checker.check(&self.output, &self.inputs, &self.destinations)
    }
}
