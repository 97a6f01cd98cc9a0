//! The Bloom filter of all domains that a corpus has seen.

use alloc::vec;
use alloc::vec::Vec;
use core::fmt;

use bytes::{Buf, BufMut};

use super::{corrupt, frame, murmur, time, unframe};
use crate::{Bytes, Error, ErrorKind, Result, Timestamp};

const MAGIC: &[u8; 4] = b"DLBF";
const PARTITIONS: u8 = 7;
const BITS_PER_KEY: u64 = 10;

/// The layer `filter.dlbf`, a Bloom filter of the domains seen before some time. It mistakes about
/// one new domain in 120 for an old one, and never an old one for new.
#[derive(Clone, PartialEq, Eq)]
pub struct Filter {
    partitions: u8,
    partition_bits: u32,
    keys: u64,
    as_of: Timestamp,
    bits: Vec<u8>,
}

/// What a delta knows its filter by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct FilterId {
    pub(super) as_of: Timestamp,
    /// The CRC-32 of the filter's bits.
    pub(super) crc: u32,
}

impl Filter {
    /// The title of the layer that holds a filter.
    pub const TITLE: &str = "filter.dlbf";

    /// Makes an empty filter with room for `keys` domains, which are to be those seen before
    /// `as_of`.
    ///
    /// # Errors
    ///
    /// [`Limit`](ErrorKind::Limit) for over 3 billion keys, and
    /// [`InvalidArgument`](ErrorKind::InvalidArgument) for a time before 2026.
    pub fn new(keys: u64, as_of: Timestamp) -> Result<Self> {
        if as_of < Timestamp::EPOCH {
            return Err(Error::new(
                ErrorKind::InvalidArgument,
                format_args!("{as_of} is before 2026"),
            ));
        }
        let bits = keys.saturating_mul(BITS_PER_KEY).div_ceil(PARTITIONS.into()).max(1);
        let partition_bits: u32 = bits.next_multiple_of(64).try_into().map_err(|_| {
            Error::new(ErrorKind::Limit, format_args!("a filter cannot hold {keys} keys"))
        })?;
        let bits = vec![0; partition_bits as usize / 8 * usize::from(PARTITIONS)];
        Ok(Self { partitions: PARTITIONS, partition_bits, keys: 0, as_of, bits })
    }

    /// Reads a filter from the bytes of its layer.
    ///
    /// # Errors
    ///
    /// [`Corrupt`](ErrorKind::Corrupt), or [`Unsupported`](ErrorKind::Unsupported) for another version.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        Self::decode(bytes).map_err(|error| error.context(Self::TITLE))
    }

    fn decode(bytes: &[u8]) -> Result<Self> {
        let (fields, bits) = unframe::<22>(MAGIC, bytes)?;
        let mut fields = &fields[..];
        let partitions = fields.get_u8();
        let reserved = fields.get_u8();
        let partition_bits = fields.get_u32_le();
        let has_shape = (1..=32).contains(&partitions) && partition_bits.is_multiple_of(64);
        let size = u64::from(partition_bits / 8) * u64::from(partitions);
        if !has_shape || reserved != 0 || size == 0 || size != bits.len() as u64 {
            return Err(corrupt("its header does not fit its bits"));
        }
        let keys = fields.get_u64_le();
        let as_of = time(fields.get_u64_le())?;
        Ok(Self { partitions, partition_bits, keys, as_of, bits: bits.into() })
    }

    /// Encodes the filter as the bytes of its layer.
    pub fn to_bytes(&self) -> Bytes {
        let mut fields = vec![self.partitions, 0];
        fields.put_u32_le(self.partition_bits);
        fields.put_u64_le(self.keys);
        fields.put_i64_le(self.as_of.seconds());
        frame(MAGIC, &fields, &self.bits).into()
    }

    /// Returns the time before which the filter holds every domain. It must not judge an hour that
    /// starts earlier.
    pub fn as_of(&self) -> Timestamp {
        self.as_of
    }

    /// Adds the domain `key`.
    pub fn insert(&mut self, key: &[u8]) {
        self.keys = self.keys.saturating_add(1);
        self.bit_positions(murmur::hash(key)).for_each(|(byte, mask)| self.bits[byte] |= mask);
    }

    /// Returns whether the filter may hold `key`.
    pub fn contains(&self, key: &[u8]) -> bool {
        self.contains_hash(murmur::hash(key))
    }

    pub(super) fn contains_hash(&self, hash: u64) -> bool {
        self.bit_positions(hash).all(|(byte, mask)| self.bits[byte] & mask != 0)
    }

    pub(super) fn id(&self) -> FilterId {
        FilterId { as_of: self.as_of, crc: crc32fast::hash(&self.bits) }
    }

    /// Returns the byte and the mask of the one bit that `hash` has in each partition.
    fn bit_positions(&self, hash: u64) -> impl Iterator<Item = (usize, u8)> + use<> {
        let low = hash & 0xffff_ffff;
        let high = hash >> 32;
        let size = u64::from(self.partition_bits);
        (0..u64::from(self.partitions)).map(move |partition| {
            let bit = partition * size + (low + partition * high) % size;
            ((bit / 8) as usize, 1 << (bit % 8))
        })
    }
}

impl fmt::Debug for Filter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { keys, as_of, .. } = self;
        f.debug_struct("Filter").field("keys", keys).field("as_of", as_of).finish_non_exhaustive()
    }
}
