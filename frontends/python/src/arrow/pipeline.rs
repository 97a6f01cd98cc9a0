//! Batches of hosts on several threads: the caller's finds the records, and others make their columns.

use std::collections::VecDeque;
use std::thread::{self, JoinHandle};

use arrow_array::RecordBatch;
use dpk::store::BoxedStore;
use dpk::{Error, ErrorKind, Result};
use dpk_reader::answer::Host;
use dpk_reader::{HostBatch, Rows};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use super::hosts::Hosts;
use super::{Batcher, Table};

/// Making columns takes up to three times as long as finding the records, so more threads would idle.
const MAX_UNDER_WAY: usize = 3;

/// Reads a few batches ahead, from the second on. Most queries have only one, and need no thread.
#[derive(Default)]
pub(crate) struct Pipeline {
    /// The table for the batches that the caller's thread makes itself.
    own: Hosts,
    under_way: VecDeque<JoinHandle<(Buffers, Result<RecordBatch>)>>,
    free: Vec<Buffers>,
    progress: Progress,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Progress {
    #[default]
    Unstarted,
    Reading,
    AllRead,
}

/// What one thread works with, and a later one takes over.
struct Buffers {
    records: HostBatch,
    table: Hosts,
}

impl Batcher<Host> for Pipeline {
    fn next_batch<'a>(
        &'a mut self,
        rows: &'a mut Rows<BoxedStore>,
        len: usize,
    ) -> BoxFuture<'a, Result<RecordBatch>> {
        async move {
            if self.progress == Progress::Reading {
                self.read_ahead(rows, len).await?;
            }
            if let Some(thread) = self.under_way.pop_front() {
                let failed = |_| Error::new(ErrorKind::Io, "a thread that decodes rows has failed");
                let (buffers, batch) = thread.join().map_err(failed)?;
                self.free.push(buffers);
                return batch;
            }
            let batch = self.own.next_batch(rows, len).await?;
            self.progress =
                if batch.num_rows() < len { Progress::AllRead } else { Progress::Reading };
            Ok(batch)
        }
        .boxed()
    }
}

impl Pipeline {
    /// Starts more batches, unless the rows have a filter that needs them decoded where they are found.
    async fn read_ahead(&mut self, rows: &mut Rows<BoxedStore>, len: usize) -> Result<()> {
        while self.progress == Progress::Reading && self.under_way.len() < MAX_UNDER_WAY {
            let new_buffers =
                || Some(Buffers { records: rows.empty_batch()?, table: Hosts::default() });
            let Some(mut buffers) = self.free.pop().or_else(new_buffers) else { break };
            if !rows.fill_batch(&mut buffers.records, len).await? {
                self.progress = Progress::AllRead;
            }
            let thread = thread::Builder::new().name("dpk-columns".into());
            self.under_way.push_back(thread.spawn(move || {
                let batch = buffers.make_batch();
                (buffers, batch)
            })?);
        }
        Ok(())
    }
}

impl Buffers {
    fn make_batch(&mut self) -> Result<RecordBatch> {
        self.records.for_each(|host| self.table.push(host))?;
        self.table.take_batch()
    }
}
