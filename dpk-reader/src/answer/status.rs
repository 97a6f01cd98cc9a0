use alloc::vec::Vec;

use dpk::root::{Entry, Root, Snapshot};
use dpk::source::{self, Source, SourceId};
use dpk::{Dataset, Day, Digest, Precision, Sha256, Timestamp};
use serde::{Deserialize, Serialize};

use super::Maturity;
use super::meta::{as_of, corpus_since};

/// How fresh and how large a corpus is, from its root alone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Status {
    /// The time up to which the corpus has data, unless it has none.
    pub as_of: Option<Timestamp>,
    /// The digest of the root.
    pub root: Digest,
    /// The root's number, from 1.
    pub root_seq: u64,
    /// When the root was made.
    pub created: Timestamp,
    /// How many seconds ago that was.
    pub root_age_s: u64,
    /// The hash of the pinned Public Suffix List.
    pub psl: Sha256,
    /// Each dataset that has a pack.
    pub datasets: Vec<DatasetStatus>,
    /// Each registered source.
    pub sources: Vec<SourceStatus>,
}

/// The size and age of one dataset.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DatasetStatus {
    /// The dataset that is described.
    pub dataset: Dataset,
    /// Its first day.
    pub corpus_since: Day,
    /// Whether that is long enough ago for "first seen" to mean much.
    pub confidence: Maturity,
    /// The number of its live packs.
    pub packs: u64,
    /// The number of their records. A name counts once in each pack that has it.
    pub records: u64,
    /// Their size in bytes, without time copies and raw files.
    pub bytes: u64,
}

/// The freshness of one source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SourceStatus {
    /// The id of the source.
    pub id: SourceId,
    /// Whether it is within its publisher's normal delay.
    pub status: source::Freshness,
    /// The [end of its data](Root::end_of_data).
    pub through: Option<Timestamp>,
    /// How many seconds ago that was.
    pub lag_s: Option<u64>,
    /// The datasets that it feeds.
    pub datasets: Vec<Dataset>,
    /// The unit of its times.
    pub precision: Precision,
    /// The days that it is known to lack.
    pub gaps: Vec<Day>,
    /// The days that were retracted, and to which no fetch adds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub retracted: Vec<Day>,
    /// The days that are quarantined, whose names the feeds lack.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub quarantined: Vec<Day>,
}

impl Status {
    pub(crate) fn new(digest: Digest, snapshot: &Snapshot, now: Timestamp) -> Self {
        let root = snapshot.root();
        let sources = snapshot.registry().iter().filter(|source| !source.is_hidden());
        Self {
            as_of: as_of(root),
            root: digest,
            root_seq: root.seq(),
            created: root.created(),
            root_age_s: seconds_since(root.created(), now),
            psl: root.psl(),
            datasets: root
                .datasets()
                .filter_map(|dataset| DatasetStatus::new(snapshot, dataset))
                .collect(),
            sources: sources.map(|source| SourceStatus::new(root, source, now)).collect(),
        }
    }
}

impl DatasetStatus {
    /// The status of `dataset`, unless none of its packs has data.
    fn new(snapshot: &Snapshot, dataset: Dataset) -> Option<Self> {
        let root = snapshot.root();
        let since = corpus_since(snapshot, dataset)?;
        let counts = root.counts(dataset);
        Some(Self {
            dataset,
            corpus_since: since.day(),
            confidence: Maturity::of(since, as_of(root)?),
            packs: counts.packs(),
            records: counts.records(),
            bytes: root.entries(dataset).iter().map(Entry::bytes).fold(0, u64::saturating_add),
        })
    }
}

impl SourceStatus {
    fn new(root: &Root, source: &Source, now: Timestamp) -> Self {
        // The registry's row of a user's own source lists no pairs, so the packs are asked.
        let has_pairs_in = |dataset: Dataset| {
            dataset.is_pairs()
                && root.entries(dataset).iter().any(|entry| entry.sources().contains(source.id()))
        };
        let is_fed = |&dataset: &Dataset| source.feeds(dataset) || has_pairs_in(dataset);
        let through = root.end_of_data(source);
        Self {
            id: source.id().clone(),
            status: through.map_or(source::Freshness::Ok, |end| source.status_after(end, now)),
            through,
            lag_s: through.map(|through| seconds_since(through, now)),
            datasets: Dataset::ALL.iter().copied().filter(is_fed).collect(),
            precision: source.precision(),
            gaps: root.gaps().get(source.id()).into_iter().flatten().copied().collect(),
            retracted: source.retracted().iter().copied().collect(),
            quarantined: source.quarantined().iter().copied().collect(),
        }
    }
}

/// The age of `time`, which is zero if it lies in the future.
fn seconds_since(time: Timestamp, now: Timestamp) -> u64 {
    (now.seconds() - time.seconds()).try_into().unwrap_or(0)
}
