//! Judging whether a record is new, and how well that is backed.

use crate::record::{Basis, Confidence, FeedFlags, Row, SourceBit, Verdict};
use crate::source::{Kind, Registry, Source};
use crate::{Error, ErrorKind, Moment, Precision, Quoted, Result, Span, Tick};

/// How close the first sightings by two families of sources must be to corroborate each other.
const CORROBORATION_SECONDS: i64 = 48 * 3600;

spelled_enum! {
    /// How well a row of a feed is backed by evidence. The best class sorts first.
    #[non_exhaustive]
    pub enum Class: "a class" {
        /// A registry says that it was registered, or a third party does at level 5 or better.
        RegisteredConfirmed = "registered-confirmed",
        /// Sources of two families saw it.
        Corroborated = "corroborated",
        /// The row is neither confirmed nor corroborated.
        Single = "single",
    }
}

impl Verdict {
    /// Returns whether a registry backs the verdict, or a third party that matched the domain to a
    /// registry with a confidence of `level` or better.
    pub fn is_registered_at(&self, level: Confidence) -> bool {
        let is_sure_enough = (1..=level.get()).contains(&self.confidence().get());
        self.has_basis(Basis::Zone)
            || self.has_basis(Basis::Rdap)
            || (self.has_basis(Basis::NrdCtRdap) && is_sure_enough)
    }

    /// Returns how well the verdict is backed. Being suspect does not change that.
    pub fn class(&self) -> Class {
        if Confidence::new(5).is_some_and(|level| self.is_registered_at(level)) {
            Class::RegisteredConfirmed
        } else if self.flags().contains(FeedFlags::CORROBORATED) {
            Class::Corroborated
        } else {
            Class::Single
        }
    }
}

/// Judges a record of `names` or `domains`. Returns its verdict if it is new in `span`, and `None`
/// if some source saw it earlier.
///
/// `flags` are those that the record itself cannot show, such as a reason for suspicion.
///
/// ```
/// use dpk::record::{Basis, FeedFlags, KeyFlags, Record, Sighting};
/// use dpk::{Day, Moment, source::Registry};
///
/// let mut registry = Registry::default();
/// let day: Day = "2026-10-27".parse()?;
/// let bit = registry.register(&"thc-ct".parse()?)?.bit().unwrap();
/// let seen = Sighting::new(bit, Moment::Day(day).tick().unwrap());
/// let record = Record::name("com.example", KeyFlags::EXACT, [seen])?;
///
/// let verdict = dpk::feed::judge(record.row(), &registry, day.span(), FeedFlags::empty())?;
/// assert!(verdict.unwrap().has_basis(Basis::CtFirst));
/// # Ok::<(), dpk::Error>(())
/// ```
///
/// # Errors
///
/// [`Corrupt`](ErrorKind::Corrupt) for an unknown source or basis, or a first sighting after `span`.
pub fn judge(
    row: Row<'_>,
    registry: &Registry,
    span: Span,
    mut flags: FeedFlags,
) -> Result<Option<Verdict>> {
    let mut earliest = span.end();
    for seen in row.sightings() {
        let first = moment(seen.source(), seen.first(), row, registry)?;
        earliest = earliest.min(first.span().start());
    }
    if earliest < span.start() {
        return Ok(None);
    }
    let first_seen = Moment::Second(earliest).tick().filter(|_| span.contains(earliest));
    let first_seen = first_seen.ok_or_else(|| corrupt(row, format_args!("is not of {span}")))?;

    let mut verdict = Verdict::new(first_seen, row.sources());
    for evidence in row.evidence() {
        let basis = evidence.basis().ok_or_else(|| corrupt(row, "has an unknown basis"))?;
        let at = moment(evidence.source(), evidence.at(), row, registry)?;
        // A registration date backs the verdict only if it lies in the span.
        if basis != Basis::Rdap || at.span().overlaps(span) {
            verdict = verdict.with_basis(basis);
        }
        if basis == Basis::NrdCtRdap {
            verdict = verdict.with_confidence(verdict.confidence().stronger(evidence.confidence()));
        }
    }
    let mut sources = row.sources().iter().filter_map(|bit| registry.by_bit(bit));
    if sources.any(|source| source.kind() == Some(Kind::CtName)) {
        verdict = verdict.with_basis(Basis::CtFirst);
    }
    let has_reason = flags.intersects(FeedFlags::OLD_CERTIFICATE | FeedFlags::OLD_REGISTRATION);
    flags.set(FeedFlags::SUSPECT, has_reason);
    flags.set(FeedFlags::CORROBORATED, is_corroborated(row, registry));
    Ok(Some(verdict.with_flags(flags)))
}

/// Returns whether sources of two families first saw a record within 48 hours, taking each day as a
/// whole.
pub fn is_corroborated(row: Row<'_>, registry: &Registry) -> bool {
    let firsts = row.sightings().filter_map(|seen| {
        let source = registry.by_bit(seen.source())?;
        Some((source.family()?, seen.first().resolve(source.precision())?.span()))
    });
    for (family, a) in firsts.clone() {
        for (other_family, b) in firsts.clone() {
            let first_second = a.start().min(b.start()).seconds();
            let last_second = a.end().max(b.end()).seconds() - 1;
            if family != other_family && last_second - first_second <= CORROBORATION_SECONDS {
                return true;
            }
        }
    }
    false
}

/// Returns when a row of a feed was first seen. The row stores a second, which stands for the whole
/// day if it is midnight and one of the row's sources dates by the day.
///
/// # Errors
///
/// [`Corrupt`](ErrorKind::Corrupt) for a row of no feed, an unknown source, or a time of day that
/// none of its sources could give.
pub fn first_seen(row: Row<'_>, registry: &Registry) -> Result<Moment> {
    let mut by_day = false;
    let mut by_second = false;
    for bit in row.sources().iter() {
        match source(bit, row, registry)?.precision() {
            Precision::Day => by_day = true,
            Precision::Second => by_second = true,
        }
    }
    match row.verdict().and_then(|verdict| verdict.first_seen().resolve(Precision::Second)) {
        Some(time) if by_day && time.span().start() == time.day().start() => Ok(time.day().into()),
        Some(time) if by_second => Ok(time),
        _ => Err(corrupt(row, "has a time that none of its sources could give")),
    }
}

fn source<'a>(bit: SourceBit, row: Row<'_>, registry: &'a Registry) -> Result<&'a Source> {
    (registry.by_bit(bit))
        .ok_or_else(|| corrupt(row, format_args!("has the unregistered source bit {bit}")))
}

fn moment(bit: SourceBit, tick: Tick, row: Row<'_>, registry: &Registry) -> Result<Moment> {
    (tick.resolve(source(bit, row, registry)?.precision()))
        .ok_or_else(|| corrupt(row, "has a time after the year 9999"))
}

#[cold]
fn corrupt(row: Row<'_>, cause: impl core::fmt::Display) -> Error {
    Error::new(ErrorKind::Corrupt, format_args!("the record {} {cause}", Quoted(row.name_key())))
}
