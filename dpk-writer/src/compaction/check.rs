//! A second opinion on a merge. It shares no code with the merge: it compares decoded fields where the
//! merge writes bytes, and takes none of the merge's word for what belongs together.

use alloc::vec::Vec;
use core::fmt::Display;
use core::hash::BuildHasher;

use dpk::record::{FeedFlags, KeyFlags, Row, RowList};
use dpk::{Error, ErrorKind, KeyRange, Quoted, Result};
use dpk_reader::blocking::wait;
use dpk_reader::pack::Pack;
use dpk_reader::{Cache, Options};
use foldhash::fast::FixedState;

use super::cuts::cut;
use super::threads;
use crate::WrittenPack;

/// Checks that `output` has each key of `inputs`, with all that they say of it, and nothing else. Gives
/// its checksum. The `trail` only says where to look: in which input next, and for which output row.
pub(super) fn against_inputs(
    output: &RowList,
    inputs: &[RowList],
    mut trail: &[(u32, u32)],
) -> Result<Checksum> {
    let mut readers = Vec::from_iter(inputs.iter().map(|rows| (rows.iter(), Fields::default())));
    let (mut own, mut sum) = (Fields::default(), Checksum::default());
    for (number, merged) in (0..).zip(output.iter()) {
        // Each field of a merged record is the least of its inputs'. So no input may beat it in any
        // field, and for each field some input must equal it.
        let (fields, mut flags) = (own.of(merged), KeyFlags::empty());
        let mut unmet = fields.len();
        while let Some((&(input, _), rest)) = trail.split_first().filter(|(it, _)| it.1 == number) {
            let (rows, theirs) = &mut readers[input as usize];
            let row =
                rows.next().filter(|row| row.key() == merged.key()).ok_or_else(|| wrong(merged))?;
            for Field { id, value, .. } in theirs.of(row) {
                let field =
                    fields.iter_mut().find(|field| field.id == *id && field.value <= *value);
                let field = field.ok_or_else(|| wrong(merged))?;
                let is_met = field.value == *value && field.met_in != Some(number);
                field.met_in = if is_met { Some(number) } else { field.met_in };
                unmet -= usize::from(is_met);
            }
            (flags, trail) = (flags | row.flags(), rest);
        }
        if unmet > 0 || flags != merged.flags() {
            return Err(wrong(merged));
        }
        sum.add(merged);
    }
    let left_out = readers.into_iter().find_map(|(mut rows, _)| rows.next());
    left_out
        .map_or(Ok(sum), |row| Err(fault(format_args!("it lacks the key {}", Quoted(row.key())))))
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

/// The fields of the last row, which neighbours mostly share.
#[derive(Default)]
struct Fields<'a> {
    body: &'a [u8],
    fields: Vec<Field>,
}

struct Field {
    id: u64,
    value: u64,
    /// The last output row in which an input had this very value.
    met_in: Option<u32>,
}

impl<'a> Fields<'a> {
    #[inline]
    fn of(&mut self, row: Row<'a>) -> &mut [Field] {
        if !row.body().iter().eq(self.body) {
            self.body = row.body();
            self.fields.clear();
            fields(row, |id, value| self.fields.push(Field { id, value, met_in: None }));
        }
        &mut self.fields
    }
}

/// Gives each field of `row` an id, and a value of which the least wins.
#[inline]
fn fields(row: Row<'_>, mut visit: impl FnMut(u64, u64)) {
    let mut visit = |kind: u8, [a, b, c]: [u8; 3], value| {
        visit(u32::from_be_bytes([kind, a, b, c]).into(), value);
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

    /// With the trail that a merge would leave: the rows of each key, in the order of their inputs.
    fn check(inputs: &[&[Record]], output: &[Record]) -> Result<()> {
        let has = |input: usize, merged: &Record| {
            inputs[input].iter().any(|it| it.row().key() == merged.row().key())
        };
        let trail = (0..).zip(output).flat_map(|(number, merged)| {
            (0..inputs.len())
                .filter(move |&input| has(input, merged))
                .map(move |it| (it as u32, number))
        });
        let inputs = Vec::from_iter(inputs.iter().map(|records| list(records)));
        against_inputs(&list(output), &inputs, &Vec::from_iter(trail)).map(drop)
    }

    fn list(records: &[Record]) -> RowList {
        let mut rows = RowList::default();
        records.iter().for_each(|record| rows.push(record.row()));
        rows
    }

    #[test]
    fn a_false_trail_and_a_pack_of_other_rows_are_found() {
        let [a, b] = ["com.a", "com.b"].map(|key| [domain(key, &[(1, 5)], 0)]);
        assert!(against_inputs(&list(&a), &[list(&b)], &[(0, 0)]).is_err());
        assert!(against_inputs(&list(&a), &[list(&a), list(&a)], &[(0, 0), (0, 0)]).is_err());

        let checked = against_inputs(&list(&a), &[list(&a)], &[(0, 0)]).unwrap();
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
        let (provisional, exact) = (FeedFlags::PROVISIONAL, FeedFlags::empty());
        let inputs: [&[_]; 2] = [&row(5, 1, provisional), &row(9, 2, exact)];
        assert_eq!(check(&inputs, &row(5, 3, exact)), Ok(()));
        for wrong in [row(5, 3, provisional), row(9, 3, exact), row(5, 1, exact), row(5, 7, exact)]
        {
            assert!(check(&inputs, &wrong).is_err());
        }
    }
}
