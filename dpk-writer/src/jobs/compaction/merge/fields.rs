//! A record as a flat list of fields, for the check of a merge.
//!
//! Every field is given a value such that a merge keeps the lowest. One rule then checks them all.

use dpk::record::{Confidence, FeedFlags, Row, SourceSet};

#[derive(Clone, Copy)]
enum FieldKind {
    FirstSeen,
    LastSeen,
    EvidenceTime,
    EvidenceConfidence,
    FeedFirstSeen,
    FeedConfidence,
    FeedSource,
    FeedBasis,
    FeedFlag,
}

impl FieldKind {
    /// The id of one field of this kind. `which` tells it from the others, as a source's bit does.
    #[inline]
    fn id(self, which: [u8; 3]) -> u32 {
        u32::from_be_bytes([self as u8, which[0], which[1], which[2]])
    }
}

/// Calls `visit` with the id and the value of each field of `row`.
#[inline]
pub(super) fn for_each_field(row: Row<'_>, mut visit: impl FnMut(u32, u64)) {
    for sighting in row.sightings() {
        let which = [sighting.source().get(), 0, 0];
        visit(FieldKind::FirstSeen.id(which), sighting.first().get());
        // A merge keeps the latest of these times, so the value is inverted.
        visit(FieldKind::LastSeen.id(which), !sighting.last().get());
    }
    for evidence in row.evidence() {
        let which = [evidence.source().get(), evidence.tier(), evidence.basis_id()];
        visit(FieldKind::EvidenceTime.id(which), evidence.at().get());
        visit(FieldKind::EvidenceConfidence.id(which), rank_of(evidence.confidence()));
    }
    if let Some(verdict) = row.verdict() {
        visit(FieldKind::FeedFirstSeen.id([0; 3]), verdict.first_seen().get());
        visit(FieldKind::FeedConfidence.id([0; 3]), rank_of(verdict.confidence()));
        for_each_bit(FieldKind::FeedSource, verdict.sources().mask(), &mut visit);
        for_each_bit(FieldKind::FeedBasis, verdict.basis_bits(), &mut visit);
        // A merged row is provisional only if all its inputs are, so that flag is inverted.
        let flags = verdict.flags() ^ FeedFlags::PROVISIONAL;
        for_each_bit(FieldKind::FeedFlag, flags.bits().into(), &mut visit);
    }
}

/// A merge keeps every bit that some input has, so each set bit is a field of its own.
#[inline]
fn for_each_bit(kind: FieldKind, mask: u64, visit: &mut impl FnMut(u32, u64)) {
    for bit in SourceSet::from_mask(mask).iter() {
        visit(kind.id([bit.get(), 0, 0]), 0);
    }
}

/// Level 1 is the best. Level 0 means that there is none, and wraps around to be the worst.
#[inline]
fn rank_of(confidence: Confidence) -> u64 {
    confidence.get().wrapping_sub(1).into()
}
