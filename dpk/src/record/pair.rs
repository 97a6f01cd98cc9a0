//! The keys of the reverse DNS datasets.

use alloc::vec::Vec;
use core::net::IpAddr;

use crate::{Dataset, KeyRange, Name};

/// The DNS record that a key of `rev-pairs` or `cname-pairs` stands for. Names are in the form of
/// their [keys](Name::key).
///
/// ```
/// use dpk::Dataset;
/// use dpk::record::Pair;
///
/// let pair = Pair::Address { address: [192, 0, 2, 1].into(), name: b"com.example.www" };
/// let mut key = Vec::new();
/// pair.write_key(&mut key);
/// assert_eq!(key, b"\x04\xc0\x00\x02\x01com.example.www");
/// assert_eq!(Pair::from_key(Dataset::RevPairs, &key), Some(pair));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Pair<'a> {
    /// An A or AAAA record.
    Address {
        /// What the name resolved to.
        address: IpAddr,
        /// The record's owner.
        name: &'a [u8],
    },
    /// A CNAME record.
    Alias {
        /// What the name pointed at.
        target: &'a [u8],
        /// The record's owner.
        name: &'a [u8],
    },
}

impl<'a> Pair<'a> {
    /// Returns the pair that `key` stands for in `dataset`, if it has that shape.
    #[inline]
    pub fn from_key(dataset: Dataset, key: &'a [u8]) -> Option<Self> {
        match (dataset, key) {
            (Dataset::RevPairs, [4, rest @ ..]) => {
                let (&octets, name) = rest.split_first_chunk::<4>()?;
                Some(Self::Address { address: octets.into(), name })
            }
            (Dataset::RevPairs, [6, rest @ ..]) => {
                let (&octets, name) = rest.split_first_chunk::<16>()?;
                Some(Self::Address { address: octets.into(), name })
            }
            (Dataset::CnamePairs, _) => {
                let zero = key.iter().position(|&byte| byte == 0)?;
                Some(Self::Alias { target: &key[..zero], name: &key[zero + 1..] })
            }
            _ => None,
        }
    }

    /// Replaces the content of `key` with the pair's key.
    #[inline]
    pub fn write_key(self, key: &mut Vec<u8>) {
        key.clear();
        match self {
            Self::Address { address: IpAddr::V4(address), .. } => {
                key.push(4);
                key.extend_from_slice(&address.octets());
            }
            Self::Address { address: IpAddr::V6(address), .. } => {
                key.push(6);
                key.extend_from_slice(&address.octets());
            }
            Self::Alias { target, .. } => {
                key.extend_from_slice(target);
                key.push(0);
            }
        }
        key.extend_from_slice(self.name());
    }

    /// Returns the dataset that holds this kind of pair.
    #[inline]
    pub fn dataset(self) -> Dataset {
        match self {
            Self::Address { .. } => Dataset::RevPairs,
            Self::Alias { .. } => Dataset::CnamePairs,
        }
    }

    /// Returns the key of the name that owns the DNS record.
    #[inline]
    pub fn name(self) -> &'a [u8] {
        let (Self::Address { name, .. } | Self::Alias { name, .. }) = self;
        name
    }
}

impl KeyRange {
    /// Returns the keys of `cname-pairs` whose target is `target`.
    pub fn aliases_of(target: &Name) -> Self {
        let key = target.key();
        Self::new([&key[..], &[0]].concat()..[&key[..], &[1]].concat())
    }
}
