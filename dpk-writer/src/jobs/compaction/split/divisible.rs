//! Which packs of a plan can be built in ranges.

use alloc::format;
use alloc::vec::Vec;
use core::slice;

use dpk::root::Entry;
use dpk::store::Store;
use dpk::{KeyRange, Result, Sha256};

use crate::WrittenPack;
use crate::jobs::compaction::built::BuiltPacks;
use crate::jobs::compaction::context::Context;
use crate::jobs::compaction::feed::history::packs_before;
use crate::jobs::compaction::feed::join::join_days;
use crate::jobs::compaction::merge::merge_inputs;
use crate::portable::plan::{Node, Plan, Task};

/// A planned pack that can be built from stored packs alone, without waiting for another step.
///
/// That holds for a merge of a ledger and for a join, whose planned inputs are only merges of stored
/// packs. It does not hold for the merge of a feed, whose days have to be joined first.
pub(super) struct DivisiblePack<'a> {
    pub(super) node: &'a Node,
    /// For a day of a feed, the ledger that it is joined with.
    ledger: Option<&'a [Node]>,
}

impl<'a> DivisiblePack<'a> {
    /// Returns all such packs of `plan`, in order.
    pub(super) fn all_of(plan: &'a Plan) -> Vec<Self> {
        let mut packs = Vec::new();
        for task in &plan.tasks {
            match task {
                Task::Merge(node) if node.dataset.ledger().is_none() => {
                    packs.push(Self { node, ledger: None });
                }
                Task::Join(join) => {
                    let ledger = Some(join.ledger.as_slice());
                    packs.extend(join.days.iter().map(|node| Self { node, ledger }));
                }
                Task::Merge(_) | Task::Filter(_) => {}
            }
        }
        packs
    }

    /// The stored packs that building it reads.
    pub(super) fn entries_read(&self) -> Vec<Entry> {
        let nothing_built = BuiltPacks::default();
        let mut entries = nothing_built.entries_of(self.node.inputs());
        if let Some(ledger) = self.ledger {
            entries.extend(packs_before(&nothing_built, ledger, self.node.span.start()));
        }
        entries
    }

    /// Builds the rows that it has in `keys`.
    pub(super) fn build_range(
        &self,
        context: &Context<'_, impl Store + Sync>,
        keys: &KeyRange,
    ) -> Result<WrittenPack> {
        let nothing_built = BuiltPacks::default();
        match self.ledger {
            Some(ledger) => {
                let one_day = slice::from_ref(self.node);
                Ok(join_days(context, &nothing_built, one_day, ledger, keys)?.remove(0))
            }
            None => merge_inputs(context, &nothing_built, self.node, keys),
        }
    }
}

/// A hash of all that the rows of `node` depend on. A later plan knows the same pack by it.
pub(super) fn recipe_of(node: &Node) -> Sha256 {
    let mut text = format!("{} {}", node.unit(), node.psl);
    for (day, contents) in &node.days {
        text += &format!(" {day} {}", contents.stamp);
    }
    Sha256::of(text.as_bytes())
}
