//! "What resolves to this address?" and "what points at this name?"

mod rows;

use alloc::vec::Vec;
use core::marker::PhantomData;

use dpk::record::Pair;
use dpk::store::Store;
use dpk::{KeyRange, Month, Name, Network, Result};

pub use self::rows::PairRows;
use super::{Corpus, Cursor, Paging};
use crate::answer::{Alias, Answer, PairRow, Resolution};

/// One month's names for some addresses or for a CNAME target, in the order of those and then of the
/// names' keys. It is read whole as [`rows`](Self::rows), or a [`page`](Self::page) at a time.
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
#[derive(Debug)]
#[must_use = "a query reads nothing until it is asked for rows or a page"]
pub struct PairQuery<S, R> {
    corpus: Corpus<S>,
    month: Option<Month>,
    filter: PairFilter,
    row: PhantomData<fn() -> R>,
}

#[derive(Clone, Debug)]
struct PairFilter {
    keys: KeyRange,
    /// The one address, if there is but one.
    address: Option<core::net::IpAddr>,
    /// The key of the name that targets are at or below. The range also holds its neighbours with a `-`.
    target: Option<Vec<u8>>,
    /// The keys of the names that rows must be at or below, unless any will do.
    parents: Vec<Vec<u8>>,
    /// The same, and rows must meet both.
    suffixes: Vec<Vec<u8>>,
}

impl<S: Store> Corpus<S> {
    /// The names that resolved to an address of `network`.
    pub fn ip(&self, network: Network) -> PairQuery<S, Resolution> {
        let address = network.is_single().then(|| network.first());
        self.pairs(PairFilter { address, ..PairFilter::of(network.keys()) })
    }

    /// The names whose CNAME record pointed at `target`.
    pub fn cnames(&self, target: &Name) -> PairQuery<S, Alias> {
        self.aliases(KeyRange::aliases_of(target), target)
    }

    /// The names whose CNAME record pointed at `parent`, or at any name below it.
    pub fn cnames_below(&self, parent: &Name) -> PairQuery<S, Alias> {
        self.aliases(KeyRange::new(parent.key()..[&parent.key()[..], b"/"].concat()), parent)
    }

    fn aliases(&self, keys: KeyRange, target: &Name) -> PairQuery<S, Alias> {
        self.pairs(PairFilter { target: Some(target.key()), ..PairFilter::of(keys) })
    }

    fn pairs<R>(&self, filter: PairFilter) -> PairQuery<S, R> {
        PairQuery { corpus: self.clone(), month: None, filter, row: PhantomData }
    }
}

impl<S: Store, R: PairRow> PairQuery<S, R> {
    /// Chooses the month. The default is the newest that the corpus has.
    pub fn month(self, month: Month) -> Self {
        Self { month: Some(month), ..self }
    }

    /// Keeps the names at or below `parent`, which may be a domain or a suffix. A second call keeps more.
    pub fn under(mut self, parent: &Name) -> Self {
        self.filter.parents.push(parent.key());
        self.filter.parents.sort_unstable();
        self
    }

    /// Of what [`under`](Self::under) keeps, keeps the names below `suffix`. A second call keeps more.
    pub fn suffix(mut self, suffix: &Name) -> Self {
        self.filter.suffixes.push(suffix.key());
        self.filter.suffixes.sort_unstable();
        self
    }

    /// The months that the corpus has for such a query, oldest first.
    pub fn months(&self) -> impl Iterator<Item = Month> {
        self.corpus
            .snapshot()
            .root()
            .entries(R::DATASET)
            .iter()
            .map(|it| it.span().start().day().month())
    }

    /// All the rows, in memory that does not grow with their number.
    ///
    /// # Errors
    ///
    /// [`MissingDataset`](dpk::ErrorKind::MissingDataset) if the corpus has no such pairs, and
    /// [`NotFound`](dpk::ErrorKind::NotFound) if it has none of the month.
    pub fn rows(&self) -> Result<PairRows<S, R>> {
        PairRows::new(self.clone(), &[])
    }

    /// The rows from `cursor` on, from the cursor's root and month.
    ///
    /// # Errors
    ///
    /// As [`rows`](Self::rows), and [`InvalidArgument`](dpk::ErrorKind::InvalidArgument) for a cursor of
    /// another query.
    pub async fn rows_from(&self, cursor: &Cursor) -> Result<PairRows<S, R>> {
        let (window, start) = cursor.place_for(&self.filter.fingerprint())?;
        let query = Self { corpus: self.corpus.at_cursor(cursor).await?, ..self.clone() };
        PairRows::new(query.month(window.start().day().month()), start)
    }

    /// One page of rows. There may be more for as long as its meta has a cursor, even if it is empty.
    ///
    /// # Errors
    ///
    /// As [`rows_from`](Self::rows_from) and [`PairRows::next`], and [`Budget`](dpk::ErrorKind::Budget)
    /// if a budget is too small to advance at all.
    pub async fn page(&self, paging: Paging) -> Result<Answer<Vec<R>>> {
        let rows = match &paging.cursor {
            Some(cursor) => self.rows_from(cursor).await?,
            None => self.rows()?,
        };
        paging.fill(rows.with_block_budget(paging.blocks)).await
    }
}

impl<S, R> Clone for PairQuery<S, R> {
    fn clone(&self) -> Self {
        Self { corpus: self.corpus.clone(), filter: self.filter.clone(), ..*self }
    }
}

impl PairFilter {
    fn of(keys: KeyRange) -> Self {
        Self { keys, address: None, target: None, parents: Vec::new(), suffixes: Vec::new() }
    }

    /// A range with every key that is kept. One address may have millions of names.
    fn narrowed_keys(&self) -> KeyRange {
        let parents = if self.parents.is_empty() { &self.suffixes } else { &self.parents };
        let (Some(address), [first, ..], Some(last)) =
            (self.address, &parents[..], parents.iter().map(|it| [it, &b"/"[..]].concat()).max())
        else {
            return self.keys.clone();
        };
        let mut start = Vec::new();
        let mut end = Vec::new();
        Pair::Address { address, name: first }.write_key(&mut start);
        Pair::Address { address, name: &last }.write_key(&mut end);
        KeyRange::new(start..end)
    }

    fn keeps(&self, pair: Pair<'_>) -> bool {
        let is_under =
            |key: &[u8], parent: &[u8]| matches!(key.strip_prefix(parent), Some([] | [b'.', ..]));
        let has_target = match (pair, &self.target) {
            (Pair::Alias { target, .. }, Some(parent)) => is_under(target, parent),
            _ => true,
        };
        let meets = |parents: &[Vec<u8>]| {
            parents.is_empty() || parents.iter().any(|it| is_under(pair.name(), it))
        };
        has_target && meets(&self.parents) && meets(&self.suffixes)
    }

    /// What a cursor is bound to. Cursors are kept by users, so this spelling must never change.
    fn fingerprint(&self) -> Vec<u8> {
        let range = [b"pairs", self.keys.start(), self.keys.end().unwrap_or_default()];
        let parents = self.parents.join(&b',');
        let suffixes = self.suffixes.join(&b',');
        Vec::from_iter(range.into_iter().chain([&parents[..], &suffixes])).join(&b' ')
    }
}
