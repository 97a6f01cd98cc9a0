//! Laying compressed blocks out in parts, and indexing them.

use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::mem;

use dpk::pack::{CompressedBlock, Format, Head, IndexBuilder, PackLayers};
use dpk::store::Content;
use dpk::{Blob, Bytes, Hasher, Result, Sha256};

use super::options::PackOptions;
use super::written::WrittenPack;

/// A place where a [`PackWriter`](super::PackWriter) keeps the parts of its pack, one after another.
///
/// A `Vec<u8>` keeps them in memory. With the `std` feature, `Workspace::spool` gives one that
/// overflows to disk.
pub trait Spool {
    /// Adds `bytes` to the open part.
    ///
    /// # Errors
    ///
    /// Fails if the bytes cannot be kept.
    fn append(&mut self, bytes: &[u8]) -> Result<()>;

    /// Returns the open part, whose digest and size are `blob`, and opens an empty one.
    ///
    /// # Errors
    ///
    /// Fails if the bytes cannot be kept.
    fn seal(&mut self, blob: Blob) -> Result<Arc<dyn Content>>;
}

impl Spool for Vec<u8> {
    fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.extend_from_slice(bytes);
        Ok(())
    }

    fn seal(&mut self, _: Blob) -> Result<Arc<dyn Content>> {
        Ok(Arc::new(Bytes::from(mem::take(self))))
    }
}

/// Takes compressed blocks in order, and makes parts and an index of them.
pub(super) struct PartWriter<S> {
    format: Format,
    index: IndexBuilder,
    spool: S,
    sealed_parts: Vec<(Blob, Arc<dyn Content>)>,
    /// The hash of the open part so far.
    hasher: Hasher,
    /// Whether the open part has its header yet.
    has_header: bool,
}

impl<S: Spool> PartWriter<S> {
    pub(super) fn new(options: &PackOptions, spool: S) -> Self {
        Self {
            format: options.format,
            index: IndexBuilder::new(options.format, options.page_entries, options.max_part_bytes),
            spool,
            sealed_parts: Vec::new(),
            hasher: Hasher::default(),
            has_header: false,
        }
    }

    pub(super) fn push_all(&mut self, blocks: &[CompressedBlock]) -> Result<()> {
        for block in blocks {
            // The index decides which part a block goes into.
            let part_number = usize::from(self.index.push(block)?);
            if part_number > self.sealed_parts.len() {
                self.seal_part()?;
            }
            self.ensure_header()?;
            self.write(block.bytes())?;
        }
        Ok(())
    }

    pub(super) fn finish(mut self, identity: Sha256, compressor: String) -> Result<WrittenPack> {
        self.seal_part()?;
        let index = Bytes::from(self.index.finish()?);
        let head = Head::parse(&index)?;
        let (part_blobs, parts) = self.sealed_parts.into_iter().unzip();
        let layers = PackLayers::new(Blob::of(&index), part_blobs);
        Ok(WrittenPack { head, index, parts, layers, identity, compressor })
    }

    fn ensure_header(&mut self) -> Result<()> {
        if !self.has_header {
            let header = self.format.part_header(self.sealed_parts.len() as u16);
            self.write(&header)?;
            self.has_header = true;
        }
        Ok(())
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.hasher.update(bytes);
        self.spool.append(bytes)
    }

    fn seal_part(&mut self) -> Result<()> {
        // A pack with no blocks still has one part, which is just a header.
        self.ensure_header()?;
        self.has_header = false;
        let blob = mem::take(&mut self.hasher).finish();
        let content = self.spool.seal(blob)?;
        self.sealed_parts.push((blob, content));
        Ok(())
    }
}
