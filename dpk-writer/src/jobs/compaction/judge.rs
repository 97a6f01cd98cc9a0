//! From the records that are new to the rows of a feed.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;

use dpk::feed::{self, MAX_CERTIFICATE_AGE};
use dpk::record::{FeedFlags, Record, Row, Verdict};
use dpk::source::Registry;
use dpk::store::Store;
use dpk::{Dataset, Precision, Result, Sha256, Span};
use dpk_reader::blocking::wait;

use super::work::Work;
use crate::machinery::segment::facts_of;
use crate::portable::plan::Node;

impl<'a, S: Store + Sync> Work<'a, S> {
    /// The judge of a planned pack of a feed, all of whose rows get `flags`.
    pub(super) fn judge(&self, node: &Node, flags: FeedFlags) -> Result<Judge<'a>> {
        let mut old_certificates = Vec::new();
        let mut old_registrations = BTreeSet::new();
        for input in
            node.inputs().iter().filter(|it| it.quarantined.is_empty() && self.has_stream(it))
        {
            let facts = self.facts(input)?;
            let old = facts.certificates().filter(|&(.., age)| age > MAX_CERTIFICATE_AGE);
            let mut keys = Vec::from_iter(old.map(|(key, ..)| fingerprint(key.as_bytes())));
            keys.sort_unstable();
            old_registrations.extend(facts.old_registrations().map(|key| key.as_bytes().into()));
            old_certificates.extend((!keys.is_empty()).then_some((input.span, keys)));
        }
        let registry = self.snapshot.registry();
        let dataset = node.dataset;
        let span = node.span;
        Ok(Judge {
            registry,
            dataset,
            span,
            flags,
            old_certificates,
            old_registrations,
            last: None,
        })
    }

    /// Whether `node` is of `domains` and has a source that could know of certificates.
    pub(super) fn has_stream(&self, node: &Node) -> bool {
        let mut sources =
            node.sources.iter().filter_map(|id| self.snapshot.registry().get(id.as_str()));
        node.dataset == Dataset::Domains && sources.any(|it| it.precision() == Precision::Second)
    }

    pub(super) fn facts(&self, node: &Node) -> Result<feed::Facts> {
        let entries = self.entries(node);
        let mut all = feed::Facts::default();
        for entry in &entries {
            all.merge(&wait(facts_of(self.store, entry))?, |_| true);
        }
        Ok(all)
    }
}

/// Makes rows of the records that are new in one hour or day.
pub(super) struct Judge<'a> {
    registry: &'a Registry,
    dataset: Dataset,
    span: Span,
    flags: FeedFlags,
    /// For each hour, the sorted [`fingerprint`]s of the keys that came in old certificates.
    old_certificates: Vec<(Span, Vec<u128>)>,
    old_registrations: BTreeSet<Vec<u8>>,
    /// The last record's body and flags, and a row with its verdict. Neighbours mostly have the same.
    last: Option<(Vec<u8>, FeedFlags, Option<Record>)>,
}

impl Judge<'_> {
    pub(super) fn pass(
        &mut self,
        row: Row<'_>,
        take: impl FnOnce(Row<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut flags = self.flags;
        flags.set(FeedFlags::OLD_CERTIFICATE, self.has_old_certificate(row));
        flags.set(FeedFlags::OLD_REGISTRATION, self.old_registrations.contains(row.key()));
        let (.., judged) = match &mut self.last {
            Some(last) if (&*last.0, last.1) == (row.body(), flags) => last,
            last => {
                let to_row = |it: Verdict| Record::feed(self.dataset, row.key(), row.flags(), it);
                let verdict = feed::judge(row, self.registry, self.span, flags)?;
                last.insert((row.body().into(), flags, verdict.map(to_row).transpose()?))
            }
        };
        judged
            .as_ref()
            .map_or(Ok(()), |judged| take(judged.row().with_key(row.key(), row.flags())?))
    }

    /// Only the hour in which a stream first saw the key counts, as it would have in the hourly feed.
    fn has_old_certificate(&self, row: Row<'_>) -> bool {
        if self.old_certificates.is_empty() {
            return false;
        }
        let by_second =
            |bit| self.registry.by_bit(bit).is_some_and(|it| it.precision() == Precision::Second);
        let first =
            row.sightings().filter(|seen| by_second(seen.source())).map(|seen| seen.first()).min();
        let Some(first) = first.and_then(|first| first.resolve(Precision::Second)) else {
            return false;
        };
        let mut hours = self.old_certificates.iter().filter(|(hour, _)| hour.covers(first.span()));
        hours.any(|(_, keys)| keys.binary_search(&fingerprint(row.key())).is_ok())
    }
}

/// A month's keys themselves would take gigabytes.
fn fingerprint(key: &[u8]) -> u128 {
    u128::from_le_bytes(Sha256::of(key).as_bytes().as_chunks().0[0])
}
