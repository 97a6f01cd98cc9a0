//! From a written pack to a verified segment with a tag.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::num::NonZeroUsize;

use dpk::feed::Facts;
use dpk::manifest::{self, Kind, Manifest};
use dpk::root::{Entry, Root};
use dpk::source::{Registry, Source, SourceId};
use dpk::store::{Content, Package, Store};
use dpk::{
    Blob, Bytes, Dataset, Digest, Error, ErrorKind, Precision, Result, Sha256, Span, SuffixList,
    Tag, Tier, Timestamp,
};
use dpk_reader::pack::{Pack, PackSource, StoredPack};
use dpk_reader::verify::{Report, Verifier};
use dpk_reader::{Options, fetch};

use crate::machinery::publish::{Upload, in_memory};
use crate::{NextRoot, PackOptions, PackWriter, Progress, WrittenPack};

/// Of a manifest's 256 layers, this leaves the rest to the pack.
const MAX_RAW_FILES: usize = 240;

/// Raw files by digest, with their bytes unless the store has them.
pub(crate) type RawFiles = BTreeMap<Digest, (Blob, Option<Arc<dyn Content>>)>;

/// A segment that has no tag yet.
pub(crate) struct Draft<'a> {
    pub(crate) source: &'a Source,
    pub(crate) span: Span,
    pub(crate) pack: WrittenPack,
    pub(crate) raw: RawFiles,
    pub(crate) facts: Option<Bytes>,
    /// What a day's tag is made from.
    pub(crate) hash: Sha256,
    pub(crate) quarantined: bool,
    /// Whether it takes the place of a damaged segment with the same rows.
    pub(crate) repairs: bool,
    pub(crate) origin: Origin,
}

/// Where fetched rows came from.
#[derive(Clone, Default)]
pub(crate) struct Origin {
    pub(crate) url: Option<String>,
    /// The tags of the raw bytes of a stream.
    pub(crate) lanes: BTreeSet<String>,
}

/// Finds drafts a tag in a store.
pub(crate) struct Placer<'a, S> {
    pub(crate) store: &'a S,
    pub(crate) suffix_list: &'a SuffixList,
    pub(crate) threads: NonZeroUsize,
    pub(crate) registry: Registry,
    pub(crate) live: Option<&'a Root>,
    pub(crate) now: Timestamp,
    pub(crate) progress: &'a (dyn Fn(Progress) + Sync),
}

impl<S: Store> Placer<'_, S> {
    /// The segment's entry, and what the store still lacks of it. It writes nothing.
    ///
    /// A tag that an interrupted run left is used if its pack is this one and sound. Any other is
    /// passed over for a fresh tag.
    pub(crate) async fn place(&self, draft: &Draft<'_>) -> Result<(Entry, Option<Upload>)> {
        // A first attempt could come out as the damaged manifest, which the root already has.
        let mut attempt = u32::from(draft.repairs);
        loop {
            let tag = draft.tag(attempt);
            let manifest = draft.manifest(self.suffix_list.sha256(), self.now, attempt)?;
            let Some(stored) =
                fetch::manifest(self.store, Package::Obs, tag.clone().into()).await?
            else {
                self.verify(&manifest, draft.pack.to_source()).await?.ensure_sound()?;
                let (_, entry) =
                    Entry::from_manifest(tag.clone(), manifest.as_ref(), draft.pack.head(), None)?;
                return Ok((entry, Some(Upload::new(Package::Obs, tag, manifest, draft.blobs()))));
            };
            if manifest.is_present_as(&stored, self.live) && draft.is_told_by(&stored) {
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

    /// Adds to `next` the empty segments that its holes need, and the sources.
    pub(crate) async fn bridge_holes<'r>(
        &mut self,
        next: NextRoot<'r>,
        uploads: &mut Vec<Upload>,
    ) -> Result<NextRoot<'r>> {
        let mut next = next.registry(self.registry.clone());
        for (dataset, day) in next.missing_bridges()? {
            next = next.add(dataset, self.bridge(dataset, day.span(), uploads).await?);
        }
        Ok(next.registry(self.registry.clone()))
    }

    /// An empty segment of the bridge, which is registered if need be.
    pub(crate) async fn bridge(
        &mut self,
        dataset: Dataset,
        span: Span,
        uploads: &mut Vec<Upload>,
    ) -> Result<Entry> {
        let source = &self.registry.register(&SourceId::bridge())?.clone();
        let pack = PackWriter::new(PackOptions::new(dataset), Vec::new()).finish()?;
        let hash = Sha256::of(format!("{dataset} {span}").as_bytes());
        let (raw, facts, quarantined, repairs, origin) = Default::default();
        let draft = Draft { source, span, pack, raw, facts, hash, quarantined, repairs, origin };
        let (entry, upload) = self.place(&draft).await?;
        uploads.extend(upload);
        Ok(entry)
    }

    async fn verify(&self, manifest: &Manifest, pack: impl PackSource) -> Result<Report> {
        let verifier = Verifier::new()
            .manifest(manifest)
            .suffix_list(self.suffix_list)
            .registry(&self.registry)
            .require(Verifier::BEFORE_PUBLISHING)
            .threads(self.threads)
            .on_progress(self.progress);
        verifier.verify(pack, None).await
    }
}

