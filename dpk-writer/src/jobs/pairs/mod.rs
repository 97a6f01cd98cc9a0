//! From a month's DNS records to packs of pairs in the next root.

mod builder;
mod commit;
mod month;
mod ranges;
mod raw;
mod upload;

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::fmt;
use core::net::IpAddr;
use std::io::Read;

use dpk::dump::Dump;
use dpk::record::{Pair, Row};
use dpk::source::SourceId;
use dpk::store::{Package, WritableStore};
use dpk::{Dataset, Error, ErrorKind, Hasher, Month, Normalizer, Refusal, Result};

pub use self::builder::PairIngestBuilder;
use self::month::{MonthWriter, NewPairs};
use self::ranges::AddressRange;
use self::raw::ChunkRecorder;
use self::upload::Destination;
use crate::machinery::ingested::Ingested;
use crate::machinery::sort::Sorter;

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
    /// The only addresses that are kept, if the month is split among machines.
    range: Option<AddressRange>,
    addresses: Sorter,
    aliases: Sorter,
    /// The buffer in which each pair's key is put together.
    key: Vec<u8>,
    raw_files: Vec<Dump>,
    /// A hash of the hashes of the files that were added, which shows whether all ranges read the same.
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
        let mut normalizer = Normalizer::new(&self.writer.suffix_list);
        let (name, flags) = match normalizer.key(name.as_ref()) {
            Ok(name) => name,
            Err(refusal) => return Ok(Err(refusal)),
        };
        if self.range.is_none_or(|range| range.contains(address)) {
            Pair::Address { address, name }.write_key(&mut self.key);
            self.addresses.push(Row::new(Dataset::RevPairs, &self.key, flags, &[])?)?;
        }
        Ok(Ok(()))
    }

    /// Adds a CNAME record, or says why one of its names is refused.
    ///
    /// # Errors
    ///
    /// The same as [`add_address`](Self::add_address).
    pub fn add_alias(
        &mut self,
        name: impl AsRef<[u8]>,
        target: impl AsRef<[u8]>,
    ) -> Result<Result<(), Refusal>> {
        // A normalizer lends out its buffer, so each name needs its own.
        let mut name_normalizer = Normalizer::new(&self.writer.suffix_list);
        let (name, flags) = match name_normalizer.key(name.as_ref()) {
            Ok(name) => name,
            Err(refusal) => return Ok(Err(refusal)),
        };
        let mut target_normalizer = Normalizer::new(&self.writer.suffix_list);
        let (target, _) = match target_normalizer.key(target.as_ref()) {
            Ok(target) => target,
            Err(refusal) => return Ok(Err(refusal)),
        };
        if self.range.is_none_or(|range| range.has(Dataset::CnamePairs)) {
            Pair::Alias { target, name }.write_key(&mut self.key);
            self.aliases.push(Row::new(Dataset::CnamePairs, &self.key, flags, &[])?)?;
        }
        Ok(Ok(()))
    }

    /// Calls `read` to add the records in `file`. If raw files are kept, all of the file is stored as one of
    /// the month's [dumps](dpk_reader::Corpus::dumps), a chunk at a time as it is read.
    ///
    /// # Errors
    ///
    /// Those of `read`, of the file and of the store.
    pub fn add_file<T>(
        &mut self,
        file: impl Read + Send,
        read: impl FnOnce(&mut (dyn Read + Send), &mut Self) -> Result<T>,
    ) -> Result<T> {
        let store = self.writer.store;
        let settings = &self.writer.settings;
        // Every range reads the same files, and one copy is enough.
        let is_kept = settings.keep_raw && self.range.is_none_or(|range| range.number == 0);
        let destination = Destination::new(store, Package::Obs);
        let spool = is_kept.then(|| destination.spool(&settings.options.workspace));
        let mut recorder = ChunkRecorder::new(file, spool, settings.part_bytes);
        let output = read(&mut recorder, self)?;

        let file = recorder.finish()?;
        self.input.update(file.whole.digest().sha256().as_bytes());
        if !file.chunks.is_empty() {
            let settings = &self.writer.settings;
            self.raw_files.push(file.publish(store, &settings.source, settings.month)?);
        }
        Ok(output)
    }

    /// Writes the month's packs, verifies them as the store gives them back, and moves the root. Other
    /// writers wait only for that last step. If one adds to the month meanwhile, its pairs are merged in
    /// too. An ingest that adds nothing changes nothing.
    ///
    /// # Errors
    ///
    /// - [`InvalidArgument`](ErrorKind::InvalidArgument) with no record, or for a range.
    /// - [`Corrupt`](ErrorKind::Corrupt) if a pack fails verification.
    /// - [`Conflict`](ErrorKind::Conflict) if other writers keep moving the root, if one takes back pairs
    ///   that this ingest has merged with its own, or if one changes the month in the moment in which this
    ///   ingest [replaces](PairIngestBuilder::replace) it.
    /// - The store's errors.
    pub fn commit(self) -> Result<Ingested> {
        if self.range.is_some() {
            return Err(Error::new(ErrorKind::InvalidArgument, "a range is stored, not committed"));
        }
        let mut pairs = Vec::new();
        for (dataset, sorter) in DATASETS.into_iter().zip([self.addresses, self.aliases]) {
            if sorter.pushed() > 0 {
                pairs.push((dataset, NewPairs::InSorter(Box::new(sorter))));
            }
        }
        commit::run(&self.writer, pairs, &self.raw_files)
    }

    /// Ends the ingest of a [range](PairIngestBuilder::range): puts its pairs into `scratch`, which may
    /// be the corpus's store, and gives their number.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](ErrorKind::InvalidArgument) if no range was chosen, and the store's errors.
    pub fn store_range(self, scratch: &impl WritableStore) -> Result<u64> {
        let Self { writer, range, addresses, aliases, raw_files, input, .. } = self;
        let Some(range) = range else {
            return Err(Error::new(ErrorKind::InvalidArgument, "no range was chosen"));
        };
        let input = input.finish().digest().sha256();
        let mut pairs = 0;
        for (dataset, sorter) in DATASETS.into_iter().zip([addresses, aliases]) {
            if range.has(dataset) {
                pairs +=
                    ranges::store(&writer, scratch, range, dataset, sorter, input, &raw_files)?;
            }
        }
        Ok(pairs)
    }
}

impl<S> fmt::Debug for PairIngest<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PairIngest")
            .field("settings", &self.writer.settings)
            .field("range", &self.range)
            .finish_non_exhaustive()
    }
}
