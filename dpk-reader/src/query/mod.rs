//! Running a search on a corpus: as rows, in pages, or as counts.

mod counts;
mod cursor;
#[cfg(feature = "std")]
mod host_batch;
mod name_counts;
mod paging;
mod rows;

use alloc::vec::Vec;
use core::borrow::Borrow;

use dpk::store::Store;
use dpk::{Digest, Month, Name, Network, Result};

pub use self::cursor::Cursor;
use self::cursor::Times;
#[cfg(feature = "std")]
pub use self::host_batch::HostBatch;
pub use self::paging::Paging;
pub use self::rows::{QueryRow, Rows};
use crate::answer::{Alias, Answer, Arrival, Host, Resolution, Seen};
use crate::search::{
    AddressScope, AliasScope, FeedKind, FeedSearch, NameKind, NameSearch, PairRow, PairSearch,
    QueryBuilder, Search, fingerprint,
};
use crate::{Corpus, scan};

/// A query for host names: a [`NameSearch`] on a corpus. [`QueryBuilder`] has its methods.
///
/// ```
/// # use {dpk_reader::Corpus, ghcr_client::FolderStore};
/// use dpk_reader::Paging;
///
/// # pollster::block_on(async {
/// # let corpus = Corpus::open(FolderStore::new("tests/fixtures/corpus")).await?;
/// let query = corpus.subdomains(&"example.com".parse()?);
/// let first = query.page(Paging::limit(2)).await?;
/// let second = query.page(Paging::limit(2).cursor(first.meta.next_cursor)).await?;
/// assert_eq!(first.data[0].name, "api.example.com");
/// assert_eq!(second.data[0].name, "mail.example.com");
/// # Ok::<(), dpk_reader::Error>(()) }).unwrap();
/// ```
pub type Query<S> = QueryBuilder<Corpus<S>, NameSearch>;

/// A query for what is new: a [`FeedSearch`] on a corpus. [`QueryBuilder`] has its methods.
///
/// A feed is as fresh as the last compaction. [`Meta::window`](crate::answer::Meta::window) says what
/// it lacks.
///
/// ```
/// # use {dpk_reader::Corpus, ghcr_client::FolderStore};
/// use dpk_reader::{Day, Paging};
///
/// # pollster::block_on(async {
/// # let corpus = Corpus::open(FolderStore::new("tests/fixtures/compacted")).await?;
/// let day: Day = "2026-10-27".parse()?;
/// let query = corpus.new_domains().since(day.start()).suffix(&"org".parse()?);
///
/// let page = query.page(Paging::limit(100)).await?;
/// assert_eq!(page.data[0].name, "example.org");
/// assert_eq!(page.data[0].first_seen, day.into());
/// # Ok::<(), dpk_reader::Error>(()) }).unwrap();
/// ```
pub type FeedQuery<S> = QueryBuilder<Corpus<S>, FeedSearch>;

/// A query for the names of some addresses or CNAME targets: a [`PairSearch`] on a corpus.
/// [`QueryBuilder`] has its methods.
///
/// ```
/// # use {dpk_reader::Corpus, ghcr_client::FolderStore};
/// use dpk_reader::Paging;
///
/// # pollster::block_on(async {
/// # let corpus = Corpus::open(FolderStore::new("tests/fixtures/pairs")).await?;
/// let page = corpus.ip("192.0.2.0/24".parse()?).page(Paging::limit(100)).await?;
/// assert_eq!(page.data[0].name, "www.example.com");
/// assert_eq!(page.meta.month, Some("2026-10".parse()?));
///
/// let aliases = corpus.cnames(&"www.example.com".parse()?).page(Paging::limit(100)).await?;
/// assert_eq!(aliases.data[0].name, "shop.example.com");
/// # Ok::<(), dpk_reader::Error>(()) }).unwrap();
/// ```
pub type PairQuery<S, R> = QueryBuilder<Corpus<S>, PairSearch<R>>;

impl<S: Store> Corpus<S> {
    /// Makes a query of a [search](crate::search). The methods that follow are short forms of this.
    pub fn query<Q: Search>(&self, search: Q) -> QueryBuilder<Self, Q> {
        QueryBuilder::new(self.clone(), search)
    }

    /// Every host name of the corpus. Without [`under`](Query::under), that reads all of `names`.
    ///
    /// ```
    /// # use {dpk_reader::Corpus, ghcr_client::FolderStore};
    /// use dpk_reader::Paging;
    ///
    /// # pollster::block_on(async {
    /// # let corpus = Corpus::open(FolderStore::new("tests/fixtures/corpus")).await?;
    /// let query = corpus.all_names().filter(|host| host.name.as_str().starts_with("mail."));
    /// assert_eq!(query.page(Paging::limit(1)).await?.data[0].name, "mail.example.com");
    /// # Ok::<(), dpk_reader::Error>(()) }).unwrap();
    /// ```
    pub fn all_names(&self) -> Query<S> {
        self.query(NameSearch::of(NameKind::Hosts))
    }

