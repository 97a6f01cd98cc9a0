//! Hosts that have been read but not decoded, so that another thread can do that.

use core::mem;

use dpk::record::RowList;
use dpk::source::Registry;
use dpk::store::Store;
use dpk::{Day, Error, ErrorKind, Result};

use super::Rows;
use crate::answer::{Host, Seen};

/// The stored records of some [`Host`]s. Decoding them takes about as long as finding them, so a long scan
/// is faster if one thread fills batches and another visits their hosts.
///
/// ```
/// # use {dpk_reader::Corpus, ghcr_client::FolderStore};
/// # pollster::block_on(async {
/// # let corpus = Corpus::open(FolderStore::new("tests/fixtures/corpus")).await?;
/// let mut rows = corpus.subdomains(&"example.com".parse()?).rows()?;
/// let mut batch = rows.empty_batch().expect("the query has no filter");
/// rows.fill_batch(&mut batch, 1).await?;
/// batch.for_each(|host| assert_eq!(host.name, "api.example.com"))?;
/// # Ok::<(), dpk_reader::Error>(()) }).unwrap();
/// ```
#[derive(Clone, Debug)]
pub struct HostBatch {
    records: RowList,
    registry: Registry,
    censored_until: Option<Day>,
}

impl<S: Store> Rows<S, Host> {
    /// A batch for these rows. There is none if they have to be decoded to be filtered, as by a time, a
    /// source or a hunt, or if the corpus is to use [one thread](crate::Options::threads).
    pub fn empty_batch(&mut self) -> Option<HostBatch> {
        self.scan_mut().host_batch()
    }

    /// Replaces the hosts of `batch` with the next `len`, and returns false if no more are left. The batch
    /// must come from [`empty_batch`](Self::empty_batch) of these rows.
    ///
    /// # Errors
    ///
    /// As [`next`](Self::next), though the cursor may then repeat some rows.
    /// [`InvalidArgument`](ErrorKind::InvalidArgument) if these rows have no batches.
    pub async fn fill_batch(&mut self, batch: &mut HostBatch, len: usize) -> Result<bool> {
        let scan = self.scan_mut();
        if !scan.can_fill_batches() {
            return Err(Error::new(ErrorKind::InvalidArgument, "these rows have no batches"));
        }
        batch.records.clear();
        scan.fill(len, |row| batch.records.push(row)).await
    }
}

impl HostBatch {
    pub(crate) fn new(registry: Registry, censored_until: Option<Day>) -> Self {
        Self { records: RowList::default(), registry, censored_until }
    }

    /// Lends each host to `visit`, in order.
    ///
    /// # Errors
    ///
    /// As [`Rows::next`] for a malformed record. The hosts before it have been visited.
    #[inline]
    pub fn for_each(&self, mut visit: impl FnMut(&Host)) -> Result<()> {
        let Some(first) = self.records.get(0) else { return Ok(()) };
        let mut host = Host::read(first, &self.registry, self.censored_until)?;
        let mut sightings = first.body();
        for row in self.records.iter() {
            // Neighbouring rows mostly have the same sightings, which then need no decoding.
            if !row.body().iter().eq(sightings) {
                host.seen = Seen::read(row, &self.registry, mem::take(&mut host.seen.sources))?;
                host.set_censored(self.censored_until);
                sightings = row.body();
            }
            row.name_into(&mut host.name)?;
            host.set_flags(row.flags());
            visit(&host);
        }
        Ok(())
    }
}
