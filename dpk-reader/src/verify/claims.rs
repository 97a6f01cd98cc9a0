//! Comparing what a manifest says of its pack with the pack itself.

use alloc::vec::Vec;
use core::fmt::Display;

use dpk::manifest::Manifest;
use dpk::source::{Metric, Registry, Volume};
use dpk::{Precision, Result, Sha256};

use super::rows::Provenance;
use super::{Check, Report, Verdict, Verifier, ensure, is_verifiable};
use crate::pack::{Pack, PackSource};

fn check_claim<T: PartialEq + Display>(what: &str, claimed: Result<T>, found: T) -> Result<()> {
    let claimed = claimed?;
    ensure(claimed == found, format_args!("{what} is {found}, but the manifest says {claimed}"))
}

/// Runs the checks that need only the head of the index.
pub(super) fn check_head(
    manifest: Option<&Manifest>,
    pack: &Pack<impl PackSource>,
    report: &mut Report,
) {
    let head = pack.head();
    let dataset = head.dataset();
    if !is_verifiable(dataset) {
        let cause = format_args!("a pack of {dataset} cannot be verified by itself");
        report.note(Check::Dataset, ensure(false, cause));
    }
    report.note(Check::Length, pack.check_part_sizes());
    if let Some(manifest) = manifest {
        let bytes = head.part_sizes().fold(head.index_size(), u64::saturating_add);
        report.note(Check::Dataset, check_claim("the dataset", manifest.dataset(), dataset));
        report.note(Check::Length, check_claim("the size", manifest.bytes(), bytes));
    }
}

/// Works out from the manifest which sources and times the pack's records may have.
pub(super) fn provenance(
    manifest: &Manifest,
    registry: &Registry,
    report: &mut Report,
) -> Provenance {
    let ids = report.unless_failed(Check::Sources, manifest.sources()).unwrap_or_default();
    let span = report.unless_failed(Check::Precision, manifest.span());
    let needs_bit = !manifest.dataset().is_ok_and(dpk::Dataset::is_pairs);
    let mut sources = Vec::new();
    for id in &ids {
        let source =
            registry.get(id.as_str()).filter(|source| source.bit().is_some() || !needs_bit);
        match source {
            Some(source) => sources.push(source),
            None => {
                let cause = format_args!("{id} has no registered bit");
                report.note(Check::Sources, ensure(false, cause));
            }
        }
    }

    // Only the manifest of a single source states a precision.
    let expected = match sources.first() {
        Some(source) if ids.len() == 1 => source.precision().as_str(),
        _ => "absent",
    };
    let claimed = manifest.annotation("precision").unwrap_or("absent");
    report.unless_failed(Check::Precision, check_claim("the precision", Ok(claimed), expected));

    let bits: Vec<_> =
        sources.iter().filter_map(|source| Some((source.bit()?, source.precision()))).collect();
    Provenance::new(&bits, span.unwrap_or(dpk::Span::ALL))
}

/// Runs the checks that follow the blocks. `identity` is `None` if some block could not be read.
pub(super) fn check_content(
    verifier: &Verifier<'_>,
    manifest: &Manifest,
    pack: &Pack<impl PackSource>,
    identity: Option<Sha256>,
    report: &mut Report,
) {
    let records = pack.head().records();
    report.note(Check::Count, check_claim("the record count", manifest.count(), records));
    if let Some(identity) = identity {
        report.note(Check::Sha256, check_claim("the identity", manifest.identity(), identity));
    }
    if let Some(list) = verifier.suffix_list {
        report.note(Check::Psl, check_claim("the suffix list", manifest.psl(), list.sha256()));
    }
    if let Some((verdict, result)) = judge_volume(verifier, manifest, records) {
        report.volume = verdict;
        report.note(Check::Volume, result);
    }
}

/// Judges the size of a single source's pack against that source's band. Returns `None` if there is
/// nothing to judge it by.
fn judge_volume(
    verifier: &Verifier<'_>,
    manifest: &Manifest,
    records: u64,
) -> Option<(Verdict, Result<()>)> {
    let [id] = &manifest.sources().ok()?[..] else { return None };
    let source = verifier.registry?.get(id.as_str())?;
    let band = source.band()?;
    let volume = match band.metric() {
        Metric::Count => records,
        Metric::Bytes => manifest.layer("raw")?.blob().size(),
        _ => return None,
    };
    let verdict = match band.judge(volume, verifier.accepted_volumes?)? {
        Volume::Within => Verdict::Ok,
        _ if source.precision() == Precision::Day => Verdict::Quarantine,
        _ => Verdict::Hold,
    };
    let cause = format_args!("{volume} is outside the band of {id}: {band}");
    Some((verdict, ensure(verdict == Verdict::Ok, cause)))
}
