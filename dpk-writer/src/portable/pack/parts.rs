use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;

use dpk::pack::{CompressedBlock, Format, Head, IndexBuilder, PackLayers};
use dpk::store::Content;
use dpk::{Blob, Bytes, Hasher, Result, Sha256};

use super::{PackOptions, WrittenPack};

/// Where a [`PackWriter`](super::PackWriter) puts its parts, one after another.
///
/// A `Vec<u8>` keeps them in memory; with `std`, `Workspace::spool` overflows to disk.
pub trait Spool {
    /// Adds `bytes` to the open part.
    ///
    /// # Errors
    ///
    /// Whatever stops the bytes from being kept.
    fn append(&mut self, bytes: &[u8]) -> Result<()>;

    /// Gives the open part, which is `blob`, and opens an empty one.
    ///
    /// # Errors
    ///
    /// As [`append`](Self::append).
    fn seal(&mut self, blob: Blob) -> Result<Arc<dyn Content>>;
}

impl Spool for Vec<u8> {
    fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.extend_from_slice(bytes);
        Ok(())
    }

    fn seal(&mut self, _: Blob) -> Result<Arc<dyn Content>> {
        Ok(Arc::new(Bytes::from(core::mem::take(self))))
    }
}

/// Takes compressed blocks in order, and makes parts and an index of them.
pub(super) struct Parts<S> {
    format: Format,
    index: IndexBuilder,
    spool: S,
    sealed: Vec<(Blob, Arc<dyn Content>)>,
    /// Present once the open part has its header.
    open: Option<Hasher>,
}

impl<S: Spool> Parts<S> {
    pub(super) fn new(options: &PackOptions, spool: S) -> Self {
        let index = IndexBuilder::new(options.format, options.page_entries, options.max_part_bytes);
        Self { format: options.format, index, spool, sealed: Vec::new(), open: None }
    }

    pub(super) fn push_all(&mut self, blocks: &[CompressedBlock]) -> Result<()> {
        for block in blocks {
            if usize::from(self.index.push(block)?) > self.sealed.len() {
                self.seal()?;
            }
            self.open()?.update(block.bytes());
            self.spool.append(block.bytes())?;
        }
        Ok(())
    }

    pub(super) fn finish(mut self, identity: Sha256, compressor: String) -> Result<WrittenPack> {
        self.seal()?;
        let idx = Bytes::from(self.index.finish()?);
        let (blobs, parts) = self.sealed.into_iter().unzip();
        let layers = PackLayers::new(Blob::of(&idx), blobs);
        Ok(WrittenPack { head: Head::parse(&idx)?, idx, parts, layers, identity, compressor })
    }

    fn open(&mut self) -> Result<&mut Hasher> {
        if self.open.is_none() {
            let header = self.format.part_header(self.sealed.len() as u16);
            self.spool.append(&header)?;
            self.open.insert(Hasher::default()).update(&header);
        }
        Ok(self.open.get_or_insert_default())
    }

    fn seal(&mut self) -> Result<()> {
        let blob = core::mem::take(self.open()?).finish();
        self.open = None;
        self.sealed.push((blob, self.spool.seal(blob)?));
        Ok(())
    }
}
