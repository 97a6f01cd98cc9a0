//! The time copy of a pack of a feed, which has the same rows in the order of their times.

use alloc::string::String;
use alloc::vec::Vec;

use dpk::feed::Summary;
use dpk::record::{FeedFlags, Record, Row, Verdict};
use dpk::source::Registry;
use dpk::store::Store;
use dpk::{Dataset, KeyRange, Result};
use dpk_reader::blocking::wait;
use dpk_reader::pack::Pack;
use dpk_reader::{Cache, Options};

use crate::jobs::compaction::context::Context;
use crate::{Sorter, WrittenPack};

/// Sorts the rows of `pack` into a pack of `dataset`, which is a time copy.
///
/// If there is a `summary`, the rows are counted into it on the way, which saves reading them again.
pub(super) fn build_time_copy(
    context: &Context<'_, impl Store>,
    dataset: Dataset,
    pack: &WrittenPack,
    mut summary: Option<&mut Summary>,
) -> Result<WrittenPack> {
    let registry = context.registry();
    let options = Options::new().cache(Cache::new(0)).read_ahead_bytes(1 << 20);
    let pack = wait(Pack::open(pack.to_source(), options))?;

    let mut sorter = Sorter::new(dataset, &context.workspace);
    wait(pack.scan(KeyRange::all()).try_for_each(|row| {
        let Some(verdict) = row.verdict() else { return Ok(()) };
        if let Some(summary) = &mut summary {
            count_row(summary, row, verdict, registry);
        }
        // A record of a time copy has its time in front of its key.
        let record = Record::feed(dataset, row.key(), row.flags(), verdict)?;
        sorter.push(record.row())
    }))?;

    let mut writer = context.pack_writer(dataset);
    sorter.try_for_each(|row| writer.push(row))?;
    writer.finish()
}

fn count_row(summary: &mut Summary, row: Row<'_>, verdict: Verdict, registry: &Registry) {
    // The key of a domain has its labels reversed, so its suffix is all of them but the last.
    let key = String::from_utf8_lossy(row.key());
    let suffix_labels: Vec<&str> = key.rsplit('.').skip(1).collect();
    let is_suspect = verdict.flags().contains(FeedFlags::SUSPECT);
    let sources = row.sources().iter().filter_map(|bit| registry.by_bit(bit));
    summary.count(&suffix_labels.join("."), is_suspect, sources.map(|source| source.id()));
}
