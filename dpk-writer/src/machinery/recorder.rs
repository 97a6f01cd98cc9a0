//! Hashing an input file, and keeping a copy of it, while someone else reads it.

use alloc::sync::Arc;
use std::io::{self, Read};

use dpk::store::Content;
use dpk::{Blob, Hasher, Result};

use super::workspace::{Workspace, WorkspaceSpool};
use crate::Spool;

/// The most that a segment's `raw` layer may hold.
const MAX_RAW_BYTES: u64 = 2 << 30;

/// A file that is hashed as it is read, and copied if the store is to keep it.
pub(crate) struct Recorder<R> {
    file: R,
    hasher: Hasher,
    bytes_read: u64,
    copy: Option<WorkspaceSpool>,
}

/// A file that has been read to its end.
#[derive(Clone)]
pub(crate) struct InputFile {
    pub(crate) blob: Blob,
    /// The file's bytes, if they are to be uploaded.
    pub(crate) content: Option<Arc<dyn Content>>,
}

impl<R: Read> Recorder<R> {
    pub(crate) fn new(file: R, copy_into: Option<Workspace>) -> Self {
        Self {
            file,
            hasher: Hasher::default(),
            bytes_read: 0,
            copy: copy_into.map(WorkspaceSpool::new),
        }
    }

    /// Reads whatever is left of the file.
    pub(crate) fn finish(mut self) -> Result<InputFile> {
        io::copy(&mut self, &mut io::sink())?;
        let blob = self.hasher.finish();
        let content = self.copy.map(|mut copy| copy.seal(blob)).transpose()?;
        Ok(InputFile { blob, content })
    }
}

impl<R: Read> Read for Recorder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.file.read(buffer)?;
        self.hasher.update(&buffer[..len]);
        self.bytes_read += len as u64;
        if let Some(copy) = &mut self.copy {
            if self.bytes_read > MAX_RAW_BYTES {
                return Err(io::Error::other(
                    "a file that the store keeps may have 2 GiB at most: gzip or split it",
                ));
            }
            copy.append(&buffer[..len]).map_err(io::Error::other)?;
        }
        Ok(len)
    }
}
