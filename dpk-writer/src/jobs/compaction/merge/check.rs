//! Checking the output of a merge against its inputs.
//!
//! The check shares no code with the merge. It compares decoded fields where the merge writes bytes, and
//! does not trust the merge about which rows belong together.

use alloc::vec::Vec;
use core::ops::Range;

use dpk::record::{KeyFlags, Row, RowList};
use dpk::{Error, Quoted, Result};

use super::checksum::{Checksum, failed_check};
use super::fields::for_each_field;

/// Checks merges. It keeps its buffers from one to the next, so that they are allocated once.
#[derive(Default)]
pub(super) struct MergeChecker {
    rows: Vec<OutputRow>,
    /// The fields of all output rows, one row after another.
    fields: Vec<OutputField>,
}

struct OutputRow {
    /// Where its fields are in [`MergeChecker::fields`].
    fields: Range<u32>,
    /// The union of the flags of its input rows so far.
    input_flags: KeyFlags,
}

struct OutputField {
    id: u32,
    value: u64,
    /// Whether some input row has exactly this value.
    is_in_an_input: bool,
}

impl MergeChecker {
    /// Checks that `output` has each key of `inputs`, with all that they say of it, and nothing else.
    /// Returns the checksum of `output`.
    ///
    /// Each field of a merged record is the lowest of its inputs' values. So no input may have a lower
    /// value in any field, and for each field some input must have an equal one.
    ///
    /// `destinations` has the index of the output row for each row of each input. It only says where to
    /// look, and the keys are compared all the same.
    pub(super) fn check(
        &mut self,
        output: &RowList,
        inputs: &[RowList],
        destinations: &[Vec<u32>],
    ) -> Result<Checksum> {
        self.decode_output(output);
        for (number, input) in inputs.iter().enumerate() {
            let destinations = destinations.get(number).map(Vec::as_slice).unwrap_or_default();
            self.compare_input(output, input, destinations)?;
        }

        let mut checksum = Checksum::default();
        for (merged, row) in output.iter().zip(&self.rows) {
            let fields = &self.fields[row.field_range()];
            let is_from_inputs = fields.iter().all(|field| field.is_in_an_input);
            if !is_from_inputs || row.input_flags != merged.flags() {
                return Err(wrong_record(merged));
            }
            checksum.add_row(merged);
        }
        Ok(checksum)
    }

    #[inline]
    fn decode_output(&mut self, output: &RowList) {
        self.rows.clear();
        self.fields.clear();
        for merged in output.iter() {
            let start = self.fields.len() as u32;
            for_each_field(merged, |id, value| {
                self.fields.push(OutputField { id, value, is_in_an_input: false });
            });
            let end = self.fields.len() as u32;
            self.rows.push(OutputRow { fields: start..end, input_flags: KeyFlags::empty() });
        }
    }

    /// Checks that no row of `input` has a field that its output row lacks or has a higher value in, and
    /// marks the output's fields that have the same value.
    fn compare_input(
        &mut self,
        output: &RowList,
        input: &RowList,
        destinations: &[u32],
    ) -> Result<()> {
        let mut destinations = destinations.iter().map(|&index| index as usize);
        // Neighbours mostly have the same body, which is then decoded only once.
        let mut decoded_body: &[u8] = &[];
        let mut input_fields = Vec::new();
        for row in input.iter() {
            let has_same_key =
                |&index: &usize| output.get(index).is_some_and(|merged| merged.key() == row.key());
            let Some(index) = destinations.next().filter(has_same_key) else {
                return Err(missing_key(row));
            };
            if !row.body().iter().eq(decoded_body) {
                decoded_body = row.body();
                input_fields.clear();
                for_each_field(row, |id, value| input_fields.push((id, value)));
            }

            let output_row = &mut self.rows[index];
            let output_fields = &mut self.fields[output_row.field_range()];
            for &(id, value) in &input_fields {
                let found =
                    output_fields.iter_mut().find(|field| field.id == id && field.value <= value);
                let Some(field) = found else { return Err(wrong_record(row)) };
                field.is_in_an_input |= field.value == value;
            }
            output_row.input_flags |= row.flags();
        }
        Ok(())
    }
}

impl OutputRow {
    fn field_range(&self) -> Range<usize> {
        self.fields.start as usize..self.fields.end as usize
    }
}

#[cold]
fn wrong_record(row: Row<'_>) -> Error {
    failed_check(format_args!("it has not what its inputs have for the key {}", Quoted(row.key())))
}

#[cold]
fn missing_key(row: Row<'_>) -> Error {
    failed_check(format_args!("it lacks the key {}", Quoted(row.key())))
}

