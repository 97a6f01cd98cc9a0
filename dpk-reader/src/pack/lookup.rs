//! Lookups by key.

use alloc::vec;
use alloc::vec::Vec;
use core::cmp::Ordering;
use core::convert::Infallible;
use core::ops::ControlFlow;
use core::slice;

use dpk::Result;
use dpk::pack::{Block, BlockEntry};
use dpk::record::{Record, Row};

use super::{Pack, PackSource, run_len};
use crate::join;

/// Keys that may be in one page or block, each with its place in the caller's list.
type Wanted<'a> = &'a [(&'a [u8], usize)];

impl<P: PackSource> Pack<P> {
    /// The record of `key`, if the pack has one. It reads at most one page and one block.
    ///
    /// # Errors
    ///
    /// [`Pack`](dpk::ErrorKind::Pack) if either is damaged, [`Limit`](dpk::ErrorKind::Limit), and
    /// whatever the source fails with.
    pub async fn get(&self, key: impl AsRef<[u8]>) -> Result<Option<Record>> {
        let key = key.as_ref();
        let Some(page) = self.page_for(key) else { return Ok(None) };
        let page = self.page(page).await?;
        let Some(entry) = page.entry_for(key) else { return Ok(None) };
        let block = match self.cached_block(entry) {
            Some(block) => block,
            None => self.decode_block(entry, &self.read_run(slice::from_ref(entry)).await?[0])?,
        };
        find(&block, key)
    }

    /// The record of each of `keys`, in their order.
    ///
    /// Each page and block is read once, adjacent blocks share a request, and requests run side by
    /// side: two round trips for a batch that [`concurrency`](crate::Options::concurrency) covers.
    ///
    /// # Errors
    ///
    /// As [`get`](Self::get).
    pub async fn get_many(&self, keys: &[impl AsRef<[u8]>]) -> Result<Vec<Option<Record>>> {
        let concurrency = self.options().concurrency;
        let mut wanted: Vec<(&[u8], usize)> = keys.iter().map(AsRef::as_ref).zip(0..).collect();
        wanted.retain(|&(key, _)| self.page_for(key).is_some());
        wanted.sort_unstable();

        let by_page = wanted.chunk_by(|a, b| self.page_for(a.0) == self.page_for(b.0));
        let located =
            join::in_order(by_page.map(|keys| self.locate(keys)).collect(), concurrency).await?;

        let mut records = vec![None; keys.len()];
        let mut entries = Vec::new();
        let mut groups = Vec::new();
        for (entry, keys) in located.into_iter().flatten() {
            if let Some(block) = self.cached_block(&entry) {
                for &(key, place) in keys {
                    records[place] = find(&block, key)?;
                }
            } else {
                entries.push(entry);
                groups.push(keys);
            }
        }

        let mut entries = &entries[..];
        let mut groups = &groups[..];
        let mut runs = Vec::new();
        while !entries.is_empty() {
            let len = run_len(entries, self.options().max_request_bytes);
            runs.push(self.search_run(&entries[..len], &groups[..len]));
            (entries, groups) = (&entries[len..], &groups[len..]);
        }
        for (place, record) in join::in_order(runs, concurrency).await?.into_iter().flatten() {
            records[place] = Some(record);
        }
        Ok(records)
    }

    fn page_for(&self, key: &[u8]) -> Option<u32> {
        let (_, max) = self.head().key_bounds()?;
        self.head().page_for(key).filter(|&page| page + 1 < self.head().pages() || key <= max)
    }

    /// Splits the sorted keys of one page by block.
    async fn locate<'a>(&self, mut keys: Wanted<'a>) -> Result<Vec<(BlockEntry, Wanted<'a>)>> {
        let page = self.page(self.page_for(keys[0].0).unwrap_or(0)).await?;
        let mut located = Vec::new();
        while let Some(entry) = keys.first().and_then(|(key, _)| page.entry_for(key)) {
            let len =
                keys.partition_point(|&(key, _)| entry.next_key().is_none_or(|next| *key < **next));
            located.push((entry.clone(), &keys[..len]));
            keys = &keys[len..];
        }
        Ok(located)
    }

    async fn search_run(
        &self,
        run: &[BlockEntry],
        groups: &[Wanted<'_>],
    ) -> Result<Vec<(usize, Record)>> {
        let mut found = Vec::new();
        let blocks = self.read_run(run).await?;
        for ((entry, compressed), keys) in run.iter().zip(blocks).zip(groups) {
            if self.options().cache.capacity() == 0 {
                let sifted = sift(entry, &compressed, keys, &mut found);
                sifted.map_err(|error| self.error_in_block(entry.number(), error))?;
                continue;
            }
            let block = self.decode_block(entry, &compressed)?;
            for &(key, place) in *keys {
                found.extend(find(&block, key)?.map(|record| (place, record)));
            }
        }
        Ok(found)
    }
}

/// Finds `keys` in one pass, for a block that will not be kept.
fn sift(
    entry: &BlockEntry,
    compressed: &[u8],
    mut keys: Wanted<'_>,
    found: &mut Vec<(usize, Record)>,
) -> Result<()> {
    let visit = |row: Row<'_>| {
        while let Some((&(key, place), rest)) = keys.split_first() {
            match key.cmp(row.key()) {
                Ordering::Greater => break,
                Ordering::Equal => found.push((place, row.to_record())),
                Ordering::Less => {}
            }
            keys = rest;
        }
        // A fault further on, such as keys out of order, may mean that one was missed.
        ControlFlow::<Infallible>::Continue(())
    };
    entry.open(compressed)?.walk(visit).map(drop)
}

fn find(block: &Block, key: &[u8]) -> Result<Option<Record>> {
    Ok(block.seek(key)?.row().filter(|row| row.key() == key).map(Row::to_record))
}