    /// Every registrable domain of the corpus. These are far fewer than the names, so this is the cheap
    /// way to look for a brand under any suffix.
    pub fn all_domains(&self) -> Query<S> {
        self.query(NameSearch::of(NameKind::Domains))
    }

    /// Every name below `domain`, which is itself left out.
    pub fn subdomains(&self, domain: &Name) -> Query<S> {
        self.subdomains_of([domain])
    }

    /// Every name below any of `domains`, once each and in key order.
    pub fn subdomains_of(&self, domains: impl IntoIterator<Item: Borrow<Name>>) -> Query<S> {
        self.query(NameSearch::subdomains_of(domains))
    }

    /// `parent`, and every name below it. It may be a public suffix, such as `gov` or `co.uk`.
    pub fn names_under(&self, parent: &Name) -> Query<S> {
        self.query(NameSearch::names_under(parent))
    }

    /// The registrable domains that were new, newest first, without those that are suspect.
    pub fn new_domains(&self) -> FeedQuery<S> {
        self.query(FeedSearch::of(FeedKind::Domains))
    }

    /// The sites that were new: [`new_domains`](Self::new_domains), but with `example.github.io` in the
    /// place of `github.io`. A site is new on the first day on which it or a name below it was seen.
    ///
    /// Sites below shared domains come from the feed of host names, a whole day at a time.
    /// [`days_without_sites`](crate::answer::FeedWindow::days_without_sites) lists the days that it
    /// lacks.
    pub fn new_sites(&self) -> FeedQuery<S> {
        self.query(FeedSearch::of(FeedKind::Sites))
    }

    /// The host names that were new. In a corpus's first 200 days these are marked as censored,
    /// because many are old names in renewed certificates.
    pub fn new_names(&self) -> FeedQuery<S> {
        self.query(FeedSearch::of(FeedKind::Names))
    }

    /// The names that resolved to an address of `network`.
    pub fn ip(&self, network: Network) -> PairQuery<S, Resolution> {
        self.query(PairSearch::of(AddressScope::Network(network)))
    }

    /// The names whose CNAME record pointed at `target`.
    pub fn cnames(&self, target: &Name) -> PairQuery<S, Alias> {
        self.query(PairSearch::of(AliasScope::Target(target.clone())))
    }

    /// The names whose CNAME record pointed at `parent`, or at any name below it.
    pub fn cnames_below(&self, parent: &Name) -> PairQuery<S, Alias> {
        self.query(PairSearch::of(AliasScope::Under(parent.clone())))
    }
}

impl<S: Store, Q: Search> QueryBuilder<Corpus<S>, Q> {
    /// All the rows, in memory that does not grow with their number.
    ///
    /// # Errors
    ///
    /// - [`MissingDataset`](dpk::ErrorKind::MissingDataset) if the corpus has no such rows at all. A
    ///   feed is missing until a compaction has built it.
    /// - [`InvalidArgument`](dpk::ErrorKind::InvalidArgument) for an empty window or an unknown source.
    /// - [`NotFound`](dpk::ErrorKind::NotFound) for a month of pairs that the corpus lacks.
    pub fn rows(&self) -> Result<Rows<S, Q::Row>> {
        Ok(Rows::new(Q::scan(self, &[])?, fingerprint(&self.search), self.search.cutoff()))
    }

    /// The rows from `cursor` on, from the cursor's root and in its window of time or its month.
    ///
    /// # Errors
    ///
    /// As [`rows`](Self::rows), and [`InvalidArgument`](dpk::ErrorKind::InvalidArgument) for a cursor of
    /// another search.
    pub async fn rows_from(&self, cursor: &Cursor) -> Result<Rows<S, Q::Row>> {
        let fingerprint = fingerprint(&self.search);
        cursor.check(fingerprint)?;
        let corpus = self.corpus.at_roots(cursor.roots()).await;
        let mut query = self.on(corpus.map_err(|error| error.context("the cursor's root"))?);
        let Times { window, cutoff } = cursor.times();
        query.search.set_window(window);
        query.search.set_cutoff(cutoff);
        Ok(Rows::new(Q::scan(&query, cursor.position())?, fingerprint, cutoff))
    }

    /// One page of rows. There may be more for as long as its meta has a cursor, even if the page is
    /// empty, and the last page may be empty too.
    ///
    /// # Errors
    ///
    /// As [`rows_from`](Self::rows_from) and [`Rows::next`], and [`Budget`](dpk::ErrorKind::Budget) if a
    /// budget is too small to advance at all. One block for each live pack is always enough for names.
    pub async fn page(&self, paging: Paging) -> Result<Answer<Vec<Q::Row>>> {
        let rows = match &paging.cursor {
            Some(cursor) => self.rows_from(cursor).await?,
            None => self.rows()?,
        };
        paging.fill(rows).await
    }
}

