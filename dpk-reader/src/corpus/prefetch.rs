//! Fetching ahead for many small ranges, each of which would otherwise wait for round trips of its own.

use alloc::vec::Vec;

use dpk::store::Store;
use dpk::{Dataset, Result};

use super::Corpus;
use crate::answer::Meta;
use crate::join;

/// Twice what a usual block costs the cache, because a range may reach into the next block.
const BYTES_A_RANGE: usize = 192 << 10;
const MAX_RANGES: usize = 256;

impl<S: Store> Corpus<S> {
    /// For how many ranges of `names` the cache can hold a block of every pack. With a request budget
    /// it is none, so that the budget goes to the rows that are needed first.
    pub(crate) fn ranges_to_prefetch(&self) -> usize {
        if self.has_request_budget() {
            return 0;
        }
        let pack_count = self.snapshot().root().entries(Dataset::Names).len().max(1);
        let room = self.options().cache.capacity() / BYTES_A_RANGE / pack_count;
        room.min(MAX_RANGES)
    }

    /// Brings the blocks of `names` in which these keys fall into the cache, all at once.
    pub(crate) async fn prefetch(&self, keys: &[Vec<u8>], meta: &mut Meta) -> Result<()> {
        let packs = self.open_packs_for(Dataset::Names, keys, meta).await?;
        let lookups =
            packs.iter().map(|pack| self.tolerance().tolerate_async(pack.get_many(keys))).collect();
        let outcomes = join::in_order(lookups, self.options().concurrency).await?;
        for (pack, outcome) in packs.iter().zip(outcomes) {
            if let Err(error) = outcome {
                meta.note_missing(pack.source().label(), &error);
            }
        }
        Ok(())
    }
}
