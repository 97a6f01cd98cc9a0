use alloc::string::String;
use alloc::vec::Vec;

use dpk::feed::CENSORED_DAYS;
use dpk::record::SourceSet;
use dpk::root::{Entry, Root, Snapshot};
use dpk::source::{Freshness, Registry, Source, SourceId};
use dpk::{Dataset, Day, Digest, Error, ErrorKind, Month, Name, Tag, Timestamp};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::Value;

use super::FeedWindow;
use crate::Cursor;

pub(super) const SECONDS_A_DAY: i64 = 86_400;
const WARMING_SECONDS: i64 = 90 * SECONDS_A_DAY;

dpk::spelled_enum! {
    /// Whether the corpus is old enough for "first seen" to mean much.
    #[non_exhaustive]
    pub enum Maturity: "a confidence" {
        /// It covers less than 90 days, so an old name may look new.
        Warming = "warming",
        /// It covers 90 days or more.
        Full = "full",
    }
}

impl Maturity {
    pub(super) fn of(since: Timestamp, as_of: Timestamp) -> Self {
        if as_of.seconds() - since.seconds() < WARMING_SECONDS { Self::Warming } else { Self::Full }
    }
}

/// The time up to which `root` has data.
///
/// It differs from the root's own `as_of` in two ways. A bridge does not count, because its empty day
/// may outlast a stream's last window. A month of pairs counts only if there is nothing else, because
/// the month may not be over.
pub(crate) fn as_of(root: &Root) -> Option<Timestamp> {
    let mut end_of_names = None;
    let mut end_of_pairs = None;
    for (dataset, entry) in root.all_entries().filter(|(_, entry)| has_data(entry)) {
        let end = if dataset.is_pairs() { &mut end_of_pairs } else { &mut end_of_names };
        *end = Some(entry.span().end()).max(*end);
    }
    end_of_names.or(end_of_pairs.map(|end| end.min(root.created())))
}

/// Whether the pack is more than a bridge, which is an empty segment that only excuses a hole in time.
pub(crate) fn has_data(entry: &Entry) -> bool {
    !entry.sources().iter().all(SourceId::is_bridge)
}

/// The start of the first pack of `dataset` that has data. The few sites that a list of domains keeps
/// in `names` do not count, or they would pass for all the names that there are.
pub(super) fn corpus_since(snapshot: &Snapshot, dataset: Dataset) -> Option<Timestamp> {
    let fills_it = |id: &SourceId| !id.is_bridge() && snapshot.registry().fills(id, dataset);
    let entries = snapshot.root().entries(dataset);
    let first = entries.iter().find(|entry| entry.sources().iter().any(fills_it))?;
    Some(first.span().start())
}

/// What an answer rests on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Meta {
    /// The time up to which the corpus has data.
    pub as_of: Timestamp,
    /// The root that answered. [`Corpus::at`](crate::Corpus::at) gives the same answer for ever.
    pub root: Digest,
    /// If a [union](crate::Corpus::union) answered, the root of each of its corpora. The first is `root`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub roots: Vec<Digest>,
    /// The first day of the dataset that was asked.
    pub corpus_since: Day,
    /// Whether that is long enough ago for "first seen" to mean much.
    pub confidence: Maturity,
    /// The sources that gave a row.
    pub sources_used: Vec<SourceId>,
    /// The dataset's sources that are late or down. One may have given rows too.
    pub sources_failed: Vec<FailedSource>,
    /// The packs that were consulted.
    pub tiers_read: Vec<Tag>,
    /// Those of them that could not be read, which is an error unless it is
    /// [allowed](crate::Corpus::allow_missing_packs).
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub packs_missing: Vec<MissingPack>,
    /// Whether a [`Follower`](crate::Follower) failed to learn if there is a newer root.
    #[serde(default, skip_serializing_if = "core::ops::Not::not")]
    pub stale: bool,
    /// Whether a budget ended the page before its limit did.
    pub partial: bool,
    /// Where the next page starts, unless this is the last.
    pub next_cursor: Option<Cursor>,
    /// In an answer about names, the day before which a first sighting may be only that of a renewed
    /// certificate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub censored_until: Option<Day>,
    /// The registrable domain that was looked up, where a deeper name was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_normalised_to: Option<Name>,
    /// In an answer from pairs, the month that answered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub month: Option<Month>,
    /// In an answer from a feed, or about the names of a window, what could mislead in that window.
    #[serde(flatten, deserialize_with = "window_if_present")]
    pub window: Option<FeedWindow>,
}

/// A source that is behind its publisher's normal delay.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FailedSource {
    /// The id of the source.
    pub source: SourceId,
    /// The end of its data.
    pub since: Timestamp,
    /// Whether it is late or down.
    #[serde(rename = "error")]
    pub status: Freshness,
}