impl Draft<'_> {
    /// Whether a segment with this `manifest` has all that this one would.
    pub(crate) fn is_told_by(&self, manifest: &Manifest) -> bool {
        manifest.identity() == Ok(self.pack.identity())
            && manifest.dataset() == Ok(self.pack.head().dataset())
            && manifest.span() == Ok(self.span)
            && manifest.is_quarantined() == Ok(self.quarantined)
            && raw_files(manifest).keys().eq(self.raw.keys())
            && manifest.layer(Facts::TITLE).map(manifest::Layer::blob)
                == self.facts.as_deref().map(Blob::of)
    }

    fn tag(&self, attempt: u32) -> Tag {
        let id = self.source.id();
        let dataset = self.pack.head().dataset();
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
        let url = self.origin.url.clone().unwrap_or_else(|| source.urls().join(" "));
        // An annotation has room for so many, and the lane's own tags say what they hold.
        let lanes = Vec::from_iter(self.origin.lanes.iter().take(8).map(String::as_str)).join(" ");
        for (key, text) in [("url", url), ("raw", lanes)].iter().filter(|it| !it.1.is_empty()) {
            builder = builder.annotation(key, text);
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
        let builder = self.raw.values().enumerate().fold(builder, add_raw);
        self.facts.iter().fold(builder, |it, facts| it.layer(Facts::TITLE, Blob::of(facts))).build()
    }

    fn blobs(&self) -> Vec<(Blob, Arc<dyn Content>)> {
        let raw = self.raw.values().filter_map(|(blob, content)| Some((*blob, content.clone()?)));
        self.pack
            .contents()
            .map(|(_, blob, content)| (blob, content))
            .chain(raw)
            .chain(self.facts.iter().map(in_memory))
            .collect()
    }
}

/// Checks that a segment can keep `count` raw files.
pub(crate) fn check_raw_files(source: &SourceId, span: Span, count: usize) -> Result<()> {
    if count <= MAX_RAW_FILES {
        return Ok(());
    }
    let day = span.start().day();
    let cause = format_args!(
        "{source} would keep over {MAX_RAW_FILES} raw files for {day}; join the files into fewer"
    );
    Err(Error::new(ErrorKind::Limit, cause))
}

/// The layer that holds `facts`, if there are any.
pub(crate) fn facts_layer(facts: &Facts) -> Result<Option<Bytes>> {
    let layer = (!facts.is_empty()).then(|| facts.to_bytes());
    if layer.as_ref().is_some_and(|layer| layer.len() as u64 > Facts::MAX_BYTES) {
        let cause = "the window's certificate ages take over 64 MiB; use shorter windows";
        return Err(Error::new(ErrorKind::Limit, cause));
    }
    Ok(layer)
}

/// The facts of a stored pack. Most have none.
pub(crate) async fn facts_of(store: &impl Store, entry: &Entry) -> Result<Facts> {
    let manifest = fetch::manifest_of(store, entry).await?;
    let package = entry.package();
    let layer = fetch::layer(store, package, &manifest, Facts::TITLE, Facts::MAX_BYTES).await;
    let facts = layer.and_then(|layer| layer.map_or(Ok(Facts::default()), |it| Facts::parse(&it)));
    facts.map_err(|error| error.context(entry.tag()))
}

/// The raw files that a stored segment keeps.
pub(crate) fn raw_files(manifest: &Manifest) -> RawFiles {
    let raw =
        manifest.layers().iter().filter(|layer| layer.title().split('.').next() == Some("raw"));
    raw.map(|layer| (layer.blob().digest(), (layer.blob(), None))).collect()
}
