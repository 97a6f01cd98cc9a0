//! The checks on one block and its rows. They need no I/O, and so can run on any thread.

use alloc::borrow::ToOwned;
use alloc::vec::Vec;
use core::convert::Infallible;
use core::ops::{ControlFlow, Range};

use dpk::pack::{Block, BlockCursor, BlockEntry, Head, Page};
use dpk::record::{Basis, Record, Row, SourceBit, SourceSet};
use dpk::{
    Bytes, Error, ErrorKind, Hasher, Normalizer, PackFault, Precision, Quoted, Result, Span, Tick,
};

use super::report::MAX_FAILURES;
use super::{Check, ensure};

/// What rows are held to, beyond the format.
pub(super) struct RowRules<'a> {
    pub(super) names: Option<Normalizer<'a>>,
    pub(super) provenance: Option<Provenance>,
    /// Whether there is another copy of the rows to compare with.
    pub(super) sum_rows: bool,
}

/// The sources that a pack may use, and the ticks that each may give.
pub(super) struct Provenance {
    sources: SourceSet,
    by_day: SourceSet,
    days: Range<i64>,
    seconds: Range<i64>,
}

/// One block, with what leads a search to it.
pub(super) struct Job<'a> {
    pub(super) head: &'a Head,
    pub(super) page: (u32, &'a Page),
    pub(super) entry: &'a BlockEntry,
    pub(super) compressed: Bytes,
    /// The records to search for again, by their number in the pack.
    pub(super) samples: &'a [u64],
}

#[derive(Default)]
pub(super) struct Findings {
    /// Absent if the block could not be opened.
    pub(super) raw: Option<Bytes>,
    pub(super) failures: Vec<(Check, Error)>,
    /// A digest of the rows that does not depend on their order.
    pub(super) row_sum: u128,
}

impl Findings {
    #[cold]
    fn fail(&mut self, check: Check, error: Error) {
        if self.failures.iter().filter(|&&(failed, _)| failed == check).count() < MAX_FAILURES {
            self.failures.push((check, error));
        }
    }
}

impl RowRules<'_> {
    pub(super) fn check_block(&self, job: &Job<'_>) -> Findings {
        let mut findings = Findings::default();
        let first = match job.entry.open(&job.compressed) {
            Ok(cursor) => cursor,
            Err(error) => {
                let order = if job.entry.number() == 0 { Check::Bounds } else { Check::Order };
                findings.fail(check_of(&error, order), error);
                return findings;
            }
        };
        findings.raw = Some(first.raw().clone());
        let sampled = self.check_rows(job, first.clone(), &mut findings);
        if findings.failures.is_empty()
            && !sampled.is_empty()
            && let Err(error) = refind(job, first, &sampled)
        {
            findings.fail(Check::Refind, error);
        }
        findings
    }

    fn check_rows(
        &self,
        job: &Job<'_>,
        mut cursor: BlockCursor,
        findings: &mut Findings,
    ) -> Vec<Record> {
        let start = u64::from(job.entry.number()) * u64::from(job.head.format().block_records());
        let mut samples = &job.samples[job.samples.partition_point(|&sample| sample < start)..];
        let mut sampled = Vec::new();
        let mut checked_body = Vec::new();
        let mut rows = 0;
        let walked = cursor.walk(|row| {
            if samples.first() == Some(&(start + rows)) {
                sampled.push(row.to_record());
                samples = &samples[1..];
            }
            if let Some(Err(refusal)) = self.names.as_ref().map(|names| names.check_row(row)) {
                let message = format_args!("key {}: {}", Quoted(row.key()), refusal.explanation());
                findings.fail(Check::Name, Error::new(ErrorKind::Corrupt, message));
            }
            if !row.body().iter().eq(&checked_body) {
                self.check_fields(row, findings);
                row.body().clone_into(&mut checked_body);
            }
            if self.sum_rows {
                findings.row_sum = findings.row_sum.wrapping_add(hash_of(row));
            }
            rows += 1;
            ControlFlow::<Infallible>::Continue(())
        });
        if let Err(error) = walked {
            let at_pack_end =
                job.entry.next_key().is_none() && rows == u64::from(job.entry.records());
            let order = match (cursor.met_repeated_key(), at_pack_end) {
                (true, _) => Check::Unique,
                (false, true) => Check::Bounds,
                (false, false) => Check::Order,
            };
            findings.fail(check_of(&error, order), error);
        }
        sampled
    }

    fn check_fields(&self, row: Row<'_>, findings: &mut Findings) {
        if let Err(error) = row.check_writable() {
            findings.fail(Check::Record, error);
        }
        let Some(provenance) = &self.provenance else { return };
        let results = [
            (Check::Sources, provenance.check_sources(row)),
            (Check::Precision, provenance.check_times(row)),
        ];
        for (check, result) in results {
            if let Err(error) = result {
                findings.fail(check, error.context(format_args!("key {}", Quoted(row.key()))));
            }
        }
    }
}

