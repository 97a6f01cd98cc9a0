//! From one source's names to verified segments in the next root.

mod batch;
mod builder;
mod commit;
mod outcome;
mod packs;
mod recorder;
#[cfg(any(unix, windows))]
mod sorted;

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::fmt;

use dpk::feed::Facts;
use dpk::pack::Compression;
use dpk::source::{Source, SourceId};
use dpk::store::WritableStore;
use dpk::{Dataset, Day, Error, ErrorKind, Precision, Result, Span, SuffixList, Timestamp};

pub use batch::{DayBatch, Observation, WindowBatch};
pub use builder::IngestBuilder;
pub use outcome::{Change, Ingested, IngestedPack};

use self::batch::Intake;
use self::recorder::InputFile;
#[cfg(any(unix, windows))]
pub(crate) use self::{
    recorder::Recorder,
    sorted::{Segment, Sorted},
};
use crate::{Progress, Sorter, Workspace};

/// Adds one source's names to a corpus, as a segment of `names` and one of `domains` for each day or
/// window. All of them arrive in one new root, or none does.
///
/// Nothing is written, and no other writer is kept waiting, before [`commit`](Self::commit). To
/// give up, drop the ingest.
///
/// ```
/// use dpk_writer::reader::blocking::Corpus;
/// use dpk_writer::{Ingest, MemoryStore};
///
/// let store = MemoryStore::default();
/// # let now: dpk::Timestamp = "2026-10-27T12:00:00Z".parse()?;
/// let mut ingest = Ingest::builder("my-scanner".parse()?).now(now).start(&store)?;
///
/// let mut day = ingest.day("2026-10-26".parse()?)?;
/// for name in ["WWW.example.com", "*.api.example.com", "co.uk"] {
///     if let Err(refusal) = day.add(name)? {
///         eprintln!("left out {name}: {}", refusal.explanation());
///     }
/// }
/// ingest.commit()?;
///
/// let corpus = Corpus::open(&store)?;
/// assert_eq!(corpus.subdomains(&"example.com".parse()?).rows()?.count(), 2);
/// # Ok::<(), dpk_writer::Error>(())
/// ```
pub struct Ingest<S> {
    store: S,
    settings: Settings,
    /// By the start and end of the span.
    pending: BTreeMap<(Timestamp, Timestamp), Pending>,
    /// The last batch, whose sorters still hold chunks.
    open: Option<Span>,
}

/// All that is settled when an ingest starts.
struct Settings {
    /// Its bit is the one that it would have had then. A new source may end up with another.
    source: Source,
    suffix_list: SuffixList,
    /// Whether the caller chose that list, which the store is then to pin.
    pins_suffix_list: bool,
    keeps_raw: bool,
    quarantines: bool,
    compression: Compression,
    workspace: Workspace,
    now: Option<Timestamp>,
}

/// What has been gathered for one span.
struct Pending {
    span: Span,
    names: Sorter,
    domains: Sorter,
    files: Vec<InputFile>,
    facts: Facts,
}

impl Ingest<()> {
    /// Prepares an ingest for `source`: a publisher's id, or any other for a source of your own.
    pub fn builder(source: SourceId) -> IngestBuilder {
        IngestBuilder::new(source)
    }
}

impl<S: WritableStore> Ingest<S> {
    /// The source, with the datasets that it feeds.
    pub fn source(&self) -> &Source {
        &self.settings.source
    }

