use alloc::vec;
use alloc::vec::Vec;
use core::borrow::Borrow;

use dpk::source::SourceId;
use dpk::store::Store;
use dpk::{KeyRange, Name, Result, Timestamp};

use super::filter::{Filter, distinct};
use super::{Corpus, Cursor, Inclusion, Paging, Rows, TimeBasis};
use crate::answer::{Answer, Host};

/// A list of names to be read, whole as [`rows`](Self::rows) or a [`page`](Self::page) at a time.
///
/// Names come in key order: by their labels from the right, so that each is followed closely by
/// those below it. All live packs are merged before any filter is applied.
#[derive(Debug)]
#[must_use = "a query reads nothing until it is asked for rows or a page"]
pub struct Query<S> {
    pub(super) corpus: Corpus<S>,
    pub(super) filter: Filter,
}

impl<S: Store> Corpus<S> {
    /// Every name below `domain`, which is itself left out.
    pub fn subdomains(&self, domain: &Name) -> Query<S> {
        self.subdomains_of([domain])
    }

    /// Every name below any of `domains`, once each and in key order.
    pub fn subdomains_of(&self, domains: impl IntoIterator<Item: Borrow<Name>>) -> Query<S> {
        self.query(domains.into_iter().map(|domain| KeyRange::below(domain.borrow())).collect())
    }

    /// `parent`, and every name below it. It may be a public suffix, such as `gov` or `co.uk`.
    pub fn names_under(&self, parent: &Name) -> Query<S> {
        self.query(vec![KeyRange::only(parent.key()), KeyRange::below(parent)])
    }

    fn query(&self, ranges: Vec<KeyRange>) -> Query<S> {
        Query { corpus: self.clone(), filter: Filter::new(ranges) }
    }
}

impl<S: Store> Query<S> {
    /// Keeps names whose [sighting](Self::basis) is at or after `time`. A sighting known only to the
    /// day is in the window if any second of that day is.
    pub fn since(mut self, time: Timestamp) -> Self {
        self.filter.since = Some(time);
        self
    }

    /// Keeps names whose [sighting](Self::basis) is before `time`.
    pub fn until(mut self, time: Timestamp) -> Self {
        self.filter.until = Some(time);
        self
    }

    /// Chooses the sighting that must lie in the window. The default is the first.
    pub fn basis(mut self, basis: TimeBasis) -> Self {
        self.filter.basis = basis;
        self
    }

    /// Chooses names by whether they were seen as `*.name`. To exclude those keeps any that was also seen
    /// as itself.
    pub fn wildcards(mut self, wildcards: Inclusion) -> Self {
        self.filter.wildcards = wildcards;
        self
    }

    /// Keeps names that one of `sources` saw, or with none, any. Their times are still those of all.
    pub fn sources(mut self, sources: impl IntoIterator<Item = SourceId>) -> Self {
        self.filter.sources = distinct(sources);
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
    /// [`MissingDataset`](dpk::ErrorKind::MissingDataset) if the corpus has no `names`, and
    /// [`InvalidArgument`](dpk::ErrorKind::InvalidArgument) for an empty window or an unknown source.
    pub fn rows(&self) -> Result<Rows<S>> {
        Rows::new(self.corpus.clone(), self.filter.clone(), &[])
    }

    /// The rows from `cursor` on, from the cursor's root and in its window.
    ///
    /// # Errors
    ///
    /// As [`rows`](Self::rows), and [`InvalidArgument`](dpk::ErrorKind::InvalidArgument) for a cursor of
    /// another query.
    pub async fn rows_from(&self, cursor: &Cursor) -> Result<Rows<S>> {
        let (window, start) = cursor.place_for(&self.filter.fingerprint())?;
        let mut filter = self.filter.clone();
        (filter.since, filter.until) = (Some(window.start()), Some(window.end()));
        Rows::new(self.corpus.at_cursor(cursor).await?, filter, start)
    }

    /// One page of rows. There may be more for as long as its meta has a cursor, even if it is empty.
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
    ///
    /// # Errors
    ///
    /// As [`rows_from`](Self::rows_from) and [`Rows::next`], and [`Budget`](dpk::ErrorKind::Budget) if a
    /// budget is too small to advance at all. For each live pack, one block is always enough.
    pub async fn page(&self, paging: Paging) -> Result<Answer<Vec<Host>>> {
        let rows = match &paging.cursor {
            Some(cursor) => self.rows_from(cursor).await?,
            None => self.rows()?,
        };
        paging.fill(rows.with_block_budget(paging.blocks)).await
    }
}

impl<S> Clone for Query<S> {
    fn clone(&self) -> Self {
        Self { corpus: self.corpus.clone(), filter: self.filter.clone() }
    }
}
