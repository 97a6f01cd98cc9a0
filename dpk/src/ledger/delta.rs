use alloc::collections::BTreeSet;
use alloc::vec;
use alloc::vec::Vec;

use bytes::{Buf, BufMut};

use super::{Filter, corrupt, frame, murmur, time, unframe};
use crate::{Bytes, Error, Result, Timestamp};

const MAGIC: &[u8; 4] = b"DLBD";

/// `delta.dlbd`: the hashes of the domains that have been called new since one [`Filter`] was made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Delta {
    filter: (Timestamp, u32),
    hashes: BTreeSet<u64>,
}

impl Delta {
    /// The title of its layer.
    pub const TITLE: &str = "delta.dlbd";

    /// An empty delta on `filter`.
    pub fn new(filter: &Filter) -> Self {
        Self { filter: filter.id(), hashes: BTreeSet::new() }
    }

    /// Reads the layer, which must have been made on `filter`.
    ///
    /// # Errors
    ///
    /// [`Corrupt`](crate::ErrorKind::Corrupt), also for a delta of another filter, or
    /// [`Unsupported`](crate::ErrorKind::Unsupported) for another version.
    pub fn parse(bytes: &[u8], filter: &Filter) -> Result<Self> {
        let read = || {
            let (fields, body) = unframe::<18>(MAGIC, bytes)?;
            let mut fields = &fields[..];
            let zero = fields.get_u16_le();
            let count = fields.get_u32_le();
            let hashes = body.as_chunks().0.iter().copied().map(u64::from_le_bytes);
            let named = (time(fields.get_u64_le())?, fields.get_u32_le());
            if zero != 0 || u64::from(count) * 8 != body.len() as u64 {
                return Err(corrupt("its header does not fit its hashes"));
            } else if !hashes.clone().is_sorted_by(|a, b| a < b) {
                return Err(corrupt("its hashes do not ascend"));
            } else if named != filter.id() {
                return Err(corrupt("it was made on another filter"));
            }
            Ok(Self { filter: named, hashes: hashes.collect() })
        };
        read().map_err(|error: Error| error.context(Self::TITLE))
    }

    /// The layer.
    pub fn to_bytes(&self) -> Bytes {
        let mut fields = vec![0, 0];
        fields.put_u32_le(self.hashes.len() as u32);
        fields.put_i64_le(self.filter.0.seconds());
        fields.put_u32_le(self.filter.1);
        let body = Vec::from_iter(self.hashes.iter().flat_map(|hash| hash.to_le_bytes()));
        frame(MAGIC, &fields, &body).into()
    }

    /// Adds the domain `key`, and says whether it was absent.
    pub fn insert(&mut self, key: &[u8]) -> bool {
        self.hashes.insert(murmur::hash(key))
    }

    /// The delta on a later `filter`: what that one lacks.
    #[must_use]
    pub fn rebased(mut self, filter: &Filter) -> Self {
        self.hashes.retain(|&hash| !filter.contains_hash(hash));
        Self { filter: filter.id(), ..self }
    }
}
