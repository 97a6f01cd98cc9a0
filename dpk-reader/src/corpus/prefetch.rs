//! Many small ranges, each of which would otherwise wait for round trips of its own.

use alloc::vec::Vec;

use dpk::store::Store;
use dpk::{Dataset, Result};

use super::{Corpus, Handle};
use crate::answer::Meta;
use crate::join;

/// What a usual block costs the cache, twice over: a range may reach into the next.
const BYTES_A_RANGE: usize = 192 << 10;
const MAX_RANGES: usize = 256;

impl<S: Store> Corpus<S> {
    /// For how many ranges of `names` the cache can hold a block of every pack. A request budget
    /// goes to the rows that are needed first, and so leaves none.
    pub(super) fn ranges_to_prefetch(&self) -> usize {
        let packs = self.snapshot().root().entries(Dataset::Names).len().max(1);
        let room = self.handle.options.cache.capacity() / BYTES_A_RANGE / packs;
        if self.handle.store.has_budget() { 0 } else { room.min(MAX_RANGES) }
    }

    /// Brings the blocks of `names` in which these keys fall into the cache, all at once.
    pub(super) async fn prefetch(&self, keys: &[Vec<u8>], meta: &mut Meta) -> Result<()> {
        let Handle { options, tolerance, .. } = &self.handle;
        let packs = self.packs_for(Dataset::Names, keys, meta).await?;
        let lookups =
            packs.iter().map(|pack| tolerance.tolerate_async(pack.get_many(keys))).collect();
        for (pack, found) in packs.iter().zip(join::in_order(lookups, options.concurrency).await?) {
            meta.unless_lost(pack.source().label(), found);
        }
        Ok(())
    }
}
