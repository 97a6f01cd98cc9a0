//! The cursor and the verifier read raw blocks, sound or mutated, as the naive decoder does.

use std::collections::{BTreeMap, BTreeSet};

use dpk::pack::{self, BlockCursor, SortedInput};
use dpk::record::Row;
use dpk::{Bytes, Dataset, ErrorKind, KeyRange, Normalizer, PackFault, Result};
use dpk_fixtures::Random;
use dpk_fixtures::pack::forge::{self, Block, Forge, SEEN};
use dpk_fixtures::pack::records::{DATASETS, Keys};
use dpk_fixtures::pack::{kind, open, scan, suffix_list, verify, with_outcome};
use dpk_reader::verify::{Check, Outcome, Verifier};
use pollster::block_on;

use crate::naive::{self, Decoded, Fault};
use crate::verifier::{DAY, SECOND, claims, registry};

/// Encodes each row, given as its key, flags and body, against the key before it.
fn front_code<'a>(rows: impl IntoIterator<Item = (&'a [u8], u8, &'a [u8])>) -> Vec<Vec<u8>> {
    let mut previous = &[][..];
    let mut records = Vec::new();
    for (key, flags, body) in rows {
        let shared = common_prefix(previous, key);
        records.push(forge::record(shared, &key[shared..], flags, body));
        previous = key;
    }
    records
}

fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

fn fields(row: Row<'_>) -> (&[u8], u8, &[u8]) {
    (row.key(), row.flags().bits(), row.body())
}

impl Decoded {
    fn fields(&self) -> (&[u8], u8, &[u8]) {
        (&self.key, self.flags, &self.body)
    }
}

/// Returns the block of `records` after one or two mutations, many of them in a record's first
/// three bytes.
fn mutate(random: &mut Random, records: &[Vec<u8>]) -> Vec<u8> {
    let mut records = records.to_vec();
    for _ in 0..random.within(1..=2) {
        let number = random.within(0..=records.len() - 1);
        let other = random.pick(&records);
        let previous_len = records[number.saturating_sub(1)].len();
        let record = &mut records[number];
        let Some(last) = record.len().checked_sub(1) else { continue };
        let at = random.within(0..=last);
        let early = random.within(0..=2).min(last);
        let late = last.saturating_sub(random.within(0..=5));
        let at = random.pick(&[at, early, late]);
        match random.within(0..=9) {
            0 | 1 => record[at] ^= 1 << random.within(0..=7),
            2 => record[at] = record[at].wrapping_add(random.pick(&[1, 4, 0xff, 0xfc])),
            3 => record[at] = random.pick(&[0, 1, 0x7f, 0x80, 0xff, b'.', b'a', b'b', b'-']),
            4 => drop(record.remove(at)),
            5 => drop(record.splice(at..=at, [record[at] | 0x80, 0])),
            6 => drop(record.splice(at..at, vec![0xff; random.within(1..=10)])),
            7 => *record = other,
            8 => *record = forge::record(random.within(0..=previous_len.min(9)), "", 1, SEEN),
            _ => {
                record.truncate(at);
                records.truncate(number + 1);
            }
        }
    }
    records.concat()
}

/// Asserts that the cursor reads `raw` as the naive decoder does, and returns the fault that both
/// find.
fn check_cursor(dataset: Dataset, raw: &[u8]) -> Option<Fault> {
    let (records, fault) = naive::decode(dataset.id(), raw);
    let expected = fault.map(|fault| match fault {
        Fault::Malformed => ErrorKind::from(PackFault::Record),
        Fault::Descends | Fault::Repeats => PackFault::Order.into(),
    });
    let mut cursor = match BlockCursor::new(dataset, Bytes::copy_from_slice(raw)) {
        Ok(cursor) => cursor,
        Err(error) => {
            assert_eq!(0, records.len(), "{raw:02x?}");
            assert_eq!(Some(error.kind()), expected, "{raw:02x?}");
            return fault;
        }
    };
    let block = pack::Block::new(cursor.clone());
    let mut outcome = Ok(());
    let mut previous = &[][..];
    for record in &records {
        assert_eq!(cursor.row().map(fields), Some(record.fields()), "{raw:02x?}");
        let shared = common_prefix(previous, &record.key);
        previous = &record.key;
        assert!(cursor.shared().is_none_or(|reported| reported == shared));
        outcome = cursor.advance();
    }
    assert_eq!(outcome.err().map(|error| error.kind()), expected, "{raw:02x?}");
    assert_eq!(cursor.met_repeated_key(), fault == Some(Fault::Repeats), "{raw:02x?}");
    assert!(cursor.row().is_none());
    assert!(cursor.advance().is_ok());
    assert!(cursor.is_over());

    assert_eq!(block.as_ref().err().map(dpk::Error::kind), expected);
    if let Ok(block) = block {
        for (at, record) in records.iter().enumerate().skip(raw.len() % 5).step_by(5) {
            let just_above = [&record.key[..], &[0]].concat();
            for (key, found) in [(&record.key, at), (&just_above, at + 1)] {
                let expected = records.get(found).map(Decoded::fields);
                assert_eq!(block.seek(key).unwrap().row().map(fields), expected);
            }
        }
    }
    fault
}

