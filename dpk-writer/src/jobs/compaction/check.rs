//! A second opinion on a merge. It shares no code with the merge: it compares decoded fields where the
//! merge writes bytes, and takes none of the merge's word for what belongs together.

use alloc::vec::Vec;
use core::fmt::Display;
use core::hash::BuildHasher;
use core::ops::Range;

use dpk::record::{FeedFlags, KeyFlags, Row, RowList};
use dpk::{Error, ErrorKind, KeyRange, Quoted, Result};
use dpk_reader::blocking::wait;
use dpk_reader::pack::Pack;
use dpk_reader::{Cache, Options};
use foldhash::fast::FixedState;

use super::cuts::cut;
use super::threads;
use crate::WrittenPack;

/// What the output claims, and how much of it the inputs have borne out. It is kept for its memory.
#[derive(Default)]
pub(super) struct Check {
    claims: Vec<Claim>,
    fields: Vec<Field>,
}

/// Of one output row.
struct Claim {
    fields: Range<u32>,
    /// Those of the input rows so far.
    flags: KeyFlags,
}

struct Field {
    id: u32,
    value: u64,
    /// Whether an input had this very value.
    is_met: bool,
}

impl Check {
    /// Checks that `output` has each key of `inputs`, with all that they say of it, and nothing else.
    /// Gives its checksum. The `trails` only say where to look: at which output row, for each input row.
    ///
    /// Each field of a merged record is the least of its inputs'. So no input may beat it in any field,
    /// and for each field some input must equal it.
    pub(super) fn against_inputs(
        &mut self,
        output: &RowList,
        inputs: &[RowList],
        trails: &[Vec<u32>],
    ) -> Result<Checksum> {
        self.claims.clear();
        self.fields.clear();
        for merged in output.iter() {
            let start = self.fields.len() as u32;
            fields(merged, |id, value| self.fields.push(Field { id, value, is_met: false }));
            let fields = start..self.fields.len() as u32;
            self.claims.push(Claim { fields, flags: KeyFlags::empty() });
        }
        for (number, input) in inputs.iter().enumerate() {
            self.meet(output, input, trails.get(number).map_or(&[], |trail| trail))?;
        }
        let mut sum = Checksum::default();
        for (merged, claim) in output.iter().zip(&self.claims) {
            let is_met = self.fields[claim.fields()].iter().all(|field| field.is_met);
            if !is_met || claim.flags != merged.flags() {
                return Err(wrong(merged));
            }
            sum.add(merged);
        }
        Ok(sum)
    }

    /// Holds each row of `input` against the output row of its key.
    fn meet(&mut self, output: &RowList, input: &RowList, trail: &[u32]) -> Result<()> {
        let mut trail = trail.iter().map(|&number| number as usize);
        // Neighbours mostly have the same fields.
        let mut body = &[][..];
        let mut theirs = Vec::new();
        for row in input.iter() {
            let has_key =
                |&number: &usize| output.get(number).is_some_and(|it| it.key() == row.key());
            let claim =
                &mut self.claims[trail.next().filter(has_key).ok_or_else(|| lacking(row))?];
            if !row.body().iter().eq(body) {
                body = row.body();
                theirs.clear();
                fields(row, |id, value| theirs.push((id, value)));
            }
            let own = &mut self.fields[claim.fields()];
            for &(id, value) in &theirs {
                let field = own.iter_mut().find(|field| field.id == id && field.value <= value);
                let field = field.ok_or_else(|| wrong(row))?;
                field.is_met |= field.value == value;
            }
            claim.flags |= row.flags();
        }
        Ok(())
    }
}

impl Claim {
    fn fields(&self) -> Range<usize> {
        self.fields.start as usize..self.fields.end as usize
    }
}

