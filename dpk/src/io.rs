//! Reading input whose size cannot be trusted.

use alloc::vec::Vec;
use std::io::{self, Read};

/// Reads `input` to its end, or returns `None` as soon as it proves to have over `limit` bytes.
///
/// ```
/// use dpk::io::read_at_most;
///
/// assert_eq!(read_at_most(&b"DPK1"[..], 4)?.unwrap(), b"DPK1");
/// assert_eq!(read_at_most(&b"DPK1"[..], 3)?, None);
/// assert_eq!(read_at_most(std::io::repeat(0), 1 << 20)?, None);
/// # Ok::<(), std::io::Error>(())
/// ```
///
/// # Errors
///
/// Whatever `input` fails with.
pub fn read_at_most(input: impl Read, limit: u64) -> io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    // One byte more tells an input that ends at the limit from one that goes on.
    input.take(limit.saturating_add(1)).read_to_end(&mut bytes)?;
    Ok((bytes.len() as u64 <= limit).then_some(bytes))
}