#[test]
fn the_cursor_agrees_with_the_naive_decoder() {
    let mut random = Random(9);
    for dataset in DATASETS {
        let mut outcomes = BTreeMap::<_, usize>::new();
        for keys in [Keys::ALL; 4].concat() {
            let model = random.model(dataset, keys, 40);
            let records = front_code(model.values().map(|record| fields(record.row())));
            assert_eq!(check_cursor(dataset, &records.concat()), None);
            for _ in 0..100 {
                let raw = mutate(&mut random, &records);
                *outcomes.entry(check_cursor(dataset, &raw)).or_default() += 1;
            }
        }
        assert!(outcomes.len() == 4, "{dataset}: {outcomes:?}");
        assert!(outcomes[&None] > 100, "{dataset}: {outcomes:?}");
    }
}

#[test]
fn every_pair_of_lengths_is_judged_as_the_naive_decoder_does() {
    let shared_lengths = (0..6).chain(126..131).chain(157..162).chain(255..259);
    for (dataset, body) in [(Dataset::Names, SEEN), (Dataset::FeedByTime, &[1, 0, 0, 0])] {
        for previous_len in [5, 127, 128, 160, 257] {
            let first = forge::record(0, vec![b'b'; previous_len], 1, body);
            // With a long record after it, the second is far enough from the end to take the fast
            // path.
            let endings = [vec![], forge::record(0, [b'z'; 60], 1, body)];
            for shared in shared_lengths.clone() {
                for suffix_len in [0, 1, 2, 3, 4, 30, 31, 32, 33] {
                    for (letter, flags) in [(b'a', 1), (b'b', 1), (b'c', 0), (b'c', 3)] {
                        let second = forge::record(shared, vec![letter; suffix_len], flags, body);
                        for ending in &endings {
                            check_cursor(dataset, &[&first[..], &second, ending].concat());
                        }
                    }
                }
            }
        }
    }
}

#[test]
fn a_body_that_differs_from_the_last_in_any_one_byte_is_parsed_afresh() {
    for len in 3..=10 {
        let body = [&[1][..], &forge::varint(1 << (7 * (len - 3))), &[0]].concat();
        for (at, byte) in (0..len).flat_map(|at| [0, 3, 0x80].map(|byte| (at, byte))) {
            let mut bodies = vec![body.clone(); 20];
            bodies[4][at] = byte;
            let keys: Vec<_> = (0..20).map(|number| [b'a' + number]).collect();
            let rows = keys.iter().zip(&bodies).map(|(key, body)| (&key[..], 1, &body[..]));
            check_cursor(Dataset::Names, &front_code(rows).concat());
        }
    }
}

#[test]
fn the_keys_of_a_block_may_add_up_to_16_mib_and_no_more() -> Result<()> {
    let long: Vec<_> = (0..=255).map(|last| [vec![b'a'; 65_534], vec![last]].concat()).collect();
    let mut raw = forge::record(0, &long[0], 1, SEEN);
    raw.extend((1..=255).flat_map(|last| forge::record(65_534, [last], 1, SEEN)));
    raw.extend(forge::record(0, [b'b'; 250], 1, SEEN));
    // A long body keeps the last record far enough from the end to take the fast path.
    let body = [&forge::varint(u64::MAX)[..], &[0; 128]].concat();
    for (last_key, fault) in [("cccccc", None), ("ccccccc", Some(PackFault::Record.into()))] {
        let raw = [&raw[..], &forge::record(0, last_key, 1, &body)].concat();
        let files = Forge::single(1, Block::new(&long[0], 258, &raw), last_key).files();
        let listed = block_on(open(files.source())?.get(last_key)).map(drop);
        let loose = BlockCursor::new(Dataset::Names, raw.into()).and_then(pack::Block::new);
        for result in [listed, loose.map(drop)] {
            assert_eq!(result.err().map(|error| error.kind()), fault);
        }
    }
    Ok(())
}

