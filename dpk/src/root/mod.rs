//! The root: the one document that says which packs make up a corpus.
//!
//! A root manifest has three layers, which a [`Snapshot`] holds together. The first is the
//! [`Root`], with an [`Entry`] for each live pack. A value of these types has passed every rule.
//!
//! ```
//! use dpk::root::{Mode, Root, Snapshot};
//! use dpk::source::Registry;
//!
//! let root = Root::builder("2026-10-26T05:13:00Z".parse()?, dpk::Sha256::of(b"a list")).build()?;
//! let written = Snapshot::new(root, Registry::default(), None)?;
//!
//! // A reader fetches the three blobs that the manifest names, and checks their digests.
//! let blobs = Snapshot::layers_of(&written.manifest(), Mode::Reader)?;
//! assert_eq!(blobs[0], dpk::Blob::of(&written.layers()[0]));
//! let read = Snapshot::parse(written.layers().clone(), Mode::Reader)?;
//! assert_eq!((read.root().seq(), read.root().as_of()), (1, None));
//! # Ok::<(), dpk::Error>(())
//! ```

mod builder;
mod collected;
mod derived;
mod entry;
mod from_manifest;
mod live_set;
mod parse;
mod snapshot;

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec::Vec;

pub use builder::Builder;
pub use collected::{Collected, CollectedRoot};
pub use derived::Counts;
pub use entry::Entry;
pub use live_set::{Hole, holes};
pub use snapshot::Snapshot;

use self::derived::Derived;
use crate::source::{Source, SourceId};
use crate::{
    Bytes, Dataset, Day, Digest, Error, Precision, Result, RootFault, Sha256, Timestamp, json,
};

/// The `format` of every root.
pub const FORMAT: &str = "domains.root.v1";

/// A root remembers a withdrawn manifest for this many seconds, which make 31 days.
pub const WITHDRAWN_FOR: i64 = 31 * 86_400;

/// The days that each source is known to lack.
pub type Gaps = BTreeMap<SourceId, BTreeSet<Day>>;

/// How to treat the parts of a root that this version does not know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    /// Pass over them, so that an old reader can read a new root.
    Reader,
    /// Refuse them, since the next root would lose them.
    Writer,
}

/// The layer `root.json`, which lists the live packs of each dataset and what follows from them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Root {
    seq: u64,
    created: Timestamp,
    previous: Option<Digest>,
    psl: Sha256,
    gaps: Gaps,
    datasets: BTreeMap<Dataset, Vec<Entry>>,
    withdrawn: BTreeMap<Digest, Timestamp>,
    derived: Derived,
}

impl Root {
    /// Starts the first root of a corpus, with no packs, pinning the suffix list `psl`.
    pub fn builder(created: Timestamp, psl: Sha256) -> Builder {
        Builder::new(created, psl)
    }

    /// Reads and validates `root.json`.
    ///
    /// # Errors
    ///
    /// The [`RootFault`] of the first rule broken, with a message that names the place.
    pub fn parse(bytes: &[u8], mode: Mode) -> Result<Self> {
        parse::root(bytes, mode)
    }

    /// Encodes the root as `root.json`, without whatever [`Mode::Reader`] passed over.
    pub fn to_bytes(&self) -> Bytes {
        json::layer(self)
    }

    /// Returns the root's number, counted from 1. Each root's is higher than that of the one
    /// before.
    pub fn seq(&self) -> u64 {
        self.seq
    }

    /// Returns the time at which the latest live pack ends, if there is one.
    pub fn as_of(&self) -> Option<Timestamp> {
        self.derived.as_of
    }

    /// Returns when the root was made.
    pub fn created(&self) -> Timestamp {
        self.created
    }

    /// Returns the digest of the previous root's manifest, unless this is the first root.
    pub fn previous(&self) -> Option<Digest> {
        self.previous
    }

    /// Returns the hash of the pinned Public Suffix List.
    pub fn psl(&self) -> Sha256 {
        self.psl
    }

    /// Returns the hashes of the lists under which the live packs were built, sorted.
    pub fn psl_live(&self) -> &[Sha256] {
        &self.derived.psl_live
    }

    /// Returns the time at which the earliest live pack of `dataset` starts, if there is one.
    pub fn corpus_since(&self, dataset: Dataset) -> Option<Timestamp> {
        self.entries(dataset).first().map(|entry| entry.span().start())
    }

    /// Returns the days that each source is known to lack.
    pub fn gaps(&self) -> &Gaps {
        &self.gaps
    }

    /// Returns the time at which each source's latest live pack ends.
    pub fn through(&self) -> &BTreeMap<SourceId, Timestamp> {
        &self.derived.through
    }

