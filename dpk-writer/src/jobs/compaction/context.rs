//! What every step of a compaction needs, and none of them changes.

use alloc::collections::BTreeMap;
use alloc::collections::btree_map::Entry::Vacant;
use alloc::sync::Arc;
use alloc::vec::Vec;

use dpk::pack::Compression;
use dpk::root::{Entry, Snapshot};
use dpk::source::Registry;
use dpk::store::Store;
use dpk::{Dataset, Result, Sha256, SuffixList};
use dpk_reader::blocking::wait;
use dpk_reader::join::{READS_AT_ONCE, in_order};
use dpk_reader::pack::{Pack, StoredPack};
use dpk_reader::{Cache, Options, fetch};

use crate::portable::plan::Node;
use crate::{PackOptions, PackWriter, Spool, Workspace, WriteOptions};

/// The scans that run side by side share this many bytes of read-ahead.
const READ_AHEAD_BYTES: u64 = 8 << 20;

/// A stored pack that is open for reading.
pub(crate) type InputPack<'a, S> = Pack<StoredPack<&'a S>>;

/// The store, the root that was planned on, and the settings for building packs.
pub(crate) struct Context<'a, S> {
    pub(super) store: &'a S,
    pub(super) snapshot: &'a Snapshot,
    pub(super) workspace: Workspace,
    compression: Compression,
    /// The suffix lists of the packs that are to be built, by hash.
    suffix_lists: Arc<BTreeMap<Sha256, SuffixList>>,
}

impl<'a, S: Store> Context<'a, S> {
    /// Returns a context in which the packs `to_build` can be built. This reads their suffix lists.
    pub(super) fn new<'n>(
        store: &'a S,
        snapshot: &'a Snapshot,
        options: &WriteOptions,
        to_build: impl IntoIterator<Item = &'n Node>,
    ) -> Result<Self> {
        let mut suffix_lists = BTreeMap::new();
        for node in to_build {
            if let Vacant(slot) = suffix_lists.entry(node.psl) {
                let list = wait(fetch::suffix_list(store, node.psl));
                slot.insert(list.map_err(|error| error.context(node.unit()))?);
            }
        }
        Ok(Self {
            store,
            snapshot,
            workspace: options.workspace.fresh(),
            compression: options.compression,
            suffix_lists: Arc::new(suffix_lists),
        })
    }

    /// Returns the same context with a temporary file of its own, whose disk space is freed when that
    /// context is dropped.
    pub(super) fn with_own_temp_file(&self) -> Self {
        Self {
            workspace: self.workspace.fresh(),
            suffix_lists: Arc::clone(&self.suffix_lists),
            ..*self
        }
    }

    pub(super) fn registry(&self) -> &'a Registry {
        self.snapshot.registry()
    }

    /// The suffix list of `node`, which must be one of the packs that the context was made for.
    pub(super) fn suffix_list(&self, node: &Node) -> &SuffixList {
        &self.suffix_lists[&node.psl]
    }

    /// Opens those of `entries` that have records.
    pub(super) fn open(&self, entries: &[Entry]) -> Result<Vec<InputPack<'a, S>>> {
        self.open_for_parallel_scans(entries, 1)
    }

    /// Like [`open`](Self::open), for one of `scans` scans that run side by side.
    pub(super) fn open_for_parallel_scans(
        &self,
        entries: &[Entry],
        scans: usize,
    ) -> Result<Vec<InputPack<'a, S>>> {
        // A compaction reads each block once, so a cache would only take memory.
        let options = Options::new()
            .cache(Cache::new(0))
            .read_ahead_bytes(READ_AHEAD_BYTES / scans as u64)
            .max_request_bytes(1 << 20)
            .concurrency(16);
        let opening = entries
            .iter()
            .filter(|entry| entry.count() > 0)
            .map(|entry| Pack::open(StoredPack::of_entry(self.store, entry), options.clone()))
            .collect();
        wait(in_order(opening, READS_AT_ONCE))
    }

    /// Starts a new pack of `dataset` in the workspace.
    pub(super) fn pack_writer(&self, dataset: Dataset) -> PackWriter<impl Spool + use<S>> {
        let options = PackOptions::new(dataset)
            .compression(self.compression)
            .threads(self.workspace.thread_count());
        PackWriter::new(options, self.workspace.spool())
    }
}
