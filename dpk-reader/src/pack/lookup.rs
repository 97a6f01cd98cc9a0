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

/// A key of a batch lookup.
#[derive(Clone, Copy)]
struct Wanted<'a> {
    key: &'a [u8],
    /// Where the key stands in the caller's list.
    position: usize,
}

/// The record of the key at this position in the caller's list.
struct Found {
    position: usize,
    record: Record,
}

impl<P: PackSource> Pack<P> {
    /// Returns the record of `key`, if the pack has one. It reads at most one page and one block.
    ///
    /// # Errors
    ///
    /// [`Pack`](dpk::ErrorKind::Pack) if either is damaged, [`Limit`](dpk::ErrorKind::Limit), and
    /// whatever the source fails with.
    pub async fn get(&self, key: impl AsRef<[u8]>) -> Result<Option<Record>> {
        let key = key.as_ref();
        let Some(page_number) = self.page_for(key) else { return Ok(None) };
        let page = self.page(page_number).await?;
        let Some(entry) = page.entry_for(key) else { return Ok(None) };
        let block = match self.cached_block(entry) {
            Some(block) => block,
            None => {
                let compressed = self.read_run(slice::from_ref(entry)).await?;
                self.decode_block(entry, &compressed[0])?
            }
        };
        find(&block, key)
    }

    /// Returns the record of each of `keys`, in the order of the keys.
    ///
    /// Each page and block is read once, adjacent blocks share a request, and requests run at the
    /// same time. A batch that [`concurrency`](crate::Options::concurrency) covers takes two round
    /// trips.
    ///
    /// # Errors
    ///
    /// As [`get`](Self::get).
    pub async fn get_many(&self, keys: &[impl AsRef<[u8]>]) -> Result<Vec<Option<Record>>> {
        let concurrency = self.options().concurrency;
        let mut wanted: Vec<_> = (keys.iter().enumerate())
            .map(|(position, key)| Wanted { key: key.as_ref(), position })
            .collect();
        wanted.retain(|wanted| self.page_for(wanted.key).is_some());
        wanted.sort_unstable_by_key(|wanted| wanted.key);

        // The first round trip reads the pages, to learn which block each key would be in.
        let by_page = wanted.chunk_by(|a, b| self.page_for(a.key) == self.page_for(b.key));
        let page_reads = by_page.map(|keys| self.group_by_block(keys)).collect();
        let by_block = join::in_order(page_reads, concurrency).await?;

        let mut records = vec![None; keys.len()];
        let mut uncached_entries = Vec::new();
        let mut uncached_keys = Vec::new();
        for (entry, keys) in by_block.into_iter().flatten() {
            if let Some(block) = self.cached_block(&entry) {
                for wanted in keys {
                    records[wanted.position] = find(&block, wanted.key)?;
                }
            } else {
                uncached_entries.push(entry);
                uncached_keys.push(keys);
            }
        }

        // The second round trip reads the blocks that are not in the cache.
        let mut searches = Vec::new();
        let mut start = 0;
        while start < uncached_entries.len() {
            let end = start + run_len(&uncached_entries[start..], self.options().max_request_bytes);
            searches
                .push(self.search_run(&uncached_entries[start..end], &uncached_keys[start..end]));
            start = end;
        }
        for found in join::in_order(searches, concurrency).await?.into_iter().flatten() {
            records[found.position] = Some(found.record);
        }
        Ok(records)
    }

    /// Returns the number of the page for `key`, unless the key is outside the pack's bounds.
    fn page_for(&self, key: &[u8]) -> Option<u32> {
        let (_, max_key) = self.head().key_bounds()?;
        let page = self.head().page_for(key)?;
        let is_last_page = page + 1 == self.head().pages();
        (!is_last_page || key <= max_key).then_some(page)
    }

    /// Reads the page that all of the sorted `keys` belong to, and splits them by block.
    async fn group_by_block<'a>(
        &self,
        mut keys: &'a [Wanted<'a>],
    ) -> Result<Vec<(BlockEntry, &'a [Wanted<'a>])>> {
        let page = self.page(self.page_for(keys[0].key).unwrap_or(0)).await?;
        let mut groups = Vec::new();
        while let Some(entry) = keys.first().and_then(|first| page.entry_for(first.key)) {
            let len = match entry.next_key() {
                Some(next_key) => keys.partition_point(|wanted| *wanted.key < **next_key),
                None => keys.len(),
            };
            let (in_block, rest) = keys.split_at(len);
            groups.push((entry.clone(), in_block));
            keys = rest;
        }
        Ok(groups)
    }

    /// Fetches a run of blocks, and looks in each for its own keys.
    async fn search_run(
        &self,
        run: &[BlockEntry],
        keys_by_block: &[&[Wanted<'_>]],
    ) -> Result<Vec<Found>> {
        let mut found = Vec::new();
        let blocks = self.read_run(run).await?;
        for ((entry, compressed), &keys) in run.iter().zip(blocks).zip(keys_by_block) {
            if self.options().cache.capacity() == 0 {
                find_in_one_pass(entry, &compressed, keys, &mut found)
                    .map_err(|error| self.error_in_block(entry.number(), error))?;
                continue;
            }
            let block = self.decode_block(entry, &compressed)?;
            for wanted in keys {
                if let Some(record) = find(&block, wanted.key)? {
                    found.push(Found { position: wanted.position, record });
                }
            }
        }
        Ok(found)
    }
}

/// Finds the sorted `keys` in a block that will not be cached, and so is not worth making seekable.
fn find_in_one_pass(
    entry: &BlockEntry,
    compressed: &[u8],
    mut keys: &[Wanted<'_>],
    found: &mut Vec<Found>,
) -> Result<()> {
    let visit = |row: Row<'_>| {
        while let Some((&Wanted { key, position }, rest)) = keys.split_first() {
            match key.cmp(row.key()) {
                Ordering::Greater => break,
                Ordering::Equal => found.push(Found { position, record: row.to_record() }),
                Ordering::Less => {}
            }
            keys = rest;
        }
        // The walk goes on after the last key. A later fault, such as keys out of order, may mean
        // that one was missed.
        ControlFlow::<Infallible>::Continue(())
    };
    entry.open(compressed)?.walk(visit).map(drop)
}

fn find(block: &Block, key: &[u8]) -> Result<Option<Record>> {
    let cursor = block.seek(key)?;
    Ok(cursor.row().filter(|row| row.key() == key).map(Row::to_record))
}
