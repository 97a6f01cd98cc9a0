//! The options that all jobs which write packs have in common.

use dpk::pack::Compression;
use dpk::{Error, ErrorKind, Result, Timestamp};

use super::workspace::Workspace;

/// How a job writes: how hard it compresses, what it may use of the machine, and what time it is.
///
/// The builders of ingests, compactions and fetches all take these through their `options` method,
/// so a program can settle them once. Each builder also has a shorthand for each option.
///
/// ```
/// use dpk_writer::{Compaction, Compression, Ingest, MemoryStore, Workspace, WriteOptions};
///
/// let options = WriteOptions::new()
///     .compression(Compression::Fast)
///     .workspace(Workspace::new().memory(64 << 20))
///     .now("2026-10-28T12:00:00Z".parse()?);
///
/// let store = MemoryStore::default();
/// let mut ingest = Ingest::builder("my-scanner".parse()?).options(options.clone()).start(&store)?;
/// ingest.day("2026-10-26".parse()?)?.add("www.example.com")?.expect("it is a name");
/// ingest.commit()?;
///
/// assert!(Compaction::new().options(options).run(&store)?.changed);
/// # Ok::<(), dpk_writer::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct WriteOptions {
    pub(crate) compression: Compression,
    pub(crate) workspace: Workspace,
    /// Whether the caller chose the workspace. If not, a job may have a default of its own.
    is_workspace_chosen: bool,
    fixed_time: Option<Timestamp>,
}

impl WriteOptions {
    /// Returns options with the default compression and the system's clock. Until a workspace is set,
    /// each job uses its own default: [`Workspace::new`], which a compaction limits to 256 MiB.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets how hard packs are compressed.
    pub fn compression(self, compression: Compression) -> Self {
        Self { compression, ..self }
    }

    /// Sets the memory, the threads and the temporary folder that a job may use.
    pub fn workspace(self, workspace: Workspace) -> Self {
        Self { workspace, is_workspace_chosen: true, ..self }
    }

    /// Fixes the clock at `now`, for replays and tests.
    pub fn now(self, now: Timestamp) -> Self {
        Self { fixed_time: Some(now), ..self }
    }

    /// These options with `bytes` of memory, unless the caller has chosen a workspace.
    pub(crate) fn with_default_memory(&self, bytes: usize) -> Self {
        if self.is_workspace_chosen {
            return self.clone();
        }
        Self { workspace: self.workspace.clone().memory(bytes), ..self.clone() }
    }

    /// The time that the caller fixed, or else the system's.
    pub(crate) fn time(&self) -> Result<Timestamp> {
        let time = self.fixed_time.or_else(Timestamp::now);
        time.ok_or_else(|| {
            Error::new(ErrorKind::Unsupported, "there is no clock here: give a time")
        })
    }
}

/// Gives a builder that has a field `options` the methods that set it.
macro_rules! write_option_setters {
    () => {
        /// Replaces all the [write options](crate::WriteOptions) at once: the compression, the
        /// workspace and the clock.
        pub fn options(self, options: $crate::WriteOptions) -> Self {
            Self { options, ..self }
        }

        /// Sets [how hard packs are compressed](crate::WriteOptions::compression).
        pub fn compression(self, compression: $crate::Compression) -> Self {
            Self { options: self.options.compression(compression), ..self }
        }

        /// Sets [the memory, threads and temporary folder](crate::WriteOptions::workspace) to use.
        pub fn workspace(self, workspace: $crate::Workspace) -> Self {
            Self { options: self.options.workspace(workspace), ..self }
        }

        /// [Fixes the clock](crate::WriteOptions::now), for replays and tests.
        pub fn now(self, now: ::dpk::Timestamp) -> Self {
            Self { options: self.options.now(now), ..self }
        }
    };
}
pub(crate) use write_option_setters;
