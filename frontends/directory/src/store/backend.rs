use std::io;
use std::os::unix::fs::FileExt;

use redb::{BackendError, StorageBackend};

use super::MAX_DATABASE_BYTES;
use crate::folder::{Faults, Locked};

/// The database's file, already open and locked. redb is never given a path, and cannot grow it past the limit.
#[derive(Debug)]
pub(super) struct BoundedFile {
    pub(super) file: Locked,
    pub(super) faults: Faults,
}

fn check_end(offset: u64, len: usize) -> io::Result<()> {
    match offset.checked_add(len as u64) {
        Some(..=MAX_DATABASE_BYTES) => Ok(()),
        _ => Err(io::Error::other("the database would pass 256 MiB")),
    }
}

impl StorageBackend for BoundedFile {
    fn len(&self) -> Result<u64, BackendError> {
        let len = self.file.metadata()?.len();
        Ok(check_end(len, 0).map(|()| len)?)
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        Ok(check_end(offset, out.len()).and_then(|()| self.file.read_exact_at(out, offset))?)
    }

    fn set_len(&self, len: u64) -> Result<(), BackendError> {
        Ok(check_end(len, 0).and(self.faults.step()).and_then(|()| self.file.set_len(len))?)
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        Ok(self.faults.step().and_then(|()| self.file.sync_data())?)
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<(), BackendError> {
        Ok(check_end(offset, data.len())
            .and(self.faults.step())
            .and_then(|()| self.file.write_all_at(data, offset))?)
    }
}
