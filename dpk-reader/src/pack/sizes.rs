//! How a pack's records are spread over its keys, from the index alone.

use alloc::vec::Vec;

use dpk::{KeyRange, Result};

use super::{Pack, PackSource};

/// A range of more pages is measured well enough by its pages.
const MAX_PAGES_READ: usize = 64;

impl<P: PackSource> Pack<P> {
    /// Ascending keys of `range`, each with about how many records lie from it to the next. They show
    /// where work on the pack can be split evenly.
    ///
    /// # Errors
    ///
    /// As [`get`](Self::get).
    #[doc(hidden)]
    pub async fn landmarks(&self, range: &KeyRange) -> Result<Vec<(Vec<u8>, u64)>> {
        let head = self.head();
        let pages = self.head().pages_of(range);
        let mark = |key: &[u8], records| range.contains(key).then(|| (key.into(), records));
        if !(1..=MAX_PAGES_READ).contains(&pages.len()) {
            let records = head.records() / u64::from(head.pages().max(1));
            return Ok(head.page_keys().filter_map(|key| mark(key, records)).collect());
        }
        let pages = self.pages(pages).await?;
        let blocks = pages.iter().flat_map(|page| page.entries());
        Ok(blocks.filter_map(|block| mark(block.first_key(), block.records().into())).collect())
    }

    /// How many blocks a scan of `range` reads. Finding out takes two pages at most.
    pub(crate) async fn blocks_in(&self, range: &KeyRange) -> Result<usize> {
        let pages = self.head().pages_of(range);
        if pages.is_empty() {
            return Ok(0);
        }
        let low = self.page(pages.start).await?;
        let high = self.page(pages.end - 1).await?;
        let first = low.entry_for(range.start()).or(low.entries().first());
        let last = high.entries().iter().rfind(|entry| !range.ends_before(entry.first_key()));
        let count =
            first.zip(last).map(|(first, last)| (last.number() + 1).saturating_sub(first.number()));
        Ok(count.unwrap_or(0) as usize)
    }
}
