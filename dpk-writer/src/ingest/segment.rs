//! From a written pack to a verified segment with a tag.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::sync::atomic::{AtomicU64, Ordering};

use dpk::manifest::{self, Kind, Manifest};
use dpk::root::{Entry, Root};
use dpk::source::{Registry, Source, SourceId};
use dpk::store::{Content, Package, Store};
use dpk::{Blob, Digest, Error, ErrorKind, Precision, Result, Sha256, Span, Tag, Tier, Timestamp};
use dpk_reader::pack::{Pack, PackSource, StoredPack};
use dpk_reader::verify::{Report, Verifier};
use dpk_reader::{Options, fetch};

use super::{Progress, Settings};
use crate::WrittenPack;
use crate::publish::Upload;

/// Of a manifest's 256 layers, this leaves the rest to the pack.
const MAX_RAW_FILES: usize = 240;

/// Raw files by digest, with their bytes unless the store has them.
pub(super) type RawFiles = BTreeMap<Digest, (Blob, Option<Arc<dyn Content>>)>;

/// A segment that has no tag yet.
pub(super) struct Draft<'a> {
    pub(super) source: &'a Source,
    pub(super) span: Span,
    pub(super) pack: WrittenPack,
    pub(super) raw: RawFiles,
    /// What a day's tag is made from.
    pub(super) hash: Sha256,
    pub(super) quarantined: bool,
    /// Whether it takes the place of a damaged segment with the same rows.
    pub(super) repairs: bool,
}

/// Finds drafts a tag in a store.
pub(super) struct Placer<'a, S> {
    pub(super) store: &'a S,
    pub(super) settings: &'a Settings,
    pub(super) registry: &'a Registry,
    pub(super) live: Option<&'a Root>,
    pub(super) now: Timestamp,
    pub(super) progress: &'a (dyn Fn(Progress) + Sync),
}

impl<S: Store> Placer<'_, S> {
    /// The segment's entry, and what the store still lacks of it. It writes nothing.
    ///
    /// A tag that an interrupted run left is used if its pack is this one and sound. Any other is
    /// passed over for a fresh tag.
    pub(super) async fn place(&self, draft: &Draft<'_>) -> Result<(Entry, Option<Upload>)> {
        // A first attempt could come out as the damaged manifest, which the root already has.
        let mut attempt = u32::from(draft.repairs);
        loop {
            let tag = draft.tag(attempt);
            let manifest = draft.manifest(self.settings.suffix_list.sha256(), self.now, attempt)?;
            let Some(stored) =
                fetch::manifest(self.store, Package::Obs, tag.clone().into()).await?
            else {
                self.verify(&manifest, draft.pack.to_source()).await?.ensure_sound()?;
                let (_, entry) =
                    Entry::from_manifest(tag.clone(), manifest.as_ref(), draft.pack.head(), None)?;
                return Ok((entry, Some(Upload::new(Package::Obs, tag, manifest, draft.blobs()))));
            };
            if manifest.is_present_as(&stored, self.live)
                && raw_files(&stored).keys().eq(draft.raw.keys())
                && stored.is_quarantined() == Ok(draft.quarantined)
            {
                let source = StoredPack::new(&tag, self.store, Package::Obs, stored.pack_layers()?);
                if self.verify(&stored, source.clone()).await?.ensure_sound().is_ok() {
                    let pack = Pack::open(source, Options::new()).await?;
                    return Ok((
                        Entry::from_manifest(tag, stored.as_ref(), pack.head(), None)?.1,
                        None,
                    ));
                }
            }
            attempt += 1;
        }
    }

    async fn verify(&self, manifest: &Manifest, pack: impl PackSource) -> Result<Report> {
        let (checked, total) = (AtomicU64::new(0), manifest.bytes()?);
        let report = self.progress;
        let progress = |bytes| {
            report(Progress::Verifying {
                done: checked.fetch_add(bytes, Ordering::Relaxed) + bytes,
                total,
            });
        };
        let verifier = Verifier::new()
            .manifest(manifest)
            .suffix_list(&self.settings.suffix_list)
            .registry(self.registry)
            .require(Verifier::BEFORE_PUBLISHING)
            .threads(self.settings.workspace.thread_count())
            .on_progress(&progress);
        let checks = verifier.verify(pack, None).await?;
        // The verifier counts blocks, and not the headers and index around them.
        report(Progress::Verifying { done: total, total });
        Ok(checks)
    }
}

impl Draft<'_> {
    fn tag(&self, attempt: u32) -> Tag {
        let (id, dataset) = (self.source.id(), self.pack.head().dataset());
        let hash = match (attempt, self.source.precision()) {
            (0, Precision::Second) => return Tag::window_segment(id, self.span, dataset),
            (0, Precision::Day) => self.hash,
            _ => Sha256::of(format!("{} {} {attempt}", self.hash, self.span).as_bytes()),
        };
        Tag::file_segment(id, self.span.start().day(), hash, dataset)
    }

    fn manifest(&self, psl: Sha256, now: Timestamp, attempt: u32) -> Result<Manifest> {
        let Self { source, span, .. } = *self;
        let mut builder = (self.pack.describe(Manifest::builder(Kind::Segment, span.end())))
            .annotation("tier", Tier::Segment)
            .annotation("span.start", span.start())
            .annotation("span.end", span.end())
            .annotation("psl", psl)
            .annotation("source", source.id())
            .annotation("precision", source.precision())
            .annotation("adapter", source.adapter().unwrap_or("unknown"))
            .annotation("parser", source.parser().unwrap_or("unknown/1"))
            .annotation("cursor.before", "null")
            .annotation("cursor.after", "null")
            .annotation("fetched", now);
        if !source.urls().is_empty() {
            builder = builder.annotation("url", source.urls().join(" "));
        }
        if self.quarantined {
            builder = builder.annotation("quarantine", 1);
        }
        // A withdrawn manifest may have these very bytes otherwise.
        if attempt > 0 {
            builder = builder.annotation("attempt", attempt + 1);
        }
        let add_raw =
            |builder: manifest::Builder, (number, &(blob, _)): (usize, &(Blob, _))| match number {
                0 => builder.layer("raw", blob),
                _ => builder.layer(format!("raw.{number:03}"), blob),
            };
        self.raw.values().enumerate().fold(builder, add_raw).build()
    }

    fn blobs(&self) -> Vec<(Blob, Arc<dyn Content>)> {
        let raw = self.raw.values().filter_map(|(blob, content)| Some((*blob, content.clone()?)));
        self.pack.contents().map(|(_, blob, content)| (blob, content)).chain(raw).collect()
    }
}

/// Checks that a segment can keep `count` raw files.
pub(super) fn check_raw_files(source: &SourceId, span: Span, count: usize) -> Result<()> {
    if count <= MAX_RAW_FILES {
        return Ok(());
    }
    let day = span.start().day();
    let cause = format_args!(
        "{source} would keep over {MAX_RAW_FILES} raw files for {day}; join the files into fewer"
    );
    Err(Error::new(ErrorKind::Limit, cause))
}

/// The raw files that a stored segment keeps.
pub(super) fn raw_files(manifest: &Manifest) -> RawFiles {
    let raw =
        manifest.layers().iter().filter(|layer| layer.title().split('.').next() == Some("raw"));
    raw.map(|layer| (layer.blob().digest(), (layer.blob(), None))).collect()
}
