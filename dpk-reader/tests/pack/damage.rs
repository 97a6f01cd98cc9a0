//! Damaged layers give an error or the right answer, and the verifier reports them.

use dpk::pack::{Codec, Head};
use dpk::record::Record;
use dpk::{Dataset, ErrorKind, KeyRange, PackFault, Result};
use dpk_fixtures::Random;
use dpk_fixtures::pack::forge::{Block, Files, Forge};
use dpk_fixtures::pack::records::Keys;
use dpk_fixtures::pack::{
    kind, layout, merged, name, numbered, open, scan, scan_back, verify, write,
};
use dpk_reader::pack::{MergedScan, Pack};
use dpk_reader::verify::{Verdict, Verifier};
use dpk_reader::{Cache, Options};
use pollster::block_on;

use crate::probe::Probe;

/// Calls `test` with each bit of each layer flipped, with each layer cut at each byte or made a
/// byte longer, and with one part more or fewer.
fn for_each_damage(files: &Files, mut test: impl FnMut(&Files, &str)) {
    for (layer, sound) in files.parts.iter().chain([&files.idx]).enumerate() {
        let mut test_with = |bytes: Vec<u8>, what: String| {
            let mut files = files.clone();
            *files.parts.get_mut(layer).unwrap_or(&mut files.idx) = bytes;
            test(&files, &format!("layer {layer}: {what}"));
        };
        for bit in 0..sound.len() * 8 {
            let mut flipped = sound.clone();
            flipped[bit / 8] ^= 1 << (bit % 8);
            test_with(flipped, format!("bit {bit} flipped"));
        }
        for len in 0..sound.len() {
            test_with(sound[..len].to_vec(), format!("cut to {len}"));
        }
        test_with([&sound[..], &[0]].concat(), "a byte added".into());
    }
    for parts in [files.parts.len() - 1, files.parts.len() + 1] {
        let mut files = files.clone();
        files.parts.resize(parts, vec![0; 16]);
        test(&files, &format!("{parts} parts"));
    }
}

/// Reads all of `records` in every way that a pack offers.
fn read_every_way(files: &Files, records: &[Record]) -> Vec<Result<Vec<Record>>> {
    let pack = match block_on(Pack::open(files.source(), Options::new().cache(Cache::new(0)))) {
        Ok(pack) => pack,
        Err(error) => return vec![Err(error)],
    };
    let keys: Vec<_> = records.iter().map(|record| record.row().key()).collect();
    vec![
        scan(&pack, KeyRange::all()),
        scan_back(&pack, KeyRange::all()),
        keys.iter().filter_map(|key| block_on(pack.get(key)).transpose()).collect(),
        block_on(pack.get_many(&keys)).map(|found| found.into_iter().flatten().collect()),
        merged(&[pack], KeyRange::all()),
    ]
}

fn check_every_damage(dataset: Dataset, codec: Codec, count: usize) {
    let records = Vec::from_iter(Random(8).model(dataset, Keys::Names, count).into_values());
    let pack = write(layout(dataset, 2, 2).codec(codec).max_part_bytes(40), &records);
    assert!(count == 0 || pack.head().pages() > 1 && pack.layers().parts().len() > 1);
    for_each_damage(&Files::of(&pack), |files, damage| {
        let mut readable = true;
        for answer in read_every_way(files, &records) {
            readable &= answer.is_ok();
            match answer {
                Ok(found) => assert_eq!(found, records, "{damage}"),
                Err(error) => assert!(matches!(error.kind(), ErrorKind::Pack(_)), "{error:?}"),
            }
        }
        // Bits that inflating ignores, such as a gzip member's date, show only in a digest.
        let verdict = verify(&Verifier::new(), files.source()).verdict();
        assert!(readable || verdict == Verdict::Fail, "{damage}");
        let report = verify(&Verifier::new(), Probe::new(files).with_digests_of(&pack));
        assert_eq!(report.verdict(), Verdict::Fail, "{damage}");
    });
}

#[test]
fn no_damage_to_a_deflate_pack_gives_a_wrong_answer() {
    check_every_damage(Dataset::Names, Codec::Deflate, 5);
}

#[test]
fn no_damage_to_a_gzip_pack_gives_a_wrong_answer() {
    check_every_damage(Dataset::Feed, Codec::Gzip, 5);
}

