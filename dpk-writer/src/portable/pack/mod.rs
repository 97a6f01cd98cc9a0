//! Writing one pack.

mod merge;
mod options;
mod parts;
mod written;

use alloc::string::ToString;
use alloc::vec::Vec;
use core::fmt;

use dpk::pack::{BlockBuilder, CompressedBlock, Compressor, RawBlock};
use dpk::record::Row;
use dpk::{Dataset, Error, ErrorKind, Hasher, Result};

pub use merge::merge;
pub use options::PackOptions;
pub use parts::Spool;
pub use written::WrittenPack;

use self::parts::PartWriter;
#[cfg(feature = "std")]
use super::threads::Pipeline;

/// Blocks are compressed in batches of this many raw bytes, each a few milliseconds of work.
const BATCH_BYTES: usize = 1 << 20;

/// Writes rows, which must come in ascending order of key, as a pack.
///
/// It holds a few blocks in memory, and about 50 bytes of index for each block written.
///
/// ```
/// use dpk_writer::dpk::record::{KeyFlags, Record, Sighting, SourceBit};
/// use dpk_writer::dpk::{Dataset, Tick};
/// use dpk_writer::{PackOptions, PackWriter};
///
/// let seen = Sighting::new(SourceBit::new(0).unwrap(), Tick::new(298).unwrap());
/// let mut writer = PackWriter::new(PackOptions::new(Dataset::Names), Vec::new());
/// for key in ["com.example", "com.example.www"] {
///     writer.push(Record::name(key, KeyFlags::EXACT, [seen])?.row())?;
/// }
/// let pack = writer.finish()?;
/// assert_eq!(pack.head().records(), 2);
/// # Ok::<(), dpk_writer::Error>(())
/// ```
pub struct PackWriter<S> {
    options: PackOptions,
    builder: BlockBuilder,
    /// The hash of all raw blocks so far.
    identity: Hasher,
    /// The full blocks that wait to be compressed.
    batch: Vec<RawBlock>,
    batch_bytes: usize,
    #[cfg(feature = "std")]
    compressing: Pipeline<Vec<CompressedBlock>>,
    parts: PartWriter<S>,
    /// An error that lost a block. It is kept so that `finish` cannot return a pack that looks whole.
    failure: Option<Error>,
}

impl<S: Spool> PackWriter<S> {
    /// Returns a writer whose parts go to `spool`. A `Vec<u8>` keeps them in memory.
    pub fn new(options: PackOptions, spool: S) -> Self {
        Self {
            builder: BlockBuilder::new(options.format),
            identity: Hasher::default(),
            batch: Vec::new(),
            batch_bytes: 0,
            #[cfg(feature = "std")]
            compressing: Pipeline::new(options.threads),
            parts: PartWriter::new(&options, spool),
            failure: None,
            options,
        }
    }

    /// Adds `row`, whose key must be above the last one's.
    ///
    /// # Errors
    ///
    /// Fails as [`Row::check_writable`] and [`BlockBuilder::push`] do, which leaves the row out and the
    /// writer as it was. After an error of the spool, [`finish`](Self::finish) fails too.
    #[inline]
    pub fn push(&mut self, row: Row<'_>) -> Result<()> {
        row.check_writable()?;
        let Some(full_block) = self.builder.push(row)? else { return Ok(()) };
        self.add_to_batch(full_block).inspect_err(|error| self.failure = Some(error.clone()))
    }

    /// Writes the last block and the index, and returns the pack.
    ///
    /// # Errors
    ///
    /// Fails if the spool does or did, and with [`Unsupported`](ErrorKind::Unsupported) for a pack of
    /// `rev`.
    pub fn finish(mut self) -> Result<WrittenPack> {
        let PackOptions { format, compression, .. } = self.options;
        if format.dataset() == Dataset::Rev {
            let cause = "the records of rev have no layout yet";
            return Err(Error::new(ErrorKind::Unsupported, cause));
        }
        if let Some(error) = self.failure.take() {
            return Err(error);
        }
        if let Some(last_block) = self.builder.take() {
            self.add_to_batch(last_block)?;
        }
        self.compress_batch()?;
        #[cfg(feature = "std")]
        while let Some(blocks) = self.compressing.next()? {
            self.parts.push_all(&blocks)?;
        }
        let identity = self.identity.finish().digest().sha256();
        let compressor = Compressor::new(format.codec(), compression).to_string();
        self.parts.finish(identity, compressor)
    }

    fn add_to_batch(&mut self, block: RawBlock) -> Result<()> {
        self.identity.update(block.bytes());
        self.batch_bytes += block.bytes().len();
        self.batch.push(block);
        if self.batch_bytes >= BATCH_BYTES {
            self.compress_batch()?;
        }
        Ok(())
    }

    /// Starts to compress the batch, and writes out an earlier one if that is done.
    fn compress_batch(&mut self) -> Result<()> {
        let PackOptions { format, compression, .. } = self.options;
        let batch = core::mem::take(&mut self.batch);
        self.batch_bytes = 0;
        let job = move || -> Result<Vec<CompressedBlock>> {
            let mut compressor = Compressor::new(format.codec(), compression);
            batch.into_iter().map(|block| compressor.compress(block)).collect()
        };
        #[cfg(feature = "std")]
        let compressed = self.compressing.submit(job)?.unwrap_or_default();
        #[cfg(not(feature = "std"))]
        let compressed = job()?;
        self.parts.push_all(&compressed)
    }
}

impl<S> fmt::Debug for PackWriter<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PackWriter").field("options", &self.options).finish_non_exhaustive()
    }
}
