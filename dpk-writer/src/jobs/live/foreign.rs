//! Segments that go from one corpus to another, whose writer is not trusted.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::ops::Range;
use std::io::Read;

use dpk::manifest::{self, Manifest};
use dpk::root::{Entry, Snapshot};
use dpk::source::{Registry, Source, SourceId};
use dpk::store::{Content, Package, Reference, Store, WritableStore};
use dpk::{Blob, Bytes, Dataset, Day, Digest, Error, ErrorKind, Precision, Result, Tag, Tier};
use dpk_reader::blocking::wait;
use dpk_reader::pack::{Pack, StoredPack};
use dpk_reader::verify::{Check, Verifier};
use dpk_reader::{Options, fetch};
use serde::{Deserialize, Serialize};

use super::Run;
use crate::Workspace;
use crate::jobs::ingest::{Recorder, Segment};
use crate::portable::plan::{Tree, in_order};

/// One segment that a corpus offers to others.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[doc(hidden)]
pub struct Offer {
    /// Its source.
    pub source: SourceId,
    /// What stands for that in its records.
    pub bit: u8,
    /// The day that it is of.
    pub day: Day,
    /// Its tag where it comes from.
    pub tag: Tag,
    /// Its manifest, which names its other blobs.
    pub manifest: Blob,
    /// The size of those.
    pub bytes: u64,
}

/// The segments that `keep` accepts, of all that the live packs of `snapshot` are or were built from, oldest
/// first, each with its manifest.
///
/// # Errors
///
/// [`Unsupported`](ErrorKind::Unsupported) if it accepts a pack whose segments the store lacks, as a mirror
/// does, and the store's.
#[doc(hidden)]
pub fn offers(
    store: &impl Store,
    snapshot: &Snapshot,
    keep: impl Fn(&Entry) -> bool,
) -> Result<Vec<(Offer, Manifest)>> {
    let mut tree = Tree::new(store);
    let mut entries = Vec::new();
    for dataset in [Dataset::Names, Dataset::Domains] {
        let live =
            Vec::from_iter(snapshot.root().entries(dataset).iter().filter(|it| keep(it)).cloned());
        let mut nodes = wait(tree.load(dataset, &live))?;
        wait(tree.unfold(&mut nodes, |node| node.entry().is_some_and(&keep)))?;
        entries.extend(
            nodes
                .iter()
                .filter(|it| !it.is_bridge())
                .filter_map(|it| it.entry().filter(|it| keep(it)).cloned()),
        );
    }
    entries.sort_by_key(|entry| entry.span().start());
    let manifests =
        wait(in_order(entries.iter().map(|entry| fetch::manifest_of(store, entry)).collect()))?;
    let offer = |(entry, manifest): (&Entry, Manifest)| {
        let source = entry.sources()[0].clone();
        let tag = entry.tag().clone();
        let bit = snapshot
            .registry()
            .get(source.as_str())
            .and_then(Source::bit)
            .filter(|_| entry.tier() == Tier::Segment);
        let bit = bit.ok_or_else(|| {
            Error::new(
                ErrorKind::Unsupported,
                format_args!("the store lacks the segments of {tag}"),
            )
        })?;
        let day = entry.span().start().day();
        let bytes = bytes_of(&manifest);
        Ok((
            Offer {
                source,
                bit: bit.get(),
                day,
                tag,
                manifest: Blob::of(manifest.as_ref()),
                bytes,
            },
            manifest,
        ))
    };
    entries.iter().zip(manifests).map(offer).collect()
}

fn bytes_of(manifest: &Manifest) -> u64 {
    manifest.layers().iter().map(|layer| layer.blob().size()).fold(0, u64::saturating_add)
}

impl<S: WritableStore> Run<'_, S> {
    /// Takes in segments of its source from another corpus. `open` gives each blob, of which no more than its size
    /// is read.
    ///
    /// All are checked against their digests and verified before any is stored. Their rows are then written
    /// afresh, with this corpus's bit and suffix list, and with no evidence that the source is not known to give.
    ///
    /// # Errors
    ///
    /// [`Corrupt`](ErrorKind::Corrupt) or [`Pack`](ErrorKind::Pack) for a segment that fails a check or is of
    /// another source, that of `open`, as [`day`](Self::day) and [`window`](Self::window), and the store's.
    #[doc(hidden)]
    pub fn adopt<R: Read>(
        &mut self,
        offers: &[Offer],
        url: &str,
        mut open: impl FnMut(Blob) -> Result<R>,
    ) -> Result<()> {
        let mut held = Held { workspace: self.fetch.workspace.fresh(), blobs: BTreeMap::new() };
        let ingest = self.ingest()?;
        let mut spans = BTreeMap::<_, Vec<_>>::new();
        for offer in offers {
            let segment = held
                .download(offer, &mut open)
                .and_then(|manifest| wait(held.verify(offer, &manifest, ingest.source())));
            let segment = segment.map_err(|error| error.context(&offer.tag))?;
            let span = segment.entry.span();
            let day = segment.entry.span().start().day();
            match ingest.source().precision() {
                Precision::Day if span == day.span() => ingest.check_day(day),
                _ => ingest.check_window(span),
            }
            .map_err(|error| error.context(&offer.tag))?;
            spans.entry((span.start(), span.end())).or_default().push(segment);
        }
        for members in spans.values() {
            let mut sorted =
                self.ingest()?.unite(&held, members[0].entry.span(), &Vec::from_iter(members))?;
            sorted
                .detach(|blob| held.blobs.get(&blob.digest()).map(|(_, content)| content.clone()));
            sorted.quarantined = members.iter().any(|it| it.entry.is_quarantined());
            sorted.origin.url = Some(url.into());
            self.put(sorted, Vec::new())?;
        }
        Ok(())
    }
}

