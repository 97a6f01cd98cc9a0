//! A file as it came, kept in chunks.

use alloc::format;
use alloc::vec::Vec;
use std::io::{self, Read};

use dpk::dump::{Dump, DumpKind};
use dpk::manifest::{Kind, MAX_LAYERS, Manifest};
use dpk::store::{Package, WritableStore};
use dpk::{Blob, Error, ErrorKind, Hasher, Result, Tag};
use dpk_reader::blocking::wait;
use dpk_reader::fetch;

use super::PairIngestBuilder;
use super::uplink::Uplink;
use crate::Spool;
use crate::machinery::publish::{self, Upload};

/// A file that is hashed as it is read, and sent to the store in chunks if that is to keep it.
pub(super) struct ChunkRecorder<'a, S, R> {
    file: R,
    whole: Hasher,
    uplink: Option<Uplink<'a, S>>,
    chunks: Vec<Blob>,
    /// The first chunk's hash is the whole's so far, so this is only for the later ones.
    chunk: Hasher,
    room: u64,
    chunk_bytes: u64,
}

impl<'a, S: WritableStore, R: Read> ChunkRecorder<'a, S, R> {
    pub(super) fn new(file: R, uplink: Option<Uplink<'a, S>>, chunk_bytes: u64) -> Self {
        let (whole, chunks, chunk) = Default::default();
        Self { file, whole, uplink, chunks, chunk, room: chunk_bytes, chunk_bytes }
    }

    /// The whole file, and its chunks if it is kept.
    pub(super) fn finish(mut self) -> Result<(Blob, Vec<Blob>)> {
        io::copy(&mut self, &mut io::sink())?;
        if self.room < self.chunk_bytes {
            self.end_chunk()?;
        }
        Ok((self.whole.finish(), self.chunks))
    }

    fn copy(&mut self, bytes: &[u8]) -> Result<()> {
        self.whole.update(bytes);
        let Some(uplink) = &mut self.uplink else { return Ok(()) };
        uplink.append(bytes)?;
        if !self.chunks.is_empty() {
            self.chunk.update(bytes);
        }
        self.room -= bytes.len() as u64;
        if self.room == 0 { self.end_chunk() } else { Ok(()) }
    }

    fn end_chunk(&mut self) -> Result<()> {
        let Some(uplink) = &mut self.uplink else { return Ok(()) };
        if self.chunks.len() == MAX_LAYERS {
            return Err(Error::new(
                ErrorKind::Limit,
                "a file that the store keeps may have 256 chunks: gzip or split it",
            ));
        }
        let chunk = if self.chunks.is_empty() {
            self.whole.clone()
        } else {
            core::mem::take(&mut self.chunk)
        }
        .finish();
        uplink.seal(chunk)?;
        self.chunks.push(chunk);
        self.room = self.chunk_bytes;
        Ok(())
    }
}

impl<S: WritableStore, R: Read> Read for ChunkRecorder<'_, S, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.file.by_ref().take(self.room).read(buffer)?;
        self.copy(&buffer[..len]).map(|()| len).map_err(io::Error::other)
    }
}

/// Gives stored `chunks` their manifest, unless the store has the file.
pub(super) fn store(
    store: &impl WritableStore,
    settings: &PairIngestBuilder,
    file: Blob,
    chunks: &[Blob],
) -> Result<Dump> {
    let source = &settings.source;
    let span = settings.month.span();
    let hash = file.digest().sha256();
    let manifest = Manifest::builder(Kind::RawChunk, span.end())
        .annotation("source", source)
        .annotation("span.start", span.start())
        .annotation("span.end", span.end())
        .annotation("bytes", file.size())
        .annotation("sha256", hash);
    let layers = chunks.iter().enumerate();
    let manifest = layers
        .fold(manifest, |it, (at, &chunk)| it.layer(format!("chunk.{at:03}"), chunk))
        .build()?;

    let first = format!("{source}.{}", format!("{}", settings.month).replace('-', ""));
    wait(async {
        let writer = store.writer().await?;
        let mut tag: Tag = first.parse()?;
        let mut stored = fetch::manifest(store, Package::Obs, tag.clone().into()).await?;
        if stored.as_ref().is_some_and(|it| it.identity() != Ok(hash)) {
            tag = format!("{first}.{}", hash.short()).parse()?;
            stored = fetch::manifest(store, Package::Obs, tag.clone().into()).await?;
        }
        let manifest = stored.filter(|it| it.identity() == Ok(hash)).unwrap_or(manifest);
        let dump = Dump::from_manifest(DumpKind::Rdns, tag.clone(), &manifest)?;
        publish::put_all(&writer, [Upload::new(Package::Obs, tag, manifest, Vec::new())].into())
            .await?;
        Ok(dump)
    })
}
