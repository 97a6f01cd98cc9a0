//! Lookups, scans and merges answer as a `BTreeMap` does.

use std::ops::RangeBounds;

use dpk::pack::Codec;
use dpk::record::{KeyFlags, Record};
use dpk::{Dataset, Error, ErrorKind, KeyRange, Result};
use dpk_fixtures::Random;
use dpk_fixtures::pack::forge::Files;
use dpk_fixtures::pack::records::{Bounds, DATASETS, Keys, Model};
use dpk_fixtures::pack::{
    kind, layout, merged, name, numbered, open, scan, scan_back, seen, write,
};
use dpk_reader::pack::{LocalPack, Pack};
use dpk_reader::{Cache, Options};
use dpk_writer::{PackOptions, PackWriter};
use futures_util::TryStreamExt;
use pollster::block_on;

/// Runs `test` three times for each dataset and each shape of key.
fn for_each_case(seed: u64, test: impl Fn(&mut Random, Dataset, Keys) -> Result<()>) -> Result<()> {
    let mut random = Random(seed);
    for dataset in DATASETS {
        for keys in [Keys::ALL; 3].concat() {
            println!("{dataset} {keys:?} from state {}", random.0);
            test(&mut random, dataset, keys)?;
        }
    }
    Ok(())
}

fn any_layout(random: &mut Random, dataset: Dataset) -> PackOptions {
    layout(dataset, random.pick(&[1, 2, 3, 16, 17, 50, 4096]), random.pick(&[1, 2, 3, 64]))
        .codec(random.pick(Codec::ALL))
        .max_part_bytes(random.pick(&[0, 300, 1 << 30]))
}

fn any_pack(random: &mut Random, dataset: Dataset, keys: Keys) -> Result<(Model, Pack<LocalPack>)> {
    let count = random.pick(&[0, 1, 7, 60, 60, 200]);
    let model = random.model(dataset, keys, count);
    let source = write(any_layout(random, dataset), model.values()).to_source();
    let options = Options::new()
        .cache(Cache::new(random.pick(&[0, 4000, 1 << 20])))
        .max_request_bytes(random.pick(&[0, 200, 1 << 20]))
        .concurrency(random.pick(&[0, 2, 16]));
    Ok((model, block_on(Pack::open(source, options))?))
}

fn select(model: &Model, bounds: &Bounds) -> Vec<Record> {
    model.iter().filter(|(key, _)| bounds.contains(*key)).map(|(_, row)| row.clone()).collect()
}

fn key_range(bounds: &Bounds) -> KeyRange {
    KeyRange::new::<Vec<u8>>(bounds.clone())
}

#[test]
fn lookups_find_what_the_model_holds() -> Result<()> {
    for_each_case(1, |random, dataset, keys| {
        let (model, pack) = any_pack(random, dataset, keys)?;
        let held = Vec::from_iter(model.keys());
        assert_eq!(pack.head().records(), model.len() as u64);
        let bounds = held.first().zip(held.last()).map(|(min, max)| (&min[..], &max[..]));
        assert_eq!(pack.head().key_bounds(), bounds);

        let mut wanted: Vec<_> = (0..30).map(|_| random.near(&held)).collect();
        wanted.extend([vec![], vec![0xff; 9]]);
        for key in &wanted {
            assert_eq!(block_on(pack.get(key))?.as_ref(), model.get(key), "{key:?}");
        }
        wanted.extend(model.keys().rev().cloned());
        let expected: Vec<_> = wanted.iter().map(|key| model.get(key).cloned()).collect();
        assert_eq!(block_on(pack.get_many(&wanted))?, expected);
        assert_eq!(block_on(pack.get_many(&wanted[..0]))?, []);
        Ok(())
    })
}

