//! The external sort.
//!
//! Rows gather in a chunk of memory. Each chunk that fills is sorted and spilled as a run, and at the end
//! the runs are merged. If all rows fit in one chunk, they are read straight from it.

mod chunk;
mod rows;
mod run;

use alloc::collections::VecDeque;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::mem;
use core::ops::Range;

use dpk::record::Row;
use dpk::{Dataset, Error, ErrorKind, Quoted, Result};

use self::chunk::Chunk;
use self::rows::Handle;
use self::run::{Run, RunWriter, merge_runs};
use crate::Workspace;
use crate::portable::threads::Pipeline;

/// Sorts any number of rows within a [`Workspace`], and merges the rows that have the same key.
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
    /// In an [overlapping](Self::overlapping) sorter, this spills one chunk while the next fills.
    background: Option<Pipeline<Spilled>>,
    has_spilled: bool,
    pushed: u64,
    /// An error that lost a chunk. It is kept so that the sort cannot give an output that looks whole.
    failure: Option<Error>,
}

/// The result of spilling a chunk.
#[derive(Debug)]
struct Spilled {
    run: Run,
    /// The chunk, which can be filled again.
    empty_chunk: Chunk,
}

impl Sorter {
    /// Returns a sorter for rows of `dataset`.
    pub fn new(dataset: Dataset, workspace: &Workspace) -> Self {
        Self {
            dataset,
            workspace: workspace.clone(),
            chunk: Chunk::new(dataset, workspace.chunk_bytes()),
            runs: VecDeque::new(),
            background: None,
            has_spilled: false,
            pushed: 0,
            failure: None,
        }
    }

    /// Returns a sorter for far more rows than fit in a chunk. It has two chunks of half the size, and
    /// sorts one while the other fills.
    #[cfg(any(unix, windows))]
    pub(crate) fn overlapping(dataset: Dataset, workspace: &Workspace) -> Self {
        let threads = workspace.thread_count();
        Self {
            chunk: Chunk::new(dataset, workspace.chunk_bytes() / 2),
            background: (threads.get() > 1).then(|| Pipeline::new(threads)),
            ..Self::new(dataset, workspace)
        }
    }

    /// Adds `row`.
    ///
    /// # Errors
    ///
    /// Fails with [`InvalidArgument`](ErrorKind::InvalidArgument) for a row of another dataset, which is
    /// left out. Fails with [`Io`](ErrorKind::Io) if the temporary file cannot be written, after which
    /// the whole sort fails too.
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
            self.spill_chunk().inspect_err(|error| self.failure = Some(error.clone()))?;
        }
        Ok(())
    }

    /// Calls `visit` with the merged row of each key, in ascending order.
    ///
    /// # Errors
    ///
    /// Fails with [`Io`](ErrorKind::Io) if the temporary file does, or with the first error of `visit`.
    pub fn try_for_each(mut self, visit: impl FnMut(Row<'_>) -> Result<()>) -> Result<()> {
        if !self.has_spilled {
            return sort_in_memory(self.chunk, &self.workspace, visit);
        }
        self.spill_all()?;
        // If there are more runs than one merge can take, just enough of them are merged beforehand.
        let max_runs = self.workspace.max_runs();
        while self.runs.len() > max_runs {
            let count = max_runs.min(self.runs.len() - max_runs + 1);
            let mut writer = RunWriter::new(self.dataset, &self.workspace);
            merge_runs(self.runs.drain(..count), |row| writer.push(row))?;
            self.runs.push_back(writer.finish()?);
        }
        merge_runs(self.runs, visit)
    }

    /// The number of rows that were pushed, including repeats.
    pub(crate) fn pushed(&self) -> u64 {
        self.pushed
    }

    /// Spills all rows so far and frees the chunk's memory, so that another sorter can have it.
    pub(crate) fn spill_all(&mut self) -> Result<()> {
        if let Some(error) = &self.failure {
            return Err(error.clone());
        }
        if !self.chunk.is_empty() {
            self.spill_chunk().inspect_err(|error| self.failure = Some(error.clone()))?;
        }
        self.wait_for_background().inspect_err(|error| self.failure = Some(error.clone()))?;
        self.chunk = self.chunk.new_like();
        Ok(())
    }

    /// Turns the chunk into a run, in the background if the sorter overlaps, and puts an empty chunk in
    /// its place.
    fn spill_chunk(&mut self) -> Result<()> {
        self.has_spilled = true;
        let next_chunk = self.wait_for_background()?.unwrap_or_else(|| self.chunk.new_like());
        let full_chunk = mem::replace(&mut self.chunk, next_chunk);

        let workspace = self.workspace.clone();
        let job = move || sort_into_run(full_chunk, &workspace);
        let finished = match &mut self.background {
            Some(background) => background.submit(job)?,
            None => Some(job()?),
        };
        if let Some(Spilled { run, empty_chunk }) = finished {
            self.runs.push_back(run);
            self.chunk = empty_chunk;
        }
        Ok(())
    }

    /// If a chunk is being spilled in the background, waits for its run and returns the empty chunk.
    fn wait_for_background(&mut self) -> Result<Option<Chunk>> {
        let Some(background) = &mut self.background else { return Ok(None) };
        let Some(Spilled { run, empty_chunk }) = background.next()? else { return Ok(None) };
        self.runs.push_back(run);
        Ok(Some(empty_chunk))
    }
}

