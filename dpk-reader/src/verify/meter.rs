//! Counting the bytes that a run has checked.

use dpk::pack::PackLayer;

use crate::pack::PackSource;
use crate::{Progress, Stage};

pub(super) struct ProgressMeter<'a> {
    on_progress: &'a (dyn Fn(Progress) + Sync),
    done: u64,
    total: u64,
}

impl<'a> ProgressMeter<'a> {
    pub(super) fn new<P: PackSource>(
        on_progress: &'a (dyn Fn(Progress) + Sync),
        pack: &P,
        time_copy: Option<&P>,
    ) -> Self {
        let total = bytes_of(pack).saturating_add(time_copy.map_or(0, bytes_of));
        Self { on_progress, done: 0, total }
    }

    pub(super) fn advance(&mut self, bytes: u64) {
        self.done = self.done.saturating_add(bytes).min(self.total);
        (self.on_progress)(Progress::new(Stage::Verifying, self.done, self.total));
    }

    /// Reports that all is done. Only the blocks were counted on the way, and not the part headers
    /// and the index.
    pub(super) fn finish(mut self) {
        self.advance(self.total);
    }
}

fn bytes_of(pack: &impl PackSource) -> u64 {
    let parts = (0..=u16::MAX).map_while(|number| pack.size(PackLayer::Part(number)));
    parts.chain(pack.size(PackLayer::Index)).fold(0, u64::saturating_add)
}
