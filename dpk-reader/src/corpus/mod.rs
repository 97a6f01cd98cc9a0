//! Queries across all live packs of one root.

mod additions;
mod audit;
mod boxed;
mod cursor;
mod dumps;
mod feed;
mod filter;
mod follower;
mod history;
mod lookup;
mod metered;
mod paging;
mod pairs;
mod prefetch;
mod query;
mod rows;
pub(crate) mod screen;
mod state;

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;

use dpk::feed::time_key;
use dpk::root::{Entry, Snapshot};
use dpk::store::Store;
use dpk::{Dataset, Digest, Error, ErrorKind, Result, SuffixList, Timestamp};

pub use additions::AddedRows;
pub use audit::{Audit, PackReport};
pub use cursor::Cursor;
pub use dumps::{Download, DumpFilter};
pub use feed::{AddedFeedRows, BasisFilter, FeedQuery, FeedRows, Order};
pub use filter::{Inclusion, TimeBasis};
pub use follower::Follower;
pub use history::WhichRoot;
pub use paging::Paging;
pub use pairs::{PairQuery, PairRows};
pub use query::Query;
pub use rows::Rows;

use self::metered::Metered;
use self::state::State;
use crate::answer::{Meta, Status};
use crate::pack::{Pack, StoredPack, Tolerance};
use crate::{Options, fetch, join};

type LiveSource<S> = StoredPack<Metered<S>>;

/// A corpus, pinned to one root: it gives the same answers however the store moves on.
///
/// Opening reads the root alone. A pack is opened by the first query that may find a key in it.
/// Clones are cheap and share what has been read. See the [crate page](crate) for examples.
pub struct Corpus<S> {
    handle: Handle<S>,
    state: Arc<State>,
    is_stale: bool,
}

/// A store, and the terms on which it is read.
struct Handle<S> {
    store: Metered<S>,
    options: Arc<Options>,
    tolerance: Tolerance,
}

impl<S: Store> Corpus<S> {
    /// Opens the latest root of `store`, with the default [`Options`].
    ///
    /// # Errors
    ///
    /// [`NoCorpus`](ErrorKind::NoCorpus) if the store has no root, [`Root`](ErrorKind::Root) or
    /// [`Corrupt`](ErrorKind::Corrupt) if it is unsound, and whatever the store fails with.
    pub async fn open(store: S) -> Result<Self> {
        Self::open_with(store, Options::new()).await
    }

    /// Opens the latest root of `store`.
    ///
    /// # Errors
    ///
    /// As [`open`](Self::open).
    pub async fn open_with(store: S, options: Options) -> Result<Self> {
        Self::open_at(store, WhichRoot::Latest, options).await
    }

    /// Opens any root of `store`, to answer as the corpus did then.
    ///
    /// # Errors
    ///
    /// As [`open`](Self::open).
    pub async fn open_at(store: S, root: impl Into<WhichRoot>, options: Options) -> Result<Self> {
        Handle::new(store, options).find(&root.into(), None).await
    }

    /// The Public Suffix List that the root pins. The first call fetches it.
    ///
    /// # Errors
    ///
    /// As [`fetch::suffix_list`].
    pub async fn suffix_list(&self) -> Result<&SuffixList> {
        if let Some(list) = self.state.suffix_list.get() {
            return Ok(list);
        }
        let list = fetch::suffix_list(&self.handle.store, self.snapshot().root().psl()).await?;
        Ok(self.state.suffix_list.call_once(|| list))
    }

    /// Opens the live packs of `dataset` that are `wanted`, and lists them in `meta`.
    async fn packs(
        &self,
        dataset: Dataset,
        wanted: impl Fn(&Entry) -> bool,
        meta: &mut Meta,
    ) -> Result<Vec<Pack<LiveSource<S>>>> {
        let mut names = Vec::new();
        let mut opening = Vec::new();
        for entry in self.snapshot().root().entries(dataset) {
            let name = self.state.slot(entry).source.label();
            if wanted(entry) && !meta.lacks(name) {
                opening.push(self.handle.tolerance.tolerate_async(self.pack(dataset, entry)));
                names.push(name);
                meta.note_read(entry.tag());
            }
        }
        let opened = join::in_order(opening, self.handle.options.concurrency).await?;
        Ok(names
            .into_iter()
            .zip(opened)
            .filter_map(|(name, pack)| meta.unless_lost(name, pack))
            .collect())
    }

    /// [`packs`](Self::packs), for those that may hold one of `keys`.
    async fn packs_for(
        &self,
        dataset: Dataset,
        keys: &[Vec<u8>],
        meta: &mut Meta,
    ) -> Result<Vec<Pack<LiveSource<S>>>> {
        let holds_some =
            |(min, max): (&[u8], &[u8])| keys.iter().any(|key| (min..=max).contains(&&key[..]));
        self.packs(dataset, |entry| entry.key_bounds().is_some_and(holds_some), meta).await
    }

    async fn pack(&self, dataset: Dataset, entry: &Entry) -> Result<Pack<LiveSource<S>>> {
        let slot = self.state.slot(entry);
        let source = slot.source.in_store(self.handle.store.clone());
        let pack = match slot.index.get() {
            Some(index) => Pack::reopen(source, index.clone()),
            None => Pack::open(source, Options::clone(&self.handle.options)).await?,
        };
        let head = pack.head();
        if (head.dataset(), head.records(), head.key_bounds())
            != (dataset, entry.count(), entry.key_bounds())
        {
            let cause = "its dataset, count or key bounds are not those in the root";
            return Err(pack.error_in_pack(Error::new(ErrorKind::Corrupt, cause)));
        }
        slot.index.call_once(|| pack.index().clone());
        Ok(pack)
    }

