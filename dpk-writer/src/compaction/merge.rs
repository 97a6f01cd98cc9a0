use dpk::store::Store;
use dpk::{KeyRange, Result};
use dpk_reader::blocking::wait;
use dpk_reader::pack::MergedScan;

use super::check;
use super::work::Work;
use crate::WrittenPack;
use crate::plan::Node;

impl<S: Store + Sync> Work<'_, S> {
    /// The keys `range` of a planned merge, checked against its inputs.
    pub(super) fn merge(&self, node: &Node, range: &KeyRange) -> Result<WrittenPack> {
        let (entries, admits) = (self.entries_of(node.inputs()), self.admits(node));
        let mut rows = MergedScan::new(self.open(&entries, 1)?, range.clone());
        let mut writer = self.writer(node.dataset);
        wait(async {
            while let Some(row) = rows.next().await? {
                if admits(row.key()) {
                    writer.push(row)?;
                }
            }
            Ok::<_, dpk::Error>(())
        })?;
        let pack = writer.finish()?;

        let threads = self.workspace.thread_count().get();
        let inputs = self.open(&entries, threads * entries.len().max(1))?;
        check::against_inputs(&pack, &inputs, range, &admits, threads).map(|()| pack)
    }
}
