//! A search together with the corpus that will answer it.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;

use super::Search;

/// A [`Search`] on a corpus. Its builder methods fill in the search, and nothing is read until it is
/// asked for rows, a page or counts.
///
/// `C` is the async [`Corpus`](crate::Corpus) or the blocking one, and the methods that read are async
/// or blocking to match. [`Query`](crate::Query), [`FeedQuery`](crate::FeedQuery) and
/// [`PairQuery`](crate::PairQuery) name the three kinds.
#[derive(Clone, Debug)]
#[must_use = "a query reads nothing until it is asked for rows, a page or counts"]
pub struct QueryBuilder<C, Q: Search> {
    pub(crate) corpus: C,
    pub(crate) search: Q,
    pub(crate) predicate: Predicate<Q::Row>,
}

impl<C, Q: Search> QueryBuilder<C, Q> {
    pub(crate) fn new(corpus: C, search: Q) -> Self {
        Self { corpus, search, predicate: Predicate::keeping_all() }
    }

    /// The search as it has been filled in so far.
    pub fn search(&self) -> &Q {
        &self.search
    }

    /// Keeps only the rows for which `keep` returns true. After a second call, a row must pass both.
    ///
    /// Pages and counts hold only the rows that `keep` keeps. Its verdict must depend on the row alone,
    /// because it may also be asked about rows that are left out for another reason, and
    /// `added_since` asks it about the rows of the earlier root.
    ///
    /// A function is no part of the [`search`](Self::search), so a cursor cannot check it:
    /// give every page the same one.
    ///
    /// ```
    /// # use {dpk_reader::Corpus, ghcr_client::FolderStore};
    /// use dpk_reader::Paging;
    ///
    /// # pollster::block_on(async {
    /// # let corpus = Corpus::open(FolderStore::new("tests/fixtures/corpus")).await?;
    /// let query = corpus.subdomains(&"example.com".parse()?);
    /// let query = query.filter(|host| host.name.as_str().starts_with('m'));
    /// assert_eq!(query.page(Paging::limit(1)).await?.data[0].name, "mail.example.com");
    /// # Ok::<(), dpk_reader::Error>(()) }).unwrap();
    /// ```
    pub fn filter(mut self, keep: impl Fn(&Q::Row) -> bool + Send + Sync + 'static) -> Self {
        self.predicate.0.push(Arc::new(keep));
        self
    }

    /// The same query on another corpus.
    pub(crate) fn on<D>(&self, corpus: D) -> QueryBuilder<D, Q> {
        QueryBuilder { corpus, search: self.search.clone(), predicate: self.predicate.clone() }
    }
}

/// The caller's own tests of a row, all of which it must pass.
#[derive(Clone)]
pub(crate) struct Predicate<R>(Vec<RowTest<R>>);

type RowTest<R> = Arc<dyn Fn(&R) -> bool + Send + Sync>;

impl<R> Predicate<R> {
    pub(crate) fn keeping_all() -> Self {
        Self(Vec::new())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub(crate) fn keeps(&self, row: &R) -> bool {
        self.0.iter().all(|keep| keep(row))
    }
}

impl<R> fmt::Debug for Predicate<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Predicate").field("tests", &self.0.len()).finish()
    }
}
