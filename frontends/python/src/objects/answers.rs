//! The answers of lookups and counts, and what they rest on.

use dpk::Timestamp;
use dpk::dump::Dump;
use dpk::feed::SuffixCount;
use dpk_reader::answer::{
    Answer, DatasetStatus, DayCount, Domain, DomainEvidence, FailedSource, FeedWindow, HostDetails,
    Meta, MissingPack, NameCount, NameSummary, Revision, SourceStatus, Status,
};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::rows::source_ids;
use super::{Object, ToPython, record};
use crate::warnings;

/// Implements [`ToPython`] for each type, with the class of the same name.
macro_rules! records {
    ($(|$it:ident| $class:ident $fields:tt)*) => {$(
        impl ToPython for $class {
            fn to_python<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
                let $it = self;
                record!(py, $class $fields)
            }
        }
    )*};
}

impl<T: ToPython> ToPython for Answer<T> {
    fn to_python<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        record!(py, Answer { data: self.data, meta: self.meta })
    }
}

/// Counts that Python gets as a dictionary, in the same order.
pub(crate) struct CountsByName(pub(crate) Vec<NameCount>);

impl ToPython for CountsByName {
    fn to_python<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        let counts = PyDict::new(py);
        for NameCount { under, count, .. } in &self.0 {
            counts.set_item(under.to_python(py)?, count)?;
        }
        Ok(counts.into_any())
    }
}

records! {
    |meta| Meta {
        as_of: meta.as_of,
        root: meta.root,
        roots: if meta.roots.is_empty() { vec![meta.root] } else { meta.roots.clone() },
        corpus_since: meta.corpus_since,
        confidence: meta.confidence,
        sources_used: meta.sources_used,
        sources_failed: meta.sources_failed,
        tiers_read: meta.tiers_read,
        packs_missing: meta.packs_missing,
        partial: meta.partial,
        next_cursor: meta.next_cursor,
        censored_until: meta.censored_until,
        input_normalised_to: meta.input_normalised_to,
        month: meta.month,
        window: meta.window,
        warnings: warnings::of(meta),
        caveats: meta.caveats(),
    }

    |window| FeedWindow {
        since: Some(window.span.start()).filter(|&time| time != Timestamp::MIN),
        until: Some(window.span.end()).filter(|&time| time != Timestamp::MAX),
        gaps: window.gaps,
        sources_ended: window.sources_ended,
        unbuilt_days: window.unbuilt_days,
        days_without_sites: window.days_without_sites,
        suspect_hidden: window.suspect_hidden,
    }

    |failed| FailedSource { source: failed.source, since: failed.since, status: failed.status }

    |missing| MissingPack { pack: missing.pack, error: missing.error.to_string() }

    |details| HostDetails {
        name: details.host.name,
        first_seen: details.host.seen.first,
        last_seen: details.host.seen.last,
        sources: source_ids(&details.host.seen),
        wild: details.host.wild,
        exact: details.host.exact,
        censored: details.host.censored,
        sightings: details.host.seen.sources,
        suffix: details.suffix,
        domain: details.domain,
        site: details.site,
    }

    |domain| Domain {
        name: domain.name,
        first_seen: domain.seen.first,
        last_seen: domain.seen.last,
        sources: source_ids(&domain.seen),
        sightings: domain.seen.sources,
        suffix: domain.suffix,
        site: domain.site,
        evidence: domain.evidence,
        registered: domain.registered,
        corroborated: domain.corroborated,
        names: domain.names,
    }

    |evidence| DomainEvidence {
        tier: evidence.tier,
        basis: evidence.basis,
        source: evidence.source,
        at: evidence.at,
        confidence: evidence.confidence,
    }

    |names| NameSummary { count: names.count, count_capped: names.count_capped, sample: names.sample }

    |count| DayCount { new: count.new, suspect: count.suspect }

    |count| SuffixCount { new: count.new, suspect: count.suspect, by_source: count.by_source }

    |status| Status {
        as_of: status.as_of,
        root: status.root,
        root_seq: status.root_seq,
        created: status.created,
        root_age_s: status.root_age_s,
        psl: status.psl,
        datasets: status.datasets,
        sources: status.sources,
    }

    |status| DatasetStatus {
        dataset: status.dataset,
        corpus_since: status.corpus_since,
        confidence: status.confidence,
        packs: status.packs,
        records: status.records,
        bytes: status.bytes,
    }

    |source| SourceStatus {
        id: source.id,
        status: source.status,
        through: source.through,
        lag_s: source.lag_s,
        datasets: source.datasets,
        precision: source.precision,
        gaps: source.gaps,
        retracted: source.retracted,
        quarantined: source.quarantined,
    }

    |revision| Revision {
        root: revision.root,
        root_seq: revision.root_seq,
        created: revision.created,
        as_of: revision.as_of,
        packs: revision.packs,
        added: revision.added,
        removed: revision.removed,
        withdrawn: revision.withdrawn,
    }

    |dump| Dump {
        kind: dump.kind,
        source: dump.source,
        date: dump.date,
        bytes: dump.bytes,
        sha256: dump.sha256,
        tag: dump.tag,
        manifest: dump.manifest,
    }
}
