//! The file that redb reads and writes.

use std::io;
use std::os::unix::fs::FileExt;

use redb::{BackendError, StorageBackend};

use super::MAX_DATABASE_BYTES;
use crate::faults::Faults;
use crate::folder::LockedFile;

/// The database's file, already open and locked. redb is never given a path, and cannot grow the
/// file past the limit.
#[derive(Debug)]
pub(super) struct BoundedFile {
    pub(super) file: LockedFile,
    pub(super) faults: Faults,
}

fn check_within_limit(offset: u64, len: usize) -> io::Result<()> {
    match offset.checked_add(len as u64) {
        Some(end) if end <= MAX_DATABASE_BYTES => Ok(()),
        _ => Err(io::Error::other("the database would pass 256 MiB")),
    }
}

impl StorageBackend for BoundedFile {
    fn len(&self) -> Result<u64, BackendError> {
        let len = self.file.metadata()?.len();
        check_within_limit(len, 0)?;
        Ok(len)
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        check_within_limit(offset, out.len())?;
        Ok(self.file.read_exact_at(out, offset)?)
    }

    fn set_len(&self, len: u64) -> Result<(), BackendError> {
        check_within_limit(len, 0)?;
        self.faults.step()?;
        Ok(self.file.set_len(len)?)
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        self.faults.step()?;
        Ok(self.file.sync_data()?)
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<(), BackendError> {
        check_within_limit(offset, data.len())?;
        self.faults.step()?;
        Ok(self.file.write_all_at(data, offset)?)
    }
}
