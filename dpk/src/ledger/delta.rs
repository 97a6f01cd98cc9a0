//! The domains that are newer than a filter.

use alloc::collections::BTreeSet;
use alloc::vec;
use alloc::vec::Vec;

use bytes::{Buf, BufMut};

use super::filter::FilterId;
use super::{Filter, corrupt, frame, murmur, time, unframe};
use crate::{Bytes, Result};

const MAGIC: &[u8; 4] = b"DLBD";

/// The layer `delta.dlbd`, which holds the hashes of the domains that have been called new since
/// one [`Filter`] was made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Delta {
    filter: FilterId,
    hashes: BTreeSet<u64>,
}

impl Delta {
    /// The title of the layer that holds a delta.
    pub const TITLE: &str = "delta.dlbd";

    /// Makes an empty delta on `filter`.
    pub fn new(filter: &Filter) -> Self {
        Self { filter: filter.id(), hashes: BTreeSet::new() }
    }

    /// Reads a delta from the bytes of its layer. It must have been made on `filter`.
    ///
    /// # Errors
    ///
    /// [`Corrupt`](crate::ErrorKind::Corrupt), also for a delta of another filter, or
    /// [`Unsupported`](crate::ErrorKind::Unsupported) for another version.
    pub fn parse(bytes: &[u8], filter: &Filter) -> Result<Self> {
        Self::decode(bytes, filter).map_err(|error| error.context(Self::TITLE))
    }

    fn decode(bytes: &[u8], filter: &Filter) -> Result<Self> {
        let (fields, body) = unframe::<18>(MAGIC, bytes)?;
        let mut fields = &fields[..];
        let reserved = fields.get_u16_le();
        let count = fields.get_u32_le();
        let as_of = time(fields.get_u64_le())?;
        let made_on = FilterId { as_of, crc: fields.get_u32_le() };
        if reserved != 0 || u64::from(count) * 8 != body.len() as u64 {
            return Err(corrupt("its header does not fit its hashes"));
        }
        let hashes = body.as_chunks().0.iter().copied().map(u64::from_le_bytes);
        if !hashes.clone().is_sorted_by(|a, b| a < b) {
            return Err(corrupt("its hashes do not ascend"));
        }
        if made_on != filter.id() {
            return Err(corrupt("it was made on another filter"));
        }
        Ok(Self { filter: made_on, hashes: hashes.collect() })
    }

    /// Encodes the delta as the bytes of its layer.
    pub fn to_bytes(&self) -> Bytes {
        let mut fields = vec![0, 0];
        fields.put_u32_le(self.hashes.len() as u32);
        fields.put_i64_le(self.filter.as_of.seconds());
        fields.put_u32_le(self.filter.crc);
        let body = Vec::from_iter(self.hashes.iter().flat_map(|hash| hash.to_le_bytes()));
        frame(MAGIC, &fields, &body).into()
    }

    /// Adds the domain `key`, and says whether it was absent.
    pub fn insert(&mut self, key: &[u8]) -> bool {
        self.hashes.insert(murmur::hash(key))
    }

    /// Moves the delta onto a later `filter`, keeping only the domains which that one lacks.
    #[must_use]
    pub fn rebased(mut self, filter: &Filter) -> Self {
        self.hashes.retain(|&hash| !filter.contains_hash(hash));
        Self { filter: filter.id(), ..self }
    }
}
