//! Tells addresses on the internet from those inside a private network.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

/// Returns whether `address` is reachable on the public internet.
///
/// A publisher can put any address in its record. A private, loopback or link-local one would point
/// the reader at the reader's own network, so check each address before connecting to it.
///
/// ```
/// for (address, is_public) in [("192.0.2.1", true), ("10.0.0.1", false), ("::ffff:169.254.0.1", false)] {
///     assert_eq!(dpk_directory::is_public(address.parse().unwrap()), is_public);
/// }
/// ```
pub fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    match address.octets() {
        // These are "this network", loopback, and everything from multicast upwards.
        [0 | 127 | 224.., ..] => false,
        // These are the private networks.
        [10, ..] | [172, 16..=31, ..] | [192, 168, ..] => false,
        // These are carrier-grade NAT and link-local addresses.
        [100, 64..=127, ..] | [169, 254, ..] => false,
        // These are reserved for protocol assignments and for benchmarks.
        [192, 0, 0, _] | [198, 18 | 19, ..] => false,
        _ => true,
    }
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    match address.segments() {
        // NAT64 and 6to4 addresses lead to the IPv4 address that they embed.
        [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
            is_public_v4(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)))
        }
        // Teredo also tunnels to an IPv4 address, and is never taken as public.
        [0x2001, 0, ..] => false,
        // Only 2000::/3 is global unicast.
        [first, ..] => (0x2000..0x4000).contains(&first),
    }
}
