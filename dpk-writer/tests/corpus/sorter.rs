//! The external sort gives what a map of the same rows does.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use dpk::record::{Basis, Confidence, Evidence, KeyFlags, Record, Sighting, SourceBit};
use dpk::{Dataset, Error, ErrorKind, Result, Tick};
use dpk_fixtures::Random;
use dpk_fixtures::corpus::assert_fails;
use dpk_writer::{Sorter, Spool, Workspace};

fn workspace(threads: usize, memory: usize) -> Workspace {
    Workspace::new().threads(NonZeroUsize::new(threads).unwrap()).memory(memory)
}

fn record(dataset: Dataset, key: &[u8], random: &mut Random) -> Record {
    let bit = SourceBit::new(random.pick(&[0, 0, 0, 22, 63])).unwrap();
    let at = Tick::new(random.pick(&[1, 1, 1, 300, 1 << 24])).unwrap();
    let seen = [Sighting::new(bit, at)];
    let flags = random.pick(&[KeyFlags::EXACT, KeyFlags::WILDCARD]);
    let evidence = Evidence::new(Basis::Zone, bit, at, Confidence::UNSTATED);
    match dataset {
        Dataset::Names => Record::name(key, flags, seen),
        _ => Record::domain(key, KeyFlags::empty(), seen, random.pick(&[None, Some(evidence)])),
    }
    .unwrap()
}

/// Returns records whose keys repeat, are prefixes of one another, differ only in trailing zeros,
/// and diverge at every depth. Each key has up to `filler` more bytes after that.
fn records(dataset: Dataset, random: &mut Random, count: usize, filler: usize) -> Vec<Record> {
    let record = |_| {
        let mut key = vec![random.pick(&[0, b'a', 0xff]); 1 + random.below(40)];
        key.extend((0..random.below(5)).map(|_| random.pick(&[0, 0, 1, b'.', 0xff])));
        key.resize(key.len() + random.pick(&[0, filler]), b'x');
        record(dataset, &key, random)
    };
    (0..count).map(record).collect()
}

fn expected(records: &[Record]) -> Vec<Record> {
    let mut by_key = BTreeMap::new();
    for record in records {
        by_key
            .entry(record.row().key())
            .or_insert_with(|| record.clone())
            .merge(record.row())
            .unwrap();
    }
    by_key.into_values().collect()
}

fn sorted(dataset: Dataset, records: &[Record], workspace: &Workspace) -> Result<Vec<Record>> {
    let mut sorter = Sorter::new(dataset, workspace);
    let mut sorted = Vec::new();
    records.iter().try_for_each(|record| sorter.push(record.row()))?;
    sorter.try_for_each(|row| {
        sorted.push(row.to_record());
        Ok(())
    })?;
    Ok(sorted)
}

#[test]
fn a_few_rows_come_out_sorted_and_merged() -> Result<()> {
    for count in (0..40).chain([300, 5000]) {
        for dataset in [Dataset::Names, Dataset::Domains] {
            let records = records(dataset, &mut Random(count as u64), count, 0);
            assert_eq!(sorted(dataset, &records, &workspace(1, 1 << 30))?, expected(&records));
        }
    }
    Ok(())
}

/// Returns some 3 MiB of records, which is many runs and more than the least memory holds.
fn many_records(dataset: Dataset) -> Vec<Record> {
    records(dataset, &mut Random(7), 12_000, 500)
}

#[test]
fn spilling_and_merging_in_passes_changes_nothing() -> Result<()> {
    let least = Workspace::MIN_MEMORY;
    for (dataset, settings) in [
        (Dataset::Names, &[(1, least), (4, least), (2, 4 * least), (2, 1 << 30)][..]),
        (Dataset::Domains, &[(2, least)]),
    ] {
        let records = many_records(dataset);
        let expected = expected(&records);
        for &(threads, memory) in settings {
            let sorted = sorted(dataset, &records, &workspace(threads, memory))?;
            assert!(sorted == expected, "{dataset}, {threads} threads, {memory} bytes");
        }
    }
    Ok(())
}

#[test]
fn rows_enough_for_many_buckets_on_several_threads_are_sorted() -> Result<()> {
    let random = &mut Random(9);
    // The first rows set the buckets' bounds, and the later ones fall outside them too.
    let row = |number| {
        let key = random.below(if number < 60_000 { 1 << 15 } else { 1 << 17 }) as u32;
        record(Dataset::Names, &[&key.to_be_bytes()[..], b".example.www"].concat(), random)
    };
    let records = Vec::from_iter((0..130_000).map(row));
    let expected = expected(&records);
    for (threads, memory) in [(3, 16 << 20), (2, 1 << 30)] {
        let sorted = sorted(Dataset::Names, &records, &workspace(threads, memory))?;
        assert!(sorted == expected, "{threads} threads, {memory} bytes");
    }
    Ok(())
}