#[test]
fn blocks_of_rev_are_unsupported() -> Result<()> {
    let pack = open(Forge { dataset: 4, ..Forge::names(&["com.a"]) }.files().source())?;
    assert_eq!(kind(block_on(pack.get("com.a"))), ErrorKind::Unsupported);
    Ok(())
}

/// Returns two bodies that agree with the manifest: bit 5 counts seconds, and bit 9 days.
fn sound_bodies(dataset: Dataset) -> [Vec<u8>; 2] {
    let day = forge::varint(DAY);
    let second = forge::varint(SECOND);
    let by_day = [&[0x80, 0x04][..], &day, &[0]].concat();
    let by_both = [&[0xa0, 0x04][..], &second, &[9], &day, &[0]].concat();
    match dataset {
        Dataset::Names => [by_day, by_both],
        Dataset::Domains => {
            let evidence = [&[2, 1, 1, 5, 7, 0, 2, 2, 9][..], &day, &[3]].concat();
            [[by_day, vec![0]].concat(), [by_both, evidence].concat()]
        }
        _ => [[0x20, 4, 0, 0], [0x20, 0x10, 2, 0x12]].map(|rest| [&second[..], &rest].concat()),
    }
}

fn checks_failed_by(record: &Decoded, names: &Normalizer<'_>) -> impl Iterator<Item = Check> {
    let is_outside = |&(bit, at): &(Option<u8>, u64)| match bit {
        Some(9) => at != DAY,
        Some(5) | None => !(SECOND..SECOND + 86_400).contains(&at),
        Some(_) => false,
    };
    [
        (Check::Record, record.breaks_writers_rules),
        (Check::Name, names.check_key(&record.key).is_err()),
        (Check::Sources, record.sources & !(1 << 5 | 1 << 9) != 0),
        (Check::Precision, record.times.iter().any(is_outside)),
    ]
    .into_iter()
    .filter_map(|(check, fails)| fails.then_some(check))
}

#[test]
fn a_mutated_block_under_a_sound_crc_fails_exactly_the_checks_that_it_breaks() -> Result<()> {
    let mut random = Random(10);
    let list = suffix_list();
    let registry = registry();
    let names = Normalizer::new(&list);
    let mut seen = BTreeSet::new();
    for dataset in [&DATASETS[..4]; 15].concat() {
        let mut keys: BTreeSet<_> = (0..30).map(|_| random.key(Keys::Names)).collect();
        // Now and then, add a public suffix among its own descendants, or just after other names.
        keys.extend(random.one_in(5).then(|| random.pick(&["com", "uk", "uk.co"]).into()));
        let bodies = sound_bodies(dataset);
        let rows = keys.iter().map(|key| (&key[..], 1, &bodies[usize::from(random.one_in(4))][..]));
        let coded = front_code(rows);
        for _ in 0..50 {
            let raw = mutate(&mut random, &coded);
            let (records, fault) = naive::decode(dataset.id(), &raw);
            let Some((first, last)) = records.first().zip(records.last()) else { continue };
            let count = records.len() as u16 + u16::from(fault.is_some());
            let block = Block::new(&first.key, count, &raw);
            let files = Forge::single(dataset.id(), block, &last.key).files();

            let rows = scan(&open(files.source())?, KeyRange::all());
            assert_eq!(rows.is_ok(), fault.is_none());
            if let Ok(rows) = rows {
                let rows = rows.iter().map(|record| fields(record.row()));
                assert!(rows.eq(records.iter().map(Decoded::fields)));
            }

            let mut expected: BTreeSet<_> =
                records.iter().flat_map(|record| checks_failed_by(record, &names)).collect();
            expected.extend(fault.map(|fault| match fault {
                Fault::Malformed => Check::Record,
                Fault::Descends => Check::Order,
                Fault::Repeats => Check::Unique,
            }));
            let manifest = claims(&files, &raw).build()?;
            let verifier = Verifier::new().manifest(&manifest).suffix_list(&list);
            let report = verify(&verifier.registry(&registry), files.source());
            let failed = with_outcome(&report, Outcome::Fail);
            assert_eq!(failed, Vec::from_iter(expected), "{dataset} {raw:02x?}\n{report}");
            seen.insert(failed);
        }
    }
    assert!(seen.contains(&vec![]));
    for check in ["record", "order", "unique", "name", "sources", "precision"] {
        assert!(seen.contains(&vec![check.parse()?]), "{check} never failed alone");
    }
    Ok(())
}
