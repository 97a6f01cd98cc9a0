//! Rows laid end to end in a buffer, and a sort of them that moves only handles.

use alloc::vec;
use alloc::vec::Vec;
use core::hint::black_box;
use core::iter;
use core::ops::Range;

use dpk::record::{KeyFlags, Row};
use dpk::{Dataset, Result};

/// Each row starts with a header, which is little-endian: two bytes of key length, one byte of flags,
/// and three bytes of body length. The key and the body follow.
const HEADER_BYTES: usize = 6;
/// The number of key bytes that fit in a [`Handle`].
const WINDOW_BYTES: usize = 11;
/// Rows are copied and loaded in fixed lengths, so this many bytes must follow the last row of a buffer.
pub(super) const PADDING_BYTES: usize = 64;
/// The number of rows that are brought into the cache together.
const PREFETCH_ROWS: usize = 64;

/// A buffer of rows that were added by [`Rows::append`].
#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    bytes: &'a [u8],
}

/// The fields of one row in a buffer.
struct RawRow<'a> {
    key: &'a [u8],
    flags: KeyFlags,
    body: &'a [u8],
}

/// Refers to a row, and holds a window of its key.
///
/// | Bits | Content |
/// | --- | --- |
/// | 127 to 40 | Eleven bytes of the key, padded with zeros |
/// | 39 to 32 | How many bytes the key has from the start of that window, capped at twelve |
/// | 31 to 0 | The offset of the row |
///
/// Handles compare as their keys do as far as the window goes. So the sort moves and compares integers,
/// and goes back to a row only to load its next window.
#[derive(Clone, Copy, Debug)]
pub(super) struct Handle(u128);

impl Handle {
    #[inline]
    fn offset(self) -> usize {
        self.0 as u32 as usize
    }

    /// The handle without its offset, which is what it is sorted by.
    #[inline]
    fn window(self) -> u128 {
        self.0 & !u128::from(u32::MAX)
    }

    /// Whether the key has more bytes after the window.
    #[inline]
    fn key_continues(self) -> bool {
        usize::from((self.0 >> 32) as u8) > WINDOW_BYTES
    }
}

impl<'a> Rows<'a> {
    #[inline]
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes }
    }

    /// Adds `row`, whose body must be under 16 MiB, to `out`.
    #[inline]
    pub(super) fn append(row: Row<'_>, out: &mut Vec<u8>) {
        let key = row.key();
        let body = row.body();
        let flags = u64::from(row.flags().bits());
        let header = key.len() as u64 | (flags << 16) | ((body.len() as u64) << 24);
        out.extend_from_slice(&header.to_le_bytes()[..HEADER_BYTES]);
        out.extend_from_slice(key);
        out.extend_from_slice(body);
    }

    /// Returns a handle for each row in the bytes `page` of the buffer.
    pub(super) fn handles(self, mut page: Range<usize>) -> impl Iterator<Item = Handle> {
        iter::from_fn(move || {
            if page.is_empty() {
                return None;
            }
            let handle = self.handle(page.start, 0);
            let row = self.raw_row(handle);
            page.start += HEADER_BYTES + row.key.len() + row.body.len();
            Some(handle)
        })
    }

    /// Sorts `handles` by their first window, then each group that ties by its next window, and so on.
    pub(super) fn sort(self, handles: &mut [Handle]) {
        // Each group is paired with the offset of its window in the keys.
        let mut unsorted_groups = vec![(handles, 0)];
        while let Some((group, depth)) = unsorted_groups.pop() {
            group.sort_unstable_by_key(|handle| handle.window());
            let next_depth = depth + WINDOW_BYTES;
            for tie in group.chunk_by_mut(|a, b| a.window() == b.window()) {
                if tie.len() > 1 && tie[0].key_continues() {
                    for handle in tie.iter_mut() {
                        *handle = self.handle(handle.offset(), next_depth);
                    }
                    unsorted_groups.push((tie, next_depth));
                }
            }
        }
    }

    /// Calls `visit` with the merged row of each key, given handles in key order.
    pub(super) fn try_for_each(
        self,
        dataset: Dataset,
        sorted: &[Handle],
        mut visit: impl FnMut(Row<'_>) -> Result<()>,
    ) -> Result<()> {
        let batches = sorted.chunks(PREFETCH_ROWS).inspect(|batch| self.prefetch(batch));
        let mut handles = batches.flatten().peekable();
        let mut previous: Option<Row<'_>> = None;
        while let Some(&handle) = handles.next() {
            let RawRow { key, flags, body } = self.raw_row(handle);
            // Neighbours mostly have the same body, which then need not be validated again.
            let row = match previous {
                Some(previous) if previous.body().iter().eq(body) => {
                    previous.with_key(key, flags)?
                }
                _ => Row::new(dataset, key, flags, body)?,
            };
            previous = Some(row);

            // Equal keys end in equal windows, which spares most rows the comparison of whole keys.
            let has_same_key =
                |next: &&Handle| next.window() == handle.window() && self.key(**next) == key;
            let mut merged = None;
            while let Some(&repeat) = handles.next_if(has_same_key) {
                let repeat = self.raw_row(repeat);
                let repeat = Row::new(dataset, key, repeat.flags, repeat.body)?;
                merged.get_or_insert_with(|| row.to_record()).merge(repeat)?;
            }
            visit(merged.as_ref().map_or(row, |merged| merged.row()))?;
        }
        Ok(())
    }

    /// Brings rows into the cache by reading two bytes of each. Read together like this, their cache
    /// misses overlap instead of coming one by one.
    fn prefetch(self, handles: &[Handle]) {
        let mut touched = 0;
        for handle in handles {
            let start = handle.offset();
            touched ^= self.bytes[start] ^ self.bytes[start + PADDING_BYTES - 1];
        }
        black_box(touched);
    }

    #[inline]
    pub(super) fn key(self, handle: Handle) -> &'a [u8] {
        self.raw_row(handle).key
    }

    /// The handle of the row at `offset`, with the window that starts `depth` bytes into its key.
    #[inline]
    fn handle(self, offset: usize, depth: usize) -> Handle {
        let row = &self.bytes[offset..];
        let bytes_left = usize::from(u16::from_le_bytes([row[0], row[1]])) - depth;
        // Sixteen bytes are loaded at once, and those beyond the window or the key are masked off.
        let loaded =
            row[HEADER_BYTES + depth..].first_chunk().copied().map_or(0, u128::from_be_bytes);
        let window = loaded & !(u128::MAX >> (8 * bytes_left.min(WINDOW_BYTES)));
        let capped_length = bytes_left.min(WINDOW_BYTES + 1) as u128;
        Handle(window | (capped_length << 32) | offset as u128)
    }

    #[inline]
    fn raw_row(self, handle: Handle) -> RawRow<'a> {
        let row = &self.bytes[handle.offset()..];
        let header = row.first_chunk().copied().map_or(0, u64::from_le_bytes);
        let key_len = usize::from(header as u16);
        let flags = KeyFlags::from_bits_retain((header >> 16) as u8);
        let body_len = ((header >> 24) & 0xff_ffff) as usize;
        let (key, rest) = row[HEADER_BYTES..].split_at(key_len);
        RawRow { key, flags, body: &rest[..body_len] }
    }
}