/// Checks that `pack` holds the rows that were `checked`.
pub(super) fn as_written(pack: &WrittenPack, checked: Checksum, threads: usize) -> Result<()> {
    let options = Options::new().cache(Cache::new(0)).read_ahead_bytes(1 << 20);
    let pack = [wait(Pack::open(pack.to_source(), options))?];
    let sums = threads::each(cut(&pack, &KeyRange::all(), |_| threads as u64)?, |range| {
        let mut sum = Checksum::default();
        let add = |row: Row<'_>| {
            sum.add(row);
            Ok(())
        };
        wait(pack[0].scan(range).try_for_each(add)).map(|()| sum)
    })?;
    let mut written = Checksum::default();
    sums.into_iter().for_each(|sum| written.join(sum));
    if written == checked { Ok(()) } else { Err(fault("the pack has other rows than were merged")) }
}

#[cold]
fn wrong(row: Row<'_>) -> Error {
    fault(format_args!("it has not what its inputs have for the key {}", Quoted(row.key())))
}

#[cold]
fn lacking(row: Row<'_>) -> Error {
    fault(format_args!("it lacks the key {}", Quoted(row.key())))
}

fn fault(cause: impl Display) -> Error {
    Error::new(ErrorKind::Corrupt, cause).context("the merge failed its check")
}

/// A sum of the hashes of some rows, which guards against mistakes and not against forgery.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Checksum(u64);

impl Checksum {
    #[inline]
    fn add(&mut self, row: Row<'_>) {
        self.join(Self(FixedState::default().hash_one(row)));
    }

    pub(super) fn join(&mut self, other: Self) {
        self.0 = self.0.wrapping_add(other.0);
    }
}

/// Gives each field of `row` an id, and a value of which the least wins.
#[inline]
fn fields(row: Row<'_>, mut visit: impl FnMut(u32, u64)) {
    let mut visit = |kind: u8, [a, b, c]: [u8; 3], value| {
        visit(u32::from_be_bytes([kind, a, b, c]), value);
    };
    let level = |confidence: dpk::record::Confidence| confidence.get().wrapping_sub(1).into();
    for seen in row.sightings() {
        visit(0, [seen.source().get(), 0, 0], seen.first().get());
        visit(1, [seen.source().get(), 0, 0], !seen.last().get());
    }
    for evidence in row.evidence() {
        let id = [evidence.source().get(), evidence.tier(), evidence.basis_id()];
        visit(2, id, evidence.at().get());
        visit(3, id, level(evidence.confidence()));
    }
    if let Some(verdict) = row.verdict() {
        visit(4, [0; 3], verdict.first_seen().get());
        visit(5, [0; 3], level(verdict.confidence()));
        // A row is exact if any input is.
        let flags = (verdict.flags() ^ FeedFlags::PROVISIONAL).bits().into();
        for (kind, mask) in [(6, verdict.sources().mask()), (7, verdict.basis_bits()), (8, flags)] {
            let bits = dpk::record::SourceSet::from_mask(mask).iter();
            bits.for_each(|bit| visit(kind, [bit.get(), 0, 0], 0));
        }
    }
}

#[cfg(test)]
mod tests {
    use dpk::record::{Basis, Confidence, Evidence, Record, Sighting, SourceBit, Verdict};
    use dpk::{Dataset, Tick};

    use super::*;
    use crate::{PackOptions, PackWriter};

    fn domain(key: &str, sightings: &[(u8, u64)], level: u8) -> Record {
        let bit = |number| SourceBit::new(number).unwrap();
        let seen = sightings.iter().map(|&(it, at)| Sighting::new(bit(it), Tick::new(at).unwrap()));
        let claim =
            Evidence::new(Basis::NrdList, bit(1), Tick::default(), Confidence::new(level).unwrap());
        Record::domain(key, KeyFlags::empty(), seen, [claim]).unwrap()
    }

    /// With the trails that a merge would leave.
    fn check(inputs: &[&[Record]], output: &[Record]) -> Result<()> {
        let place = |record: &Record| {
            output.iter().position(|it| it.row().key() == record.row().key()).map(|at| at as u32)
        };
        let trails = Vec::from_iter(inputs.iter().map(|it| it.iter().filter_map(place).collect()));
        let inputs = Vec::from_iter(inputs.iter().map(|records| list(records)));
        Check::default().against_inputs(&list(output), &inputs, &trails).map(drop)
    }

