use alloc::string::String;
use alloc::vec::Vec;

use dpk::feed::CENSORED_DAYS;
use dpk::record::SourceSet;
use dpk::root::{Entry, Root, Snapshot};
use dpk::source::{self, SourceId};
use dpk::{Dataset, Day, Digest, Error, Month, Name, Result, Tag, Timestamp};

use super::FeedWindow;
use crate::Cursor;

const WARMING_SECONDS: i64 = 90 * 86_400;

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

/// The root's `as_of` without the bridge, whose empty day may outlast a stream's last window, and
/// without months of pairs, which may not be over, unless it has nothing else.
pub(crate) fn as_of(root: &Root) -> Option<Timestamp> {
    let end = |of_pairs| {
        let entries =
            root.all_entries().filter(|(of, it)| of.is_pairs() == of_pairs && has_data(it));
        entries.map(|(_, entry)| entry.span().end()).max()
    };
    end(false).or_else(|| Some(end(true)?.min(root.created())))
}

pub(crate) fn has_data(entry: &Entry) -> bool {
    !entry.sources().iter().all(SourceId::is_bridge)
}

/// The root's `corpus_since` without the bridge.
pub(super) fn corpus_since(root: &Root, dataset: Dataset) -> Option<Timestamp> {
    Some(root.entries(dataset).iter().find(|entry| has_data(entry))?.span().start())
}

/// What an answer rests on.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Meta {
    /// The time up to which the corpus has data.
    pub as_of: Timestamp,
    /// The root that answered. [`Corpus::at`](crate::Corpus::at) gives the same answer for ever.
    pub root: Digest,
    /// The first day of the dataset that was asked.
    pub corpus_since: Day,
    /// Whether that is long enough ago.
    pub confidence: Maturity,
    /// The sources that gave a row.
    pub sources_used: Vec<SourceId>,
    /// The dataset's sources that are late or down. One may have given rows too.
    pub sources_failed: Vec<FailedSource>,
    /// The packs that were consulted.
    pub tiers_read: Vec<Tag>,
    /// Those of them that could not be read, which is an error unless it is
    /// [allowed](crate::Corpus::allow_missing_packs).
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub packs_missing: Vec<MissingPack>,
    /// Whether a [`Follower`](crate::Follower) failed to learn if there is a newer root.
    #[serde(skip_serializing_if = "core::ops::Not::not")]
    pub stale: bool,
    /// Whether a budget ended the page before its limit did.
    pub partial: bool,
    /// Where the next page starts, unless this is the last.
    pub next_cursor: Option<Cursor>,
    /// For names: the day before which a first sighting may be a renewed certificate's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub censored_until: Option<Day>,
    /// The registrable domain that was looked up, where a deeper name was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_normalised_to: Option<Name>,
    /// From pairs: the month that answered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub month: Option<Month>,
    /// From a feed: what could mislead in its window.
    #[serde(flatten)]
    pub window: Option<FeedWindow>,
}

/// A source that is behind its publisher's normal delay.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct FailedSource {
    /// The source.
    pub source: SourceId,
    /// The end of its data.
    pub since: Timestamp,
    /// Late or down.
    #[serde(rename = "error")]
    pub status: source::Freshness,
}

/// A pack that an answer had to do without.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct MissingPack {
    /// Its package and tag, such as `names:names-d-20261026`.
    pub pack: String,
    /// Why it could not be read.
    #[serde(serialize_with = "as_text")]
    pub error: Error,
}

fn as_text<S: serde::Serializer>(error: &Error, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(error)
}

impl Meta {
    /// The meta of an answer from `dataset` that has read nothing yet, unless it has no pack.
    pub(crate) fn new(
        root: Digest,
        snapshot: &Snapshot,
        dataset: Dataset,
        now: Timestamp,
    ) -> Option<Self> {
        let since = corpus_since(snapshot.root(), dataset)?;
        let as_of = as_of(snapshot.root())?;
        let sources = snapshot.registry().iter().filter(|source| source.feeds(dataset));
        let failed = sources.filter_map(|source| {
            let status =
                Some(source.status(now)).filter(|&status| status != source::Freshness::Ok)?;
            Some(FailedSource { source: source.id().clone(), since: source.through()?, status })
        });
        Some(Self {
            as_of,
            root,
            corpus_since: since.day(),
            confidence: Maturity::of(since, as_of),
            sources_used: Vec::new(),
            sources_failed: failed.collect(),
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
        })
    }

    /// Adds the sources and packs behind another answer of the same root, for a caller that gives
    /// several answers as one.
    pub fn extend(&mut self, other: Self) {
        self.sources_used.extend(other.sources_used);
        self.sources_used.sort();
        self.sources_used.dedup();
        other.tiers_read.iter().for_each(|tag| self.note_read(tag));
        other.packs_missing.iter().for_each(|it| self.note_missing((&it.pack, &it.error)));
    }

    pub(crate) fn lacks(&self, pack: &str) -> bool {
        self.packs_missing.iter().any(|missing| missing.pack == pack)
    }

    pub(crate) fn note_missing(&mut self, (pack, error): (&str, &Error)) {
        if !self.lacks(pack) {
            self.packs_missing.push(MissingPack { pack: pack.into(), error: error.clone() });
        }
    }

    /// What was read from `pack`, unless that failed and the pack is now noted as missing.
    pub(crate) fn unless_lost<T>(&mut self, pack: &str, read: Result<T>) -> Option<T> {
        read.inspect_err(|error| self.note_missing((pack, error))).ok()
    }

    pub(crate) fn note_read(&mut self, pack: &Tag) {
        if !self.tiers_read.contains(pack) {
            self.tiers_read.push(pack.clone());
        }
    }

    pub(crate) fn with_sources_used(mut self, used: SourceSet, snapshot: &Snapshot) -> Self {
        let sources = used.iter().filter_map(|bit| snapshot.registry().by_bit(bit));
        self.sources_used = sources.map(|source| source.id().clone()).collect();
        self.sources_used.sort();
        self
    }
}