#[test]
fn scans_give_the_models_ranges_both_ways() -> Result<()> {
    for_each_case(2, |random, dataset, keys| {
        let (model, pack) = any_pack(random, dataset, keys)?;
        assert_eq!(scan(&pack, KeyRange::all())?, Vec::from_iter(model.values().cloned()));
        for _ in 0..8 {
            let bounds = random.bounds(&Vec::from_iter(model.keys()));
            let range = key_range(&bounds);
            let expected = select(&model, &bounds);
            assert_eq!(scan(&pack, range.clone())?, expected, "{bounds:?}");
            assert_eq!(scan_back(&pack, range.clone())?, expected, "{bounds:?}");

            let mut rows = pack.scan(range);
            let mut found = Vec::new();
            for _ in 0..random.within(0..=2) {
                found.extend(block_on(rows.next())?.map(Record::from));
            }
            if random.one_in(2) {
                found.extend(block_on(rows.into_stream().try_collect::<Vec<_>>())?);
            } else {
                block_on(rows.try_for_each(|row| {
                    found.push(row.to_record());
                    Ok::<_, Error>(())
                }))?;
            }
            assert_eq!(found, expected, "{bounds:?}");
        }
        Ok(())
    })
}

#[test]
fn merging_gives_the_union_of_the_models() -> Result<()> {
    for_each_case(3, |random, dataset, keys| {
        let mut union = Model::new();
        let mut packs = Vec::new();
        for _ in 0..random.within(0..=5) {
            let (model, pack) = any_pack(random, dataset, keys)?;
            for (key, record) in model {
                union.entry(key).or_insert_with(|| record.clone()).merge(record.row())?;
            }
            packs.extend(std::iter::repeat_n(pack, random.pick(&[1, 1, 1, 2])));
        }
        for _ in 0..3 {
            let bounds = random.bounds(&Vec::from_iter(union.keys()));
            assert_eq!(merged(&packs, key_range(&bounds))?, select(&union, &bounds), "{bounds:?}");
        }
        let options = layout(dataset, 20, 3);
        packs.reverse();
        let written = block_on(dpk_writer::merge(packs, PackWriter::new(options, Vec::new())))?;
        assert_eq!(Files::of(&written), Files::of(&write(options, union.values())));
        Ok(())
    })
}

#[test]
fn the_longest_keys_and_the_fullest_blocks_read_back() -> Result<()> {
    let longest = [b'a', b'b', b'c'].map(|last| name([vec![b'a'; 65_534], vec![last]].concat()));
    for (records, block_records) in [(longest.to_vec(), 2), (numbered(65_536), u16::MAX)] {
        let pack = open(write(layout(Dataset::Names, block_records, 1), &records).to_source())?;
        assert_eq!(pack.head().blocks(), 2);
        assert!(scan(&pack, KeyRange::all())? == records);
        for record in &records[records.len() - 3..] {
            assert!(block_on(pack.get(record.row().key()))?.as_ref() == Some(record));
        }
    }
    Ok(())
}

#[test]
fn a_visitors_error_ends_the_scan() -> Result<()> {
    let pack = open(write(layout(Dataset::Names, 2, 2), &numbered(9)).to_source())?;
    let mut visits = 0;
    let result = block_on(pack.scan(KeyRange::all()).try_for_each(|_| {
        visits += 1;
        if visits == 3 { Err(Error::new(ErrorKind::Budget, "enough")) } else { Ok(()) }
    }));
    assert_eq!(kind(result), ErrorKind::Budget);
    assert_eq!(visits, 3);
    Ok(())
}

#[test]
fn records_of_two_datasets_do_not_merge() -> Result<()> {
    let domain = Record::domain("com.a", KeyFlags::EXACT, [seen(0, 298)], [])?;
    let packs = [name("com.a"), domain]
        .map(|record| write(layout(record.row().dataset(), 2, 2), [&record]).to_source())
        .map(|source| open(source).unwrap());
    assert_eq!(kind(merged(&packs, KeyRange::all())), ErrorKind::InvalidArgument);
    Ok(())
}
