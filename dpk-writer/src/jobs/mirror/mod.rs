//! Copying a corpus from one store to another.

mod transfer;

use alloc::collections::BTreeSet;
use alloc::vec::Vec;
use core::fmt;
use std::path::PathBuf;

use dpk::root::{Entry, Mode, Root, Snapshot};
use dpk::store::{Package, Store, StoreWriter, WritableStore};
use dpk::{Dataset, Digest, Error, ErrorKind, Result, RootFault, Tag};
use dpk_reader::blocking::wait;
use dpk_reader::{Corpus, fetch};

use self::transfer::{Object, Transfer};
use crate::Progress;
use crate::jobs::live::State;
use crate::machinery::publish::{self, side_by_side};

const CHECKS_AT_ONCE: usize = 64;

/// Copies a corpus's root, live packs and suffix lists to another store. No digest changes.
///
/// What the destination has is not copied again, so a second run costs what is new, and one that
/// was cut short goes on from its last whole blob. The root goes last: until then, readers of the
/// destination see the root that it had.
///
/// ```
/// use dpk_writer::reader::blocking::Corpus;
/// use dpk_writer::{FolderStore, MemoryStore, Mirror};
///
/// # let folder = "tests/fixtures/corpus";
/// let (corpus, copy) = (Corpus::open(FolderStore::new(folder))?, MemoryStore::default());
/// assert_eq!(Mirror::new().copy(corpus.as_async(), &copy)?.packs_copied, 4);
/// assert_eq!(Mirror::new().copy(corpus.as_async(), &copy)?.packs_copied, 0);
/// assert_eq!(Corpus::open(copy)?.digest(), corpus.digest());
/// # Ok::<(), dpk_writer::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Mirror<'a> {
    datasets: Option<Vec<Dataset>>,
    force: bool,
    state: bool,
    temp_dir: PathBuf,
    progress: &'a (dyn Fn(Progress) + Sync),
}

/// What a [`Mirror`] did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mirrored {
    /// Whether the destination's live root changed.
    pub changed: bool,
    /// The live packs of the chosen datasets.
    pub packs: usize,
    /// Those of them that the destination lacked.
    pub packs_copied: usize,
    /// The bytes of blobs that were read from the source.
    pub bytes_copied: u64,
    /// Whether the root has fields or datasets that this version does not know. Any packs that they
    /// name have not been copied.
    pub has_unknown_parts: bool,
}

impl<'a> Mirror<'a> {
    /// A copy of all datasets.
    pub fn new() -> Self {
        Self {
            datasets: None,
            force: false,
            state: false,
            temp_dir: std::env::temp_dir(),
            progress: &drop,
        }
    }

    /// Copies the packs of these datasets alone. The root still names the others, so a query of the
    /// copy that needs one of them fails.
    pub fn datasets(self, datasets: impl IntoIterator<Item = Dataset>) -> Self {
        Self { datasets: Some(datasets.into_iter().collect()), ..self }
    }

    /// Moves the destination's root even if the source has never had it. What was ingested there is
    /// then no longer live. Only a root with a lower number is ever replaced.
    pub fn force(self, force: bool) -> Self {
        Self { force, ..self }
    }

    /// Also copies the pipeline's [state](State) and the segments that it owes, so that a fetch into the copy
    /// goes on from where the source has got to.
    pub fn state(self, state: bool) -> Self {
        Self { state, ..self }
    }

    /// Where a large blob waits, in a nameless file, between the two stores.
    pub fn temp_dir(self, folder: impl Into<PathBuf>) -> Self {
        Self { temp_dir: folder.into(), ..self }
    }

    /// Calls `progress` now and then with the bytes that the destination has.
    pub fn on_progress(self, progress: &'a (dyn Fn(Progress) + Sync)) -> Self {
        Self { progress, ..self }
    }

    /// Copies the root that `corpus` is pinned to, and makes it the live one in `to`.
    ///
    /// # Errors
    ///
    /// [`MissingDataset`](ErrorKind::MissingDataset) if the corpus lacks a chosen dataset;
    /// [`Stale`](RootFault::Stale) if the destination is ahead; [`Conflict`](ErrorKind::Conflict) if
    /// it holds another corpus or has been ingested into; [`Corrupt`](ErrorKind::Corrupt) if a blob
    /// is not what its manifest says; and the errors of either store.
    pub fn copy(&self, corpus: &Corpus<impl Store>, to: &impl WritableStore) -> Result<Mirrored> {
        wait(self.run(corpus, to))
    }