    /// Takes names that were seen on `day`. They join any that the source has for that day already,
    /// in this ingest or in the store.
    ///
    /// # Errors
    ///
    /// As [`check_day`](Self::check_day), and [`Io`](ErrorKind::Io) from the temporary file.
    pub fn day(&mut self, day: Day) -> Result<DayBatch<'_>> {
        self.check_day(day)?;
        DayBatch::new(self.intake(day.span())?, day)
    }

    /// Checks that [`day`](Self::day) would take `day`.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](ErrorKind::InvalidArgument) if the source dates by the second, or the day
    /// is before 2026 or in the future.
    pub fn check_day(&self, day: Day) -> Result<()> {
        let id = self.source().id();
        let today = self.settings.now()?.day();
        if self.source().precision() != Precision::Day {
            return Err(invalid(format_args!(
                "{id} dates each name to the second, which a day's list cannot; \
                 use a source id of your own, such as {id}-daily"
            )));
        } else if day < Day::EPOCH {
            return Err(invalid(format_args!(
                "{day} is before {0}, where a corpus begins; date an older list {0}",
                Day::EPOCH
            )));
        } else if day > today {
            return Err(invalid(format_args!(
                "{day} is in the future; days are in UTC, where today is {today}"
            )));
        }
        Ok(())
    }

    /// Takes names that a stream saw in `window`, each at its own second. A stream's windows must
    /// follow one another without a hole, so commit an empty one too.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](ErrorKind::InvalidArgument) if the source dates by the day, or the window
    /// is not within one UTC hour from 2026 to now. [`Io`](ErrorKind::Io) from the temporary file.
    pub fn window(&mut self, window: Span) -> Result<WindowBatch<'_>> {
        self.check_window(window)?;
        self.intake(window).map(WindowBatch::new)
    }

    pub(crate) fn check_window(&self, window: Span) -> Result<()> {
        let hour = dpk::Tier::Hour.unit(window.start());
        if self.source().precision() != Precision::Second {
            return Err(invalid(format_args!(
                "{} dates by the day, and has no windows",
                self.source().id()
            )));
        } else if !hour.is_some_and(|hour| hour.covers(window)) {
            return Err(invalid(format_args!("the window {window} is not within one UTC hour")));
        } else if !(Timestamp::EPOCH..=self.settings.now()?).contains(&window.start()) {
            return Err(invalid(format_args!(
                "the window {window} is before 2026 or in the future"
            )));
        }
        Ok(())
    }

    /// Writes and verifies the segments, stores them, and moves the root. It waits for any other
    /// writer of the store.
    ///
    /// If it fails or is killed, readers see the root as it was, and the same ingest can be run
    /// again. One that adds nothing changes nothing. A tier pack that holds this source on these days
    /// gives way to the packs that it was built from, until the next compaction.
    ///
    /// # Errors
    ///
    /// [`Root`](ErrorKind::Root) if the corpus cannot take the segments;
    /// [`Unsupported`](ErrorKind::Unsupported) if the store lacks what such a tier pack was built from;
    /// [`Conflict`](ErrorKind::Conflict) if another writer moved the root during the
    /// commit, or pinned another suffix list since this ingest took the store's;
    /// [`Corrupt`](ErrorKind::Corrupt) if a segment fails verification; and the store's errors.
    pub fn commit(self) -> Result<Ingested> {
        self.commit_with_progress(&|_| {})
    }

    /// [`commit`](Self::commit), calling `progress` as it goes.
    ///
    /// # Errors
    ///
    /// As `commit`.
    pub fn commit_with_progress(self, progress: &(dyn Fn(Progress) + Sync)) -> Result<Ingested> {
        let pending = self.pending.into_values().collect();
        dpk_reader::blocking::wait(commit::run(&self.store, &self.settings, pending, progress))
    }

    fn intake(&mut self, span: Span) -> Result<Intake<'_>> {
        let key = |span: Span| (span.start(), span.end());
        let left = self.open.replace(span).filter(|&left| left != span);
        if let Some(left) = left.and_then(|left| self.pending.get_mut(&key(left))) {
            left.names.rest()?;
            left.domains.rest()?;
        }
        let pending =
            self.pending.entry(key(span)).or_insert_with(|| Pending::new(span, &self.settings));
        Intake::new(&self.settings, pending)
    }
}

impl Pending {
    fn new(span: Span, settings: &Settings) -> Self {
        let sorter = |dataset| Sorter::new(dataset, &settings.workspace);
        Self {
            span,
            names: sorter(Dataset::Names),
            domains: sorter(Dataset::Domains),
            files: Vec::new(),
            facts: Facts::default(),
        }
    }
}

impl Settings {
    fn now(&self) -> Result<Timestamp> {
        crate::now_or(self.now)
    }
}

impl<S> fmt::Debug for Ingest<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ingest").field("source", self.settings.source.id()).finish_non_exhaustive()
    }
}

fn invalid(cause: impl fmt::Display) -> Error {
    Error::new(ErrorKind::InvalidArgument, cause)
}
