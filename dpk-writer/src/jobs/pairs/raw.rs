//! Keeping an input file as it came, in chunks.

use alloc::format;
use alloc::string::ToString;
use alloc::vec::Vec;
use std::io::{self, Read};

use dpk::dump::{Dump, DumpKind};
use dpk::manifest::{Kind, MAX_LAYERS, Manifest};
use dpk::source::SourceId;
use dpk::store::{Package, WritableStore};
use dpk::{Blob, Error, ErrorKind, Hasher, Month, Result, Tag};
use dpk_reader::blocking::wait;
use dpk_reader::fetch;

use super::upload::UploadingSpool;
use crate::Spool;
use crate::machinery::publish::{self, Upload};

/// A file that is hashed as it is read, and sent to the store in chunks if that is to keep it.
pub(super) struct ChunkRecorder<'a, S, R> {
    file: R,
    file_hasher: Hasher,
    /// This is `None` if the file is not kept.
    spool: Option<UploadingSpool<'a, S>>,
    chunks: Vec<Blob>,
    /// This is used from the second chunk on. The first one's hash is that of the file so far.
    chunk_hasher: Hasher,
    /// How many more bytes fit into the current chunk.
    room: u64,
    chunk_bytes: u64,
}

/// A file that has been read to its end.
pub(super) struct ChunkedFile {
    pub(super) whole: Blob,
    /// The chunks that are in the store. There are none if the file is empty or is not kept.
    pub(super) chunks: Vec<Blob>,
}

impl<'a, S: WritableStore, R: Read> ChunkRecorder<'a, S, R> {
    pub(super) fn new(file: R, spool: Option<UploadingSpool<'a, S>>, chunk_bytes: u64) -> Self {
        Self {
            file,
            file_hasher: Hasher::default(),
            spool,
            chunks: Vec::new(),
            chunk_hasher: Hasher::default(),
            room: chunk_bytes,
            chunk_bytes,
        }
    }

    /// Reads whatever is left of the file, and stores its last chunk.
    pub(super) fn finish(mut self) -> Result<ChunkedFile> {
        io::copy(&mut self, &mut io::sink())?;
        if self.room < self.chunk_bytes {
            self.end_chunk()?;
        }
        Ok(ChunkedFile { whole: self.file_hasher.finish(), chunks: self.chunks })
    }

    fn record(&mut self, bytes: &[u8]) -> Result<()> {
        self.file_hasher.update(bytes);
        let Some(spool) = &mut self.spool else { return Ok(()) };
        spool.append(bytes)?;
        if !self.chunks.is_empty() {
            self.chunk_hasher.update(bytes);
        }
        self.room -= bytes.len() as u64;
        if self.room == 0 {
            self.end_chunk()?;
        }
        Ok(())
    }

    fn end_chunk(&mut self) -> Result<()> {
        let Some(spool) = &mut self.spool else { return Ok(()) };
        if self.chunks.len() == MAX_LAYERS {
            let cause = "a file that the store keeps may have 256 chunks: gzip or split it";
            return Err(Error::new(ErrorKind::Limit, cause));
        }
        let hasher = if self.chunks.is_empty() {
            self.file_hasher.clone()
        } else {
            core::mem::take(&mut self.chunk_hasher)
        };
        let chunk = hasher.finish();
        spool.seal(chunk)?;
        self.chunks.push(chunk);
        self.room = self.chunk_bytes;
        Ok(())
    }
}

impl<S: WritableStore, R: Read> Read for ChunkRecorder<'_, S, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // No read goes past the end of the current chunk.
        let len = self.file.by_ref().take(self.room).read(buffer)?;
        self.record(&buffer[..len]).map_err(io::Error::other)?;
        Ok(len)
    }
}

impl ChunkedFile {
    /// Gives the stored chunks a manifest and a tag, unless the store has the same file already.
    pub(super) fn publish(
        &self,
        store: &impl WritableStore,
        source: &SourceId,
        month: Month,
    ) -> Result<Dump> {
        let hash = self.whole.digest().sha256();
        let is_this_file = |stored: &Manifest| stored.identity() == Ok(hash);
        let read = |tag: &Tag| wait(fetch::manifest(store, Package::Obs, tag.clone().into()));

        let writer = wait(store.writer())?;
        let mut tag: Tag = format!("{source}.{}", month.to_string().replace('-', "")).parse()?;
        let mut stored = read(&tag)?;
        // The month's first file has the plain tag, and any other adds its hash.
        if stored.as_ref().is_some_and(|stored| !is_this_file(stored)) {
            tag = format!("{tag}.{}", hash.short()).parse()?;
            stored = read(&tag)?;
        }
        let manifest = match stored.filter(is_this_file) {
            Some(stored) => stored,
            None => self.manifest(source, month)?,
        };
        let dump = Dump::from_manifest(DumpKind::Rdns, tag.clone(), &manifest)?;
        wait(publish::put(&writer, Upload::new(Package::Obs, tag, manifest, Vec::new())))?;
        Ok(dump)
    }

    fn manifest(&self, source: &SourceId, month: Month) -> Result<Manifest> {
        let span = month.span();
        let mut manifest = Manifest::builder(Kind::RawChunk, span.end())
            .annotation("source", source)
            .annotation("span.start", span.start())
            .annotation("span.end", span.end())
            .annotation("bytes", self.whole.size())
            .annotation("sha256", self.whole.digest().sha256());
        for (number, &chunk) in self.chunks.iter().enumerate() {
            manifest = manifest.layer(format!("chunk.{number:03}"), chunk);
        }
        manifest.build()
    }
}