    async fn run(&self, corpus: &Corpus<impl Store>, to: &impl WritableStore) -> Result<Mirrored> {
        let from = corpus.store();
        let digest = corpus.digest();
        let snapshot = corpus.snapshot();
        let entries = self.entries(snapshot.root())?;
        let writer = to.writer().await.map_err(in_destination)?;
        let live = fetch::manifest(to, Package::Root, Tag::latest().into()).await;
        let live = live.map_err(in_destination)?;
        let newest = match &live {
            Some(live) => Some((live.digest(), live.root_seq().map_err(in_destination)?)),
            // A store that has lost `latest` is not empty.
            None => (publish::newest_root(to).await.map_err(in_destination)?)
                .map(|(digest, snapshot)| (digest, snapshot.root().seq())),
        };
        if let Some(newest) = newest.filter(|&(newest, _)| newest != digest) {
            self.check_follows(from, snapshot.root(), newest).await?;
        }

        let pack = |&entry: &&Entry| {
            Object::unless_in(from, to, entry.package(), entry.tag().clone(), entry.manifest())
        };
        let packs = side_by_side(entries.iter().map(pack), CHECKS_AT_ONCE).await?;
        let mut objects = Vec::from_iter(packs.into_iter().flatten());
        let packs_copied = objects.len();
        let lists = entries.iter().map(|entry| entry.psl()).chain([snapshot.root().psl()]);
        for tag in BTreeSet::from_iter(lists).into_iter().map(Tag::psl) {
            objects.extend(Object::suffix_list_unless_in(from, to, tag).await?);
        }
        let state = if self.state { Some(State::load(from).await?) } else { None };
        for owed in state.iter().flat_map(|state| &state.owed) {
            if let Some((tag, _)) =
                owed.segment().filter(|_| entries.iter().all(|it| it.manifest() != owed.digest))
            {
                objects.extend(Object::unless_in(from, to, Package::Obs, tag, owed.digest).await?);
            }
        }
        let state = state.and_then(|state| state.stored_as());
        if let Some((tag, digest)) = state.clone() {
            objects.extend(Object::unless_in(from, to, Package::State, tag, digest).await?);
        }
        let tag = Tag::root(snapshot.root().created());
        let root = Object::unless_in(from, to, Package::Root, tag, digest).await?;

        let transfer = Transfer::new(self, from, (to, &writer), objects.iter().chain(&root));
        transfer.copy(&objects).await?;
        transfer.copy(root.as_slice()).await?;
        let live = live.map(|live| live.digest());
        if live != Some(digest) {
            publish::move_latest(to, &writer, live, digest).await.map_err(in_destination)?;
        }
        if let Some((_, digest)) = state {
            let held =
                to.manifest(Package::State, &Tag::latest().into()).await.map_err(in_destination)?;
            let tag = Tag::latest();
            let held = held.map(|it| Digest::of(&it));
            writer.move_tag(Package::State, &tag, held, digest).await.map_err(in_destination)?;
        }
        Ok(Mirrored {
            changed: live != Some(digest),
            packs: entries.len(),
            packs_copied,
            bytes_copied: transfer.bytes_read(),
            has_unknown_parts: Snapshot::parse(snapshot.layers().clone(), Mode::Writer).is_err(),
        })
    }

    fn entries<'r>(&self, root: &'r Root) -> Result<Vec<&'r Entry>> {
        if let Some(dataset) =
            self.datasets.iter().flatten().find(|&&it| root.entries(it).is_empty())
        {
            let cause = format_args!("the corpus has no {dataset} dataset");
            return Err(Error::new(ErrorKind::MissingDataset(*dataset), cause));
        }
        let is_chosen = |dataset| self.datasets.as_ref().is_none_or(|all| all.contains(&dataset));
        Ok(root.all_entries().filter(|&(it, _)| is_chosen(it)).map(|(_, entry)| entry).collect())
    }

    /// Checks that `root` may take the place of the destination's, which has this digest and number.
    async fn check_follows(
        &self,
        from: &impl Store,
        root: &Root,
        (digest, seq): (Digest, u64),
    ) -> Result<()> {
        if seq >= root.seq() {
            let cause = format_args!(
                "its root is number {seq}, which number {} cannot follow; choose an empty destination",
                root.seq()
            );
            return Err(in_destination(Error::new(RootFault::Stale, cause)));
        } else if !self.force && from.manifest(Package::Root, &digest.into()).await?.is_none() {
            let cause = format_args!(
                "the source lacks its root, number {seq}: it holds another corpus, it has been \
                 ingested into, or the source is a mirror too. Choose an empty destination, or \
                 force the copy"
            );
            return Err(in_destination(Error::new(ErrorKind::Conflict, cause)));
        }
        Ok(())
    }
}

fn in_destination(error: Error) -> Error {
    error.context("the destination")
}

impl Default for Mirror<'_> {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Mirror<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mirror").field("datasets", &self.datasets).finish_non_exhaustive()
    }
}