#[test]
fn input_that_is_in_order_reversed_or_all_one_key_is_sorted_too() -> Result<()> {
    let random = &mut Random(3);
    let mut of_keys = |key: fn(u32) -> u32| {
        Vec::from_iter((0..10_000).map(|n| record(Dataset::Names, &key(n).to_be_bytes(), random)))
    };
    for records in [of_keys(|n| n), of_keys(|n| !n), of_keys(|_| 0)] {
        assert!(sorted(Dataset::Names, &records, &workspace(2, 0))? == expected(&records));
    }
    Ok(())
}

#[test]
fn keys_may_be_as_long_as_the_format_allows() -> Result<()> {
    let random = &mut Random(5);
    let records = [65_535, 256, 65_534, 65_535, 255, 1]
        .map(|len| record(Dataset::Names, &vec![0; len], random));
    for memory in [0, 1 << 30] {
        assert!(sorted(Dataset::Names, &records, &workspace(1, memory))? == expected(&records));
    }
    Ok(())
}

#[test]
fn sorters_can_share_a_workspace_and_its_file() -> Result<()> {
    let records = many_records(Dataset::Names);
    let shared = workspace(1, 0);
    std::thread::scope(|scope| {
        for half in records.chunks(records.len() / 2) {
            scope.spawn(|| {
                assert!(sorted(Dataset::Names, half, &shared).unwrap() == expected(half));
            });
        }
    });
    Ok(())
}

#[test]
fn an_unusable_temporary_folder_is_an_error_and_never_a_short_output() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let records = many_records(Dataset::Names);
    let missing = scratch.path().join("missing");
    let says = format!("a temporary file in {}", missing.display());
    for threads in [1, 3] {
        let workspace = workspace(threads, 0).temp_dir(&missing);
        let mut sorter = Sorter::new(Dataset::Names, &workspace);
        assert_fails(
            records.iter().try_for_each(|record| sorter.push(record.row())),
            ErrorKind::Io,
            &says,
        );

        // The rows that were lost stay lost, even if the folder comes back.
        std::fs::create_dir(&missing)?;
        assert_fails(sorter.try_for_each(|row| panic!("{row:?} came out")), ErrorKind::Io, &says);
        std::fs::remove_dir(&missing)?;

        // The failed sort has given its memory back, and what fits needs no folder.
        assert!(sorted(Dataset::Names, &records[..500], &workspace)? == expected(&records[..500]));
    }
    Ok(())
}

#[test]
fn a_row_of_another_dataset_is_left_out_and_the_visitors_error_ends_the_sort() -> Result<()> {
    let random = &mut Random(1);
    let mut sorter = Sorter::new(Dataset::Names, &Workspace::new());
    assert_fails(
        sorter.push(record(Dataset::Domains, b"a", random).row()),
        ErrorKind::InvalidArgument,
        "not names",
    );
    sorter.push(record(Dataset::Names, b"c", random).row())?;
    sorter.push(record(Dataset::Names, b"b", random).row())?;
    let stop = sorter.try_for_each(|row| Err(Error::new(ErrorKind::Limit, dpk::Quoted(row.key()))));
    assert_fails(stop, ErrorKind::Limit, "\"b\"");
    Ok(())
}

#[test]
fn a_spool_gives_back_any_range_from_memory_or_its_file() -> Result<()> {
    const MIB: usize = 1 << 20;
    let bytes = Vec::from_iter(0..251).repeat(10_000);
    for memory in [0, 2 * MIB, 1 << 30] {
        let mut spool = workspace(1, memory).spool();
        bytes.chunks(300_001).try_for_each(|piece| spool.append(piece))?;
        let content = spool.seal(dpk::Blob::of(&bytes))?;
        for range in [0..bytes.len(), MIB - 1..MIB + 1, MIB..2 * MIB, 2 * MIB + 5..bytes.len()] {
            assert!(content.read_range(range.start as u64..range.end as u64)? == bytes[range]);
        }
        assert!(content.read_range(0..bytes.len() as u64 + 1).is_err());
    }
    Ok(())
}
