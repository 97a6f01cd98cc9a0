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

use self::parts::Parts;

/// Raw bytes that are compressed as one job: a few milliseconds of work.
const BATCH_BYTES: usize = 1 << 20;

/// Writes ascending rows as a pack, holding a few blocks and about 50 bytes of index a block.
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
    identity: Hasher,
    batch: Vec<RawBlock>,
    batch_bytes: usize,
    #[cfg(feature = "std")]
    compressing: crate::machinery::pipeline::Pipeline<Vec<CompressedBlock>>,
    parts: Parts<S>,
    /// A lost block must not leave a pack that looks whole.
    failure: Option<Error>,
}

impl<S: Spool> PackWriter<S> {
    /// A writer whose parts go to `spool`. A `Vec<u8>` keeps them in memory.
    pub fn new(options: PackOptions, spool: S) -> Self {
        Self {
            builder: BlockBuilder::new(options.format),
            identity: Hasher::default(),
            batch: Vec::new(),
            batch_bytes: 0,
            #[cfg(feature = "std")]
            compressing: crate::machinery::pipeline::Pipeline::new(options.threads),
            parts: Parts::new(&options, spool),
            failure: None,
            options,
        }
    }

    /// Adds `row`, whose key must be above the last one's.
    ///
    /// # Errors
    ///
    /// As [`Row::check_writable`] and [`BlockBuilder::push`], which leave the row out and the writer
    /// as it was. After an error of the spool, [`finish`](Self::finish) fails too.
    #[inline]
    pub fn push(&mut self, row: Row<'_>) -> Result<()> {
        row.check_writable()?;
        match self.builder.push(row)? {
            Some(block) => {
                self.queue(block).inspect_err(|error| self.failure = Some(error.clone()))
            }
            None => Ok(()),
        }
    }

    /// Writes the last block and the index.
    ///
    /// # Errors
    ///
    /// Those of the spool, and [`Unsupported`](ErrorKind::Unsupported) for `rev`.
    pub fn finish(mut self) -> Result<WrittenPack> {
        let PackOptions { format, compression, .. } = self.options;
        if format.dataset() == Dataset::Rev {
            return Err(Error::new(
                ErrorKind::Unsupported,
                "the records of rev have no layout yet",
            ));
        }
        self.failure.take().map_or(Ok(()), Err)?;
        self.builder.take().map_or(Ok(()), |block| self.queue(block))?;
        self.compress_batch()?;
        #[cfg(feature = "std")]
        while let Some(blocks) = self.compressing.next()? {
            self.parts.push_all(&blocks)?;
        }
        let identity = self.identity.finish().digest().sha256();
        self.parts.finish(identity, Compressor::new(format.codec(), compression).to_string())
    }

    fn queue(&mut self, block: RawBlock) -> Result<()> {
        self.identity.update(block.bytes());
        self.batch_bytes += block.bytes().len();
        self.batch.push(block);
        if self.batch_bytes >= BATCH_BYTES { self.compress_batch() } else { Ok(()) }
    }

    fn compress_batch(&mut self) -> Result<()> {
        let PackOptions { format, compression, .. } = self.options;
        let batch = core::mem::take(&mut self.batch);
        self.batch_bytes = 0;
        let job = move || -> Result<Vec<CompressedBlock>> {
            let mut compressor = Compressor::new(format.codec(), compression);
            batch.into_iter().map(|block| compressor.compress(block)).collect()
        };
        #[cfg(feature = "std")]
        let done = self.compressing.submit(job)?.unwrap_or_default();
        #[cfg(not(feature = "std"))]
        let done = job()?;
        self.parts.push_all(&done)
    }
}

impl<S> fmt::Debug for PackWriter<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PackWriter").field("options", &self.options).finish_non_exhaustive()
    }
}
