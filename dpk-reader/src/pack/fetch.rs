//! Fetching a pack's index pages and blocks, and keeping them in the cache.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::ops::Range;

use dpk::pack::{Block, BlockEntry, PackLayer, Page};
use dpk::store::Content;
use dpk::{Bytes, Error, PackFault, Result};

use super::{Pack, PackSource};
use crate::options::check_limit;

/// Reads `range`, and checks that the source gave that many bytes. An empty range sends no request.
pub(super) async fn read_exactly(
    source: &impl PackSource,
    layer: PackLayer,
    range: Range<u64>,
) -> Result<Bytes> {
    if range.is_empty() {
        return Ok(Bytes::new());
    }
    let wanted = range.end - range.start;
    let bytes = source.read(layer, range).await.map_err(|error| error.context(layer))?;
    if bytes.len() as u64 != wanted {
        let message = format_args!("{layer}: {} bytes came for a read of {wanted}", bytes.len());
        return Err(Error::new(PackFault::ShortRead, message));
    }
    Ok(bytes)
}

/// Returns the length of the run that starts `entries`: how many of them lie end to end, in either
/// direction, within `max_bytes`. The first block always counts, however large it is.
pub(crate) fn run_len<'a>(
    entries: impl IntoIterator<Item = &'a BlockEntry>,
    max_bytes: u64,
) -> usize {
    let mut len = 0;
    let mut bytes = 0;
    let mut previous: Option<&BlockEntry> = None;
    for entry in entries {
        bytes += entry.bytes().end - entry.bytes().start;
        if let Some(previous) = previous {
            let is_adjacent = previous.adjoins(entry) || entry.adjoins(previous);
            if !is_adjacent || bytes > max_bytes {
                break;
            }
        }
        previous = Some(entry);
        len += 1;
    }
    len
}

impl<P: PackSource> Pack<P> {
    pub(crate) async fn read(&self, layer: PackLayer, range: Range<u64>) -> Result<Bytes> {
        if let (PackLayer::Index, Some(index)) = (layer, &self.index().bytes) {
            return index.read_range(range);
        }
        read_exactly(self.source(), layer, range).await.map_err(|error| self.error_in_pack(error))
    }

    pub(crate) async fn page(&self, number: u32) -> Result<Arc<Page>> {
        if let Some(page) = self.options().cache.page(self.index().id, number) {
            return Ok(page);
        }
        let bytes = self.read(PackLayer::Index, self.page_bytes(number)?).await?;
        self.parse_page(number, &bytes)
    }

    /// Estimates how many pages fit both in `bytes` and in one request. The answer is at least one.
    pub(crate) fn pages_within(&self, bytes: u64) -> u32 {
        let page_bytes = self.head().index_size() / u64::from(self.head().pages().max(1));
        let pages = bytes.min(self.options().max_request_bytes) / page_bytes;
        pages.try_into().unwrap_or(u32::MAX).max(1)
    }

    /// Returns consecutive pages, for which it sends at most one request.
    pub(crate) async fn pages(&self, numbers: Range<u32>) -> Result<Vec<Arc<Page>>> {
        let cached = |number| self.options().cache.page(self.index().id, number);
        if let Some(pages) = numbers.clone().map(cached).collect() {
            return Ok(pages);
        }
        let ranges =
            numbers.clone().map(|number| self.page_bytes(number)).collect::<Result<Vec<_>>>()?;
        let whole_range = ranges[0].start..ranges[ranges.len() - 1].end;
        let mut bytes = self.read(PackLayer::Index, whole_range).await?;
        let mut pages = Vec::with_capacity(ranges.len());
        for (number, range) in numbers.zip(ranges) {
            let page_bytes = bytes.split_to((range.end - range.start) as usize);
            pages.push(self.parse_page(number, &page_bytes)?);
        }
        Ok(pages)
    }

    fn page_bytes(&self, number: u32) -> Result<Range<u64>> {
        let range = self.head().page_bytes(number).unwrap_or_default();
        let limit = self.options().max_index_bytes;
        check_limit(format_args!("index page {number}"), range.end - range.start, limit)
            .map_err(|error| self.error_in_pack(error))?;
        Ok(range)
    }

    fn parse_page(&self, number: u32, bytes: &[u8]) -> Result<Arc<Page>> {
        let page = Arc::new(
            Page::parse(self.head(), number, bytes).map_err(|error| self.error_in_pack(error))?,
        );
        self.options().cache.keep_page(self.index().id, number, &page, bytes.len());
        Ok(page)
    }

    /// Fetches a [run](run_len) in one request, and returns the compressed bytes of each block.
    pub(crate) async fn read_run(&self, run: &[BlockEntry]) -> Result<Vec<Bytes>> {
        let Some((first, last)) = run.first().zip(run.last()) else { return Ok(Vec::new()) };
        for entry in run {
            let len = entry.raw_len() as u64;
            let limit = self.options().max_block_bytes;
            check_limit(format_args!("block {}", entry.number()), len, limit)
                .map_err(|error| self.error_in_pack(error))?;
        }
        // A backward scan lists its blocks from last to first.
        let start = first.bytes().start.min(last.bytes().start);
        let end = first.bytes().end.max(last.bytes().end);
        let bytes = self.read(PackLayer::Part(first.part()), start..end).await?;
        let relative =
            |range: Range<u64>| (range.start - start) as usize..(range.end - start) as usize;
        Ok(run.iter().map(|entry| bytes.slice(relative(entry.bytes()))).collect())
    }

    pub(super) fn cached_block(&self, entry: &BlockEntry) -> Option<Arc<Block>> {
        self.options().cache.block(self.index().id, entry.number())
    }

    /// Decodes and checks a whole block, and keeps it in the cache.
    pub(super) fn decode_block(&self, entry: &BlockEntry, compressed: &[u8]) -> Result<Arc<Block>> {
        let block = entry.open(compressed).and_then(Block::new);
        let block = Arc::new(block.map_err(|error| self.error_in_block(entry.number(), error))?);
        self.options().cache.keep_block(self.index().id, entry.number(), &block);
        Ok(block)
    }
}
