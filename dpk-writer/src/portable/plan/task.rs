//! The steps of a plan, grouped the way a compaction carries them out.

use alloc::vec::Vec;
use core::slice;

use dpk::Sha256;

use super::node::Node;

/// One or more steps that are done in a single pass over their inputs.
#[derive(Debug)]
pub(crate) enum Task {
    /// Builds this pack by merging its inputs.
    Merge(Node),
    Join(JoinTask),
    Filter(FilterTask),
}

/// Builds days of a feed by joining them with all earlier data of their ledger.
#[derive(Debug)]
pub(crate) struct JoinTask {
    /// The days to build. They are of one month, and no other day between them has data.
    pub(crate) days: Vec<Node>,
    /// All packs of the ledger, as they will be after its merges.
    pub(crate) ledger: Vec<Node>,
}

/// Builds provisional hours of one day of `feed`, by testing their domains against the ledger filter.
#[derive(Debug)]
pub(crate) struct FilterTask {
    /// The hours to build.
    pub(crate) hours: Vec<Node>,
    /// The hours of the same day that come before them and are still valid.
    pub(crate) earlier_hours: Vec<Node>,
    /// All packs of `domains`, as they will be after its merges.
    pub(crate) ledger: Vec<Node>,
    /// The stamp of everything that was seen before this day.
    pub(crate) history_stamp: Sha256,
}

impl Task {
    /// The packs that the task builds. There is at least one.
    pub(crate) fn outputs(&self) -> &[Node] {
        match self {
            Self::Merge(pack) => slice::from_ref(pack),
            Self::Join(join) => &join.days,
            Self::Filter(filter) => &filter.hours,
        }
    }

    /// Every pack that the task may read.
    pub(crate) fn packs_read(&self) -> Vec<&Node> {
        let mut packs: Vec<&Node> = self.outputs().iter().flat_map(Node::inputs).collect();
        match self {
            Self::Merge(_) => {}
            Self::Join(join) => packs.extend(&join.ledger),
            Self::Filter(filter) => {
                packs.extend(&filter.ledger);
                packs.extend(&filter.earlier_hours);
            }
        }
        packs
    }
}
