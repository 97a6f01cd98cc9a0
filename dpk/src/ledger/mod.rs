//! A cheap answer to "has the corpus seen this domain?", by which an hour is judged before its day is.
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

/// The version, and the id of the hash.
const VERSIONS: [u8; 2] = [1, 1];

/// A file: `magic`, the versions, `fields`, the CRC of `body`, the CRC of all that, and `body`.
fn frame(magic: &[u8; 4], fields: &[u8], body: &[u8]) -> Vec<u8> {
    let head = [magic, &VERSIONS[..], fields, &crc32fast::hash(body).to_le_bytes()].concat();
    [&head, &crc32fast::hash(&head).to_le_bytes()[..], body].concat()
}

/// The `N` bytes of fields and the body of a [`frame`].
fn unframe<'a, const N: usize>(magic: &[u8; 4], bytes: &'a [u8]) -> Result<([u8; N], &'a [u8])> {
    let Some((head, body)) = bytes.split_at_checked(6 + N + 8) else {
        return Err(corrupt("it ends within its header"));
    };
    let mut crcs = &head[6 + N..];
    let body_crc = crcs.get_u32_le();
    let head_crc = crcs.get_u32_le();
    if !head.starts_with(magic) {
        Err(corrupt("its magic is wrong"))
    } else if head[4..6] != VERSIONS {
        Err(Error::new(ErrorKind::Unsupported, "its version or its hash is unknown"))
    } else if head_crc != crc32fast::hash(&head[..6 + N + 4]) || body_crc != crc32fast::hash(body) {
        Err(corrupt("it fails its CRC"))
    } else {
        Ok((core::array::from_fn(|at| head[6 + at]), body))
    }
}

fn time(seconds: u64) -> Result<Timestamp> {
    (seconds.try_into().ok().and_then(Timestamp::from_seconds))
        .ok_or_else(|| corrupt("its time is after the year 9999"))
}

fn corrupt(cause: impl Display) -> Error {
    Error::new(ErrorKind::Corrupt, cause)
}