/// What has been downloaded, as a store that only its own checks read.
struct Held {
    workspace: Workspace,
    blobs: BTreeMap<Digest, (Blob, Arc<dyn Content>)>,
}

impl Held {
    fn download<R: Read>(
        &mut self,
        offer: &Offer,
        open: &mut impl FnMut(Blob) -> Result<R>,
    ) -> Result<Manifest> {
        let mut get = |blob: Blob| {
            if self.blobs.get(&blob.digest()).is_none_or(|(held, _)| *held != blob) {
                let file = Recorder::new(
                    open(blob)?.take(blob.size().saturating_add(1)),
                    Some(self.workspace.clone()),
                )
                .finish()?;
                blob.check(file.blob)?;
                self.blobs.extend(file.content.map(|content| (blob.digest(), (blob, content))));
            }
            Result::<_>::Ok(self.blobs[&blob.digest()].1.clone())
        };
        if offer.manifest.size() > manifest::MAX_BYTES as u64 {
            return Err(refuse("its manifest is over 4 MiB"));
        }
        let manifest =
            Manifest::parse(&get(offer.manifest)?.read_range(0..offer.manifest.size())?)?;
        if bytes_of(&manifest) != offer.bytes {
            return Err(refuse("it is not of the size that was offered"));
        }
        manifest.layers().iter().try_for_each(|it| {
            get(it.blob()).map(drop).map_err(|error| error.context(dpk::Quoted(it.title())))
        })?;
        Ok(manifest)
    }

    async fn verify(&self, offer: &Offer, manifest: &Manifest, source: &Source) -> Result<Segment> {
        let id = source.id();
        let sources = manifest.sources()?;
        if sources != core::slice::from_ref(id) {
            let sources = Vec::from_iter(sources.iter().map(ToString::to_string)).join(", ");
            return Err(refuse(&format!("it is of {sources}, not of {id}")));
        } else if manifest.span()?.start().day() != offer.day {
            return Err(refuse("it is not of the day that was offered"));
        } else if manifest.tier()? != Tier::Segment || !source.feeds(manifest.dataset()?) {
            return Err(refuse(&format!("it is no segment of a dataset that {id} feeds")));
        }
        // The bit is the other corpus's, and the unit of time must be ours.
        let row = serde_json::json!({"id": id, "bit": offer.bit, "precision": source.precision()});
        let registry = Registry::parse_layer(
            format!(r#"{{"format":"domains.root-sources.v1","sources":[{row}]}}"#).as_bytes(),
        )?;
        let pack = StoredPack::new("its pack", self, Package::Obs, manifest.pack_layers()?);
        let checks = Verifier::BEFORE_PUBLISHING.into_iter().filter(|&check| check != Check::Psl);
        let verifier = Verifier::new()
            .manifest(manifest)
            .registry(&registry)
            .require(checks)
            .threads(self.workspace.thread_count());
        verifier.verify(pack.clone(), None).await?.ensure_sound()?;

        let pack = Pack::open(pack, Options::new()).await?;
        let (dataset, entry) =
            Entry::from_manifest(offer.tag.clone(), manifest.as_ref(), pack.head(), None)?;
        Ok(Segment { dataset, entry })
    }
}

fn refuse(cause: &str) -> Error {
    Error::new(ErrorKind::Corrupt, cause)
}

impl Store for Held {
    async fn manifest(&self, _: Package, reference: &Reference) -> Result<Option<Bytes>> {
        let Reference::Digest(digest) = reference else { return Ok(None) };
        self.blobs.get(digest).map(|(blob, content)| content.read_range(0..blob.size())).transpose()
    }

    async fn read(&self, _: Package, blob: Blob, range: Range<u64>) -> Result<Bytes> {
        self.blobs
            .get(&blob.digest())
            .ok_or_else(|| refuse("it names a blob that is no layer"))?
            .1
            .read_range(range)
    }

    async fn tags(&self, _: Package) -> Result<Vec<String>> {
        Ok(Vec::new())
    }
}