#[cfg(test)]
mod tests {
    use alloc::vec;

    use dpk::record::{
        Basis, Confidence, Evidence, FeedFlags, Record, Sighting, SourceBit, SourceSet, Verdict,
    };
    use dpk::{Dataset, Tick};

    use super::super::checksum::check_written_pack;
    use super::*;
    use crate::{PackOptions, PackWriter};

    /// A synthetic record of `domains`. Each sighting is a source's bit and a time.
    fn domain(key: &str, sightings: &[(u8, u64)], confidence: u8) -> Record {
        let bit = |number| SourceBit::new(number).unwrap();
        let sightings = sightings
            .iter()
            .map(|&(source, time)| Sighting::new(bit(source), Tick::new(time).unwrap()));
        let confidence = Confidence::new(confidence).unwrap();
        let evidence = Evidence::new(Basis::NrdList, bit(1), Tick::default(), confidence);
        Record::domain(key, KeyFlags::empty(), sightings, [evidence]).unwrap()
    }

    /// Checks `output`, with the destinations that a merge into it would report.
    fn check(inputs: &[&[Record]], output: &[Record]) -> Result<()> {
        let destination = |record: &Record| {
            let index = output.iter().position(|merged| merged.row().key() == record.row().key());
            index.map(|index| index as u32)
        };
        let destinations: Vec<Vec<u32>> =
            inputs.iter().map(|input| input.iter().filter_map(destination).collect()).collect();
        let inputs: Vec<RowList> = inputs.iter().map(|input| list(input)).collect();
        MergeChecker::default().check(&list(output), &inputs, &destinations).map(drop)
    }

    fn list(records: &[Record]) -> RowList {
        let mut rows = RowList::default();
        for record in records {
            rows.push(record.row());
        }
        rows
    }

    #[test]
    fn false_destinations_are_found() {
        let a = [domain("com.a", &[(1, 5)], 0)];
        let b = [domain("com.b", &[(1, 5)], 0)];
        let passes = |inputs: &[RowList], destinations: &[Vec<u32>]| {
            MergeChecker::default().check(&list(&a), inputs, destinations).is_ok()
        };
        assert!(passes(&[list(&a)], &[vec![0]]));
        assert!(!passes(&[list(&b)], &[vec![0]]));
        assert!(!passes(&[list(&a)], &[vec![1]]));
        assert!(!passes(&[list(&a), list(&a)], &[vec![0, 0]]));
        assert!(!passes(&[list(&a), list(&a)], &[vec![0, 0], vec![]]));
    }

    #[test]
    fn a_pack_of_other_rows_is_found() {
        let merged = [domain("com.a", &[(1, 5)], 0)];
        let checksum =
            MergeChecker::default().check(&list(&merged), &[list(&merged)], &[vec![0]]).unwrap();
        let passes = |written: &Record| {
            let mut writer = PackWriter::new(PackOptions::new(Dataset::Domains), Vec::new());
            writer.push(written.row()).unwrap();
            check_written_pack(&writer.finish().unwrap(), checksum, 2).is_ok()
        };
        assert!(passes(&merged[0]));
        assert!(!passes(&domain("com.b", &[(1, 5)], 0)));
        assert!(!passes(&domain("com.a", &[(1, 6)], 0)));
    }

    #[test]
    fn every_wrong_merge_is_found() {
        let a = domain("com.a", &[(1, 5)], 0);
        let b = |sightings: &[_], confidence| domain("com.b", sightings, confidence);
        let c = domain("com.c", &[(1, 5)], 0);
        let inputs: [&[_]; 2] =
            [&[a.clone(), b(&[(1, 5)], 0)], &[b(&[(1, 7), (2, 3)], 4), c.clone()]];
        let right = [a.clone(), b(&[(1, 5), (1, 7), (2, 3)], 4), c.clone()];
        assert_eq!(check(&inputs, &right), Ok(()));

        for index in 0..right.len() {
            let mut one_missing = right.to_vec();
            one_missing.remove(index);
            assert!(check(&inputs, &one_missing).is_err());
        }
        let mut one_extra = right.to_vec();
        one_extra.push(domain("org.d", &[(1, 5)], 0));
        assert!(check(&inputs, &one_extra).is_err());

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
        let row = |time, sources, flags| {
            let verdict = Verdict::new(Tick::new(time).unwrap(), SourceSet::from_mask(sources));
            let verdict = verdict.with_flags(flags);
            [Record::feed(Dataset::Feed, "com.a", KeyFlags::empty(), verdict).unwrap()]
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
