//! The names of a query as plain text, without building a row for each.

use alloc::vec::Vec;
use core::pin::pin;
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::{panic, thread};

use dpk::Result;
use dpk::record::NameBatch;
use dpk::store::Store;

use super::{Rows, wait};
use crate::answer::Meta;

/// A batch of this many names stays in a core's cache. A list that is no longer is not worth a thread.
const BATCH_LEN: usize = 4096;
/// How many batches may wait to be spelled.
const MAX_WAITING: usize = 8;

impl<S: Store> Rows<S> {
    /// Hands the names of the remaining rows to `write` as text, one a line, and returns what they rest
    /// on. For a long list this is the fastest way, and `write` may then be called on another thread.
    ///
    /// ```
    /// # use {dpk_reader::blocking::Corpus, ghcr_client::FolderStore};
    /// # let corpus = Corpus::open(FolderStore::new("tests/fixtures/compacted"))?;
    /// let mut text = Vec::new();
    /// corpus.subdomains(&"example.com".parse()?).rows()?.write_names(|piece| {
    ///     text.extend_from_slice(piece);
    ///     Ok(())
    /// })?;
    /// assert!(text.starts_with(b"api.example.com\n"));
    /// # Ok::<(), dpk_reader::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`next_ref`](Self::next_ref), once the names before the failure are written, and whatever `write`
    /// fails with.
    pub fn write_names(
        mut self,
        mut write: impl FnMut(&[u8]) -> Result<()> + Send,
    ) -> Result<Meta> {
        let mut written = 0;
        while let Some(host) = self.next_ref()? {
            write(host.name.as_str().as_bytes())?;
            write(b"\n")?;
            written += 1;
            if written == BATCH_LEN && self.0.scan_mut().can_fill_batches() {
                self.write_rest_on_a_thread(&mut write)?;
            }
        }
        Ok(self.meta())
    }

    /// Merges the packs on this thread while another spells and writes the names. If the system refuses a
    /// thread, the rows are left as they are.
    fn write_rest_on_a_thread(
        &mut self,
        write: impl FnMut(&[u8]) -> Result<()> + Send,
    ) -> Result<()> {
        let (to_spell, full) = mpsc::sync_channel(MAX_WAITING);
        let (to_reuse, empty) = mpsc::channel();
        thread::scope(|scope| {
            let builder = thread::Builder::new().name("dpk-spell".into());
            let Ok(speller) = builder.spawn_scoped(scope, || spell(full, to_reuse, write)) else {
                return Ok(());
            };
            let read = self.read_batches(to_spell, &empty);
            speller.join().unwrap_or_else(|cause| panic::resume_unwind(cause)).and(read)
        })
    }

    fn read_batches(
        &mut self,
        to_spell: SyncSender<NameBatch>,
        empty: &Receiver<NameBatch>,
    ) -> Result<()> {
        loop {
            let mut batch = empty.try_recv().unwrap_or_default();
            let has_more = wait(pin!(self.0.scan_mut().fill(BATCH_LEN, |row| batch.push(row))));
            // The speller hangs up only with an error, which it reports itself.
            let is_wanted = to_spell.send(batch).is_ok();
            if !has_more? || !is_wanted {
                return Ok(());
            }
        }
    }
}

fn spell(
    full: Receiver<NameBatch>,
    to_reuse: Sender<NameBatch>,
    mut write: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let mut text = Vec::new();
    for mut batch in full {
        text.clear();
        let spelled = batch.append_lines(&mut text);
        write(&text).and(spelled)?;
        batch.clear();
        to_reuse.send(batch).ok();
    }
    Ok(())
}
