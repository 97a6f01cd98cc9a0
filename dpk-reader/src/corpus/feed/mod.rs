//! "What is new?"

mod additions;
mod counts;
mod filter;
mod reading;
mod rows;
mod sieve;

use alloc::vec::Vec;

use dpk::record::Confidence;
use dpk::source::SourceId;
use dpk::store::Store;
use dpk::{Dataset, Name, Result, Timestamp};

pub use self::additions::AddedFeedRows;
use self::filter::FeedFilter;
pub use self::filter::{BasisFilter, Order};
pub use self::rows::FeedRows;
use super::filter::{distinct, window};
use super::{Corpus, Cursor, Inclusion, Paging};
use crate::answer::{Answer, Arrival, Seen};

/// The domains or names that no source had seen before, by the time of their first sighting. It is
/// read whole as [`rows`](Self::rows), a [`page`](Self::page) at a time, or as
/// [counts](Self::count_by_suffix).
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
#[derive(Debug)]
#[must_use = "a query reads nothing until it is asked for rows, a page or counts"]
pub struct FeedQuery<S> {
    corpus: Corpus<S>,
    since: Option<Timestamp>,
    until: Option<Timestamp>,
    filter: FeedFilter,
}

impl<S: Store> Corpus<S> {
    /// The registrable domains that were new, newest first, without those that are suspect.
    pub fn new_domains(&self) -> FeedQuery<S> {
        self.feed(Dataset::Feed)
    }

    /// The same for host names. In a corpus's first 200 days these are censored: many are old names
    /// in renewed certificates.
    pub fn new_names(&self) -> FeedQuery<S> {
        self.feed(Dataset::NewName)
    }

    fn feed(&self, dataset: Dataset) -> FeedQuery<S> {
        FeedQuery {
            corpus: self.clone(),
            since: None,
            until: None,
            filter: FeedFilter::new(dataset),
        }
    }
}

impl<S: Store> FeedQuery<S> {
    /// Keeps what was first seen at or after `time`. A sighting known only to the day is in the window
    /// if any second of that day is.
    pub fn since(self, time: Timestamp) -> Self {
        Self { since: Some(time), ..self }
    }

    /// Keeps what was first seen before `time`.
    pub fn until(self, time: Timestamp) -> Self {
        Self { until: Some(time), ..self }
    }

    /// Keeps the domains of exactly this suffix, so that `np` leaves out `example.com.np`. Of names it
    /// keeps all that are below it. A second call keeps more.
    pub fn suffix(mut self, suffix: &Name) -> Self {
        self.filter.suffixes.push(suffix.key());
        self.filter.suffixes.sort_unstable();
        self
    }

    /// Keeps `parent` and all that is below it. A second call keeps more.
    pub fn under(mut self, parent: &Name) -> Self {
        self.filter.parents.push(parent.key());
        self.filter.parents.sort_unstable();
        self
    }

    /// Keeps rows that are backed in this way.
    pub fn basis(mut self, basis: BasisFilter) -> Self {
        self.filter.basis = basis;
        self
    }

    /// Keeps rows that one of `sources` saw on their first day. None means any.
    pub fn sources(mut self, sources: impl IntoIterator<Item = SourceId>) -> Self {
        self.filter.sources = distinct(sources);
        self
    }

    /// Keeps rows that a registry backs, or a third party does at `level` or better. 1 is the
    /// strictest, and 10 the loosest.
    pub fn min_confidence(mut self, level: Confidence) -> Self {
        self.filter.min_confidence = Some(level);
        self
    }

    /// Chooses rows by whether they are probably not new. The default is to exclude those.
    pub fn suspect(mut self, suspect: Inclusion) -> Self {
        self.filter.suspect = suspect;
        self
    }

    /// Chooses rows by whether their day has yet to be joined exactly. The default is to include them.
    pub fn provisional(mut self, provisional: Inclusion) -> Self {
        self.filter.provisional = provisional;
        self
    }

    /// Chooses which end of the window comes first.
    pub fn order(mut self, order: Order) -> Self {
        self.filter.order = order;
        self
    }

    /// Keeps the names that `hunt` does. Each row then says which rules it `matched`.
    #[cfg(feature = "hunt")]
    pub fn hunt(mut self, hunt: &crate::hunt::Hunt) -> Self {
        self.filter.screen = hunt.screen();
        self
    }

    /// All the rows, in memory that does not grow with their number.
    ///
    /// # Errors
    ///
    /// [`MissingDataset`](dpk::ErrorKind::MissingDataset) if no compaction has built this feed, and
    /// [`InvalidArgument`](dpk::ErrorKind::InvalidArgument) for an empty window or an unknown source.
    pub fn rows(&self) -> Result<FeedRows<S>> {
        FeedRows::new(
            self.corpus.clone(),
            self.filter.clone(),
            window(self.since, self.until)?,
            &[],
        )
    }

    /// The rows from `cursor` on, from the cursor's root and in its window.
    ///
    /// # Errors
    ///
    /// As [`rows`](Self::rows), and [`InvalidArgument`](dpk::ErrorKind::InvalidArgument) for a cursor
    /// of another query.
    pub async fn rows_from(&self, cursor: &Cursor) -> Result<FeedRows<S>> {
        let (window, last) = cursor.place_for(&self.filter.fingerprint())?;
        FeedRows::new(self.corpus.at_cursor(cursor).await?, self.filter.clone(), window, last)
    }

    /// One page of rows. A page that is full or partial has a cursor, so the last may be empty.
    ///
    /// # Errors
    ///
    /// As [`rows_from`](Self::rows_from) and [`FeedRows::next`], and
    /// [`Budget`](dpk::ErrorKind::Budget) if a budget is too small to advance at all.
    pub async fn page(&self, paging: Paging) -> Result<Answer<Vec<Arrival>>> {
        let rows = match &paging.cursor {
            Some(cursor) => self.rows_from(cursor).await?,
            None => self.rows()?,
        };
        paging.fill(rows.expecting(paging.limit).with_block_budget(paging.blocks)).await
    }

    /// A [`page`](Self::page) whose rows also say when each source has [`seen`](Arrival::seen) them, up to
    /// now. That costs a lookup of each in all packs.
    ///
    /// # Errors
    ///
    /// As `page` and [`Corpus::names`].
    pub async fn page_in_full(&self, paging: Paging) -> Result<Answer<Vec<Arrival>>> {
        let Answer { mut data, mut meta } = self.page(paging).await?;
        let corpus = self.corpus.at(meta.root).await?;
        let dataset = self.filter.dataset;
        let names = Vec::from_iter(data.iter().map(|row| row.name.clone()));
        let records = corpus.records(dataset.ledger().unwrap_or(dataset), &names).await?;
        for (row, record) in data.iter_mut().zip(records.data) {
            row.seen = record
                .map(|it| Seen::read(it.row(), corpus.snapshot().registry(), Vec::new()))
                .transpose()?;
        }
        meta.extend(records.meta);
        Ok(Answer { data, meta })
    }
}

impl<S> Clone for FeedQuery<S> {
    fn clone(&self) -> Self {
        Self { corpus: self.corpus.clone(), filter: self.filter.clone(), ..*self }
    }
}
