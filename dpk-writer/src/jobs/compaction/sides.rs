//! What goes into a tier pack's manifest beside its rows.

use alloc::string::String;
use alloc::vec::Vec;

use dpk::feed::{Facts, Summary};
use dpk::record::{FeedFlags, Record, Row};
use dpk::store::Store;
use dpk::{Bytes, Dataset, Error, ErrorKind, KeyRange, Result, Tier};
use dpk_reader::blocking::wait;
use dpk_reader::pack::Pack;
use dpk_reader::{Cache, Options};

use super::work::Work;
use crate::portable::plan::{Inputs, Node};
use crate::{Sorter, WrittenPack};

#[derive(Default)]
pub(super) struct Sides {
    pub(super) time_copy: Option<WrittenPack>,
    pub(super) files: Vec<(&'static str, Bytes)>,
}

impl<S: Store + Sync> Work<'_, S> {
    pub(super) fn sides(&self, node: &Node, pack: &WrittenPack) -> Result<Sides> {
        let mut sides = Sides::default();
        if let Some(by_time) = node.dataset.time_copy() {
            let has_summary = node.dataset == Dataset::Feed && node.tier >= Tier::Day;
            let mut summary = has_summary.then(Summary::default);
            let copy = self.by_time(by_time, pack, summary.as_mut())?;
            sides.time_copy = (copy.head().records() > 0).then_some(copy);
            let summary = summary.map(|summary| summary.to_bytes(node.span.start().day()));
            // Made-up suffixes could make it any size, and a reader can count without it.
            let summary = summary.filter(|bytes| bytes.len() as u64 <= Summary::MAX_BYTES);
            sides.files.extend(summary.map(|bytes| (Summary::TITLE, bytes)));
        }
        if node.tier <= Tier::Day && self.has_stream(node) {
            sides.files.extend(self.merged_facts(node)?.map(|bytes| (Facts::TITLE, bytes)));
        }
        sides.files.push((Inputs::TITLE, self.inputs_file(node)?));
        Ok(sides)
    }

    pub(super) fn inputs_file(&self, node: &Node) -> Result<Bytes> {
        let dataset = node.inputs().first().map_or(node.dataset, |input| input.dataset);
        Inputs::new(dataset, node.days.clone(), node.is_foreign, self.entries_of(node.inputs()))
            .to_bytes()
    }

    fn by_time(
        &self,
        dataset: Dataset,
        pack: &WrittenPack,
        mut summary: Option<&mut Summary>,
    ) -> Result<WrittenPack> {
        let mut sorter = Sorter::new(dataset, &self.workspace);
        let registry = self.snapshot.registry();
        let take = |row: Row<'_>| {
            let Some(verdict) = row.verdict() else { return Ok(()) };
            if let Some(summary) = &mut summary {
                let key = String::from_utf8_lossy(row.key());
                let suffix = Vec::from_iter(key.rsplit('.').skip(1)).join(".");
                let sources =
                    row.sources().iter().filter_map(|bit| Some(registry.by_bit(bit)?.id()));
                summary.count(&suffix, verdict.flags().contains(FeedFlags::SUSPECT), sources);
            }
            sorter.push(Record::feed(dataset, row.key(), row.flags(), verdict)?.row())
        };
        let options = Options::new().cache(Cache::new(0)).read_ahead_bytes(1 << 20);
        wait(
            wait(Pack::open(pack.to_source(), options))?.scan(KeyRange::all()).try_for_each(take),
        )?;
        let mut writer = self.writer(dataset);
        sorter.try_for_each(|row| writer.push(row))?;
        writer.finish()
    }

    fn merged_facts(&self, node: &Node) -> Result<Option<Bytes>> {
        let mut facts = Facts::default();
        let admits = self.admits(node);
        for input in node.inputs().iter().filter(|input| self.has_stream(input)) {
            facts.merge(&self.facts(input)?, &admits);
        }
        let fits =
            |facts: &Facts| Some(facts.to_bytes()).filter(|it| it.len() as u64 <= Facts::MAX_BYTES);
        let layer = fits(&facts).or_else(|| {
            facts.keep_only_suspect();
            fits(&facts)
        });
        if layer.is_none() && node.tier == Tier::Hour {
            return Err(Error::new(
                ErrorKind::Limit,
                "its old certificates take over 64 MiB to list",
            ));
        }
        Ok(layer.filter(|_| !facts.is_empty()))
    }
}
