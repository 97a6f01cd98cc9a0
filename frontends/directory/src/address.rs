use std::net::{IpAddr, Ipv4Addr};

/// Whether `address` is on the internet at large. A record is its publisher's word, and one with a private,
/// loopback or link-local address would point its reader at the reader's own network.
///
/// ```
/// for (address, is_public) in [("192.0.2.1", true), ("10.0.0.1", false), ("::ffff:169.254.0.1", false)] {
///     assert_eq!(dpk_directory::is_public(address.parse().unwrap()), is_public);
/// }
/// ```
pub fn is_public(address: IpAddr) -> bool {
    let inner = |high: u16, low: u16| {
        is_public(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into())
    };
    match address.to_canonical() {
        IpAddr::V4(address) => !matches!(
            address.octets(),
            [0 | 10 | 127 | 224.., ..]
                | [100, 64..=127, ..]
                | [169, 254, ..]
                | [172, 16..=31, ..]
                | [192, 168, ..]
                | [192, 0, 0, _]
                | [198, 18 | 19, ..]
        ),
        // NAT64, 6to4 and Teredo lead to an IPv4 address.
        IpAddr::V6(address) => match address.segments() {
            [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => inner(high, low),
            [0x2001, 0, ..] => false,
            [first, ..] => (0x2000..0x4000).contains(&first),
        },
    }
}
