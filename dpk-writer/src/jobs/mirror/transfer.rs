//! Manifests and their blobs, on the way from one store to the other.

use alloc::collections::BTreeSet;
use alloc::sync::Arc;
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::io::Write;

use dpk::manifest::Manifest;
use dpk::store::{Content, Package, Reference, Store, StoreWriter, WritableStore};
use dpk::{Blob, Bytes, Digest, Error, ErrorKind, Hasher, Quoted, Result, Tag};
use dpk_reader::fetch;
use futures_util::{StreamExt, TryStreamExt, stream};

use super::{Mirror, in_destination};
use crate::machinery::publish::{WRITES_AT_ONCE, empty_config, side_by_side};
use crate::{Progress, Stage};

/// A blob of up to this size is held in memory, and a larger one is read in pieces of it.
const PIECE: u64 = 4 << 20;
const PIECES_AT_ONCE: usize = 3;

/// A manifest of the source whose tag is free in the destination.
pub(super) struct Object {
    package: Package,
    tag: Tag,
    manifest: Manifest,
}

impl Object {
    /// A tag is written after its blobs, so one that is there stands for them too.
    pub(super) async fn unless_in(
        from: &impl Store,
        to: &impl Store,
        package: Package,
        tag: Tag,
        digest: Digest,
    ) -> Result<Option<Self>> {
        let held = to.manifest(package, &tag.clone().into()).await.map_err(in_destination)?;
        match held.map(|bytes| Digest::of(&bytes)) {
            None => Self::read(from, package, tag, digest.into()).await.map(Some),
            Some(held) if held == digest => Ok(None),
            Some(held) => {
                let cause = format_args!(
                    "{package}:{tag} already holds {held}, and not {digest}. A tag is written once, \
                     so choose an empty destination"
                );
                Err(in_destination(Error::new(ErrorKind::Conflict, cause)))
            }
        }
    }

    /// No root names the manifest of a suffix list, and any under its tag holds the same file.
    pub(super) async fn suffix_list_unless_in(
        from: &impl Store,
        to: &impl Store,
        tag: Tag,
    ) -> Result<Option<Self>> {
        let reference = Reference::from(tag.clone());
        match to.manifest(Package::Ref, &reference).await.map_err(in_destination)? {
            None => Self::read(from, Package::Ref, tag, reference).await.map(Some),
            Some(_) => Ok(None),
        }
    }

    async fn read(from: &impl Store, package: Package, tag: Tag, at: Reference) -> Result<Self> {
        let manifest = fetch::manifest(from, package, at).await?.ok_or_else(|| {
            Error::new(ErrorKind::NotFound, format_args!("the source lacks {package}:{tag}"))
        })?;
        Ok(Self { package, tag, manifest })
    }
}

pub(super) struct Transfer<'a, S, D: WritableStore> {
    mirror: &'a Mirror<'a>,
    from: &'a S,
    to: &'a D,
    writer: &'a D::Writer,
    total: u64,
    done: AtomicU64,
    read: AtomicU64,
}

impl<'a, S: Store, D: WritableStore> Transfer<'a, S, D> {
    pub(super) fn new<'o>(
        mirror: &'a Mirror<'a>,
        from: &'a S,
        (to, writer): (&'a D, &'a D::Writer),
        objects: impl Iterator<Item = &'o Object>,
    ) -> Self {
        let layers = objects.flat_map(|object| object.manifest.layers());
        let total = layers.map(|layer| layer.blob().size()).fold(0, u64::saturating_add);
        Self { mirror, from, to, writer, total, done: 0.into(), read: 0.into() }
    }

    pub(super) fn bytes_read(&self) -> u64 {
        self.read.load(Relaxed)
    }

    pub(super) async fn copy(&self, objects: &[Object]) -> Result<()> {
        for package in BTreeSet::from_iter(objects.iter().map(|object| object.package)) {
            let (blob, content) = empty_config();
            self.writer.put_blob(package, blob, content).await.map_err(in_destination)?;
        }
        let copies = objects.iter().map(|object| self.copy_one(object));
        side_by_side(copies, WRITES_AT_ONCE).await.map(drop)
    }

    async fn copy_one(&self, Object { package, tag, manifest }: &Object) -> Result<()> {
        for layer in manifest.layers() {
            let blob = layer.blob();
            // To ask about a small blob takes as long as to fetch it.
            if blob.size() > PIECE && self.to.read(*package, blob, 0..1).await.is_ok() {
                self.advance(blob.size());
                continue;
            }
            let content = self.download(*package, blob).await.map_err(|error| {
                error.context(format_args!("{package}:{tag}: {}", Quoted(layer.title())))
            })?;
            self.writer.put_blob(*package, blob, content).await.map_err(in_destination)?;
        }
        self.writer.put_manifest(*package, tag, manifest.to_bytes()).await.map_err(in_destination)
    }

    async fn download(&self, package: Package, blob: Blob) -> Result<Arc<dyn Content>> {
        let folder = &self.mirror.temp_dir;
        let in_folder = |error| {
            Error::from(error).context(format_args!("a temporary file in {}", folder.display()))
        };
        let file = (blob.size() > PIECE).then(|| tempfile::tempfile_in(folder));
        let mut file = file.transpose().map_err(in_folder)?;

        let read =
            |start: u64| self.from.read(package, blob, start..blob.size().min(start + PIECE));
        let starts = (0..blob.size()).step_by(PIECE as usize);
        let mut pieces = stream::iter(starts).map(read).buffered(PIECES_AT_ONCE);
        let mut hasher = Hasher::default();
        let mut only_piece = Bytes::new();
        while let Some(piece) = pieces.try_next().await? {
            hasher.update(&piece);
            self.read.fetch_add(piece.len() as u64, Relaxed);
            self.advance(piece.len() as u64);
            match &mut file {
                Some(file) => file.write_all(&piece).map_err(in_folder)?,
                None => only_piece = piece,
            }
        }
        blob.check(hasher.finish()).inspect_err(|_| self.from.distrust(package, blob))?;
        Ok(match file {
            Some(file) => Arc::new(file),
            None => Arc::new(only_piece),
        })
    }

    fn advance(&self, bytes: u64) {
        let done = self.done.fetch_add(bytes, Relaxed) + bytes;
        (self.mirror.progress)(Progress::new(Stage::Copying, done, self.total));
    }
}