impl Provenance {
    pub(super) fn new(sources: &[(SourceBit, Precision)], span: Span) -> Self {
        let by_day = sources.iter().filter(|&&(_, precision)| precision == Precision::Day);
        Self {
            sources: sources.iter().map(|&(bit, _)| bit).collect(),
            by_day: by_day.map(|&(bit, _)| bit).collect(),
            days: span.start().day().number()..span.end().saturating_add(-1).day().number() + 1,
            seconds: span.start().seconds()..span.end().seconds(),
        }
    }

    fn check_sources(&self, row: Row<'_>) -> Result<()> {
        let mut used = row.sources().iter().chain(row.evidence().map(|evidence| evidence.source()));
        used.try_for_each(|bit| {
            ensure(
                self.sources.contains(bit),
                format_args!("bit {bit} is no source of the manifest"),
            )
        })
    }

    fn check_times(&self, row: Row<'_>) -> Result<()> {
        let sightings = row
            .sightings()
            .flat_map(|seen| [seen.first(), seen.last()].map(|at| (seen.source(), at)));
        // A registry's date is when it registered the domain, not when it was asked.
        let evidence = row.evidence().filter(|evidence| evidence.basis() != Some(Basis::Rdap));
        for (source, at) in
            sightings.chain(evidence.map(|evidence| (evidence.source(), evidence.at())))
        {
            if self.sources.contains(source) {
                self.check_time(at, self.by_day.contains(source))?;
            }
        }
        row.verdict().map_or(Ok(()), |verdict| self.check_time(verdict.first_seen(), false))
    }

    fn check_time(&self, at: Tick, by_day: bool) -> Result<()> {
        let (unit, allowed) = if by_day { ("day", &self.days) } else { ("second", &self.seconds) };
        let at = at.get() as i64;
        ensure(allowed.contains(&at), format_args!("{unit} {at} is outside the span, {allowed:?}"))
    }
}

/// Follows each record's key down from the head, as a lookup does, without fetching again.
fn refind(job: &Job<'_>, first: BlockCursor, sampled: &[Record]) -> Result<()> {
    let block = Block::new(first)?;
    let (page_number, page) = job.page;
    sampled.iter().map(Record::row).try_for_each(|row| {
        let found = job.head.page_for(row.key()) == Some(page_number)
            && page.entry_for(row.key()).map(BlockEntry::number) == Some(job.entry.number())
            && block.seek(row.key())?.row() == Some(row);
        ensure(found, format_args!("a search misses {}", Quoted(row.key())))
    })
}

fn check_of(error: &Error, order: Check) -> Check {
    match error.kind() {
        ErrorKind::Pack(PackFault::Inflate) => Check::Inflate,
        ErrorKind::Pack(PackFault::Crc) => Check::Crc,
        ErrorKind::Pack(PackFault::Count) => Check::Count,
        ErrorKind::Pack(PackFault::Order) => order,
        _ => Check::Record,
    }
}

/// The same for a feed's row and for that row in the time copy.
fn hash_of(row: Row<'_>) -> u128 {
    let mut hasher = Hasher::default();
    if let Some(verdict) = row.verdict() {
        for field in [verdict.first_seen().get(), verdict.sources().mask(), verdict.basis_bits()] {
            hasher.update(&field.to_le_bytes());
        }
        hasher.update(&[verdict.confidence().get(), verdict.flags().bits(), row.flags().bits()]);
    }
    hasher.update(row.name_key());
    let hash = hasher.finish().digest().sha256();
    u128::from_le_bytes(hash.as_bytes().as_chunks().0[0])
}
