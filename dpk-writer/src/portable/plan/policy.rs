//! The caller's choices for a plan.

use alloc::vec::Vec;

use dpk::source::SourceId;
use dpk::{Day, Timestamp};

use super::node::Node;
use super::step::Unit;

/// The choices that decide a [`Plan`](super::Plan).
#[derive(Clone, Debug)]
#[must_use]
pub struct Policy {
    pub(crate) now: Timestamp,
    pub(crate) new_names: bool,
    pub(crate) retracted: Vec<(SourceId, Day)>,
    /// The tier packs that could not be read, and so have to be built again.
    pub(crate) damaged: Vec<Unit>,
}

impl Policy {
    /// Returns the policy that builds everything that is due at `now`.
    pub fn at(now: Timestamp) -> Self {
        Self { now, new_names: true, retracted: Vec::new(), damaged: Vec::new() }
    }

    /// Sets whether to build the feed `new-name`, whose join reads all names ever seen.
    ///
    /// If that feed is not built, its outdated days are taken out, and readers report them as unbuilt.
    pub fn new_names(self, new_names: bool) -> Self {
        Self { new_names, ..self }
    }

    /// Takes out everything that `source` gave for `day`.
    pub fn retract(mut self, source: SourceId, day: Day) -> Self {
        self.retracted.push((source, day));
        self
    }

    /// Whether `pack` is damaged, or has a damaged pack somewhere among its inputs.
    pub(super) fn has_damage_in(&self, pack: &Node) -> bool {
        self.damaged.iter().any(|damaged| {
            damaged.dataset == pack.dataset
                && damaged.tier <= pack.tier
                && pack.span.covers(damaged.span)
        })
    }
}