/// A pack that an answer had to do without.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MissingPack {
    /// Its package and tag, such as `names:names-d-20261026`.
    pub pack: String,
    /// Why it could not be read. JSON holds only the message, so after deserialising the kind is
    /// always [`Io`](ErrorKind::Io).
    #[serde(serialize_with = "to_message", deserialize_with = "from_message")]
    pub error: Error,
}

fn to_message<S: Serializer>(error: &Error, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(error)
}

fn from_message<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Error, D::Error> {
    Ok(Error::new(ErrorKind::Io, String::deserialize(deserializer)?))
}

/// Serde alone would take a window with a bad field for no window, and so lose its warnings.
fn window_if_present<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<FeedWindow>, D::Error> {
    let fields = Value::deserialize(deserializer)?;
    if fields.get("window").is_none() {
        return Ok(None);
    }
    FeedWindow::deserialize(fields).map(Some).map_err(de::Error::custom)
}

impl FailedSource {
    /// The failure of `source`, whose data ends at `since`, unless it is on time.
    fn of(source: &Source, since: Timestamp, now: Timestamp) -> Option<Self> {
        let status = source.status_after(since, now);
        (status != Freshness::Ok).then(|| Self { source: source.id().clone(), since, status })
    }
}

impl Meta {
    /// The meta of an answer from `dataset` that has read nothing yet, unless it has no pack.
    pub(crate) fn new(
        root: Digest,
        snapshot: &Snapshot,
        dataset: Dataset,
        now: Timestamp,
    ) -> Option<Self> {
        let since = corpus_since(snapshot, dataset)?;
        let as_of = as_of(snapshot.root())?;
        let mut meta = Self {
            as_of,
            root,
            roots: Vec::new(),
            corpus_since: since.day(),
            confidence: Maturity::of(since, as_of),
            sources_used: Vec::new(),
            sources_failed: Vec::new(),
            tiers_read: Vec::new(),
            packs_missing: Vec::new(),
            stale: false,
            partial: false,
            next_cursor: None,
            censored_until: (dataset == Dataset::Names)
                .then(|| since.day().saturating_add(CENSORED_DAYS)),
            input_normalised_to: None,
            month: None,
            window: None,
        };
        meta.set_sources_failed(snapshot.registry(), &[snapshot.root()], dataset, now);
        Some(meta)
    }

    /// Lets the time that this meta covers take in that of another corpus's.
    pub(crate) fn widened_by(self, other: Self) -> Self {
        let as_of = self.as_of.max(other.as_of);
        let corpus_since = self.corpus_since.min(other.corpus_since);
        Self {
            as_of,
            corpus_since,
            confidence: Maturity::of(corpus_since.start(), as_of),
            censored_until: self.censored_until.min(other.censored_until),
            stale: self.stale || other.stale,
            ..self
        }
    }

    pub(crate) fn set_sources_failed(
        &mut self,
        registry: &Registry,
        roots: &[&Root],
        dataset: Dataset,
        now: Timestamp,
    ) {
        let failure_of = |source| {
            let end = roots.iter().filter_map(|root| root.end_of_data(source)).max()?;
            FailedSource::of(source, end, now)
        };
        let sources = registry.iter().filter(|source| source.feeds(dataset));
        self.sources_failed = sources.filter_map(failure_of).collect();
    }

    /// Adds the sources and packs behind another answer of the same root, for a caller that gives
    /// several answers as one.
    pub fn extend(&mut self, other: Self) {
        self.sources_used.extend(other.sources_used);
        self.sources_used.sort();
        self.sources_used.dedup();
        for tag in &other.tiers_read {
            self.note_read(tag);
        }
        for missing in &other.packs_missing {
            self.note_missing(&missing.pack, &missing.error);
        }
    }

    pub(crate) fn is_missing(&self, pack: &str) -> bool {
        self.packs_missing.iter().any(|missing| missing.pack == pack)
    }

    pub(crate) fn note_missing(&mut self, pack: &str, error: &Error) {
        if !self.is_missing(pack) {
            self.packs_missing.push(MissingPack { pack: pack.into(), error: error.clone() });
        }
    }

    pub(crate) fn note_read(&mut self, pack: &Tag) {
        if !self.tiers_read.contains(pack) {
            self.tiers_read.push(pack.clone());
        }
    }

    pub(crate) fn set_sources_used(&mut self, used: SourceSet, registry: &Registry) {
        let sources = used.iter().filter_map(|bit| registry.by_bit(bit));
        self.sources_used = sources.map(|source| source.id().clone()).collect();
        self.sources_used.sort();
    }
}
