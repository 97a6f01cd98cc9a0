//! Sorting a few megabytes of rows in memory.

use alloc::vec;
use alloc::vec::Vec;

use dpk::pack::MAX_BLOCK_BYTES;
use dpk::record::{KeyFlags, Row};
use dpk::{Dataset, Error, ErrorKind, Quoted, Result};

/// Before each row: two bytes of key length, one of flags, and three of body length.
const HEADER: usize = 6;
/// The key bytes in a [`Handle`].
const WINDOW: usize = 11;
/// A window is loaded as one word, which may reach past the last row.
const SLACK: usize = 16;

/// Rows end to end, and a handle for each.
#[derive(Debug, Default)]
pub(super) struct Chunk {
    rows: Vec<u8>,
    handles: Vec<Handle>,
}

/// From the top: eleven bytes of a key, padded with zeros; how many bytes the key has from the
/// start of those, up to twelve; and the row's offset.
///
/// Handles compare as their keys do as far as the window goes, so the sort moves and compares
/// integers, and goes back to a row only to load its next window.
#[derive(Clone, Copy, Debug)]
struct Handle(u128);

impl Handle {
    fn offset(self) -> usize {
        self.0 as u32 as usize
    }

    fn window(self) -> u128 {
        self.0 >> 32
    }

    fn key_goes_on(self) -> bool {
        usize::from(self.window() as u8) > WINDOW
    }

    #[inline]
    fn load(rows: &[u8], offset: usize, depth: usize) -> Self {
        let left = usize::from(u16::from_le_bytes([rows[offset], rows[offset + 1]])) - depth;
        let word =
            rows[offset + HEADER + depth..].first_chunk().copied().map_or(0, u128::from_be_bytes);
        let window = word & !(u128::MAX >> (8 * left.min(WINDOW)));
        Self(window | (left.min(WINDOW + 1) as u128) << 32 | offset as u128)
    }
}

impl Chunk {
    pub(super) fn bytes(&self) -> usize {
        self.rows.len() + size_of_val(&self.handles[..])
    }

    #[inline]
    pub(super) fn push(&mut self, row: Row<'_>) -> Result<()> {
        let (key, body) = (row.key(), row.body());
        if body.len() > MAX_BLOCK_BYTES / 4 {
            return Err(Error::new(
                ErrorKind::Limit,
                format_args!("{} has over 4 MiB of fields", Quoted(key)),
            ));
        }
        self.handles.push(Handle(self.rows.len() as u128));
        let header =
            key.len() as u64 | u64::from(row.flags().bits()) << 16 | (body.len() as u64) << 24;
        self.rows.extend_from_slice(&header.to_le_bytes()[..HEADER]);
        self.rows.extend_from_slice(key);
        self.rows.extend_from_slice(body);
        Ok(())
    }

    /// Visits each key's merged row in order, and leaves the chunk empty.
    pub(super) fn drain_sorted(
        &mut self,
        dataset: Dataset,
        mut visit: impl FnMut(Row<'_>) -> Result<()>,
    ) -> Result<()> {
        self.rows.extend_from_slice(&[0; SLACK]);
        self.sort();
        let mut handles = self.handles.iter().peekable();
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
                |next: &&Handle| next.window() == handle.window() && self.fields(**next).0 == key;
            let mut merged = None;
            while let Some(&repeat) = handles.next_if(is_repeat) {
                let (_, flags, body) = self.fields(repeat);
                merged
                    .get_or_insert_with(|| row.to_record())
                    .merge(Row::new(dataset, key, flags, body)?)?;
            }
            visit(merged.as_ref().map_or(row, |merged| merged.row()))?;
        }
        self.rows.clear();
        self.handles.clear();
        Ok(())
    }

    /// Sorts by the first window, then each group that ties by its next window, and so on.
    fn sort(&mut self) {
        let mut groups = vec![(&mut self.handles[..], 0)];
        while let Some((group, depth)) = groups.pop() {
            for handle in &mut *group {
                *handle = Handle::load(&self.rows, handle.offset(), depth);
            }
            group.sort_unstable_by_key(|handle| handle.window());
            let ties = group.chunk_by_mut(|a, b| a.window() == b.window());
            groups.extend(
                ties.filter(|tie| tie.len() > 1 && tie[0].key_goes_on())
                    .map(|tie| (tie, depth + WINDOW)),
            );
        }
    }

    #[inline]
    fn fields(&self, handle: Handle) -> (&[u8], KeyFlags, &[u8]) {
        let row = &self.rows[handle.offset()..];
        let header = row.first_chunk().copied().map_or(0, u64::from_le_bytes);
        let (key, rest) = row[HEADER..].split_at(usize::from(header as u16));
        let body = &rest[..(header >> 24 & 0xff_ffff) as usize];
        (key, KeyFlags::from_bits_retain((header >> 16) as u8), body)
    }
}
