//! The same queries for programs that are not async.
//!
//! ```
//! # mod dpk_reader { pub use {::dpk_reader::*, ghcr_client::FolderStore}; } // Also without `fs`.
//! use dpk_reader::FolderStore;
//! use dpk_reader::blocking::Corpus;
//!
//! # let folder = "tests/fixtures/corpus";
//! let corpus = Corpus::open(FolderStore::new(folder))?;
//! for host in corpus.subdomains(&"example.com".parse()?).rows()? {
//!     let host = host?;
//!     println!("{} since {}", host.name, host.seen.first);
//! }
//! # Ok::<(), dpk_reader::Error>(())
//! ```
//!
//! Each method waits for the async one of the same name, whose page has the details and the errors.
//! For anything else in the crate, there is [`wait`]. Do not call them from an async task: they would
//! block the thread that their requests need.

mod additions;
mod feed;
mod pairs;

use alloc::vec::Vec;
use core::borrow::Borrow;
use core::pin::pin;
use core::task::{Context, Poll, Waker};

use dpk::dump::Dump;
use dpk::root::Snapshot;
use dpk::source::SourceId;
use dpk::store::Store;
use dpk::{Bytes, Day, Digest, Name, Result, SuffixList, Timestamp};

pub use self::additions::{AddedFeedRows, AddedRows};
pub use self::feed::{FeedQuery, FeedRows};
pub use self::pairs::{PairQuery, PairRows};
use crate::answer::{Answer, Domain, Host, HostDetails, Meta, Revision, Status};
use crate::{Cursor, DumpFilter, Inclusion, Options, Paging, TimeBasis, WhichRoot};

/// Runs `future` on this thread. One that is ready at once, as most rows are, costs no more than a
/// call.
#[inline]
pub fn wait<T>(future: impl Future<Output = T>) -> T {
    let mut future = pin!(future);
    match future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(output) => output,
        Poll::Pending => pollster::block_on(future),
    }
}

/// A blocking [`Corpus`](crate::Corpus).
#[derive(Debug)]
pub struct Corpus<S>(crate::Corpus<S>);

/// A blocking [`Query`](crate::Query).
#[derive(Debug)]
#[must_use = "a query reads nothing until it is asked for rows or a page"]
pub struct Query<S>(crate::Query<S>);

/// Blocking [`Rows`](crate::Rows): an iterator of owned hosts, which can also
/// [lend](Self::next_ref) them.
#[derive(Debug)]
#[must_use = "nothing is read until a row is asked for"]
pub struct Rows<S>(crate::Rows<S>);

impl<S: Store> Corpus<S> {
    /// Opens the latest root of `store`.
    pub fn open(store: S) -> Result<Self> {
        wait(crate::Corpus::open(store)).map(Self)
    }

    /// Opens the latest root of `store` with `options`.
    pub fn open_with(store: S, options: Options) -> Result<Self> {
        wait(crate::Corpus::open_with(store, options)).map(Self)
    }

    /// Opens any root of `store`.
    pub fn open_at(store: S, root: impl Into<WhichRoot>, options: Options) -> Result<Self> {
        wait(crate::Corpus::open_at(store, root, options)).map(Self)
    }

    /// The same store at another root.
    pub fn at(&self, root: impl Into<WhichRoot>) -> Result<Self> {
        wait(self.0.at(root)).map(Self)
    }

    /// The root that this one replaced.
    pub fn previous(&self) -> Result<Option<Self>> {
        Ok(wait(self.0.previous())?.map(Self))
    }

    /// This root, and what it changed since `previous`.
    pub fn revision(&self, previous: Option<&Self>) -> Revision {
        self.0.revision(previous.map(Self::as_async))
    }

    /// The same corpus, allowed `requests` more calls to its store.
    #[must_use]
    pub fn with_request_budget(&self, requests: usize) -> Self {
        Self(self.0.with_request_budget(requests))
    }

    /// The same corpus, which answers without a pack that cannot be read.
    #[must_use]
    pub fn allow_missing_packs(&self) -> Self {
        Self(self.0.allow_missing_packs())
    }

    /// When each source first and last saw `name`.
    pub fn name(&self, name: &Name) -> Result<Answer<Option<HostDetails>>> {
        wait(self.0.name(name))
    }

    /// [`name`](Self::name) for each of `names`.
    pub fn names(&self, names: &[Name]) -> Result<Answer<Vec<Option<HostDetails>>>> {
        wait(self.0.names(names))
    }

    /// The sightings and evidence of the registrable domain of `name`.
    pub fn domain(&self, name: &Name) -> Result<Answer<Option<Domain>>> {
        wait(self.0.domain(name))
    }

    /// [`domain`](Self::domain) for each of `names`.
    pub fn domains(&self, names: &[Name]) -> Result<Answer<Vec<Option<Domain>>>> {
        wait(self.0.domains(names))
    }

