//! Queries across all live packs of one root.

mod audit;
mod cursor;
mod filter;
mod lookup;
mod query;
mod rows;

use alloc::collections::BTreeMap;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;

use dpk::root::{Entry, Mode, Snapshot};
use dpk::store::{Reference, Store};
use dpk::{Dataset, Digest, Error, ErrorKind, Result, SuffixList, Tag, Timestamp};
use spin::Once;

pub use audit::{Audit, PackReport};
pub use cursor::Cursor;
pub use filter::{Sighting, Wildcards};
pub use query::{Paging, Query};
pub use rows::Rows;

use crate::answer::{Meta, Status};
use crate::pack::{Pack, StoredPack};
use crate::{Options, fetch, join};

type LivePack<S> = Pack<StoredPack<Arc<S>>>;

/// A corpus, pinned to one root: it gives the same answers however the store moves on.
///
/// Opening reads the root alone. A pack is opened by the first query that may find a key in it.
/// Clones are cheap and share what has been read. See the [crate page](crate) for examples.
pub struct Corpus<S>(Arc<Inner<S>>);

struct Inner<S> {
    store: Arc<S>,
    options: Options,
    digest: Digest,
    snapshot: Snapshot,
    /// By manifest digest.
    packs: BTreeMap<Digest, Once<LivePack<S>>>,
    suffix_list: Once<SuffixList>,
}

impl<S: Store> Corpus<S> {
    /// Opens the latest root of `store`, with the default [`Options`].
    ///
    /// # Errors
    ///
    /// [`NotFound`](ErrorKind::NotFound) if the store has no root, [`Root`](ErrorKind::Root) or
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
        Self::load(Arc::new(store), options, Tag::latest().into()).await
    }

    /// The same store at another root, by digest or tag, with the same options and cache. Pass
    /// [`Tag::latest`] to catch up.
    ///
    /// # Errors
    ///
    /// As [`open`](Self::open).
    pub async fn at(&self, root: impl Into<Reference>) -> Result<Self> {
        match root.into() {
            Reference::Digest(digest) if digest == self.digest() => Ok(self.clone()),
            root => Self::load(self.0.store.clone(), self.0.options.clone(), root).await,
        }
    }

    async fn load(store: Arc<S>, options: Options, root: Reference) -> Result<Self> {
        let (digest, snapshot) =
            fetch::root(&store, root.clone(), Mode::Reader).await?.ok_or_else(|| {
                Error::new(
                    ErrorKind::NotFound,
                    format_args!("no corpus here: root:{root} does not exist"),
                )
            })?;
        let entries =
            snapshot.root().datasets().flat_map(|dataset| snapshot.root().entries(dataset));
        let packs = entries.map(|entry| (entry.manifest(), Once::new())).collect();
        Ok(Self(Arc::new(Inner {
            store,
            options,
            digest,
            snapshot,
            packs,
            suffix_list: Once::new(),
        })))
    }

    /// The Public Suffix List that the root pins. The first call fetches it.
    ///
    /// # Errors
    ///
    /// As [`fetch::suffix_list`].
    pub async fn suffix_list(&self) -> Result<&SuffixList> {
        if let Some(list) = self.0.suffix_list.get() {
            return Ok(list);
        }
        let list = fetch::suffix_list(&self.0.store, self.snapshot().root().psl()).await?;
        Ok(self.0.suffix_list.call_once(|| list))
    }

    /// Opens the live packs of `dataset` whose key bounds `wanted` accepts, and lists them in `meta`.
    async fn packs(
        &self,
        dataset: Dataset,
        wanted: impl Fn(&[u8], &[u8]) -> bool,
        meta: &mut Meta,
    ) -> Result<Vec<LivePack<S>>> {
        let mut packs = Vec::new();
        for entry in self.snapshot().root().entries(dataset) {
            if entry.key_bounds().is_some_and(|(min, max)| wanted(min, max)) {
                packs.push(self.pack(dataset, entry));
                meta.note_read(entry.tag());
            }
        }
        join::in_order(packs, self.0.options.concurrency).await
    }

    async fn pack(&self, dataset: Dataset, entry: &Entry) -> Result<LivePack<S>> {
        let slot = &self.0.packs[&entry.manifest()];
        if let Some(pack) = slot.get() {
            return Ok(pack.clone());
        }
        let pack = Pack::open(self.source(entry, entry.layers()), self.0.options.clone()).await?;
        let head = pack.head();
        if (head.dataset(), head.records(), head.key_bounds())
            != (dataset, entry.count(), entry.key_bounds())
        {
            let cause = "its dataset, count or key bounds are not those in the root";
            return Err(pack.blame(Error::new(ErrorKind::Corrupt, cause)));
        }
        Ok(slot.call_once(|| pack).clone())
    }

    fn source(&self, entry: &Entry, layers: &dpk::pack::PackLayers) -> StoredPack<Arc<S>> {
        let (package, store) = (entry.package(), self.0.store.clone());
        StoredPack::new(format_args!("{package}:{}", entry.tag()), store, package, layers.clone())
    }
}

impl<S> Corpus<S> {
    /// The digest of the pinned root.
    pub fn digest(&self) -> Digest {
        self.0.digest
    }

    /// The pinned root and its source registry.
    pub fn snapshot(&self) -> &Snapshot {
        &self.0.snapshot
    }

    /// Freshness, sources, gaps and sizes. It reads nothing.
    pub fn status(&self) -> Status {
        Status::new(self.digest(), self.snapshot(), self.now())
    }

    fn now(&self) -> Timestamp {
        self.0.options.now.or_else(Timestamp::now).unwrap_or(self.snapshot().root().created())
    }

    fn meta(&self, dataset: Dataset) -> Result<Meta> {
        Meta::new(self.digest(), self.snapshot(), dataset, self.now()).ok_or_else(|| {
            let message = format_args!(
                "the corpus has no {dataset} dataset: none of its sources has fed one"
            );
            Error::new(ErrorKind::MissingDataset, message)
        })
    }
}

impl<S> Clone for Corpus<S> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<S> fmt::Debug for Corpus<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Corpus").field("root", &self.digest()).finish_non_exhaustive()
    }
}
