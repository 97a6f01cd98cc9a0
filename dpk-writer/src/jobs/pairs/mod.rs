//! From a month's DNS records to packs of pairs in the next root.

mod builder;
mod commit;
mod month;
mod ranges;
mod raw;
mod uplink;

use alloc::vec::Vec;
use core::fmt;
use core::net::IpAddr;
use std::io::Read;

use dpk::dump::Dump;
use dpk::record::{KeyFlags, Pair, Row};
use dpk::source::SourceId;
use dpk::store::{Package, WritableStore};
use dpk::{Dataset, Error, ErrorKind, Hasher, Month, Normalizer, Refusal, Result};

pub use self::builder::PairIngestBuilder;
use self::month::{Fresh, MonthWriter};
use self::ranges::Share;
use self::raw::ChunkRecorder;
use crate::{Ingested, Sorter};

const DATASETS: [Dataset; 2] = [Dataset::RevPairs, Dataset::CnamePairs];

/// Adds one source's A, AAAA and CNAME records of one month to a corpus, where they join any that the
/// month has.
///
/// It takes any number of them. Beside its memory it needs temporary disk for them once, deflated, and
/// for one part of 1 GiB: parts and raw chunks go to the store as they finish. Those that a failed ingest
/// leaves there are never live.
///
/// ```
/// use dpk_writer::reader::blocking::Corpus;
/// use dpk_writer::{MemoryStore, PairIngest};
///
/// let store = MemoryStore::default();
/// # let now: dpk::Timestamp = "2026-10-27T12:00:00Z".parse()?;
/// let mut ingest = PairIngest::builder("my-resolver".parse()?, "2026-10".parse()?).now(now).start(&store)?;
/// ingest.add_address("www.example.com", [192, 0, 2, 1].into())?.unwrap();
/// ingest.add_alias("shop.example.com", "www.example.com")?.unwrap();
/// ingest.commit()?;
///
/// let corpus = Corpus::open(&store)?;
/// assert_eq!(corpus.ip("192.0.2.0/24".parse()?).rows()?.count(), 1);
/// # Ok::<(), dpk_writer::Error>(())
/// ```
pub struct PairIngest<'a, S> {
    writer: MonthWriter<'a, S>,
    share: Option<Share>,
    /// In the order of [`DATASETS`].
    sorters: [Sorter; 2],
    key: Vec<u8>,
    raw: Vec<Dump>,
    /// Of the hashes of the files that were added.
    input: Hasher,
}

impl PairIngest<'_, ()> {
    /// Prepares an ingest of `month` for `source`: `thc-rdns`, or an id of your own.
    pub fn builder(source: SourceId, month: Month) -> PairIngestBuilder {
        PairIngestBuilder::new(source, month)
    }
}

impl<'a, S: WritableStore + Sync> PairIngest<'a, S> {
    /// Adds an A or AAAA record, or says why its name is refused.
    ///
    /// # Errors
    ///
    /// [`Io`](ErrorKind::Io) from the temporary file.
    #[inline]
    pub fn add_address(
        &mut self,
        name: impl AsRef<[u8]>,
        address: IpAddr,
    ) -> Result<Result<(), Refusal>> {
        match Normalizer::new(&self.writer.suffix_list).key(name.as_ref()) {
            Ok((name, flags)) => {
                Pair::Address { address, name }.write_key(&mut self.key);
                self.push(0, flags, Share::place_of(address)).map(Ok)
            }
            Err(refusal) => Ok(Err(refusal)),
        }
    }

    /// Adds a CNAME record, or says why one of its names is refused.
    ///
    /// # Errors
    ///
    /// As [`add_address`](Self::add_address).
    pub fn add_alias(
        &mut self,
        name: impl AsRef<[u8]>,
        target: impl AsRef<[u8]>,
    ) -> Result<Result<(), Refusal>> {
        let [mut names, mut targets] = [(); 2].map(|()| Normalizer::new(&self.writer.suffix_list));
        match (names.key(name.as_ref()), targets.key(target.as_ref())) {
            (Ok((name, flags)), Ok((target, _))) => {
                Pair::Alias { target, name }.write_key(&mut self.key);
                self.push(1, flags, u32::MAX).map(Ok)
            }
            (Err(refusal), _) | (_, Err(refusal)) => Ok(Err(refusal)),
        }
    }

    #[inline]
    fn push(&mut self, sorter: usize, flags: KeyFlags, place: u32) -> Result<()> {
        if self.share.is_some_and(|share| !share.holds(place)) {
            return Ok(());
        }
        self.sorters[sorter].push(Row::new(DATASETS[sorter], &self.key, flags, &[])?)
    }

    /// Has `read` add the records of `file`. If raw files are kept, all of it is stored as one of the month's
    /// [dumps](dpk_reader::Corpus::dumps), a chunk at a time as it is read.
    ///
    /// # Errors
    ///
    /// Those of `read`, of the file and of the store.
    pub fn add_file<T>(
        &mut self,
        file: impl Read + Send,
        read: impl FnOnce(&mut (dyn Read + Send), &mut Self) -> Result<T>,
    ) -> Result<T> {
        let MonthWriter { store, settings, .. } = &self.writer;
        // Every range reads the same files, and one copy is enough.
        let is_kept = settings.keep_raw && self.share.is_none_or(|it| it.number == 0);
        let uplink = is_kept.then(|| self.writer.uplink(*store, Package::Obs));
        let mut file = ChunkRecorder::new(file, uplink, settings.part_bytes);
        let output = read(&mut file, self)?;

        let (blob, chunks) = file.finish()?;
        self.input.update(blob.digest().sha256().as_bytes());
        if !chunks.is_empty() {
            self.raw.push(raw::store(self.writer.store, &self.writer.settings, blob, &chunks)?);
        }
        Ok(output)
    }

    /// Writes the month's packs, verifies them as the store gives them back, and moves the root. Other
    /// writers wait only for that last step. An ingest that adds nothing changes nothing.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](ErrorKind::InvalidArgument) with no record or for a range;
    /// [`Corrupt`](ErrorKind::Corrupt) if a pack fails verification; [`Conflict`](ErrorKind::Conflict) if
    /// another writer moved the root of a registry; and the store's errors.
    pub fn commit(self) -> Result<Ingested> {
        if self.share.is_some() {
            return Err(Error::new(ErrorKind::InvalidArgument, "a range is stored, not committed"));
        }
        let sorters = DATASETS.into_iter().zip(self.sorters).filter(|(_, it)| it.pushed() > 0);
        commit::run(
            &self.writer,
            sorters.map(|(of, it)| (of, Fresh::Sorted(it.into()))).collect(),
            &self.raw,
        )
    }

    /// Ends the ingest of a [range](PairIngestBuilder::range): puts its pairs into `scratch`, which may
    /// be the corpus's store, and gives their number.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](ErrorKind::InvalidArgument) if no range was chosen, and the store's errors.
    pub fn store_range(self, scratch: &impl WritableStore) -> Result<u64> {
        let share = self
            .share
            .ok_or_else(|| Error::new(ErrorKind::InvalidArgument, "no range was chosen"))?;
        let input = self.input.finish().digest().sha256();
        let store = |(dataset, sorter)| {
            ranges::store(&self.writer, scratch, (share, dataset), sorter, (input, &self.raw))
        };
        DATASETS.into_iter().zip(self.sorters).filter(|(of, _)| share.has(*of)).map(store).sum()
    }
}

impl<S> fmt::Debug for PairIngest<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PairIngest")
            .field("settings", &self.writer.settings)
            .finish_non_exhaustive()
    }
}
