//! Carrying out a [`Plan`].

mod check;
mod commit;
mod cuts;
mod dumps;
mod hours;
mod join;
mod judge;
mod merge;
mod shelf;
mod sides;
mod split;
mod threads;
mod work;

use alloc::vec::Vec;
use core::fmt;

use dpk::dump::Dump;
use dpk::source::SourceId;
use dpk::store::{Store, WritableStore};
use dpk::{Day, Digest, Error, ErrorKind, Result, Tag, Timestamp};
use dpk_reader::blocking::wait;

use self::commit::FinishedPlan;
use self::shelf::Shelf;
pub use self::split::Split;
use self::work::{Ready, Work};
use crate::machinery::live_root::StoredRoot;
use crate::machinery::options::{WriteOptions, write_option_setters};
use crate::portable::plan::{Plan, Policy, Unit, Waiting};
use crate::{Progress, Workspace};

/// Merges a corpus's packs into hours, days, weeks, months and years, and builds its feeds of what is
/// new. Whatever late or retracted data has outdated is built again.
///
/// Every pack is checked before it is stored, and all become live in one root. After a failure or a
/// kill the corpus is as it was, and the next run picks up the packs that were stored. Ingests may go
/// on meanwhile. Nothing is deleted.
///
/// ```
/// use dpk_writer::reader::blocking::Corpus;
/// use dpk_writer::{Compaction, Ingest, MemoryStore};
///
/// let store = MemoryStore::default();
/// # let now: dpk::Timestamp = "2026-10-28T12:00:00Z".parse()?;
/// let mut ingest = Ingest::builder("my-scanner".parse()?).now(now).start(&store)?;
/// ingest.day("2026-10-27".parse()?)?.add("www.example.com")?.unwrap();
/// ingest.day("2026-10-26".parse()?)?.add("example.com")?.unwrap();
/// ingest.commit()?;
///
/// Compaction::new().now(now).run(&store)?;
///
/// let new: Vec<_> = Corpus::open(&store)?.new_domains().rows()?.collect::<Result<_, _>>()?;
/// assert_eq!((new.len(), new[0].first_seen.to_string()), (1, "2026-10-26".into()));
/// # Ok::<(), dpk_writer::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Compaction<'a> {
    /// All but its time.
    policy: Policy,
    dumps: bool,
    options: WriteOptions,
    progress: &'a (dyn Fn(Progress) + Sync),
}

/// What a [`Compaction`] did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Compacted {
    /// The root that is live now.
    pub root: Digest,
    /// Its number.
    pub root_seq: u64,
    /// Whether it is new.
    pub changed: bool,
    /// The packs that were due, in order. Some may have gone into later ones.
    pub built: Vec<Built>,
    /// What is not built, and why.
    pub waiting: Vec<Waiting>,
    /// The dumps that were written.
    pub dumps: Vec<Dump>,
}

/// One pack of a compaction.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Built {
    /// What it covers.
    #[serde(flatten)]
    pub unit: Unit,
    /// Its tag.
    pub tag: Tag,
    /// Its records.
    pub records: u64,
    /// Its size, without any time copy.
    pub bytes: u64,
    /// Whether the store had it from an earlier run.
    pub was_stored: bool,
}

impl<'a> Compaction<'a> {
    /// A compaction of all that is due now, in 256 MiB of memory unless it is given another
    /// [workspace](Self::workspace) or other [options](Self::options).
    pub fn new() -> Self {
        Self {
            policy: Policy::at(Timestamp::EPOCH),
            dumps: true,
            options: WriteOptions::new().workspace(Workspace::new().memory(256 << 20)),
            progress: &drop,
        }
    }

    /// As [`Policy::new_names`]. The default is to build them.
    pub fn new_names(self, new_names: bool) -> Self {
        Self { policy: self.policy.new_names(new_names), ..self }
    }

