//! The handle through which an adapter sees the corpus and reports what it does.

use alloc::string::{String, ToString};
use core::fmt::{self, Display};

use dpk::root::Root;
use dpk::source::{Registry, SourceId};
use dpk::store::WritableStore;
use dpk::{Dataset, Day, Error, ErrorKind, Month, Result, Tier, Timestamp};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Fetch, Proposal, Task};
use crate::machinery::intake::Intake;
use crate::machinery::live_root::{StoredRoot, registry_of};
use crate::machinery::state::{State, check_cursor_size};
use crate::{PairIngest, PairIngestBuilder};

/// One run brings at most this many segments, so that the state has room for those of every source at once.
const MAX_LIVE_SEGMENTS: usize = 300;

/// One run of an [`Adapter`](super::Adapter). Each [day](Self::day) or [window](Self::window) is stored
/// whole, or not at all.
pub struct Run<'a, S> {
    pub(super) fetch: &'a Fetch,
    pub(super) store: &'a S,
    pub(super) now: Timestamp,
    pub(super) live: Option<StoredRoot>,
    pub(super) state: State,
    pub(super) registry: Registry,
    /// This is set up on first use, since most runs find nothing new.
    pub(super) intake: Option<Intake>,
    pub(super) proposal: Proposal,
}

impl<'a, S: WritableStore> Run<'a, S> {
    pub(super) fn start(
        fetch: &'a Fetch,
        store: &'a S,
        source: SourceId,
        cursor_name: Option<&str>,
    ) -> Result<Self> {
        let now = fetch.options.time()?;
        let state = State::read(store)?;
        let live = StoredRoot::live(store)?;
        let registry = registry_of(live.as_ref());
        let name = String::from(cursor_name.unwrap_or(source.as_str()));
        let cursor = state.cursor(&name).clone();
        let proposal = Proposal::new(source, name, cursor);
        Ok(Self { fetch, store, now, live, state, registry, intake: None, proposal })
    }

    /// The time at which the run began.
    pub fn now(&self) -> Timestamp {
        self.now
    }

    /// The store that holds the corpus.
    pub fn store(&self) -> &'a S {
        self.store
    }

    /// The root that was live when the run began, unless there was none.
    pub fn root(&self) -> Option<&Root> {
        self.live.as_ref().map(StoredRoot::root)
    }

    /// Where the source's data in the corpus ends, which is where to start without a cursor.
    pub fn through(&self) -> Option<Timestamp> {
        self.root()?.end_of_data(self.registry.get(self.source().as_str())?)
    }

    /// The newest day that is over and whose feed of domains is exact.
    pub fn last_joined_day(&self) -> Option<Day> {
        let today = self.now.day();
        let feed = self.root()?.entries(Dataset::Feed);
        let exact_packs = feed.iter().filter(|pack| pack.tier() >= Tier::Day);
        exact_packs.flat_map(|pack| pack.span().days()).filter(|&day| day < today).max()
    }

    /// Whether the run has all that one run should bring. The adapter should leave the rest to the next.
    pub fn is_full(&self) -> bool {
        self.fetch.task == Task::Live && self.proposal.segments.len() >= MAX_LIVE_SEGMENTS
    }

    /// Makes `cursor` the one to go on from. In a backfill it does nothing.
    ///
    /// # Errors
    ///
    /// [`Limit`](ErrorKind::Limit) if the cursor takes over 4 KiB as JSON.
    pub fn advance(&mut self, cursor: &impl Serialize) -> Result<()> {
        if self.fetch.task == Task::Live {
            let cursor = serde_json::to_value(cursor).map_err(unusable_cursor)?;
            check_cursor_size(&cursor)?;
            self.proposal.after = cursor;
        }
        Ok(())
    }

    /// The memo that the last run left, or the default if there is none that is a `T`.
    ///
    /// A memo is for what does not fit into a cursor whose shape another implementation has fixed.
    pub fn memo<T: DeserializeOwned + Default>(&self) -> T {
        let stored = self.state.cursor(&self.proposal.memo_name());
        serde_json::from_value(stored.clone()).unwrap_or_default()
    }

    /// Leaves a [memo](Self::memo), which is stored whenever the cursor is. In a backfill it does nothing.
    ///
    /// # Errors
    ///
    /// As [`advance`](Self::advance).
    pub fn leave_memo(&mut self, memo: &impl Serialize) -> Result<()> {
        if self.fetch.task == Task::Live {
            let memo = serde_json::to_value(memo).map_err(unusable_cursor)?;
            check_cursor_size(&memo)?;
            self.proposal.memo = Some(memo);
        }
        Ok(())
    }

    /// Tells the operator what was done.
    pub fn note(&mut self, message: impl Display) {
        self.proposal.report.notes.push(message.to_string());
    }

    /// Tells the operator of something to look into.
    pub fn warn(&mut self, message: impl Display) {
        self.proposal.report.warnings.push(message.to_string());
    }

    /// Warns the operator of data that the corpus lacks, and that no later run brings.
    pub fn warn_of_loss(&mut self, message: impl Display) {
        self.warn(&message);
        self.proposal.report.losses.push(message.to_string());
    }

    /// Marks the run as failed, without ending it.
    pub fn fail(&mut self, error: impl Display) {
        self.proposal.report.failures.push(error.to_string());
    }

    /// Prepares an ingest of the source's pairs. That moves the root itself, so it is for a run that has the
    /// store to itself.
    pub fn pairs(&self, month: Month) -> PairIngestBuilder {
        PairIngest::builder(self.source().clone(), month).options(self.fetch.options.clone())
    }

    pub(super) fn source(&self) -> &SourceId {
        &self.proposal.report.source
    }

    /// The cursor that the run began with, for a backfill that must look at it.
    ///
    /// # Errors
    ///
    /// [`Corrupt`](ErrorKind::Corrupt) if the stored cursor is not a `T`.
    pub fn cursor<T: DeserializeOwned + Default>(&self) -> Result<T> {
        let cursor = serde_json::from_value::<Option<T>>(self.proposal.before.clone());
        cursor.map(Option::unwrap_or_default).map_err(unusable_cursor)
    }
}

fn unusable_cursor(error: serde_json::Error) -> Error {
    Error::new(ErrorKind::Corrupt, error).context("its cursor")
}

impl<S> fmt::Debug for Run<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Run").field("proposal", &self.proposal).finish_non_exhaustive()
    }
}
