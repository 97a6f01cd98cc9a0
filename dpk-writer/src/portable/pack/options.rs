//! The settings of a pack writer.

use core::num::NonZeroU16;

use dpk::Dataset;
use dpk::pack::{Codec, Compression, Format};

/// Settings for how a pack is laid out and compressed.
///
/// Of these, only the block size changes the pack's [identity](super::WrittenPack::identity).
///
/// ```
/// use dpk_writer::dpk::Dataset;
/// use dpk_writer::{Compression, PackOptions};
///
/// let for_the_archive = PackOptions::new(Dataset::Names).compression(Compression::Strongest);
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct PackOptions {
    pub(super) format: Format,
    pub(super) compression: Compression,
    pub(super) page_entries: NonZeroU16,
    pub(super) max_part_bytes: u64,
    #[cfg(feature = "std")]
    pub(super) threads: core::num::NonZeroUsize,
}

impl PackOptions {
    /// Returns the options for a pack of `dataset` that is laid out like those of the public corpus, and
    /// written on the calling thread.
    pub const fn new(dataset: Dataset) -> Self {
        Self {
            format: Format::new(dataset),
            compression: Compression::Balanced,
            page_entries: NonZeroU16::new(64).unwrap(),
            max_part_bytes: 1 << 30,
            #[cfg(feature = "std")]
            threads: core::num::NonZeroUsize::MIN,
        }
    }

    /// Sets the format in which blocks are compressed. The default is raw DEFLATE.
    pub const fn codec(self, codec: Codec) -> Self {
        Self { format: self.format.with_codec(codec), ..self }
    }

    /// Sets how hard blocks are compressed.
    pub const fn compression(self, compression: Compression) -> Self {
        Self { compression, ..self }
    }

    /// Sets the number of records in a block. The default is 4,096.
    pub const fn block_records(self, records: NonZeroU16) -> Self {
        Self { format: self.format.with_block_records(records), ..self }
    }

    /// Sets the number of blocks that one index page describes. The default is 64.
    pub const fn page_entries(self, page_entries: NonZeroU16) -> Self {
        Self { page_entries, ..self }
    }

    /// Sets the largest size of a part, which only a part of a single block may exceed. The default is
    /// 1 GiB.
    pub const fn max_part_bytes(self, max_part_bytes: u64) -> Self {
        Self { max_part_bytes, ..self }
    }

    /// Sets the number of threads that compress blocks. The pack's bytes do not depend on it.
    #[cfg(feature = "std")]
    pub const fn threads(self, threads: core::num::NonZeroUsize) -> Self {
        Self { threads, ..self }
    }
}
