//! A cheap answer to "has the corpus seen this domain?". It lets the live pipeline judge each
//! hour's domains before the exact comparison of the whole day.
//!
//! ```
//! use dpk::ledger::{Delta, Filter};
//!
//! let mut filter = Filter::new(1, "2026-10-27T00:00:00Z".parse()?)?;
//! filter.insert(b"com.example");
//!
//! let mut delta = Delta::new(&filter);
//! assert!(filter.contains(b"com.example") && !filter.contains(b"com.fresh"));
//! assert!(delta.insert(b"com.fresh") && !delta.insert(b"com.fresh"));
//! # Ok::<(), dpk::Error>(())
//! ```

mod delta;
mod filter;
mod murmur;

use alloc::vec::Vec;
use core::fmt::Display;

use bytes::Buf;
pub use delta::Delta;
pub use filter::Filter;

use crate::{Error, ErrorKind, Result, Timestamp};

/// The version of the format, and the id of the hash function.
const VERSIONS: [u8; 2] = [1, 1];

/// The bytes of the magic and the versions, which start every file.
const PREFIX_LEN: usize = 4 + VERSIONS.len();
const CRC_LEN: usize = 4;

/// Encodes a file: `magic`, the versions, `fields`, the CRC of `body`, the CRC of all that, and
/// then `body`.
fn frame(magic: &[u8; 4], fields: &[u8], body: &[u8]) -> Vec<u8> {
    let head = [magic, &VERSIONS[..], fields, &crc32fast::hash(body).to_le_bytes()].concat();
    [&head, &crc32fast::hash(&head).to_le_bytes()[..], body].concat()
}

/// Checks a file that [`frame`] encoded, and returns its `N` bytes of fields and its body.
fn unframe<'a, const N: usize>(magic: &[u8; 4], bytes: &'a [u8]) -> Result<([u8; N], &'a [u8])> {
    let fields_end = PREFIX_LEN + N;
    let Some((head, body)) = bytes.split_at_checked(fields_end + 2 * CRC_LEN) else {
        return Err(corrupt("it ends within its header"));
    };
    if !head.starts_with(magic) {
        return Err(corrupt("its magic is wrong"));
    }
    if head[magic.len()..PREFIX_LEN] != VERSIONS {
        return Err(Error::new(ErrorKind::Unsupported, "its version or its hash is unknown"));
    }
    let mut crcs = &head[fields_end..];
    let body_crc = crcs.get_u32_le();
    let head_crc = crcs.get_u32_le();
    if head_crc != crc32fast::hash(&head[..fields_end + CRC_LEN])
        || body_crc != crc32fast::hash(body)
    {
        return Err(corrupt("it fails its CRC"));
    }
    let fields = core::array::from_fn(|at| head[PREFIX_LEN + at]);
    Ok((fields, body))
}

fn time(seconds: u64) -> Result<Timestamp> {
    (seconds.try_into().ok().and_then(Timestamp::from_seconds))
        .ok_or_else(|| corrupt("its time is after the year 9999"))
}

fn corrupt(cause: impl Display) -> Error {
    Error::new(ErrorKind::Corrupt, cause)
}
