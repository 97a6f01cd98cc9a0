//! A corpus that keeps itself current. `spec/pipeline.md` has the rules.
//!
//! An [`Adapter`] knows one publisher. [`Fetch::propose`] runs it from its cursor and stores verified
//! segments, but moves nothing, so any number can run at once on any machines. One writer then takes their
//! [`Proposal`]s to [`Fetch::advance`], which moves the [`State`] and the root.
//!
//! ```
//! use dpk_writer::dpk::{Day, source::SourceId, store::WritableStore};
//! use dpk_writer::live::{Adapter, Fetch, Run};
//! use dpk_writer::{MemoryStore, Result};
//!
//! struct Scanner;
//!
//! impl Adapter for Scanner {
//!     /// The last day that was read.
//!     type Cursor = Option<Day>;
//!
//!     fn source(&self) -> Result<SourceId> {
//!         "my-scanner".parse()
//!     }
//!
//!     fn fetch(&self, last: Option<Day>, run: &mut Run<'_, impl WritableStore + Sync>) -> Result<()> {
//!         let today = run.now().day();
//!         if last < Some(today) {
//!             run.day(today, "https://scanner.example/", |batch| batch.add("www.example.com").map(drop))?;
//!             run.advance(&today)?;
//!         }
//!         Ok(())
//!     }
//! }
//!
//! # let now: dpk::Timestamp = "2026-10-27T12:00:00Z".parse()?;
//! let (store, fetch) = (MemoryStore::default(), Fetch::new().now(now));
//! assert!(fetch.advance(&store, &[fetch.propose(&Scanner, &store)?])?.changed);
//! assert!(!fetch.advance(&store, &[fetch.propose(&Scanner, &store)?])?.changed);
//! # Ok::<(), dpk_writer::Error>(())
//! ```

mod advance;
mod alarms;
mod batches;
mod coverage;
mod files;
mod foreign;
mod lane;
mod promotion;
mod proposal;
mod run;
mod state;

use alloc::string::{String, ToString};

use dpk::pack::Compression;
use dpk::source::SourceId;
use dpk::store::WritableStore;
use dpk::{Day, Error, ErrorKind, Result, Span, Timestamp};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::advance::Advanced;
pub use self::alarms::Alarm;
pub use self::coverage::Coverage;
pub use self::foreign::{Offer, offers};
pub use self::lane::{RawLane, RawMember, RawWindow};
pub use self::proposal::{Proposal, Report};
pub use self::run::Run;
pub use self::state::State;
use crate::{Ingest, IngestBuilder, WindowBatch, Workspace};

/// How to read one publisher. Sorting, verifying, storing, the volume band, the state and the root are
/// done for it.
pub trait Adapter {
    /// Where it has got to. It is kept as JSON, of 4 KiB at most, and starts as the default.
    type Cursor: Serialize + DeserializeOwned + Default;

    /// A publisher's id, or any other for a daily source of your own.
    ///
    /// # Errors
    ///
    /// If that is malformed.
    fn source(&self) -> Result<SourceId>;

    /// Gives `run` what is new since `cursor`, and [advances](Run::advance) it after each batch.
    ///
    /// # Errors
    ///
    /// Any. The batches and the cursor that `run` has by then still count.
    fn fetch(
        &self,
        cursor: Self::Cursor,
        run: &mut Run<'_, impl WritableStore + Sync>,
    ) -> Result<()>;

    /// Gives `run` what the publisher has for some whole `days`. No cursor moves.
    ///
    /// # Errors
    ///
    /// As `fetch`. By default, that there is no history.
    fn backfill(&self, days: Span, run: &mut Run<'_, impl WritableStore + Sync>) -> Result<()> {
        let _ = (days, run);
        Err(Error::new(ErrorKind::Unsupported, "it has no history to fetch"))
    }

    /// Gives `batch` the names in the bytes that it once [kept](RawLane::keep) for a window.
    ///
    /// # Errors
    ///
    /// As `fetch`. By default, that it cannot.
    fn reread(&self, raw: &RawWindow, batch: &mut WindowBatch<'_>) -> Result<()> {
        let _ = (raw, batch);
        Err(Error::new(ErrorKind::Unsupported, "its raw bytes cannot be read again"))
    }

    /// The name of its cursor in the state, if that is not the source's id. Adapters may share one, if each
    /// changes only its own fields.
    fn cursor_name(&self) -> Option<&str> {
        None
    }
}

/// Runs adapters, and makes what they fetched live. See the [module](self) for an example.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Fetch {
    task: Task,
    now: Option<Timestamp>,
    run_id: Option<u64>,
    compression: Compression,
    workspace: Workspace,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Task {
    #[default]
    Live,
    Backfill(Span),
    Reread(Span),
}

impl Fetch {
    /// A fetch of what is new.
    pub fn new() -> Self {
        Self::default()
    }

