//! What a plan tells its reader.

use core::fmt;

use dpk::source::SourceId;
use dpk::{Dataset, Span, Tag, Tier, Timestamp};

/// One hour, day, week, month or year of one dataset. It prints as its tag.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Unit {
    /// The dataset.
    pub dataset: Dataset,
    /// The tier.
    pub tier: Tier,
    /// The time.
    pub span: Span,
}

/// A pack that is to be built.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Step {
    /// What it covers.
    #[serde(flatten)]
    pub unit: Unit,
    /// How it is built.
    pub method: Method,
    /// From how many packs, beside any ledger.
    pub inputs: usize,
    /// About how large those are.
    pub bytes: u64,
}

dpk::spelled_enum! {
    /// How a pack is built.
    #[non_exhaustive]
    pub enum Method: "a method" {
        /// From the records of smaller packs.
        Merge = "merge",
        /// From those of a day's records that no earlier day has.
        Join = "join",
        /// From those of an hour's domains that the ledger filter does not know.
        Filter = "filter",
    }
}

/// A pack that is not built yet.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Waiting {
    /// What it would cover.
    #[serde(flatten)]
    pub unit: Unit,
    /// Why not.
    #[serde(flatten)]
    pub reason: Reason,
}

/// Why a unit is not built. It prints as the rest of a sentence about that unit, and is serialised as a
/// code in `reason`, with the `source` and the time `until` which it waits, or nulls.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// It has not ended.
    Open,
    /// It is today, and this stream is still writing it.
    Stream(SourceId),
    /// This publisher has yet to deliver it, and is on time until then.
    Publisher(SourceId, Timestamp),
    /// Some of its days are not built.
    Days,
    /// The data ends within it.
    LaterData,
    /// It starts before the corpus does, and would claim days that no source gave. Only a backfill
    /// can change that.
    BeforeCorpus,
    /// It is a week that crosses the first of a month. Its days go straight into their months.
    CrossesMonth,
    /// It is due or outdated, but the packs that it takes are within one that another writer built,
    /// or were never copied to this mirror.
    InputsGone,
}

impl Unit {
    pub(crate) fn tag(&self) -> dpk::Result<Tag> {
        Tag::tier(self.dataset, self.tier, self.span.start())
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.tag() {
            Ok(tag) => tag.fmt(f),
            Err(_) => write!(f, "{} of {}", self.dataset, self.span),
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Open => f.write_str("waits until it has ended"),
            Self::Stream(source) => write!(f, "waits while {source} is writing it"),
            Self::Publisher(source, due) => write!(f, "waits for {source}, until {due} at most"),
            Self::Days => f.write_str("waits for its days"),
            Self::LaterData => f.write_str("waits for data of its last day, or of a later one"),
            Self::BeforeCorpus => f.write_str("is not built, as it starts before the corpus"),
            Self::CrossesMonth => f.write_str("is not built, as it crosses the first of a month"),
            Self::InputsGone => {
                f.write_str("cannot be built, as the store lacks the packs it takes")
            }
        }
    }
}

impl serde::Serialize for Reason {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(serde::Serialize)]
        struct Coded<'a> {
            reason: &'a str,
            source: Option<&'a SourceId>,
            until: Option<Timestamp>,
        }
        let (reason, source, until) = match self {
            Self::Open => ("open", None, None),
            Self::Stream(source) => ("stream", Some(source), None),
            Self::Publisher(source, due) => ("publisher", Some(source), Some(*due)),
            Self::Days => ("days", None, None),
            Self::LaterData => ("later-data", None, None),
            Self::BeforeCorpus => ("before-corpus", None, None),
            Self::CrossesMonth => ("crosses-month", None, None),
            Self::InputsGone => ("inputs-gone", None, None),
        };
        Coded { reason, source, until }.serialize(serializer)
    }
}