    /// [`domain`](Self::domain), with a summary of its names.
    pub fn dossier(&self, name: &Name) -> Result<Answer<Option<Domain>>> {
        wait(self.0.dossier(name))
    }

    /// [`dossier`](Self::dossier) for each of `names`.
    pub fn dossiers(&self, names: &[Name]) -> Result<Answer<Vec<Option<Domain>>>> {
        wait(self.0.dossiers(names))
    }

    /// Every name below `domain`, which is itself left out.
    pub fn subdomains(&self, domain: &Name) -> Query<S> {
        Query(self.0.subdomains(domain))
    }

    /// Every name below any of `domains`, once each and in key order.
    pub fn subdomains_of(&self, domains: impl IntoIterator<Item: Borrow<Name>>) -> Query<S> {
        Query(self.0.subdomains_of(domains))
    }

    /// `parent`, and every name below it.
    pub fn names_under(&self, parent: &Name) -> Query<S> {
        Query(self.0.names_under(parent))
    }

    /// The bulk files, newest first.
    pub fn dumps(&self, filter: &DumpFilter) -> Result<Vec<Dump>> {
        wait(self.0.dumps(filter))
    }

    /// Writes one of them to `out`. After an error, what was written must not be used.
    pub fn download(&self, dump: &Dump, mut out: impl std::io::Write) -> Result<()> {
        let mut download = wait(self.0.download(dump))?;
        while let Some(piece) = wait(download.next())? {
            out.write_all(&piece)?;
        }
        Ok(out.flush()?)
    }

    /// The coverage table of `day`, as JSON.
    pub fn coverage(&self, day: Day) -> Result<Option<Bytes>> {
        wait(self.0.coverage(day))
    }

    /// The Public Suffix List that the root pins.
    pub fn suffix_list(&self) -> Result<&SuffixList> {
        wait(self.0.suffix_list())
    }

    /// Freshness, sources, gaps and sizes.
    pub fn status(&self) -> Status {
        self.0.status()
    }

    /// The time up to which it has data, unless it has none.
    pub fn as_of(&self) -> Option<Timestamp> {
        self.0.as_of()
    }

    /// The digest of the pinned root.
    pub fn digest(&self) -> Digest {
        self.0.digest()
    }

    /// The pinned root and its source registry.
    pub fn snapshot(&self) -> &Snapshot {
        self.0.snapshot()
    }

    /// The async corpus inside.
    pub fn as_async(&self) -> &crate::Corpus<S> {
        &self.0
    }
}

impl<S> Clone for Corpus<S> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<S> From<crate::Corpus<S>> for Corpus<S> {
    fn from(corpus: crate::Corpus<S>) -> Self {
        Self(corpus)
    }
}

impl<S: Store> Query<S> {
    /// Keeps names whose sighting is at or after `time`.
    pub fn since(self, time: Timestamp) -> Self {
        Self(self.0.since(time))
    }

    /// Keeps names whose sighting is before `time`.
    pub fn until(self, time: Timestamp) -> Self {
        Self(self.0.until(time))
    }

    /// Chooses the sighting that must lie in the window.
    pub fn basis(self, basis: TimeBasis) -> Self {
        Self(self.0.basis(basis))
    }

    /// Chooses names by whether they were seen as wildcards.
    pub fn wildcards(self, wildcards: Inclusion) -> Self {
        Self(self.0.wildcards(wildcards))
    }

    /// Keeps names that one of `sources` saw.
    pub fn sources(self, sources: impl IntoIterator<Item = SourceId>) -> Self {
        Self(self.0.sources(sources))
    }

    /// Keeps the names that `hunt` does.
    #[cfg(feature = "hunt")]
    pub fn hunt(self, hunt: &crate::hunt::Hunt) -> Self {
        Self(self.0.hunt(hunt))
    }

    /// All the rows.
    pub fn rows(&self) -> Result<Rows<S>> {
        self.0.rows().map(Rows)
    }

    /// The rows from `cursor` on.
    pub fn rows_from(&self, cursor: &Cursor) -> Result<Rows<S>> {
        wait(self.0.rows_from(cursor)).map(Rows)
    }

    /// One page of rows.
    pub fn page(&self, paging: Paging) -> Result<Answer<Vec<Host>>> {
        wait(self.0.page(paging))
    }
}

impl<S: Store> Rows<S> {
    /// The next row, lent from a buffer that the one after reuses.
    pub fn next_ref(&mut self) -> Result<Option<&Host>> {
        wait(self.0.next())
    }

    /// What the rows so far rest on, with a cursor for the rest.
    pub fn meta(&self) -> Meta {
        self.0.meta()
    }
}

impl<S: Store> Iterator for Rows<S> {
    type Item = Result<Host>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_ref().map(Option::<&Host>::cloned).transpose()
    }
}

impl<S> Clone for Query<S> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}