    /// Returns the time at which the data of `source` ends, if it has any.
    ///
    /// A merged pack may reach past the last day of a daily source. The days between are then among the
    /// source's [gaps](Self::gaps), and this is earlier than its [`through`](Self::through).
    pub fn end_of_data(&self, source: &Source) -> Option<Timestamp> {
        let mut end = *self.through().get(source.id())?;
        let gaps = self.gaps.get(source.id()).filter(|_| source.precision() == Precision::Day);
        for day in gaps.into_iter().flatten().rev() {
            if day.span().end() == end {
                end = day.start();
            }
        }
        Some(end)
    }

    /// Returns how many packs and records `dataset` has.
    pub fn counts(&self, dataset: Dataset) -> Counts {
        Counts::of(self.entries(dataset))
    }

    /// Returns the datasets that have a live pack.
    pub fn datasets(&self) -> impl Iterator<Item = Dataset> {
        self.datasets.keys().copied()
    }

    /// Returns the live packs of `dataset`: by start, then from the highest tier, then by tag.
    pub fn entries(&self, dataset: Dataset) -> &[Entry] {
        self.datasets.get(&dataset).map_or(&[], Vec::as_slice)
    }

    /// Returns the live packs of all datasets.
    pub fn all_entries(&self) -> impl Iterator<Item = (Dataset, &Entry)> {
        (self.datasets.iter())
            .flat_map(|(&dataset, entries)| entries.iter().map(move |entry| (dataset, entry)))
    }

    /// Returns the manifests that a rollback took out in the last 31 days, and when.
    pub fn withdrawn(&self) -> &BTreeMap<Digest, Timestamp> {
        &self.withdrawn
    }

    /// Returns whether `manifest` is [`withdrawn`](Self::withdrawn), and so cannot be added.
    pub fn is_withdrawn(&self, manifest: Digest) -> bool {
        self.withdrawn.contains_key(&manifest)
    }

    /// Checks the rules that span several fields, given sound entries.
    fn check(&self) -> Result<()> {
        let schema = |message| Err(Error::new(RootFault::Schema, message));
        match (self.seq, self.previous) {
            (1, None) | (2..=json::MAX_WHOLE, Some(_)) => {}
            (1, Some(_)) => return schema("previous: the first root has none"),
            (2..=json::MAX_WHOLE, None) => return schema("previous: only the first root has none"),
            _ => return schema("root_seq: it must be from 1 to 2^53 - 1"),
        }
        let remembered = self.created.saturating_add(-WITHDRAWN_FOR)..=self.created;
        if let Some((manifest, at)) = self.withdrawn.iter().find(|(_, at)| !remembered.contains(at))
        {
            return Err(Error::new(
                RootFault::Schema,
                format_args!("withdrawn: {manifest}: {at} is not in the 31 days up to created"),
            ));
        }
        live_set::check(self)
    }

    /// Returns a value for each dataset, in the order in which they are written.
    fn per_dataset<T>(&self, value: impl Fn(Dataset) -> T) -> BTreeMap<&'static str, T> {
        self.datasets().map(|dataset| (dataset.as_str(), value(dataset))).collect()
    }
}

/// Returns the dataset that roots, tags and registries know by `name`. They list no time copy.
pub(crate) fn listed_dataset(name: &str) -> Option<Dataset> {
    Dataset::ALL.iter().copied().find(|dataset| dataset.as_str() == name && !dataset.is_time_copy())
}

impl serde::Serialize for Root {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeStruct;

        #[derive(serde::Serialize)]
        struct Withdrawn {
            manifest: Digest,
            at: Timestamp,
        }
        let withdrawn = self.withdrawn.iter().map(|(&manifest, &at)| Withdrawn { manifest, at });

        let mut root = serializer.serialize_struct("Root", parse::FIELDS.len())?;
        root.serialize_field("format", FORMAT)?;
        root.serialize_field("root_seq", &self.seq)?;
        root.serialize_field("as_of", &self.as_of())?;
        root.serialize_field("created", &self.created)?;
        root.serialize_field("previous", &self.previous)?;
        root.serialize_field("psl", &self.psl)?;
        root.serialize_field("psl_live", self.psl_live())?;
        root.serialize_field(
            "corpus_since",
            &self.per_dataset(|dataset| self.corpus_since(dataset)),
        )?;
        root.serialize_field("gaps", &self.gaps)?;
        root.serialize_field("through", self.through())?;
        root.serialize_field("counts", &self.per_dataset(|dataset| self.counts(dataset)))?;
        root.serialize_field("datasets", &self.per_dataset(|dataset| self.entries(dataset)))?;
        root.serialize_field("withdrawn", &Vec::from_iter(withdrawn))?;
        root.end()
    }
}
