//! The host's files, for a corpus in a folder.

use std::ops::Range;
use std::path::Path;

use dpk::store::Content;
use dpk::{Bytes, Error, ErrorKind, Result};
use ghcr_client::{FileSystem, OpenFile};

use crate::imports::{File, Files, io_error};

#[derive(Debug)]
struct ClosedOnDrop(File);

impl Drop for ClosedOnDrop {
    fn drop(&mut self) {
        self.0.close();
    }
}

/// Node's own messages name the path.
impl FileSystem for Files {
    fn open(&self, path: &Path) -> Result<Option<OpenFile>> {
        let file = Files::open(self, &path.to_string_lossy()).map_err(io_error)?;
        Ok(file.map(|file| {
            let size = file.size() as u64;
            OpenFile::new(ClosedOnDrop(file), size)
        }))
    }

    fn list(&self, folder: &Path) -> Result<Vec<String>> {
        Files::list(self, &folder.to_string_lossy()).map_err(io_error)
    }
}

impl Content for ClosedOnDrop {
    fn read_range(&self, range: Range<u64>) -> Result<Bytes> {
        let len = usize::try_from(range.end - range.start);
        let mut bytes = vec![0; len.map_err(|error| Error::new(ErrorKind::Limit, error))?];
        self.0.read_at(range.start as f64, &mut bytes).map_err(io_error)?;
        Ok(bytes.into())
    }
}
