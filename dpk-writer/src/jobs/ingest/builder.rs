use alloc::collections::BTreeMap;

use dpk::pack::Compression;
use dpk::source::{Registry, SourceId};
use dpk::store::WritableStore;
use dpk::{Dataset, Result, Sha256, SuffixList, Timestamp};
use dpk_reader::blocking::wait;
use dpk_reader::fetch;

use super::{Ingest, Settings, invalid};
use crate::machinery::publish;
use crate::{Workspace, bundled_suffix_list};

/// The choices for an [`Ingest`].
#[derive(Clone, Debug)]
#[must_use]
pub struct IngestBuilder {
    source: SourceId,
    suffix_list: Option<SuffixList>,
    keep_raw: bool,
    quarantine: bool,
    compression: Compression,
    workspace: Workspace,
    now: Option<Timestamp>,
}

impl IngestBuilder {
    pub(super) fn new(source: SourceId) -> Self {
        let (suffix_list, keep_raw, quarantine, compression, workspace, now) = Default::default();
        Self { source, suffix_list, keep_raw, quarantine, compression, workspace, now }
    }

    /// Uses `list`, and makes the store pin it from now on. The default is the list that the store
    /// pins, or for a new store the [bundled](bundled_suffix_list) one.
    pub fn suffix_list(self, list: SuffixList) -> Self {
        Self { suffix_list: Some(list), ..self }
    }

    /// Stores the [files](super::DayBatch::add_file) of a source of your own beside their
    /// segments. A publisher's are always stored.
    pub fn keep_raw(self, keep_raw: bool) -> Self {
        Self { keep_raw, ..self }
    }

    /// Marks the segments as being of unusual volume. Their names are served, and count as seen, but
    /// never enter a feed. A segment that is marked stays so.
    pub fn quarantine(self, quarantine: bool) -> Self {
        Self { quarantine, ..self }
    }

    /// How hard segments are compressed.
    pub fn compression(self, compression: Compression) -> Self {
        Self { compression, ..self }
    }

    /// The memory, threads and temporary folder to use.
    pub fn workspace(self, workspace: Workspace) -> Self {
        Self { workspace, ..self }
    }

    /// Fixes the clock, for replays and tests.
    pub fn now(self, now: Timestamp) -> Self {
        Self { now: Some(now), ..self }
    }

    /// Reads what `store` knows of the source and which suffix list it pins. It may be empty.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](dpk::ErrorKind::InvalidArgument) for a source that takes no names,
    /// [`Root`](dpk::ErrorKind::Root) if the live root is one that this version may not write to or
    /// has no room for another source, [`Corrupt`](dpk::ErrorKind::Corrupt) if the store has roots but
    /// has lost `latest`, and the store's errors.
    pub fn start<S: WritableStore>(self, store: S) -> Result<Ingest<S>> {
        let live = wait(publish::live_root(&store))?.map(|(_, live)| live);
        let mut registry = live.as_ref().map(|live| live.registry().clone()).unwrap_or_default();
        self.start_in(store, &mut registry, live.map(|live| live.root().psl()))
    }

    /// Starts among the sources of `registry`, in a store that pins the list with the hash `pinned`.
    pub(crate) fn start_in<S: WritableStore>(
        self,
        store: S,
        registry: &mut Registry,
        pinned: Option<Sha256>,
    ) -> Result<Ingest<S>> {
        let source = registry.register(&self.source)?.clone();
        if source.is_hidden() {
            return Err(invalid(format_args!("the source id {} is reserved", self.source)));
        } else if source.bit().is_none()
            || !(source.feeds(Dataset::Names) || source.feeds(Dataset::Domains))
        {
            return Err(invalid(format_args!("{} feeds neither names nor domains", self.source)));
        }
        let pins_suffix_list = self.suffix_list.is_some();
        let suffix_list = match (self.suffix_list, pinned) {
            (Some(list), _) => list,
            (None, Some(pinned)) => wait(fetch::suffix_list(&store, pinned))?,
            (None, None) => bundled_suffix_list(),
        };
        let Self { compression, workspace, now, .. } = self;
        let keeps_raw = self.keep_raw || source.is_publisher();
        let settings = Settings {
            source,
            suffix_list,
            pins_suffix_list,
            keeps_raw,
            quarantines: self.quarantine,
            compression,
            workspace,
            now,
        };
        Ok(Ingest { store, settings, pending: BTreeMap::new(), open: None })
    }
}
