//! The example that reads a pack without `std`.

use dpk_reader::dpk::record::{KeyFlags, Record, Sighting, SourceBit};
use dpk_reader::dpk::{Dataset, Tick};
use dpk_reader::{ErrorKind, Name};
use dpk_writer::{PackOptions, PackWriter};

use crate::Names;

fn host(number: usize) -> Name {
    format!("host-{number:05}.site-{}.example", number / 10_000).parse().unwrap()
}

/// Returns the index and the one part of a pack of many blocks.
fn pack() -> [&'static mut [u8]; 2] {
    let seen = Sighting::new(SourceBit::new(0).unwrap(), Tick::new(298).unwrap());
    let mut writer = PackWriter::new(PackOptions::new(Dataset::Names), Vec::new());
    for number in 0..50_000 {
        let record = Record::name(host(number).key(), KeyFlags::EXACT, [seen]).unwrap();
        writer.push(record.row()).unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    writer.finish().unwrap().save(folder.path()).unwrap();
    ["idx", "part.000"].map(|file| std::fs::read(folder.path().join(file)).unwrap().leak())
}

#[test]
fn it_finds_what_the_writer_wrote() {
    let [idx, part] = pack();
    let names = Names::open(idx, &[part]).unwrap();
    let found = [0, 31_337, 49_999, 50_000].map(|number| names.contains(&host(number)).unwrap());
    assert_eq!(found, [true, true, true, false]);

    let mut below = Vec::new();
    names.subdomains(&"site-2.example".parse().unwrap(), |name| below.push(name)).unwrap();
    assert!(below.into_iter().eq((20_000..30_000).map(host)));
}

#[test]
fn a_damaged_block_is_an_error() {
    let [idx, part] = pack();
    part[part.len() / 2] ^= 0xff;
    let names = Names::open(idx, &[part]).unwrap();
    let error = names.subdomains(&"example".parse().unwrap(), drop).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Pack(_)), "{error}");
}
