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
use crate::machinery::pipeline::Pipeline;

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
    /// Where a full chunk is sorted while the next fills, if that is wanted.
    behind: Option<Pipeline<(Run, Chunk)>>,
    has_runs: bool,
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
            behind: None,
            has_runs: false,
            pushed: 0,
            failure: None,
        }
    }

    /// A sorter for far more rows than fit in a chunk. It has two of half the size, and sorts one while
    /// the other fills.
    #[cfg(any(unix, windows))]
    pub(crate) fn overlapping(dataset: Dataset, workspace: &Workspace) -> Self {
        let chunk = Chunk::new(dataset, workspace.chunk_bytes() / 2);
        let has_threads = workspace.thread_count().get() > 1;
        Self {
            chunk,
            behind: has_threads.then(|| Pipeline::new(workspace.thread_count())),
            ..Self::new(dataset, workspace)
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
            self.end_run().inspect_err(|error| self.failure = Some(error.clone()))?;
        }
        Ok(())
    }

    /// Calls `visit` with each key's merged row, in ascending order.
    ///
    /// # Errors
    ///
    /// [`Io`](ErrorKind::Io) if the temporary file fails, and the first error of `visit`.
    pub fn try_for_each(mut self, mut visit: impl FnMut(Row<'_>) -> Result<()>) -> Result<()> {
        if !self.has_runs {
            return drain(
                self.chunk,
                &self.workspace,
                |chunk, share| Ok(share.map(|bucket| chunk.sort(bucket)).collect::<Vec<_>>()),
                |chunk, share| share.iter().try_for_each(|sorted| chunk.read(sorted, &mut visit)),
            )
            .map(drop);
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
        let ended = if self.chunk.is_empty() { Ok(()) } else { self.end_run() };
        ended
            .and_then(|()| self.catch_up())
            .inspect_err(|error| self.failure = Some(error.clone()))?;
        self.chunk = self.chunk.another();
        Ok(())
    }

    fn end_run(&mut self) -> Result<()> {
        self.has_runs = true;
        let next = self.catch_up()?.unwrap_or_else(|| self.chunk.another());
        let full = core::mem::replace(&mut self.chunk, next);
        let workspace = self.workspace.clone();
        let job = move || into_run(full, &workspace);
        let done = match &mut self.behind {
            Some(behind) => behind.submit(job)?,
            None => Some(job()?),
        };
        if let Some((run, emptied)) = done {
            self.runs.push_back(run);
            self.chunk = emptied;
        }
        Ok(())
    }

    /// Waits for the chunk that is being sorted, if one is, and gives it back empty.
    fn catch_up(&mut self) -> Result<Option<Chunk>> {
        let (run, chunk) = self.behind.as_mut().map_or(Ok(None), Pipeline::next)?.unzip();
        self.runs.extend(run);
        Ok(chunk)
    }
}

fn into_run(chunk: Chunk, workspace: &Workspace) -> Result<(Run, Chunk)> {
    let dataset = chunk.dataset();
    let own = workspace.clone();
    let write = move |chunk: &Chunk, share: Range<usize>| {
        let mut writer = RunWriter::new(dataset, &own);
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
    drain(chunk, workspace, write, append).map(|chunk| (run, chunk))
}

/// Empties `chunk`: `work` does each share of it on some thread, and `take` gets what it made of each, in
/// order.
fn drain<T: Send + 'static>(
    mut chunk: Chunk,
    workspace: &Workspace,
    work: impl Fn(&Chunk, Range<usize>) -> Result<T> + Clone + Send + 'static,
    mut take: impl FnMut(&Chunk, T) -> Result<()>,
) -> Result<Chunk> {
    chunk.deal();
    let chunk = Arc::new(chunk);
    let mut pipeline = Pipeline::new(workspace.thread_count());
    for share in chunk.shares() {
        let work = work.clone();
        let own = chunk.clone();
        if let Some(done) = pipeline.submit(move || work(&own, share))? {
            take(&chunk, done)?;
        }
    }
    while let Some(done) = pipeline.next()? {
        take(&chunk, done)?;
    }
    Ok(Arc::try_unwrap(chunk).map_or_else(|shared| shared.another(), Chunk::cleared))
}

fn merge(
    runs: impl IntoIterator<Item = Run>,
    mut visit: impl FnMut(Row<'_>) -> Result<()>,
) -> Result<()> {
    let readers = runs.into_iter().map(RunReader::new).collect::<Result<Vec<_>>>()?;
    let mut tournament = Tournament::new(readers);
    let mut merged = None::<Record>;
    let mut repeats = false;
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