/// Sorts `chunk`, and calls `visit` with the merged row of each key.
fn sort_in_memory(
    chunk: Chunk,
    workspace: &Workspace,
    mut visit: impl FnMut(Row<'_>) -> Result<()>,
) -> Result<()> {
    let sort_buckets = |chunk: &Chunk, buckets: Range<usize>| {
        Ok(buckets.map(|bucket| chunk.sort_bucket(bucket)).collect())
    };
    let visit_buckets = |chunk: &Chunk, sorted_buckets: Vec<Vec<Handle>>| {
        sorted_buckets.iter().try_for_each(|sorted| chunk.try_for_each(sorted, &mut visit))
    };
    drain_on_threads(chunk, workspace, sort_buckets, visit_buckets)?;
    Ok(())
}

/// Sorts `chunk`, and writes it as a run.
fn sort_into_run(chunk: Chunk, workspace: &Workspace) -> Result<Spilled> {
    let dataset = chunk.dataset();
    let thread_workspace = workspace.clone();
    let write_buckets = move |chunk: &Chunk, buckets: Range<usize>| {
        let mut writer = RunWriter::new(dataset, &thread_workspace);
        for bucket in buckets {
            let sorted = chunk.sort_bucket(bucket);
            chunk.try_for_each(&sorted, |row| writer.push(row))?;
        }
        writer.finish()
    };

    let mut run = Run::new(dataset);
    let append_to_run = |_: &Chunk, part: Run| {
        run.append(part);
        Ok(())
    };
    let empty_chunk = drain_on_threads(chunk, workspace, write_buckets, append_to_run)?;
    Ok(Spilled { run, empty_chunk })
}

/// Calls `process` with each group of the chunk's buckets, on several threads, and `consume` with each
/// result in order, on the calling thread. Returns the chunk empty.
fn drain_on_threads<T: Send + 'static>(
    mut chunk: Chunk,
    workspace: &Workspace,
    process: impl Fn(&Chunk, Range<usize>) -> Result<T> + Clone + Send + 'static,
    mut consume: impl FnMut(&Chunk, T) -> Result<()>,
) -> Result<Chunk> {
    chunk.flush();
    let chunk = Arc::new(chunk);
    let mut pipeline = Pipeline::new(workspace.thread_count());
    for buckets in chunk.bucket_groups() {
        let process = process.clone();
        let shared_chunk = Arc::clone(&chunk);
        if let Some(result) = pipeline.submit(move || process(&shared_chunk, buckets))? {
            consume(&chunk, result)?;
        }
    }
    while let Some(result) = pipeline.next()? {
        consume(&chunk, result)?;
    }
    Ok(match Arc::try_unwrap(chunk) {
        Ok(chunk) => chunk.cleared(),
        Err(still_shared) => still_shared.new_like(),
    })
}
