use alloc::vec::Vec;

use super::{KeyFlags, Row};
use crate::{Dataset, lanes};

/// Many rows in two allocations, in the order in which they were pushed.
///
/// ```
/// use dpk::Tick;
/// use dpk::record::{KeyFlags, Record, RowList, Sighting, SourceBit};
///
/// let seen = Sighting::new(SourceBit::new(0).unwrap(), Tick::new(298).unwrap());
/// let (record, mut rows) = (Record::name("com.example", KeyFlags::EXACT, [seen])?, RowList::default());
/// rows.push(record.row());
/// assert_eq!([rows.get(0), rows.get(1)], [Some(record.row()), None]);
/// # Ok::<(), dpk::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct RowList {
    /// Each key, and then its body.
    bytes: Vec<u8>,
    places: Vec<Place>,
}

#[derive(Clone, Copy, Debug)]
struct Place {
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
        self.places.push(Place { start, body_len, key_len, flags, dataset });
    }

    /// The row with this number.
    #[inline]
    pub fn get(&self, number: usize) -> Option<Row<'_>> {
        let Place { start, body_len, key_len, flags, dataset } = *self.places.get(number)?;
        let (key, rest) = self.bytes[start..].split_at(key_len.into());
        Some(Row { dataset, key, flags, body: &rest[..body_len as usize] })
    }

    /// The rows, in order.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Row<'_>> {
        (0..self.len()).map_while(|number| self.get(number))
    }

    /// How many rows it has.
    #[inline]
    pub fn len(&self) -> usize {
        self.places.len()
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.places.is_empty()
    }

    /// Drops all rows, and keeps the memory.
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.places.clear();
    }
}