    fn list(records: &[Record]) -> RowList {
        let mut rows = RowList::default();
        records.iter().for_each(|record| rows.push(record.row()));
        rows
    }

    #[test]
    fn a_false_trail_and_a_pack_of_other_rows_are_found() {
        let [a, b] = ["com.a", "com.b"].map(|key| [domain(key, &[(1, 5)], 0)]);
        let against = |inputs: &[RowList], trails: &[Vec<u32>]| {
            Check::default().against_inputs(&list(&a), inputs, trails)
        };
        assert!(against(&[list(&b)], &[[0].into()]).is_err());
        assert!(against(&[list(&a)], &[[1].into()]).is_err());
        assert!(against(&[list(&a), list(&a)], &[[0, 0].into()]).is_err());
        assert!(against(&[list(&a), list(&a)], &[[0, 0].into(), [].into()]).is_err());

        let checked = against(&[list(&a)], &[[0].into()]).unwrap();
        for (record, is_right) in
            [(&a[0], true), (&b[0], false), (&domain("com.a", &[(1, 6)], 0), false)]
        {
            let mut writer = PackWriter::new(PackOptions::new(Dataset::Domains), Vec::new());
            writer.push(record.row()).unwrap();
            assert_eq!(as_written(&writer.finish().unwrap(), checked, 2).is_ok(), is_right);
        }
    }

    #[test]
    fn every_wrong_merge_is_found() {
        let [a, c] = ["com.a", "com.c"].map(|key| domain(key, &[(1, 5)], 0));
        let b = |sightings: &[_], level| domain("com.b", sightings, level);
        let inputs: [&[_]; 2] =
            [&[a.clone(), b(&[(1, 5)], 0)], &[b(&[(1, 7), (2, 3)], 4), c.clone()]];
        let right = [a.clone(), b(&[(1, 5), (1, 7), (2, 3)], 4), c.clone()];
        assert_eq!(check(&inputs, &right), Ok(()));

        for at in 0..3 {
            assert!(check(&inputs, &[&right[..at], &right[at + 1..]].concat()).is_err());
        }
        assert!(check(&inputs, &[&right[..], &[domain("org.d", &[(1, 5)], 0)]].concat()).is_err());
        for wrong in [
            b(&[(1, 5)], 0),
            b(&[(1, 7), (2, 3)], 4),
            b(&[(1, 5), (1, 7)], 4),
            b(&[(1, 4), (1, 7), (2, 3)], 4),
            b(&[(1, 5), (1, 8), (2, 3)], 4),
            b(&[(1, 5), (1, 7), (2, 3), (3, 3)], 4),
            b(&[(1, 5), (1, 7), (2, 3)], 0),
            b(&[(1, 5), (1, 7), (2, 3)], 3),
            right[1].row().with_key(b"com.b", KeyFlags::WILDCARD).unwrap().into(),
        ] {
            assert!(check(&inputs, &[a.clone(), wrong.clone(), c.clone()]).is_err(), "{wrong:?}");
        }
    }

    #[test]
    fn a_row_of_a_feed_is_provisional_only_if_all_its_inputs_are() {
        let row = |time, mask, flags| {
            let verdict =
                Verdict::new(Tick::new(time).unwrap(), dpk::record::SourceSet::from_mask(mask));
            [Record::feed(Dataset::Feed, "com.a", KeyFlags::empty(), verdict.with_flags(flags))
                .unwrap()]
        };
        let provisional = FeedFlags::PROVISIONAL;
        let exact = FeedFlags::empty();
        let inputs: [&[_]; 2] = [&row(5, 1, provisional), &row(9, 2, exact)];
        assert_eq!(check(&inputs, &row(5, 3, exact)), Ok(()));
        for wrong in [row(5, 3, provisional), row(9, 3, exact), row(5, 1, exact), row(5, 7, exact)]
        {
            assert!(check(&inputs, &wrong).is_err());
        }
    }
}