    /// Whether to write each compacted day's [dumps](dpk_reader::Corpus::dumps), once the root has moved.
    /// The default is to write them. Otherwise those that are there stay, even if they are outdated.
    pub fn dumps(self, dumps: bool) -> Self {
        Self { dumps, ..self }
    }

    /// First takes out all that `source` gave for `day`. Those segments are withdrawn, and stay in the
    /// store: a rollback, or a new ingest, brings the data back.
    pub fn retract(self, source: SourceId, day: Day) -> Self {
        Self { policy: self.policy.retract(source, day), ..self }
    }

    write_option_setters!();

    /// Calls `progress` as work on each pack begins.
    pub fn on_progress(self, progress: &'a (dyn Fn(Progress) + Sync)) -> Self {
        Self { progress, ..self }
    }

    /// What [`run`](Self::run) would do. It writes nothing.
    ///
    /// # Errors
    ///
    /// [`NoCorpus`](ErrorKind::NoCorpus) if the store has no root, and as [`Plan::new`].
    pub fn plan(&self, store: &impl Store) -> Result<Plan> {
        wait(Plan::new(store, &live(store)?.snapshot, &self.policy()?))
    }

    /// Builds all that is due, and makes it live.
    ///
    /// # Errors
    ///
    /// As [`plan`](Self::plan); [`Corrupt`](ErrorKind::Corrupt) or [`Pack`](ErrorKind::Pack) if a pack
    /// fails a check; [`Conflict`](ErrorKind::Conflict) if other writers keep moving the root.
    pub fn run(&self, store: &(impl WritableStore + Sync)) -> Result<Compacted> {
        self.run_with(store, &self.policy()?, &|_, _| Ok(None))
    }

    /// `ready` gives the rows of the packs that were built elsewhere.
    fn run_with<S: WritableStore + Sync>(
        &self,
        store: &S,
        policy: &Policy,
        ready: Ready<'_, S>,
    ) -> Result<Compacted> {
        let mut shelf = Shelf::default();
        let mut policy = policy.clone();
        let build = || self.build(store, &mut policy, &mut shelf, ready);
        let mut outcome = commit::run(store, &self.options, build)?;
        if self.dumps {
            let place = format_args!("root {} is live, but not all its dumps", outcome.root_seq);
            let dumps = dumps::update(store, outcome.root, &self.options.workspace);
            outcome.dumps = dumps.map_err(|error| error.context(place))?;
        }
        Ok(outcome)
    }

    /// Plans for the live root, and builds what is due. A damaged pack costs only a new plan, since what
    /// was built is kept.
    fn build<S: WritableStore + Sync>(
        &self,
        store: &S,
        policy: &mut Policy,
        shelf: &mut Shelf,
        ready: Ready<'_, S>,
    ) -> Result<FinishedPlan> {
        loop {
            let planned_on = live(store)?;
            let plan = wait(Plan::new(store, &planned_on.snapshot, policy))?;
            let mut work = Work::new(self, store, &planned_on.snapshot);
            let delta = work.run(&plan, shelf, ready);
            if work.damaged.iter().any(|unit| !policy.damaged.contains(unit)) {
                policy.damaged.extend(work.damaged);
                continue;
            }
            let delta = delta?;
            let packs =
                plan.packs.iter().map(|(&dataset, nodes)| (dataset, work.entries_of(nodes)));
            let packs = packs.collect();
            let built = work.built.into_values().map(|(_, built)| built).collect();
            return Ok(FinishedPlan { planned_on, plan, packs, built, delta });
        }
    }

    fn policy(&self) -> Result<Policy> {
        Ok(Policy { now: self.options.time()?, ..self.policy.clone() })
    }
}

fn live(store: &impl Store) -> Result<StoredRoot> {
    StoredRoot::live(store)?.ok_or_else(|| {
        Error::new(ErrorKind::NoCorpus, "no corpus here: root:latest does not exist")
    })
}

impl Default for Compaction<'_> {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Compaction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Compaction").field("options", &self.options).finish_non_exhaustive()
    }
}
