//! What a feed has gained since an earlier root.

use dpk::store::Store;
use dpk::{Digest, Result};

use super::FeedQuery;
use super::sieve::Sieve;
use crate::answer::{Arrival, Meta};
use crate::corpus::additions::identities;
use crate::corpus::filter::window;
use crate::corpus::{Corpus, LiveSource};
use crate::pack::MergedScan;

/// The rows of [`FeedQuery::added_since`].
#[derive(Debug)]
#[must_use = "nothing is read until a row is asked for"]
pub struct AddedFeedRows<S> {
    meta: Meta,
    gained: Side<S>,
    lost: Side<S>,
}

/// The rows in the packs that one root has, and the other has not.
#[derive(Debug)]
struct Side<S> {
    corpus: Corpus<S>,
    scan: MergedScan<LiveSource<S>>,
    sieve: Sieve,
}

impl<S: Store> FeedQuery<S> {
    /// The rows that this query gives now, and did not give at the root `earlier`, in key order. To
    /// follow a feed, keep the [root](Meta::root) of each answer for the next call.
    ///
    /// It goes by roots and not by the clock, so a list that arrived late is in it. A name whose row
    /// has only changed, as from provisional to exact, is not. It reads the packs that differ.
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
    /// As [`rows`](Self::rows) and [`Corpus::at`]. A pack that cannot be read is always an error.
    pub async fn added_since(&self, earlier: Digest) -> Result<AddedFeedRows<S>> {
        let mut meta = self.rows()?.meta();
        let now = self.corpus.strict();
        let before = now.at(earlier).await.map_err(|error| error.context("the earlier root"))?;
        let gained = self.side(&now, &before, &mut meta).await?;
        let lost = self.side(&before, &now, &mut meta).await?;
        Ok(AddedFeedRows { meta: Meta { next_cursor: None, ..meta }, gained, lost })
    }

    async fn side(&self, own: &Corpus<S>, other: &Corpus<S>, meta: &mut Meta) -> Result<Side<S>> {
        let dataset = self.filter.dataset;
        let keys = self.filter.keys();
        let shared = identities(other, dataset);
        let packs =
            own.packs(dataset, |it| it.count() > 0 && !shared.contains(&it.identity()), meta);
        // The later root knows every source that the query may name.
        let window = window(self.since, self.until)?;
        let registry = self.corpus.snapshot().registry();
        let sieve = Sieve::new(self.filter.clone(), window, &[], registry)?;
        Ok(Side { corpus: own.clone(), scan: MergedScan::new(packs.await?, keys), sieve })
    }
}

impl<S: Store> AddedFeedRows<S> {
    /// The next row, or `None` after the last.
    ///
    /// # Errors
    ///
    /// As [`Pack::get`](crate::pack::Pack::get) if a pack cannot be read. Start again after one.
    pub async fn next(&mut self) -> Result<Option<&Arrival>> {
        let Side { corpus, scan, sieve } = &mut self.gained;
        while let Some(row) = scan.next().await? {
            if sieve.take_by_key(row, corpus.snapshot().registry())?
                && !self.lost.gave(row.key()).await?
            {
                return Ok(sieve.arrival.as_ref());
            }
        }
        Ok(None)
    }

    /// What the rows so far rest on.
    pub fn meta(&self) -> Meta {
        self.meta.clone().with_sources_used(self.gained.sieve.used, self.gained.corpus.snapshot())
    }
}

impl<S: Store> Side<S> {
    /// Whether the query keeps a row of `key`, which is above all that were asked for before.
    async fn gave(&mut self, key: &[u8]) -> Result<bool> {
        while self.scan.row().is_none_or(|row| row.key() < key) {
            if self.scan.next().await?.is_none() {
                return Ok(false);
            }
        }
        let row = self.scan.row().filter(|row| row.key() == key);
        row.map_or(Ok(false), |row| self.sieve.take_by_key(row, self.corpus.snapshot().registry()))
    }
}
