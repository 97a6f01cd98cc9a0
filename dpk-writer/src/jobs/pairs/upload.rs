//! Writing into a store directly, for packs and files that are too large to wait on disk as a whole.

use alloc::sync::Arc;
use std::fs::File;
use std::io::{self, Write};

use dpk::store::{Content, Package, StoreWriter, WritableStore};
use dpk::{Blob, Bytes, Result};
use dpk_reader::blocking::wait;

use crate::Spool;
use crate::machinery::workspace::Workspace;

/// The package of a store that blobs are sent to.
#[derive(Debug)]
pub(super) struct Destination<'a, S> {
    store: &'a S,
    package: Package,
}

impl<'a, S: WritableStore> Destination<'a, S> {
    pub(super) fn new(store: &'a S, package: Package) -> Self {
        Self { store, package }
    }

    /// Stores one blob. The right to write is held only for that long.
    pub(super) fn put_blob(&self, blob: Blob, content: Arc<dyn Content>) -> Result<()> {
        let writer = wait(self.store.writer())?;
        wait(writer.put_blob(self.package, blob, content))
    }

    pub(super) fn spool(&self, workspace: &Workspace) -> UploadingSpool<'a, S> {
        let destination = Self::new(self.store, self.package);
        UploadingSpool { destination, workspace: workspace.clone(), part: None }
    }
}

/// A spool that sends each part to a store as soon as it is whole, and then drops it.
#[derive(Debug)]
pub(super) struct UploadingSpool<'a, S> {
    destination: Destination<'a, S>,
    workspace: Workspace,
    /// The temporary file with the part that is being written, once that has a byte.
    part: Option<File>,
}

impl<S> UploadingSpool<'_, S> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        let part = match &mut self.part {
            Some(part) => part,
            None => self.part.insert(self.workspace.temp_file()?),
        };
        part.write_all(bytes)
    }
}

impl<S: WritableStore> Spool for UploadingSpool<'_, S> {
    fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.write(bytes).map_err(|error| self.workspace.blame(error))
    }

    /// The content that this returns is empty, since the part is to be read from the store.
    fn seal(&mut self, blob: Blob) -> Result<Arc<dyn Content>> {
        let empty: Arc<dyn Content> = Arc::new(Bytes::new());
        let content = match self.part.take() {
            Some(part) => Arc::new(part),
            None => empty.clone(),
        };
        self.destination.put_blob(blob, content)?;
        Ok(empty)
    }
}
