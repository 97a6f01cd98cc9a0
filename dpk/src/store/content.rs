//! The local bytes that a blob is uploaded from.

use core::fmt::Debug;
use core::ops::Range;

use crate::{Bytes, Error, PackFault, Result};

/// Local bytes that can be read in any order and more than once: [`Bytes`], or with the `std`
/// feature a `File`. An upload that fails can thus start again.
///
/// ```
/// use dpk::{Bytes, store::Content};
///
/// let content = Bytes::from_static(b"DPK1");
/// assert_eq!(content.read_range(1..3)?, "PK");
/// assert!(content.read_range(3..5).is_err());
/// # Ok::<(), dpk::Error>(())
/// ```
pub trait Content: Debug + Send + Sync {
    /// Reads exactly the bytes `range`.
    ///
    /// # Errors
    ///
    /// [`ShortRead`](PackFault::ShortRead) if the content ends before the range does.
    fn read_range(&self, range: Range<u64>) -> Result<Bytes>;
}

fn short_read(range: &Range<u64>, size: u64) -> Error {
    let Range { start, end } = range;
    Error::new(PackFault::ShortRead, format_args!("bytes {start}..{end} wanted, but it has {size}"))
}

impl Content for Bytes {
    fn read_range(&self, range: Range<u64>) -> Result<Bytes> {
        if range.start > range.end || range.end > self.len() as u64 {
            return Err(short_read(&range, self.len() as u64));
        }
        Ok(self.slice(range.start as usize..range.end as usize))
    }
}

#[cfg(all(feature = "std", any(unix, windows)))]
impl Content for std::fs::File {
    fn read_range(&self, range: Range<u64>) -> Result<Bytes> {
        let size = self.metadata()?.len();
        let len = (range.end.checked_sub(range.start))
            .filter(|_| range.end <= size)
            .and_then(|len| usize::try_from(len).ok())
            .ok_or_else(|| short_read(&range, size))?;
        let mut bytes = alloc::vec![0; len];
        #[cfg(unix)]
        std::os::unix::fs::FileExt::read_exact_at(self, &mut bytes, range.start)?;
        #[cfg(windows)]
        {
            let mut filled = 0;
            while filled < bytes.len() {
                let at = range.start + filled as u64;
                match std::os::windows::fs::FileExt::seek_read(self, &mut bytes[filled..], at)? {
                    0 => return Err(short_read(&range, at)),
                    read => filled += read,
                }
            }
        }
        Ok(bytes.into())
    }
}
