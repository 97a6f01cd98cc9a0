use alloc::vec::Vec;

use dpk::root::{Entry, Snapshot};
use dpk::source::{self, Source, SourceId};
use dpk::{Dataset, Day, Digest, Precision, Sha256, Timestamp};

use super::Maturity;
use super::meta::{as_of, corpus_since};

/// How fresh and how large a corpus is, from its root alone.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Status {
    /// The time up to which the corpus has data, unless it has none.
    pub as_of: Option<Timestamp>,
    /// The root.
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
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct DatasetStatus {
    /// The dataset.
    pub dataset: Dataset,
    /// Its first day.
    pub corpus_since: Day,
    /// Whether that is long enough ago.
    pub confidence: Maturity,
    /// Its live packs.
    pub packs: u64,
    /// Their records. A name counts once in each pack that has it.
    pub records: u64,
    /// Their bytes, without time copies and raw files.
    pub bytes: u64,
}

/// The freshness of one source.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct SourceStatus {
    /// The source.
    pub id: SourceId,
    /// Whether it is within its publisher's normal delay.
    pub status: source::Freshness,
    /// The end of the last pack that has its data, which may be a week, a month or a year long.
    pub through: Option<Timestamp>,
    /// How many seconds ago that was.
    pub lag_s: Option<u64>,
    /// The datasets that it feeds.
    pub datasets: Vec<Dataset>,
    /// The unit of its times.
    pub precision: Precision,
    /// The days that it is known to lack.
    pub gaps: Vec<Day>,
}

impl Status {
    pub(crate) fn new(digest: Digest, snapshot: &Snapshot, now: Timestamp) -> Self {
        let root = snapshot.root();
        let age = |time: Timestamp| (now.seconds() - time.seconds()).try_into().unwrap_or(0);
        let dataset_status = |dataset| {
            let since = corpus_since(root, dataset)?;
            let counts = root.counts(dataset);
            Some(DatasetStatus {
                dataset,
                corpus_since: since.day(),
                confidence: Maturity::of(since, as_of(root)?),
                packs: counts.packs(),
                records: counts.records(),
                bytes: root.entries(dataset).iter().map(Entry::bytes).fold(0, u64::saturating_add),
            })
        };
        // A registry row lists no pairs for a user's own source.
        let datasets_of = |source: &Source| {
            let has_pairs = |of: Dataset| {
                of.is_pairs()
                    && root.entries(of).iter().any(|it| it.sources().contains(source.id()))
            };
            Dataset::ALL.iter().copied().filter(|&of| source.feeds(of) || has_pairs(of)).collect()
        };
        let source_status = |source: &Source| SourceStatus {
            id: source.id().clone(),
            status: source.status(now),
            through: source.through(),
            lag_s: source.through().map(age),
            datasets: datasets_of(source),
            precision: source.precision(),
            gaps: root.gaps().get(source.id()).into_iter().flatten().copied().collect(),
        };
        Self {
            as_of: as_of(root),
            root: digest,
            root_seq: root.seq(),
            created: root.created(),
            root_age_s: age(root.created()),
            psl: root.psl(),
            datasets: root.datasets().filter_map(dataset_status).collect(),
            sources: snapshot
                .registry()
                .iter()
                .filter(|source| !source.is_hidden())
                .map(source_status)
                .collect(),
        }
    }
}
