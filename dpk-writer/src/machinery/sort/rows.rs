//! Rows laid end to end, and sorting them through handles.

use alloc::vec;
use alloc::vec::Vec;
use core::hint::black_box;
use core::iter;
use core::ops::Range;

use dpk::record::{KeyFlags, Row};
use dpk::{Dataset, Result};

/// Before each row: two bytes of key length, one of flags, and three of body length.
const HEADER: usize = 6;
/// The key bytes in a [`Handle`].
const WINDOW: usize = 11;
/// Rows are copied and loaded in fixed lengths, which may reach this far past their end.
pub(super) const SLACK: usize = 64;
const FETCH_ROWS: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct Rows<'a>(pub(super) &'a [u8]);

/// From the top: eleven bytes of a key, padded with zeros; how many bytes the key has from the
/// start of those, up to twelve; and the row's offset.
///
/// Handles compare as their keys do as far as the window goes, so the sort moves and compares
/// integers, and goes back to a row only to load its next window.
#[derive(Clone, Copy, Debug)]
pub(super) struct Handle(u128);

impl Handle {
    #[inline]
    fn offset(self) -> usize {
        self.0 as u32 as usize
    }

    #[inline]
    fn window(self) -> u128 {
        self.0 & !u128::from(u32::MAX)
    }

    #[inline]
    fn key_goes_on(self) -> bool {
        usize::from((self.0 >> 32) as u8) > WINDOW
    }
}

impl<'a> Rows<'a> {
    /// Adds `row`, whose body is under 16 MiB, to `out`.
    #[inline]
    pub(super) fn append(row: Row<'_>, out: &mut Vec<u8>) {
        let key = row.key();
        let body = row.body();
        let header =
            key.len() as u64 | u64::from(row.flags().bits()) << 16 | (body.len() as u64) << 24;
        out.extend_from_slice(&header.to_le_bytes()[..HEADER]);
        out.extend_from_slice(key);
        out.extend_from_slice(body);
    }

    /// A handle for each row of `page`.
    pub(super) fn handles(self, mut page: Range<usize>) -> impl Iterator<Item = Handle> {
        iter::from_fn(move || {
            let handle = (!page.is_empty()).then(|| self.handle(page.start, 0))?;
            let (key, _, body) = self.fields(handle);
            page.start += HEADER + key.len() + body.len();
            Some(handle)
        })
    }

    /// Sorts by the first window, then each group that ties by its next window, and so on.
    pub(super) fn sort(self, handles: &mut [Handle]) {
        let mut groups = vec![(handles, 0)];
        while let Some((group, depth)) = groups.pop() {
            group.sort_unstable_by_key(|handle| handle.window());
            let equals = group.chunk_by_mut(|a, b| a.window() == b.window());
            for tie in equals.filter(|tie| tie.len() > 1 && tie[0].key_goes_on()) {
                tie.iter_mut().for_each(|it| *it = self.handle(it.offset(), depth + WINDOW));
                groups.push((tie, depth + WINDOW));
            }
        }
    }

    /// Visits each key's merged row, given handles in key order.
    pub(super) fn try_for_each(
        self,
        dataset: Dataset,
        sorted: &[Handle],
        mut visit: impl FnMut(Row<'_>) -> Result<()>,
    ) -> Result<()> {
        let fetched = sorted.chunks(FETCH_ROWS).inspect(|batch| self.fetch(batch));
        let mut handles = fetched.flatten().peekable();
        let mut previous = None::<Row<'_>>;
        while let Some(&handle) = handles.next() {
            let (key, flags, body) = self.fields(handle);
            let row = match previous.filter(|previous| previous.body().iter().eq(body)) {
                Some(previous) => previous.with_key(key, flags)?,
                None => Row::new(dataset, key, flags, body)?,
            };
            previous = Some(row);
            // Equal keys end in equal windows, which spares most rows the comparison.
            let is_repeat =
                |next: &&Handle| next.window() == handle.window() && self.key(**next) == key;
            let mut merged = None;
            while let Some(&repeat) = handles.next_if(is_repeat) {
                let (_, flags, body) = self.fields(repeat);
                let repeat = Row::new(dataset, key, flags, body)?;
                merged.get_or_insert_with(|| row.to_record()).merge(repeat)?;
            }
            visit(merged.as_ref().map_or(row, |merged| merged.row()))?;
        }
        Ok(())
    }

    /// Brings rows into the cache, with misses that overlap instead of one by one.
    fn fetch(self, handles: &[Handle]) {
        let ends = |handle: &Handle| self.0[handle.offset()] ^ self.0[handle.offset() + SLACK - 1];
        black_box(handles.iter().map(ends).fold(0, |all, byte| all ^ byte));
    }

    #[inline]
    pub(super) fn key(self, handle: Handle) -> &'a [u8] {
        self.fields(handle).0
    }

    /// The handle of the row at `offset`, on the window that starts `depth` bytes into its key.
    #[inline]
    fn handle(self, offset: usize, depth: usize) -> Handle {
        let row = &self.0[offset..];
        let left = usize::from(u16::from_le_bytes([row[0], row[1]])) - depth;
        let word = row[HEADER + depth..].first_chunk().copied().map_or(0, u128::from_be_bytes);
        let window = word & !(u128::MAX >> (8 * left.min(WINDOW)));
        Handle(window | (left.min(WINDOW + 1) as u128) << 32 | offset as u128)
    }

    #[inline]
    fn fields(self, handle: Handle) -> (&'a [u8], KeyFlags, &'a [u8]) {
        let row = &self.0[handle.offset()..];
        let header = row.first_chunk().copied().map_or(0, u64::from_le_bytes);
        let (key, rest) = row[HEADER..].split_at(usize::from(header as u16));
        let body = &rest[..(header >> 24 & 0xff_ffff) as usize];
        (key, KeyFlags::from_bits_retain((header >> 16) as u8), body)
    }
}
