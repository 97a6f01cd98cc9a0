//! Listing a corpus's segments, so that another corpus can take them in.

use alloc::vec::Vec;

use dpk::manifest::Manifest;
use dpk::root::{Entry, Snapshot};
use dpk::source::{Registry, Source, SourceId};
use dpk::store::Store;
use dpk::{Blob, Day, Error, ErrorKind, Result, Tag, Tier};
use dpk_reader::blocking::wait;
use dpk_reader::{fetch, join};
use serde::{Deserialize, Serialize};

use crate::machinery::segment::SEGMENT_DATASETS;
use crate::portable::plan::Tree;

/// One segment that a corpus offers to others. [`offers`] lists them, and [`Run::adopt`](super::Run::adopt)
/// takes them in. As JSON, an offer is one item in the index of an outside publisher.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Offer {
    /// The source that saw the segment's names.
    pub source: SourceId,
    /// The bit that stands for that source in the segment's records.
    pub bit: u8,
    /// The day on which the segment's span begins.
    pub day: Day,
    /// The segment's tag in the corpus that offers it.
    pub tag: Tag,
    /// The segment's manifest, which names its other blobs.
    pub manifest: Blob,
    /// The size of those other blobs together, in bytes.
    pub bytes: u64,
}

/// Lists the segments that the live packs of `snapshot` are or were built from, oldest first, each with its
/// manifest. A pack for which `is_wanted` is false is left out, with all that it was built from.
///
/// ```
/// use dpk_writer::reader::blocking::Corpus;
/// use dpk_writer::{Ingest, MemoryStore, live};
///
/// let store = MemoryStore::default();
/// # let now = "2026-10-27T12:00:00Z".parse()?;
/// let mut ingest = Ingest::builder("my-scanner".parse()?).now(now).start(&store)?;
/// ingest.day("2026-10-26".parse()?)?.add("www.example.com")?.expect("it is a name");
/// ingest.commit()?;
///
/// let offers = live::offers(&store, Corpus::open(&store)?.snapshot(), |_| true)?;
/// assert_eq!(offers.len(), 2, "one segment of names and one of domains");
/// # Ok::<(), dpk_writer::Error>(())
/// ```
///
/// # Errors
///
/// [`Unsupported`](ErrorKind::Unsupported) if a pack is wanted whose segments the store lacks, as a mirror
/// does, and the store's errors.
pub fn offers(
    store: &impl Store,
    snapshot: &Snapshot,
    is_wanted: impl Fn(&Entry) -> bool,
) -> Result<Vec<(Offer, Manifest)>> {
    let mut tree = Tree::new(store);
    let mut segments = Vec::new();
    for dataset in SEGMENT_DATASETS {
        let mut live = snapshot.root().entries(dataset).to_vec();
        live.retain(&is_wanted);
        let mut nodes = wait(tree.load(dataset, &live))?;
        wait(tree.unfold(&mut nodes, |node| node.entry().is_some_and(&is_wanted)))?;
        for node in nodes.iter().filter(|node| !node.is_bridge()) {
            if let Some(entry) = node.entry()
                && is_wanted(entry)
            {
                segments.push(entry.clone());
            }
        }
    }
    segments.sort_by_key(|entry| entry.span().start());

    let reads = segments.iter().map(|entry| fetch::manifest_of(store, entry));
    let manifests = wait(join::in_order(reads.collect(), join::READS_AT_ONCE))?;
    let mut offers = Vec::new();
    for (entry, manifest) in segments.iter().zip(manifests) {
        offers.push((Offer::new(entry, &manifest, snapshot.registry())?, manifest));
    }
    Ok(offers)
}

impl Offer {
    fn new(entry: &Entry, manifest: &Manifest, registry: &Registry) -> Result<Self> {
        let source = entry.sources()[0].clone();
        let bit = match registry.get(source.as_str()).and_then(Source::bit) {
            Some(bit) if entry.tier() == Tier::Segment => bit,
            _ => {
                let cause = format_args!("the store lacks the segments of {}", entry.tag());
                return Err(Error::new(ErrorKind::Unsupported, cause));
            }
        };
        Ok(Self {
            source,
            bit: bit.get(),
            day: entry.span().start().day(),
            tag: entry.tag().clone(),
            manifest: Blob::of(manifest.as_ref()),
            bytes: size_of_layers(manifest),
        })
    }
}

pub(super) fn size_of_layers(manifest: &Manifest) -> u64 {
    manifest.layers().iter().map(|layer| layer.blob().size()).fold(0, u64::saturating_add)
}