    async fn time_copy(
        &self,
        dataset: Dataset,
        entry: &Entry,
    ) -> Result<Option<Pack<LiveSource<S>>>> {
        let slot = self.state.slot(entry);
        let store = self.handle.store.clone();
        let Some(source) = StoredPack::time_copy_of(store, entry) else { return Ok(None) };
        let pack = match slot.time_index.get() {
            Some(index) => Pack::reopen(source, index.clone()),
            None => Pack::open(source, Options::clone(&self.handle.options)).await?,
        };
        let head = pack.head();
        let span = entry.span();
        let is_inside = |(min, max): (&[u8], &[u8])| {
            *min >= time_key(span.start())[..] && *max < time_key(span.end())[..]
        };
        if (Some(head.dataset()), head.records()) != (dataset.time_copy(), entry.count())
            || !head.key_bounds().is_none_or(is_inside)
        {
            let cause = "its dataset, count or times are not those in the root";
            return Err(pack.error_in_pack(Error::new(ErrorKind::Corrupt, cause)));
        }
        slot.time_index.call_once(|| pack.index().clone());
        Ok(Some(pack))
    }

    async fn at_cursor(&self, cursor: &Cursor) -> Result<Self> {
        self.at(cursor.root()).await.map_err(|error| error.context("the cursor's root"))
    }
}

impl<S> Corpus<S> {
    /// The same corpus, allowed `requests` more calls to its store in all. What is in memory costs
    /// none, and a registry may need two HTTP requests for one. Take a new one for each query.
    ///
    /// When they run out, a [page](Query::page) ends as [`partial`](Meta::partial) with a cursor.
    /// One that has not advanced by then, and any other query, fails as [`Budget`](ErrorKind::Budget).
    ///
    /// ```
    /// # use {dpk_reader::Corpus, ghcr_client::FolderStore};
    /// use dpk_reader::{ErrorKind, Paging};
    ///
    /// # pollster::block_on(async {
    /// # let corpus = Corpus::open(FolderStore::new("tests/fixtures/corpus")).await?;
    /// let query = corpus.with_request_budget(1).subdomains(&"example.com".parse()?);
    /// assert_eq!(query.page(Paging::limit(100)).await.unwrap_err().kind(), ErrorKind::Budget);
    /// # Ok::<(), dpk_reader::Error>(()) }).unwrap();
    /// ```
    #[must_use]
    pub fn with_request_budget(&self, requests: usize) -> Self {
        let mut corpus = self.clone();
        corpus.handle.store = self.handle.store.with_budget(requests);
        corpus
    }

    /// The same corpus, which answers without a pack that cannot be read instead of failing.
    ///
    /// Such an answer may lack rows, and its first sightings may be too late. It names the packs in
    /// [`packs_missing`](Meta::packs_missing), which for [`Rows`] is complete only after the last.
    #[must_use]
    pub fn allow_missing_packs(&self) -> Self {
        let mut corpus = self.clone();
        corpus.handle.tolerance = Tolerance::MissingPacks;
        corpus
    }

    /// The same corpus, for which a pack that cannot be read is always an error.
    fn strict(&self) -> Self {
        let mut corpus = self.clone();
        corpus.handle.tolerance = Tolerance::Strict;
        corpus
    }

    /// The store that it reads.
    pub fn store(&self) -> &S {
        self.handle.store.unmetered()
    }

    /// Whether it came from a [`Follower`] that failed to learn if there is a newer root.
    pub fn is_stale(&self) -> bool {
        self.is_stale
    }

    /// The time up to which it has data, unless it has none.
    pub fn as_of(&self) -> Option<Timestamp> {
        crate::answer::as_of(self.snapshot().root())
    }

    /// The digest of the pinned root.
    pub fn digest(&self) -> Digest {
        self.state.digest
    }

    /// The pinned root and its source registry.
    pub fn snapshot(&self) -> &Snapshot {
        &self.state.snapshot
    }

    /// Freshness, sources, gaps and sizes. It reads nothing.
    pub fn status(&self) -> Status {
        Status::new(self.digest(), self.snapshot(), self.now())
    }

    fn now(&self) -> Timestamp {
        self.handle.options.time().unwrap_or(self.snapshot().root().created())
    }

    fn meta(&self, dataset: Dataset) -> Result<Meta> {
        let meta = Meta::new(self.digest(), self.snapshot(), dataset, self.now());
        meta.map(|meta| Meta { stale: self.is_stale, ..meta }).ok_or_else(|| {
            let message = format_args!(
                "the corpus has no {dataset} dataset: none of its sources has fed one"
            );
            Error::new(ErrorKind::MissingDataset(dataset), message)
        })
    }
}

impl<S> Handle<S> {
    fn new(store: S, options: Options) -> Self {
        let store = Metered::new(Arc::new(store));
        Self { store, options: Arc::new(options), tolerance: Tolerance::Strict }
    }

    fn on(&self, state: Arc<State>) -> Corpus<S> {
        Corpus { handle: self.clone(), state, is_stale: false }
    }
}

impl<S> Clone for Handle<S> {
    fn clone(&self) -> Self {
        Self { store: self.store.clone(), options: self.options.clone(), ..*self }
    }
}

impl<S> Clone for Corpus<S> {
    fn clone(&self) -> Self {
        Self { is_stale: self.is_stale, ..self.handle.on(self.state.clone()) }
    }
}

impl<S> fmt::Debug for Corpus<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Corpus").field("root", &self.digest()).finish_non_exhaustive()
    }
}