#[test]
fn no_damage_to_an_empty_pack_gives_a_wrong_answer() {
    check_every_damage(Dataset::Domains, Codec::Deflate, 0);
}

#[test]
fn an_index_that_lies_under_sound_crcs_never_passes_with_other_rows() {
    let records = numbered(5);
    let sound = Files::of(&write(layout(Dataset::Names, 2, 2).max_part_bytes(80), &records));
    let head = Head::parse(&sound.idx).unwrap();
    let pages = [0, 1].map(|number| head.page_bytes(number).unwrap());
    let pages = pages.map(|page| page.start as usize..page.end as usize);
    // The head ends with the top level, whose entries are equally long and end with the CRC.
    let entry_len = 2 + records[0].row().key().len() + 16;
    let crcs_at = [pages[0].start - entry_len - 4, pages[0].start - 4];
    let mut refused = 0;
    for at in (0..sound.idx.len()).filter(|at| !(32..36).contains(at)) {
        let byte = sound.idx[at];
        for byte in [0, 0xff, byte.wrapping_add(1), byte.wrapping_sub(1)] {
            let mut files = sound.clone();
            files.idx[at] = byte;
            for (page, crc_at) in pages.iter().zip(crcs_at) {
                files.patch_head(crc_at, &crc32fast::hash(&files.idx[page.clone()]).to_le_bytes());
            }
            let answers = read_every_way(&files, &records);
            if verify(&Verifier::new(), files.source()).verdict() == Verdict::Ok {
                assert_eq!(files, sound, "{byte} at {at}");
                assert!(answers.iter().all(|answer| answer.as_ref() == Ok(&records)));
            } else {
                assert_ne!(files, sound);
                refused += 1;
            }
        }
    }
    assert!(refused > 2 * sound.idx.len());
}

#[test]
fn bytes_after_a_blocks_stream_are_ignored_but_a_cut_stream_is_not() -> Result<()> {
    for &codec in Codec::ALL {
        let written = write(layout(Dataset::Names, 1, 1).codec(codec), [&name("com.a")]);
        let stream = &Files::of(&written).parts[0][16..];
        let read = |stored: &[u8]| {
            let block = Block { stored: stored.to_vec(), ..Block::of_names(&["com.a"]) };
            let forge = Forge { codec: codec.id(), ..Forge::single(1, block, "com.a") };
            scan(&open(forge.files().source())?, KeyRange::all())
        };
        assert_eq!(read(&[stream, b"more"].concat())?, [name("com.a")]);
        assert_eq!(read(&stream.repeat(2))?, [name("com.a")]);
        assert_eq!(kind(read(&stream[..stream.len() - 1])), PackFault::Inflate.into(), "{codec}");
    }
    Ok(())
}

#[test]
fn a_scan_is_over_after_an_error_that_names_the_block() -> Result<()> {
    macro_rules! check {
        ($scan:expr) => {
            let mut scan = $scan;
            let error = (0..40).find_map(|_| block_on(scan.next()).err()).unwrap();
            assert!(error.to_string().starts_with("pack: block 6: "), "{error}");
            assert_eq!(block_on(scan.next()), Ok(None));
        };
    }
    // The block is far enough from both ends to be streamed, and not checked whole for the cache.
    let keys: Vec<_> = ('a'..='z').map(|letter| format!("com.{letter}")).collect();
    let sound = Forge::names(&Vec::from_iter(keys.iter().map(String::as_str)));
    for block in [
        Block { crc: 0, ..sound.blocks[6].clone() },
        Block::of_names(&["com.m", "com.a"]),
        Block::of_names(&["com.m", "com.o"]),
        Block { records: 2, ..Block::of_names(&["com.m"]) },
        Block { records: 2, ..Block::of_names(&["com.m", "com.mm", "com.n"]) },
    ] {
        let mut forge = sound.clone();
        forge.blocks[6] = block;
        let pack = open(forge.files().source())?;
        check!(pack.scan(KeyRange::all()));
        check!(pack.scan_back(KeyRange::all()));
        check!(MergedScan::new([open(sound.files().source())?, pack.clone()], KeyRange::all()));
    }
    Ok(())
}
