//! IP addresses and CIDR blocks.

use alloc::vec::Vec;
use core::fmt;
use core::net::IpAddr;
use core::str::FromStr;

use crate::record::Pair;
use crate::{Error, KeyRange, Result};

/// An IPv4 or IPv6 address, or a block of them in CIDR notation.
///
/// ```
/// let network: dpk::Network = "192.0.2.77/24".parse()?;
/// assert_eq!(network.to_string(), "192.0.2.0/24");
/// assert_eq!("2001:DB8::1/128".parse::<dpk::Network>()?.to_string(), "2001:db8::1");
/// # Ok::<(), dpk::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Network {
    first: IpAddr,
    prefix: u8,
}

impl Network {
    /// Returns the block of addresses that share the first `prefix` bits of `address`, or `None` if
    /// the address has fewer bits.
    pub fn new(address: IpAddr, prefix: u8) -> Option<Self> {
        (prefix <= bits(address))
            .then(|| Self { first: first_and_last(address, prefix)[0], prefix })
    }

    /// Returns the lowest address of the block.
    pub fn first(self) -> IpAddr {
        self.first
    }

    /// Returns how many leading bits the block's addresses share.
    pub fn prefix(self) -> u8 {
        self.prefix
    }

    /// Returns whether the block has just one address.
    pub fn is_single(self) -> bool {
        self.prefix == bits(self.first)
    }

    /// Returns the range of keys that the block's addresses have in `rev-pairs`.
    pub fn keys(self) -> KeyRange {
        let [first, last] = first_and_last(self.first, self.prefix);
        let mut start = Vec::new();
        let mut end = Vec::new();
        Pair::Address { address: first, name: &[] }.write_key(&mut start);
        // Names are ASCII, so this byte sorts after every name.
        Pair::Address { address: last, name: &[u8::MAX] }.write_key(&mut end);
        KeyRange::new(start..end)
    }
}

fn bits(address: IpAddr) -> u8 {
    if address.is_ipv4() { 32 } else { 128 }
}

fn first_and_last(address: IpAddr, prefix: u8) -> [IpAddr; 2] {
    match address {
        IpAddr::V4(address) => {
            let host_bits = u32::MAX.checked_shr(prefix.into()).unwrap_or(0);
            [address.to_bits() & !host_bits, address.to_bits() | host_bits]
                .map(|bits| bits.to_be_bytes().into())
        }
        IpAddr::V6(address) => {
            let host_bits = u128::MAX.checked_shr(prefix.into()).unwrap_or(0);
            [address.to_bits() & !host_bits, address.to_bits() | host_bits]
                .map(|bits| bits.to_be_bytes().into())
        }
    }
}

impl From<IpAddr> for Network {
    fn from(address: IpAddr) -> Self {
        Self { first: address, prefix: bits(address) }
    }
}

impl FromStr for Network {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let read = || match text.split_once('/') {
            Some((address, prefix)) => Self::new(address.parse().ok()?, prefix.parse().ok()?),
            None => text.parse::<IpAddr>().ok().map(Self::from),
        };
        read().ok_or_else(|| {
            Error::unreadable(text, "an IP address, or a block such as 192.0.2.0/24")
        })
    }
}

impl fmt::Display for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_single() {
            self.first.fmt(f)
        } else {
            write!(f, "{}/{}", self.first, self.prefix)
        }
    }
}

impl fmt::Debug for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

serde_as_text!(Network);
