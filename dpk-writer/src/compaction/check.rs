//! A second opinion on a merge. It shares no code with the merge: it walks every input beside the
//! output, and compares decoded fields where the merge writes bytes.

use alloc::vec::Vec;
use core::cmp::Ordering;

use dpk::record::{FeedFlags, KeyFlags, Row};
use dpk::{Error, ErrorKind, KeyRange, Quoted, Result};
use dpk_reader::blocking::wait;
use dpk_reader::pack::{Pack, PackSource, Scan};
use dpk_reader::{Cache, Options};

use super::cuts::cuts;
use super::threads;
use crate::WrittenPack;

/// Checks that `output` has each key in `range` of `inputs` that `admits` takes, with all that they say
/// of it, and nothing else.
pub(super) fn against_inputs<P: PackSource + Send + Sync>(
    output: &WrittenPack,
    inputs: &[Pack<P>],
    range: &KeyRange,
    admits: &(impl Fn(&[u8]) -> bool + Sync),
    threads: usize,
) -> Result<()> {
    let options = Options::new().cache(Cache::new(0)).read_ahead_bytes(1 << 20);
    let output = wait(Pack::open(output.to_source(), options))?;
    let shares = cuts(wait(output.landmarks())?, threads);
    let check = |share: KeyRange| {
        let scans = inputs.iter().map(|pack| pack.scan(share.clone().within(range)));
        wait(walk(output.scan(share.clone()), scans.collect(), admits))
    };
    threads::each(shares, check).map(drop)
}

async fn walk<P: PackSource>(
    mut output: Scan<impl PackSource>,
    mut inputs: Vec<Scan<P>>,
    admits: &impl Fn(&[u8]) -> bool,
) -> Result<()> {
    for input in &mut inputs {
        input.next().await?;
    }
    let mut tally = Tally::default();
    while let Some(merged) = output.next().await? {
        tally.start(merged);
        for input in &mut inputs {
            while let Some(row) = input.row() {
                let order = row.key().cmp(merged.key());
                match order {
                    Ordering::Greater => break,
                    Ordering::Equal => tally.add(row, merged),
                    Ordering::Less if admits(row.key()) => return Err(fault("lacks", row)),
                    Ordering::Less => {}
                }
                input.next().await?;
                if order == Ordering::Equal {
                    break;
                }
            }
        }
        if !tally.agrees_with(merged) || !admits(merged.key()) {
            return Err(fault("has not what its inputs have for", merged));
        }
    }
    for input in &mut inputs {
        while let Some(row) = input.row() {
            if admits(row.key()) {
                return Err(fault("lacks", row));
            }
            input.next().await?;
        }
    }
    Ok(())
}

#[cold]
fn fault(what: &str, row: Row<'_>) -> Error {
    let cause = format_args!("the merge failed its check: it {what} the key {}", Quoted(row.key()));
    Error::new(ErrorKind::Corrupt, cause)
}

/// Each field of a merged record is the least of its inputs', or their union. So no input may beat the
/// output in any field, and for each field some input must equal it.
#[derive(Default)]
struct Tally {
    fields: Vec<Field>,
    /// How many of them no input has equalled yet.
    unmet: usize,
    flags: KeyFlags,
    is_beaten: bool,
}

struct Field {
    id: u64,
    value: u64,
    is_met: bool,
}

impl Tally {
    #[inline]
    fn start(&mut self, merged: Row<'_>) {
        self.fields.clear();
        fields(merged, |id, value| self.fields.push(Field { id, value, is_met: false }));
        (self.unmet, self.flags, self.is_beaten) = (self.fields.len(), KeyFlags::empty(), false);
    }

    #[inline]
    fn add(&mut self, row: Row<'_>, merged: Row<'_>) {
        self.flags |= row.flags();
        if row.body() == merged.body() {
            self.fields.iter_mut().for_each(|field| field.is_met = true);
            self.unmet = 0;
            return;
        }
        fields(row, |id, value| match self.fields.iter_mut().find(|field| field.id == id) {
            Some(field) if field.value == value => {
                self.unmet -= usize::from(!core::mem::replace(&mut field.is_met, true));
            }
            field => self.is_beaten |= field.is_none_or(|field| value < field.value),
        });
    }

    fn agrees_with(&self, merged: Row<'_>) -> bool {
        !self.is_beaten && self.unmet == 0 && self.flags == merged.flags()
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
    use alloc::string::ToString;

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

    fn check(inputs: &[&[Record]], output: &[Record]) -> Result<()> {
        let write = |records: &[Record]| {
            let dataset = inputs[0][0].row().dataset();
            let options = PackOptions::new(dataset).block_records(core::num::NonZeroU16::MIN);
            let mut writer = PackWriter::new(options, Vec::new());
            records.iter().for_each(|record| writer.push(record.row()).unwrap());
            writer.finish().unwrap()
        };
        let open =
            |it: &&[Record]| wait(Pack::open(write(it).to_source(), Options::new())).unwrap();
        let inputs = Vec::from_iter(inputs.iter().map(open));
        against_inputs(&write(output), &inputs, &KeyRange::all(), &|key| key != b"uk.co", 2)
    }

    #[test]
    fn every_wrong_merge_is_found() {
        let [a, c, suffix] = ["com.a", "com.c", "uk.co"].map(|key| domain(key, &[(1, 5)], 0));
        let b = |sightings: &[_], level| domain("com.b", sightings, level);
        let inputs: [&[_]; 2] =
            [&[a.clone(), b(&[(1, 5)], 0), suffix.clone()], &[b(&[(1, 7), (2, 3)], 4), c.clone()]];
        let right = [a.clone(), b(&[(1, 5), (1, 7), (2, 3)], 4), c.clone()];
        assert_eq!(check(&inputs, &right), Ok(()));

        for at in 0..3 {
            let error = check(&inputs, &[&right[..at], &right[at + 1..]].concat()).unwrap_err();
            assert!(error.to_string().contains("it lacks the key"), "{error}");
        }
        for extra in [domain("org.d", &[(1, 5)], 0), suffix] {
            assert!(check(&inputs, &[&right[..], &[extra]].concat()).is_err());
        }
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
