//! What became of many names that were added at once.

use alloc::vec::Vec;

use dpk::Refusal;

/// Only this many refused names are kept, so that a long list of junk does not fill the memory.
const MAX_KEPT_REFUSALS: usize = 100;

/// How many names [`DayBatch::extend`](super::DayBatch::extend) or
/// [`WindowBatch::extend`](super::WindowBatch::extend) took, and which ones it refused.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use = "some of the names may have been refused"]
pub struct Extended<N> {
    added: u64,
    refused: u64,
    first_refusals: Vec<(N, Refusal)>,
}

impl<N> Extended<N> {
    pub(super) fn new() -> Self {
        Self { added: 0, refused: 0, first_refusals: Vec::new() }
    }

    /// How many names were taken. A name that was given twice counts twice.
    pub fn added(&self) -> u64 {
        self.added
    }

    /// How many names were refused.
    pub fn refused(&self) -> u64 {
        self.refused
    }

    /// The first 100 names that were refused, as they were given, each with the reason. To see every
    /// refusal of a longer list, call the batch's `add` for each name instead.
    pub fn first_refusals(&self) -> &[(N, Refusal)] {
        &self.first_refusals
    }

    pub(super) fn count(&mut self, name: N, verdict: Result<(), Refusal>) {
        let Err(refusal) = verdict else {
            self.added += 1;
            return;
        };
        self.refused += 1;
        if self.first_refusals.len() < MAX_KEPT_REFUSALS {
            self.first_refusals.push((name, refusal));
        }
    }
}
