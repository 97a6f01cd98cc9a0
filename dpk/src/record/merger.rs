//! Merging any number of rows of one key, reading each once.

use alloc::vec::Vec;

use super::{Evidence, Row, SourceSet, Verdict, body};
use crate::{Dataset, varint};

/// The first and the last sighting by one source.
#[derive(Clone, Copy)]
struct Times {
    first: u64,
    last: u64,
}

/// The times of a source that has seen nothing. Any sighting replaces both.
const UNSEEN: Times = Times { first: u64::MAX, last: 0 };

/// The merged fields of the rows that have been added for the current key.
pub(super) struct Merger {
    sources: SourceSet,
    /// The times of each source, by its bit.
    times: [Times; 64],
    evidence: Vec<Evidence>,
    verdict: Option<Verdict>,
}

impl Merger {
    pub(super) fn new() -> Self {
        Self {
            sources: SourceSet::default(),
            times: [UNSEEN; 64],
            evidence: Vec::new(),
            verdict: None,
        }
    }

    #[inline(always)]
    pub(super) fn add(&mut self, row: Row<'_>) {
        for seen in row.sightings() {
            let times = &mut self.times[usize::from(seen.source.get())];
            times.first = times.first.min(seen.first.0);
            times.last = times.last.max(seen.last.0);
            self.sources = self.sources.union(seen.source.into());
        }
        match row.dataset {
            Dataset::Names => {}
            Dataset::Domains => self.evidence.extend(row.evidence()),
            _ => {
                self.verdict = self.verdict.into_iter().chain(row.verdict()).reduce(Verdict::merge);
            }
        }
    }

    /// Writes the merged body, and is then ready for another key.
    #[inline(always)]
    pub(super) fn finish(&mut self, dataset: Dataset, out: &mut Vec<u8>) {
        let sources = core::mem::take(&mut self.sources);
        if !sources.is_empty() {
            varint::put(out, sources.mask());
        }
        for source in sources.iter() {
            let Times { first, last } =
                core::mem::replace(&mut self.times[usize::from(source.get())], UNSEEN);
            varint::put(out, first);
            varint::put(out, last - first);
        }
        if dataset == Dataset::Domains {
            body::put_evidence(out, self.evidence.drain(..));
        }
        if let Some(verdict) = self.verdict.take() {
            body::put_verdict(out, dataset, verdict);
        }
    }
}
