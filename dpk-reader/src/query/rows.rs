//! The rows of any query.

use core::fmt::Debug;
use core::marker::PhantomData;

use dpk::store::Store;
use dpk::{Name, Result, Sha256, Timestamp};
use futures_util::{Stream, stream};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::cursor::{Cursor, Times};
use crate::answer::{Alias, Arrival, Host, Meta, Resolution, Tabular};
use crate::pack::Advance;
use crate::scan::{Scan, Scanned};

/// A row that a query gives: a [`Host`], an [`Arrival`], a [`Resolution`] or an [`Alias`].
///
/// With this trait, code is written once for every kind of query. Only this crate implements it.
///
/// ```
/// # use {dpk_reader::Corpus, ghcr_client::FolderStore};
/// use dpk_reader::{Name, QueryRow, Result, Rows, Store};
///
/// async fn first_name<R: QueryRow>(mut rows: Rows<impl Store, R>) -> Result<Option<Name>> {
///     Ok(rows.next().await?.map(|row| row.name().clone()))
/// }
///
/// # pollster::block_on(async {
/// # let corpus = Corpus::open(FolderStore::new("tests/fixtures/compacted")).await?;
/// let hosts = corpus.subdomains(&"example.com".parse()?).rows()?;
/// assert_eq!(first_name(hosts).await?.unwrap(), "api.example.com");
///
/// let arrivals = corpus.new_domains().suffix(&"org".parse()?).rows()?;
/// assert_eq!(first_name(arrivals).await?.unwrap(), "example.org");
/// # Ok::<(), dpk_reader::Error>(()) }).unwrap();
/// ```
#[expect(private_bounds, reason = "the private trait seals this one")]
pub trait QueryRow:
    Clone + Debug + Eq + Serialize + DeserializeOwned + Tabular + Send + Sync + Scanned + 'static
{
    /// The name or domain that the row is about.
    fn name(&self) -> &Name;

    /// Whether that name is [shared](dpk::SuffixList::is_shared). Only the rows of a feed can tell.
    fn is_shared(&self) -> Option<bool> {
        None
    }
}

impl QueryRow for Host {
    fn name(&self) -> &Name {
        &self.name
    }
}

impl QueryRow for Arrival {
    fn name(&self) -> &Name {
        &self.name
    }

    fn is_shared(&self) -> Option<bool> {
        Some(self.shared)
    }
}

impl QueryRow for Resolution {
    fn name(&self) -> &Name {
        &self.name
    }
}

impl QueryRow for Alias {
    fn name(&self) -> &Name {
        &self.name
    }
}

/// The rows of a query. Each is lent from a buffer that the next one reuses.
#[derive(Debug)]
#[must_use = "nothing is read until a row is asked for"]
pub struct Rows<S, R = Host> {
    scan: Scan<S>,
    /// The fingerprint of the search, for cursors. Rows that cannot be resumed have none.
    fingerprint: Option<Sha256>,
    cutoff: Option<Timestamp>,
    row: PhantomData<fn() -> R>,
}

impl<S: Store, R: QueryRow> Rows<S, R> {
    pub(super) fn new(scan: Scan<S>, fingerprint: Sha256, cutoff: Option<Timestamp>) -> Self {
        Self { scan, fingerprint: Some(fingerprint), cutoff, row: PhantomData }
    }

    pub(super) fn without_cursor(scan: Scan<S>) -> Self {
        Self { scan, fingerprint: None, cutoff: None, row: PhantomData }
    }

    /// Says that only about `rows` rows will be asked for, so that a feed fetches less. More may still
    /// be asked for.
    pub fn expecting(mut self, rows: usize) -> Self {
        self.scan.allowance_mut().rows = rows;
        self
    }

    /// Stops the rows with a [`Budget`](dpk::ErrorKind::Budget) error rather than visit more than
    /// `blocks` blocks. The cursor in their [`meta`](Self::meta) then goes on from there. Call it before
    /// the first row.
    pub fn with_block_budget(mut self, blocks: usize) -> Self {
        self.scan.allowance_mut().blocks = blocks;
        self
    }

    /// The next row, or `None` after the last. Dropping the future loses no row.
    ///
    /// # Errors
    ///
    /// As [`Pack::get`](crate::pack::Pack::get) if a pack cannot be read. The rows are then over, and
    /// the cursor in their [`meta`](Self::meta) tries again from the row that failed.
    ///
    /// The first call for a feed fails as [`UnknownSuffix`](dpk::ErrorKind::UnknownSuffix) if one of the
    /// search's [suffixes](crate::search::FeedSearch::suffixes) is.
    pub async fn next(&mut self) -> Result<Option<&R>> {
        let has_row = self.advance_at_once()? || self.scan.advance().await?.has_row()?;
        Ok(if has_row { self.current() } else { None })
    }

    /// The next row, if it is in a block that has been read. `None` says only that [`next`](Self::next) has
    /// to be asked. A loop that tries this first makes no future for most host names.
    ///
    /// # Errors
    ///
    /// As `next`.
    #[inline]
    pub fn next_at_hand(&mut self) -> Result<Option<&R>> {
        Ok(if self.advance_at_once()? { self.current() } else { None })
    }

    /// Lends each of the next `limit` rows to `visit`, or as many as are left. This is faster than a loop
    /// over [`next`](Self::next).
    ///
    /// ```
    /// # use {dpk_reader::Corpus, ghcr_client::FolderStore};
    /// # pollster::block_on(async {
    /// # let corpus = Corpus::open(FolderStore::new("tests/fixtures/compacted")).await?;
    /// let mut rows = corpus.subdomains(&"example.com".parse()?).rows()?;
    /// let mut count = 0;
    /// rows.visit(2, |_| count += 1).await?;
    /// assert_eq!(count, 2);
    /// # Ok::<(), dpk_reader::Error>(()) }).unwrap();
    /// ```
    ///
    /// # Errors
    ///
    /// As `next`. The rows before the error have been visited.
    pub async fn visit(&mut self, limit: usize, mut visit: impl FnMut(&R)) -> Result<()> {
        for _ in 0..limit {
            let row = match self.next_at_hand()? {
                None => self.next().await?,
                at_hand => at_hand,
            };
            let Some(row) = row else { break };
            visit(row);
        }
        Ok(())
    }

    /// The remaining rows as a stream of owned values.
    pub fn into_stream(self) -> impl Stream<Item = Result<R>> {
        stream::try_unfold(self, |mut rows| async move {
            let row = rows.next().await?.cloned();
            Ok(row.map(|row| (row, rows)))
        })
    }

    /// What the rows so far rest on, with a cursor for the rest.
    pub fn meta(&self) -> Meta {
        Meta { next_cursor: self.cursor(), ..self.scan.meta() }
    }

    pub(super) fn cursor(&self) -> Option<Cursor> {
        let position = self.scan.position()?;
        let times = Times { window: self.scan.window(), cutoff: self.cutoff };
        Some(Cursor::new(self.scan.roots(), times, self.fingerprint?, position))
    }

    #[cfg(feature = "std")]
    pub(crate) fn scan_mut(&mut self) -> &mut Scan<S> {
        &mut self.scan
    }

    pub(super) async fn advance(&mut self) -> Result<Advance> {
        self.scan.advance().await
    }

    /// Moves to the next row if it is at hand, and says whether it did.
    #[inline]
    pub(crate) fn advance_at_once(&mut self) -> Result<bool> {
        self.scan.advance_at_once()
    }

    #[inline]
    pub(crate) fn current(&self) -> Option<&R> {
        R::current(&self.scan)
    }
}
