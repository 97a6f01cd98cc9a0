//! Reports of how far a long job has come.

use core::fmt;

use dpk::Tag;

/// A report that a long job passes to its `on_progress` callback from time to time.
///
/// ```
/// # pollster::block_on(async {
/// # use {dpk_reader::{Corpus, Progress}, ghcr_client::FolderStore};
/// # let corpus = Corpus::open(FolderStore::new("tests/fixtures/corpus")).await?;
/// let show = |now: Progress| eprintln!("{}: {} of {}", now.stage, now.done, now.total);
/// corpus.audit().on_progress(&show).next().await?;
/// # Ok::<(), dpk_reader::Error>(()) }).unwrap();
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// What the job is doing.
    pub stage: Stage,
    /// How much of the stage is done, in the stage's unit.
    pub done: u64,
    /// How much work the stage has in all, or 0 if it counts nothing.
    pub total: u64,
}

/// A part of a long job. It displays as a label for a progress bar.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// Asking for the right to write, which another writer may hold.
    Waiting,
    /// Merging and compressing a segment, in rows. Repeated names make it end short of the total.
    Writing,
    /// Checking packs, in bytes.
    Verifying,
    /// Putting blobs and the root into the store.
    Storing,
    /// Copying to another store, in bytes.
    Copying,
    /// Building this pack, in bytes of the whole plan's input.
    Building(Tag),
}

impl Progress {
    /// Makes the report that `done` of `total` is done, both in the unit of `stage`.
    pub fn new(stage: Stage, done: u64, total: u64) -> Self {
        Self { stage, done, total }
    }
}

impl From<Stage> for Progress {
    fn from(stage: Stage) -> Self {
        Self::new(stage, 0, 0)
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Waiting => f.write_str("Waiting for the store"),
            Self::Writing => f.write_str("Writing"),
            Self::Verifying => f.write_str("Verifying"),
            Self::Storing => f.write_str("Storing"),
            Self::Copying => f.write_str("Copying"),
            Self::Building(tag) => write!(f, "Building {tag}"),
        }
    }
}