impl<S: Store> Query<S> {
    /// Those of the query's rows whose names the corpus did not have at the root `earlier`. To follow a
    /// domain, keep the [root](crate::answer::Meta::root) of each answer for the next call.
    ///
    /// It needs no compaction: a name counts as soon as it is ingested, whatever its day. These rows
    /// have no cursor, so start again after an error.
    ///
    /// # Errors
    ///
    /// As [`rows`](Self::rows) and [`Corpus::at`]. A pack that cannot be read is always an error.
    pub async fn added_since(&self, earlier: Digest) -> Result<Rows<S, Host>> {
        self.added_since_roots(&[earlier]).await
    }

    /// [`added_since`](Self::added_since) for a [union](Corpus::union), with its earlier
    /// [roots](Corpus::roots).
    ///
    /// # Errors
    ///
    /// As `added_since` and [`Corpus::at_roots`].
    pub async fn added_since_roots(&self, earlier: &[Digest]) -> Result<Rows<S, Host>> {
        Ok(Rows::without_cursor(scan::added_names(self, earlier).await?))
    }
}

impl<S: Store> FeedQuery<S> {
    /// The rows that this query gives now, and did not give at the root `earlier`, in key order. To
    /// follow a feed, keep the [root](crate::answer::Meta::root) of each answer for the next call.
    ///
    /// It compares roots and not times, so a list that arrived late is in it. A name whose row has only
    /// changed, as from provisional to exact, is not. It reads only the packs that differ. These rows
    /// have no cursor, so start again after an error.
    ///
    /// ```
    /// # use {dpk_reader::Corpus, ghcr_client::FolderStore};
    /// # pollster::block_on(async {
    /// # let corpus = Corpus::open(FolderStore::new("tests/fixtures/compacted")).await?;
    /// # let mut last_root = corpus.previous().await?.unwrap().digest();
    /// let mut added = corpus.new_domains().added_since(last_root).await?;
    /// while let Some(arrival) = added.next().await? {
    ///     println!("{}", arrival.name);
    /// }
    /// last_root = added.meta().root;
    ///
    /// assert_eq!(corpus.new_domains().added_since(last_root).await?.next().await?, None);
    /// # Ok::<(), dpk_reader::Error>(()) }).unwrap();
    /// ```
    ///
    /// # Errors
    ///
    /// As [`rows`](Self::rows) and [`Corpus::at`], and [`UnknownSuffix`](dpk::ErrorKind::UnknownSuffix).
    /// A pack that cannot be read is always an error.
    pub async fn added_since(&self, earlier: Digest) -> Result<Rows<S, Arrival>> {
        self.added_since_roots(&[earlier]).await
    }

    /// [`added_since`](Self::added_since) for a [union](Corpus::union), with its earlier
    /// [roots](Corpus::roots).
    ///
    /// # Errors
    ///
    /// As `added_since` and [`Corpus::at_roots`].
    pub async fn added_since_roots(&self, earlier: &[Digest]) -> Result<Rows<S, Arrival>> {
        Ok(Rows::without_cursor(scan::added_feed_rows(self, earlier).await?))
    }

    /// A [`page`](Self::page) whose rows also say when each source has [`seen`](Arrival::seen) them, up to
    /// now. That costs a lookup of each row in all packs.
    ///
    /// # Errors
    ///
    /// As `page` and [`Corpus::names`].
    pub async fn page_in_full(&self, paging: Paging) -> Result<Answer<Vec<Arrival>>> {
        // With a cursor, the page may be of other roots than this query's.
        let roots = paging.cursor.as_ref().map_or(self.corpus.roots(), |at| at.roots().into());
        let mut page = self.page(paging).await?;
        let corpus = self.corpus.at_roots(&roots).await?;
        let feed = self.search.kind.dataset();
        let names = Vec::from_iter(page.data.iter().map(|arrival| arrival.name.clone()));
        let records = corpus.records(feed.ledger().unwrap_or(feed), &names).await?;

        let registry = corpus.registry();
        for (arrival, record) in page.data.iter_mut().zip(records.data) {
            if let Some(record) = record {
                arrival.seen = Some(Seen::read(record.row(), registry, Vec::new())?);
            }
        }
        page.meta.extend(records.meta);
        if self.search.kind == FeedKind::Sites {
            scan::add_sightings_of_hosted_sites(&corpus, &mut page).await?;
        }
        Ok(page)
    }
}

impl<S: Store, R: PairRow> PairQuery<S, R> {
    /// The months that the corpus has for such a query, oldest first.
    pub fn months(&self) -> impl Iterator<Item = Month> {
        scan::months::<R>(self.corpus.snapshot().root())
    }
}
