//! The merge of a tier pack. Its keys are cut into slices, which are merged and checked in memory, side
//! by side, and written in order.

use alloc::vec::Vec;

use dpk::record::RowList;
use dpk::store::Store;
use dpk::{Error, KeyRange, Result};
use dpk_reader::blocking::wait;
use dpk_reader::pack::{Pack, PackSource};

use super::check::{self, Check, Checksum};
use super::cuts::cut;
use super::threads;
use super::work::Work;
use crate::WrittenPack;
use crate::portable::plan::{Node, in_order};

/// About 12 MiB of inputs, and enough that the blocks at a slice's edges are few among its own.
const SLICE_RECORDS: u64 = 1 << 18;
/// So that the index of a vast pack is read a part at a time.
const SECTION_RECORDS: u64 = 32 * SLICE_RECORDS;

/// One thread's buffers, which it fills again for each slice.
#[derive(Default)]
struct Slice {
    inputs: Vec<RowList>,
    output: RowList,
    /// For each input, the output row that each of its rows went into.
    trails: Vec<Vec<u32>>,
    check: Check,
}

impl<S: Store + Sync> Work<'_, S> {
    /// The keys `range` of a planned merge, checked against its inputs.
    pub(super) fn merge(&self, node: &Node, range: &KeyRange) -> Result<WrittenPack> {
        let packs = self.open(&self.entries_of(node.inputs()), 1)?;
        let admits = self.admits(node);
        let mut writer = self.writer(node.dataset);
        let mut checked = Checksum::default();
        let threads = self.workspace.thread_count().get().min(self.workspace.max_slices());
        let mut slices = Vec::from_iter((0..threads).map(|_| Slice::default()));

        for section in cut(&packs, range, |records| records.div_ceil(SECTION_RECORDS))? {
            for ranges in
                cut(&packs, &section, |records| records.div_ceil(SLICE_RECORDS))?.chunks(threads)
            {
                let sums = threads::each(slices.iter_mut().zip(ranges), |(slice, range)| {
                    slice.read(&packs, range, &admits)?;
                    slice.merge()?;
                    slice.check.against_inputs(&slice.output, &slice.inputs, &slice.trails)
                })?;
                for (slice, sum) in slices.iter().zip(sums) {
                    slice.output.iter().try_for_each(|row| writer.push(row))?;
                    checked.join(sum);
                }
            }
        }
        let pack = writer.finish()?;
        check::as_written(&pack, checked, threads).map(|()| pack)
    }
}

impl Slice {
    fn read(
        &mut self,
        packs: &[Pack<impl PackSource>],
        range: &KeyRange,
        admits: &impl Fn(&[u8]) -> bool,
    ) -> Result<()> {
        self.inputs.resize_with(packs.len(), RowList::default);
        let reads = packs.iter().zip(&mut self.inputs).map(|(pack, rows)| {
            rows.clear();
            pack.scan(range.clone()).try_for_each(move |row| {
                if admits(row.key()) {
                    rows.push(row);
                }
                Ok::<_, Error>(())
            })
        });
        wait(in_order(reads.collect())).map(drop)
    }

    fn merge(&mut self) -> Result<()> {
        self.output.clear();
        self.trails.resize_with(self.inputs.len(), Vec::new);
        self.trails.iter_mut().for_each(Vec::clear);
        self.output.merge(&self.inputs, |input, row| self.trails[input].push(row as u32))
    }
}
