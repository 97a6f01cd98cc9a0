//! The external sort: chunks are sorted on worker threads into front-coded runs, which are merged.

mod chunk;
mod run;

use alloc::collections::VecDeque;
use alloc::vec::Vec;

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
    chunk_bytes: usize,
    sorting: Pipeline<(Run, Chunk)>,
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
            chunk: Chunk::default(),
            chunk_bytes: workspace.chunk_bytes(),
            sorting: Pipeline::new(workspace.thread_count()),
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
        if self.chunk.bytes() >= self.chunk_bytes {
            self.submit().inspect_err(|error| self.failure = Some(error.clone()))?;
        }
        Ok(())
    }

    /// Calls `visit` with each key's merged row, in ascending order.
    ///
    /// # Errors
    ///
    /// [`Io`](ErrorKind::Io) if the temporary file fails, and the first error of `visit`.
    pub fn try_for_each(mut self, visit: impl FnMut(Row<'_>) -> Result<()>) -> Result<()> {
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

    /// Turns all rows so far into runs and frees the chunks, so that another sorter can have them.
    pub(crate) fn rest(&mut self) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)?;
        let mut finish = || {
            if self.chunk.bytes() > 0 {
                self.submit()?;
            }
            self.chunk = Chunk::default();
            while let Some((run, _)) = self.sorting.next()? {
                self.runs.push_back(run);
            }
            Ok(())
        };
        finish().inspect_err(|error: &Error| self.failure = Some(error.clone()))
    }

    fn submit(&mut self) -> Result<()> {
        let mut chunk = core::mem::take(&mut self.chunk);
        let (dataset, workspace) = (self.dataset, self.workspace.clone());
        let sort = move || {
            let mut writer = RunWriter::new(dataset, &workspace);
            chunk.drain_sorted(dataset, |row| writer.push(row))?;
            Ok((writer.finish()?, chunk))
        };
        if let Some((run, emptied)) = self.sorting.submit(sort)? {
            self.runs.push_back(run);
            self.chunk = emptied;
        }
        Ok(())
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
