//! A spool that sends each part to a store as soon as it is whole, and then drops it.

use alloc::sync::Arc;
use std::fs::File;
use std::io::Write;

use dpk::store::{Content, Package, StoreWriter, WritableStore};
use dpk::{Blob, Bytes, Result};
use dpk_reader::blocking::wait;

use crate::{Spool, Workspace};

#[derive(Debug)]
pub(super) struct Uplink<'a, S> {
    store: &'a S,
    package: Package,
    workspace: Workspace,
    file: Option<File>,
}

impl<'a, S> Uplink<'a, S> {
    pub(super) fn new(store: &'a S, package: Package, workspace: &Workspace) -> Self {
        Self { store, package, workspace: workspace.clone(), file: None }
    }
}

impl<S: WritableStore> Spool for Uplink<'_, S> {
    fn append(&mut self, bytes: &[u8]) -> Result<()> {
        let mut write = || match &mut self.file {
            Some(file) => file.write_all(bytes),
            none => none.insert(self.workspace.temp_file()?).write_all(bytes),
        };
        write().map_err(|error| self.workspace.blame(error))
    }

    /// What it gives is empty: the part is to be read from the store.
    fn seal(&mut self, blob: Blob) -> Result<Arc<dyn Content>> {
        let nothing: Arc<dyn Content> = Arc::new(Bytes::new());
        let part = self.file.take().map_or(nothing.clone(), |file| Arc::new(file));
        wait(async { self.store.writer().await?.put_blob(self.package, blob, part).await })?;
        Ok(nothing)
    }
}
