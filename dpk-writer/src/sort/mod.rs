//! The external sort. Rows gather in a chunk; each one that fills is sorted into a front-coded run,
//! and the runs are merged. Rows that all fit in one chunk are read straight from it.

mod chunk;
mod rows;
mod run;

use alloc::collections::VecDeque;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::ops::Range;

use dpk::pack::Tournament;
use dpk::record::{Record, Row};
use dpk::{Dataset, Error, ErrorKind, Quoted, Result};

use self::chunk::Chunk;
use self::run::{Run, RunReader, RunWriter};
use crate::Workspace;
use crate::pipeline::Pipeline;

/// Sorts any number of rows within a [`Workspace`], and merges those of one key.
///
/// ```
/// use dpk_writer::dpk::record::{KeyFlags, Record, Sighting, SourceBit};
/// use dpk_writer::dpk::{Dataset, Tick};
/// use dpk_writer::{PackOptions, PackWriter, Sorter, Workspace};
///
/// let seen = Sighting::new(SourceBit::new(0).unwrap(), Tick::new(298).unwrap());
/// let workspace = Workspace::new();
/// let mut sorter = Sorter::new(Dataset::Names, &workspace);
/// for key in ["org.example", "com.example", "org.example"] {
///     sorter.push(Record::name(key, KeyFlags::EXACT, [seen])?.row())?;
/// }
///
/// let mut writer = PackWriter::new(PackOptions::new(Dataset::Names), workspace.spool());
/// sorter.try_for_each(|row| writer.push(row))?;
/// assert_eq!(writer.finish()?.head().records(), 2);
/// # Ok::<(), dpk_writer::Error>(())
/// ```
#[derive(Debug)]
pub struct Sorter {
    dataset: Dataset,
    workspace: Workspace,
    chunk: Chunk,
    runs: VecDeque<Run>,
    pushed: u64,
    /// A lost chunk must not leave an output that looks whole.
    failure: Option<Error>,
}

impl Sorter {
    /// A sorter of rows of `dataset`.
    pub fn new(dataset: Dataset, workspace: &Workspace) -> Self {
        Self {
            dataset,
            workspace: workspace.clone(),
            chunk: Chunk::new(dataset, workspace.chunk_bytes()),
            runs: VecDeque::new(),
            pushed: 0,
            failure: None,
        }
    }

    /// Adds `row`.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](ErrorKind::InvalidArgument) for a row of another dataset, which is left
    /// out. [`Io`](ErrorKind::Io) if the temporary file fails, after which the sort fails too.
    #[inline]
    pub fn push(&mut self, row: Row<'_>) -> Result<()> {
        if row.dataset() != self.dataset {
            let message =
                format_args!("{} is of {}, not {}", Quoted(row.key()), row.dataset(), self.dataset);
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        }
        self.chunk.push(row)?;
        self.pushed += 1;
        if self.chunk.is_full() {
            self.end_run()?;
        }
        Ok(())
    }

    /// Calls `visit` with each key's merged row, in ascending order.
    ///
    /// # Errors
    ///
    /// [`Io`](ErrorKind::Io) if the temporary file fails, and the first error of `visit`.
    pub fn try_for_each(mut self, mut visit: impl FnMut(Row<'_>) -> Result<()>) -> Result<()> {
        if self.runs.is_empty() && self.failure.is_none() {
            return self.drain_chunk(
                |chunk, share| Ok(share.map(|bucket| chunk.sort(bucket)).collect::<Vec<_>>()),
                |chunk, share| share.iter().try_for_each(|sorted| chunk.read(sorted, &mut visit)),
            );
        }
        self.rest()?;
        let max_runs = self.workspace.max_runs();
        while self.runs.len() > max_runs {
            let count = max_runs.min(self.runs.len() - max_runs + 1);
            let mut writer = RunWriter::new(self.dataset, &self.workspace);
            merge(self.runs.drain(..count), |row| writer.push(row))?;
            self.runs.push_back(writer.finish()?);
        }
        merge(self.runs, visit)
    }

    /// How many rows were pushed, repeats included.
    pub(crate) fn pushed(&self) -> u64 {
        self.pushed
    }

    /// Turns all rows so far into runs and frees the chunk, so that another sorter can have it.
    pub(crate) fn rest(&mut self) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)?;
        if !self.chunk.is_empty() {
            self.end_run()?;
        }
        self.take_chunk();
        Ok(())
    }

    fn end_run(&mut self) -> Result<()> {
        let (dataset, workspace) = (self.dataset, self.workspace.clone());
        let write = move |chunk: &Chunk, share: Range<usize>| {
            let mut writer = RunWriter::new(dataset, &workspace);
            for bucket in share {
                chunk.read(&chunk.sort(bucket), |row| writer.push(row))?;
            }
            writer.finish()
        };
        let mut run = Run::new(dataset);
        let append = |_: &Chunk, share| {
            run.append(share);
            Ok(())
        };
        self.drain_chunk(write, append).inspect_err(|error| self.failure = Some(error.clone()))?;
        self.runs.push_back(run);
        Ok(())
    }

    /// Empties the chunk: `work` does each share of it on some thread, and `take` gets what it made
    /// of each, in order.
    fn drain_chunk<T: Send + 'static>(
        &mut self,
        work: impl Fn(&Chunk, Range<usize>) -> Result<T> + Clone + Send + 'static,
        mut take: impl FnMut(&Chunk, T) -> Result<()>,
    ) -> Result<()> {
        self.chunk.deal();
        let chunk = Arc::new(self.take_chunk());
        let mut pipeline = Pipeline::new(self.workspace.thread_count());
        for share in chunk.shares() {
            let (work, own) = (work.clone(), chunk.clone());
            if let Some(done) = pipeline.submit(move || work(&own, share))? {
                take(&chunk, done)?;
            }
        }
        while let Some(done) = pipeline.next()? {
            take(&chunk, done)?;
        }
        if let Some(mut chunk) = Arc::into_inner(chunk) {
            chunk.clear();
            self.chunk = chunk;
        }
        Ok(())
    }

    fn take_chunk(&mut self) -> Chunk {
        core::mem::replace(&mut self.chunk, Chunk::new(self.dataset, self.workspace.chunk_bytes()))
    }
}

fn merge(
    runs: impl IntoIterator<Item = Run>,
    mut visit: impl FnMut(Row<'_>) -> Result<()>,
) -> Result<()> {
    let readers = runs.into_iter().map(RunReader::new).collect::<Result<Vec<_>>>()?;
    let mut tournament = Tournament::new(readers);
    let (mut merged, mut repeats) = (None::<Record>, false);
    while let Some(reader) = tournament.winner()
        && let Some(row) = reader.row()
    {
        let record = merged.get_or_insert_with(|| row.to_record());
        if repeats {
            record.merge(row)?;
        } else {
            record.set(row);
        }
        reader.advance()?;
        repeats = tournament.replay(record.row().key());
        if !repeats {
            visit(record.row())?;
        }
    }
    Ok(())
}
