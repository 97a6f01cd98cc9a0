//! Merging any number of rows of one key, reading each once.

use alloc::vec::Vec;

use super::{Evidence, Row, SourceSet, Verdict, body};
use crate::{Dataset, varint};

/// Any sighting widens these times.
const UNSEEN: (u64, u64) = (u64::MAX, 0);

/// The fields of the rows so far.
pub(super) struct Merger {
    sources: SourceSet,
    /// By source, the first and the last sighting.
    times: [(u64, u64); 64],
    evidence: Vec<Evidence>,
    verdict: Option<Verdict>,
}

impl Merger {
    pub(super) fn new() -> Self {
        let (sources, evidence, verdict) = Default::default();
        Self { sources, times: [UNSEEN; 64], evidence, verdict }
    }

    #[inline(always)]
    pub(super) fn add(&mut self, row: Row<'_>) {
        for seen in row.sightings() {
            let (first, last) = &mut self.times[usize::from(seen.source.get())];
            (*first, *last) = (seen.first.0.min(*first), seen.last.0.max(*last));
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
            let (first, last) =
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
