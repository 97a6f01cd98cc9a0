//! What a run of an adapter hands to the writer that makes it live.

use alloc::collections::BTreeSet;
use alloc::string::String;
use alloc::vec::Vec;

use dpk::source::{DayVolume, SourceId};
use dpk::{Day, Sha256};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::machinery::segment::Segment;
use crate::machinery::state::OwedSegment;

/// One adapter's run: the cursor that it read, the one that it reached, and the segments that it stored.
/// As JSON, it goes from one machine to another that runs the same version.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Proposal {
    pub(super) report: Report,
    pub(super) cursor_name: String,
    /// The cursor that the run began with.
    pub(super) before: Value,
    /// The cursor that the run reached.
    pub(super) after: Value,
    /// The memo that the run has left beside its cursor, if it has.
    pub(super) memo: Option<Value>,
    /// Whether the run went on from its cursor, and was no backfill.
    pub(super) is_live: bool,
    /// The one day that the operator has asked for by name, which ends a retraction of it.
    pub(super) named_day: Option<Day>,
    pub(super) segments: Vec<OwedSegment>,
    pub(super) volumes: Vec<DayVolume>,
    /// The suffix list that the next root is to pin, if the run has stored one.
    pub(super) psl: Option<Sha256>,
    /// The table of coverage that the next root is to have, if the run has made one.
    pub(super) coverage: Option<String>,
}

/// How one source fared in a fetch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// The source that the report is about.
    pub source: SourceId,
    /// How many segments were stored or, after an advance, made live.
    pub segments: u64,
    /// How many records those segments hold.
    pub records: u64,
    /// Messages about what else was done.
    pub notes: Vec<String>,
    /// Messages about what an operator should look into.
    pub warnings: Vec<String>,
    /// Those of the warnings that tell of data that the corpus lacks, and that no later run brings.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub losses: Vec<String>,
    /// Messages about what went wrong. The source's cursor is not past any of it.
    pub failures: Vec<String>,
}

impl Report {
    pub(super) fn new(source: SourceId) -> Self {
        Self {
            source,
            segments: 0,
            records: 0,
            notes: Vec::new(),
            warnings: Vec::new(),
            losses: Vec::new(),
            failures: Vec::new(),
        }
    }

    pub(super) fn count(&mut self, segment: &Segment) {
        self.segments += 1;
        self.records += segment.entry.count();
    }

    pub(super) fn copy_messages_of(&mut self, other: &Self) {
        self.notes.extend_from_slice(&other.notes);
        self.warnings.extend_from_slice(&other.warnings);
        self.losses.extend_from_slice(&other.losses);
        self.failures.extend_from_slice(&other.failures);
    }
}

impl Proposal {
    pub(super) fn new(source: SourceId, cursor_name: String, cursor: Value) -> Self {
        Self {
            report: Report::new(source),
            cursor_name,
            before: cursor.clone(),
            after: cursor,
            memo: None,
            is_live: false,
            named_day: None,
            segments: Vec::new(),
            volumes: Vec::new(),
            psl: None,
            coverage: None,
        }
    }

    /// Says how the adapter fared.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// The name under which the state keeps the cursor's memo.
    pub(super) fn memo_name(&self) -> String {
        alloc::format!("{}-memo", self.cursor_name)
    }

    /// Applies this run's changes to the cursor `live`. It returns `None` if another run has changed one of
    /// the same fields in another way.
    pub(super) fn rebased(&self, live: &Value) -> Option<Value> {
        merge_three_ways(&self.before, &self.after, live)
    }
}

/// Merges two values that both began as `base`, field by field where they are objects.
fn merge_three_ways(base: &Value, ours: &Value, theirs: &Value) -> Option<Value> {
    if ours == base || ours == theirs {
        return Some(theirs.clone());
    }
    if theirs == base {
        return Some(ours.clone());
    }
    let keys: BTreeSet<&String> =
        ours.as_object()?.keys().chain(theirs.as_object()?.keys()).collect();
    let mut merged = Map::new();
    for key in keys {
        let value = merge_three_ways(&base[key], &ours[key], &theirs[key])?;
        let is_in_both = ours.get(key).is_some() && theirs.get(key).is_some();
        if is_in_both || !value.is_null() {
            merged.insert(key.clone(), value);
        }
    }
    Some(merged.into())
}
