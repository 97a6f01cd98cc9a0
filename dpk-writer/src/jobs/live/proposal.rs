//! What a lane hands to the one writer.

use alloc::collections::BTreeSet;
use alloc::string::String;
use alloc::vec::Vec;

use dpk::Sha256;
use dpk::source::{DayVolume, SourceId};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::state::Owed;
use crate::jobs::ingest::Segment;

/// One adapter's run: the cursor that it read, the one that it reached, and the segments that it stored.
/// As JSON, it goes from one machine to another that runs the same version.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Proposal {
    pub(super) report: Report,
    pub(super) cursor_name: String,
    pub(super) before: Value,
    pub(super) after: Value,
    pub(super) segments: Vec<Owed>,
    pub(super) volumes: Vec<DayVolume>,
    pub(super) psl: Option<Sha256>,
    pub(super) coverage: Option<String>,
}

/// How one source fared.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// The source.
    pub source: SourceId,
    /// How many segments were stored or, after an advance, made live.
    pub segments: u64,
    /// Their records.
    pub records: u64,
    /// What else was done.
    pub notes: Vec<String>,
    /// What an operator should know.
    pub warnings: Vec<String>,
    /// What went wrong. The source's cursor is not past any of it.
    pub failures: Vec<String>,
}

impl Report {
    pub(super) fn new(source: SourceId) -> Self {
        let (segments, records, notes, warnings, failures) = Default::default();
        Self { source, segments, records, notes, warnings, failures }
    }

    pub(super) fn count(&mut self, segment: &Segment) {
        self.segments += 1;
        self.records += segment.entry.count();
    }
}

impl Proposal {
    pub(super) fn new(source: SourceId, cursor_name: String, cursor: Value) -> Self {
        let (segments, volumes, psl, coverage) = Default::default();
        let report = Report::new(source);
        let before = cursor.clone();
        let after = cursor;
        Self { report, cursor_name, before, after, segments, volumes, psl, coverage }
    }

    /// How the adapter fared.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// The cursor `live` with this run's changes, unless another has changed the same fields otherwise.
    pub(super) fn rebased(&self, live: &Value) -> Option<Value> {
        rebased(&self.before, &self.after, live)
    }
}

fn rebased(before: &Value, after: &Value, live: &Value) -> Option<Value> {
    if before == after || live == after {
        return Some(live.clone());
    } else if live == before {
        return Some(after.clone());
    }
    let keys = after.as_object()?.keys().chain(live.as_object()?.keys());
    let field = |key: &String| Some((key.clone(), rebased(&before[key], &after[key], &live[key])?));
    let mut fields: Map<_, _> =
        BTreeSet::from_iter(keys).into_iter().map(field).collect::<Option<_>>()?;
    fields.retain(|_, value| !value.is_null());
    Some(fields.into())
}