    /// Fetches these days instead, both included, and moves no cursor. What a corpus has of them stays.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](ErrorKind::InvalidArgument) unless they are in order and from 2026 on.
    pub fn backfill(self, first: Day, last: Day) -> Result<Self> {
        Ok(Self { task: Task::Backfill(days(first, last)?), ..self })
    }

    /// Like [`backfill`](Self::backfill), from the raw bytes that the store kept of a stream.
    ///
    /// # Errors
    ///
    /// The same.
    pub fn reread(self, first: Day, last: Day) -> Result<Self> {
        Ok(Self { task: Task::Reread(days(first, last)?), ..self })
    }

    /// Fixes the clock, for replays and tests.
    pub fn now(self, now: Timestamp) -> Self {
        Self { now: Some(now), ..self }
    }

    /// The number of the job that this is, which the state notes beside each cursor that it moves.
    pub fn run_id(self, id: u64) -> Self {
        Self { run_id: Some(id).filter(|&id| id > 0), ..self }
    }

    /// How hard segments are compressed.
    pub fn compression(self, compression: Compression) -> Self {
        Self { compression, ..self }
    }

    /// The memory, threads and temporary folder to use.
    pub fn workspace(self, workspace: Workspace) -> Self {
        Self { workspace, ..self }
    }

    /// Runs `adapter`, and stores its segments and raw bytes. None is live yet.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](ErrorKind::InvalidArgument) for a backfill into the future, and otherwise only if the
    /// store's state or root cannot be read. The adapter's own failures are in the proposal's
    /// [report](Proposal::report).
    pub fn propose(
        &self,
        adapter: &impl Adapter,
        store: &(impl WritableStore + Sync),
    ) -> Result<Proposal> {
        self.refuse_the_future()?;
        let mut run = Run::start(self, store, adapter.source()?, adapter.cursor_name())?;
        let outcome = match self.task {
            Task::Live => run.cursor().and_then(|cursor| adapter.fetch(cursor, &mut run)),
            Task::Backfill(days) => adapter.backfill(days, &mut run),
            Task::Reread(days) => run.reread(days, |raw, batch| adapter.reread(raw, batch)),
        };
        outcome.unwrap_or_else(|error| run.fail(error));
        Ok(run.proposal)
    }

    /// Moves the state past `proposals`, and then makes their segments live, with any that an earlier run
    /// still owes. A source that fails does so alone, in its report.
    ///
    /// After a kill at any point, the next run loses nothing and repeats nothing. A proposal whose cursor
    /// has moved since is dropped, and one that is given twice changes nothing.
    ///
    /// # Errors
    ///
    /// [`Conflict`](ErrorKind::Conflict) if other writers keep moving the state or the root, and the store's
    /// errors.
    pub fn advance(&self, store: &impl WritableStore, proposals: &[Proposal]) -> Result<Advanced> {
        let attempt = || advance::run(self, store, proposals);
        let again =
            |error: Error| if error.kind() == ErrorKind::Conflict { attempt() } else { Err(error) };
        attempt().or_else(again).or_else(again)
    }

    /// Lifts the quarantine of what `source` gave for `day`. The next compaction puts it into the feeds, and
    /// its volume counts as normal from now on.
    ///
    /// # Errors
    ///
    /// [`NotFound`](ErrorKind::NotFound) if that is not quarantined, and as [`advance`](Self::advance).
    pub fn release(
        &self,
        store: &impl WritableStore,
        source: SourceId,
        day: Day,
    ) -> Result<Advanced> {
        let mut run = Run::start(self, store, source, None)?;
        run.release(day)?;
        self.advance(store, &[run.proposal])
    }

    /// Not in `backfill`, since the clock may be fixed after that.
    fn refuse_the_future(&self) -> Result<()> {
        let (Task::Backfill(days) | Task::Reread(days)) = self.task else { return Ok(()) };
        let last = days.end().saturating_add(-1).day();
        let today = self.time()?.day();
        if last > today {
            let cause =
                format_args!("{last} is in the future; days are in UTC, where today is {today}");
            return Err(Error::new(ErrorKind::InvalidArgument, cause));
        }
        Ok(())
    }

    fn time(&self) -> Result<Timestamp> {
        crate::now_or(self.now)
    }

    fn run_name(&self) -> String {
        self.run_id.map_or("local".into(), |id| id.to_string())
    }

    fn ingest(&self, source: &SourceId, now: Timestamp) -> IngestBuilder {
        let ingest = Ingest::builder(source.clone()).keep_raw(true).now(now);
        ingest.compression(self.compression).workspace(self.workspace.clone())
    }
}

fn days(first: Day, last: Day) -> Result<Span> {
    let span = Span::new(first.start(), last.span().end()).filter(|_| first >= Day::EPOCH);
    span.ok_or_else(|| {
        let cause = format_args!("{first} to {last} is no range of days from {} on", Day::EPOCH);
        Error::new(ErrorKind::InvalidArgument, cause)
    })
}
