//! A list of rows that needs no allocation for each.

use alloc::vec::Vec;

use super::{KeyFlags, Row};
use crate::{Dataset, lanes};

/// A list of rows, in the order in which they were pushed.
///
/// It takes two allocations however many rows it has, where a `Vec` of [`Record`](super::Record)s
/// takes one for each. Use it to pass rows on in batches.
///
/// ```
/// use dpk::Tick;
/// use dpk::record::{KeyFlags, Record, RowList, Sighting, SourceBit};
///
/// let seen = Sighting::new(SourceBit::new(0).unwrap(), Tick::new(298).unwrap());
/// let record = Record::name("com.example", KeyFlags::EXACT, [seen])?;
/// let mut rows = RowList::default();
/// rows.push(record.row());
/// assert_eq!([rows.get(0), rows.get(1)], [Some(record.row()), None]);
/// # Ok::<(), dpk::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct RowList {
    /// Each key, and then its body.
    bytes: Vec<u8>,
    layouts: Vec<RowLayout>,
}

/// Where one row lies in the list's bytes, with the fields that are not stored there.
#[derive(Clone, Copy, Debug)]
struct RowLayout {
    start: usize,
    body_len: u32,
    key_len: u16,
    flags: KeyFlags,
    dataset: Dataset,
}

impl RowList {
    /// Adds a copy of `row`.
    #[inline]
    pub fn push(&mut self, row: Row<'_>) {
        self.push_with(row, |out| out.extend_from_slice(row.body));
    }

    /// Adds the key and flags of `row`, with the body that `put_body` appends.
    #[inline(always)]
    pub(super) fn push_with(&mut self, row: Row<'_>, put_body: impl FnOnce(&mut Vec<u8>)) {
        let Row { dataset, key, flags, .. } = row;
        let start = self.bytes.len();
        lanes::append(&mut self.bytes, key);
        put_body(&mut self.bytes);
        // A key has at most 65,535 bytes, and a body's fields come to less than 64 MiB.
        let key_len = key.len() as u16;
        let body_len = (self.bytes.len() - start - key.len()) as u32;
        self.layouts.push(RowLayout { start, body_len, key_len, flags, dataset });
    }

    /// Returns the row with this number, counted from 0.
    #[inline]
    pub fn get(&self, number: usize) -> Option<Row<'_>> {
        let RowLayout { start, body_len, key_len, flags, dataset } = *self.layouts.get(number)?;
        let (key, rest) = self.bytes[start..].split_at(key_len.into());
        Some(Row { dataset, key, flags, body: &rest[..body_len as usize] })
    }

    /// Returns the rows, in order.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Row<'_>> {
        (0..self.len()).map_while(|number| self.get(number))
    }

    /// Returns how many rows the list has.
    #[inline]
    pub fn len(&self) -> usize {
        self.layouts.len()
    }

    /// Returns whether the list has no rows.
    pub fn is_empty(&self) -> bool {
        self.layouts.is_empty()
    }

    /// Drops all rows, and keeps the memory.
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.layouts.clear();
    }
}
