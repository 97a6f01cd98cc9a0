//! What the writer refuses, and what its bytes depend on.

use std::sync::Arc;

use dpk::pack::Codec;
use dpk::record::{KeyFlags, Record, Row};
use dpk::store::Content;
use dpk::{Blob, Dataset, Error, ErrorKind, KeyRange, PackFault, Result, Sha256};
use dpk_fixtures::Random;
use dpk_fixtures::pack::forge::{Files, Forge};
use dpk_fixtures::pack::{kind, layout, name, numbered, open, scan, seen, write};
use dpk_writer::{Compression, PackOptions, PackWriter, Spool};

/// Returns over 3 MiB of records, which the compressor takes in several batches.
fn bulky() -> Vec<Record> {
    let mut random = Random(7);
    let mut filler = || format!("{:016x}", random.bits()).repeat(250);
    (0..900).map(|number| name(format!("{number:04}{}", filler()))).collect()
}

/// Returns `options` with each number of threads that is worth trying.
fn on_threads(options: PackOptions) -> Vec<PackOptions> {
    #[cfg(feature = "std")]
    return [1, 2, 5].map(|threads| options.threads(threads.try_into().unwrap())).into();
    #[cfg(not(feature = "std"))]
    vec![options]
}

#[test]
fn raw_blocks_are_those_assembled_by_hand() {
    let keys = ["com.a", "com.a.b", "com.ab", "com.b", "org.a"];
    let written = Files::of(&write(layout(Dataset::Names, 2, 2), &keys.map(name)));
    let forged = Forge::names(&keys).files();
    assert_eq!(written.raw_blocks(), forged.raw_blocks());
    assert_eq!(written.idx[..60], forged.idx[..60]);
    assert_eq!(written.parts[0][..16], forged.parts[0][..16]);
}

#[test]
fn a_refused_row_leaves_the_writer_as_it_was() -> Result<()> {
    let options = layout(Dataset::Names, 2, 2);
    let records = ["com.b", "com.bb", "com.c", "com.d"].map(name);
    let domain = Record::domain("org.a", KeyFlags::EXACT, [seen(0, 298)], [])?;
    let mut writer = PackWriter::new(options, Vec::new());
    for record in &records {
        writer.push(record.row())?;
        for misplaced in [record, &records[0], &name("com."), &name("com.az")] {
            assert_eq!(kind(writer.push(misplaced.row())), PackFault::Order.into());
        }
        assert_eq!(kind(writer.push(domain.row())), PackFault::Dataset.into());
    }
    assert_eq!(Files::of(&writer.finish()?), Files::of(&write(options, &records)));
    Ok(())
}

#[test]
fn what_only_a_reader_may_keep_is_refused() -> Result<()> {
    let bodies: [(_, &[u8]); 6] = [
        (Dataset::Domains, &[1, 0, 0, 1, 1, 5, 0, 0, 0]),
        (Dataset::Domains, &[1, 0, 0, 1, 2, 0, 0, 0, 0]),
        (Dataset::Feed, &[0, 1, 0x20, 0, 0]),
        (Dataset::Feed, &[0, 1, 1, 0, 0x40]),
        (Dataset::NewName, &[0, 1, 1, 0, 0x02]),
        (Dataset::FeedByTime, &[1, 1, 0, 0x10]),
    ];
    for (dataset, body) in bodies {
        let row = Row::new(dataset, b"com.example", KeyFlags::EXACT, body)?;
        let mut writer = PackWriter::new(PackOptions::new(dataset), Vec::new());
        assert_eq!(kind(writer.push(row)), PackFault::Record.into(), "{row:?}");
    }
    let reserved = PackWriter::new(PackOptions::new(Dataset::Rev), Vec::new());
    assert_eq!(kind(reserved.finish()), ErrorKind::Unsupported);
    Ok(())
}

#[test]
fn the_keys_of_a_block_stop_at_16_mib() -> Result<()> {
    let record = |number: u16| name([&[b'a'; 65_533][..], &number.to_be_bytes()].concat());
    let mut writer = PackWriter::new(PackOptions::new(Dataset::Names), Vec::new());
    (0..256).try_for_each(|number| writer.push(record(number).row()))?;
    assert_eq!(kind(writer.push(record(256).row())), ErrorKind::Limit);
    writer.push(name([b'b'; 256]).row())?;
    assert_eq!(kind(writer.push(name("c").row())), ErrorKind::Limit);
    assert_eq!(scan(&open(writer.finish()?.to_source())?, KeyRange::all())?.len(), 257);
    Ok(())
}

#[test]
fn an_empty_pack_is_one_header_and_an_index_of_no_blocks() {
    let pack = write(PackOptions::new(Dataset::Feed), []);
    let files = Files::of(&pack);
    assert_eq!(files.parts, [b"DPK1\x01\x03\x00\x10\0\0\x01\0\0\0\0\0"]);
    assert_eq!(files.idx.len(), 64 + 16 + 4);
    assert_eq!(pack.identity(), Sha256::of(b""));
}

#[test]
fn the_identity_depends_on_the_rows_and_the_block_size_alone() -> Result<()> {
    let records = numbered(300);
    let base = layout(Dataset::Names, 100, 64);
    let identity = Sha256::of(&Files::of(&write(base, &records)).raw_blocks().concat());
    for &compression in Compression::ALL {
        for &codec in Codec::ALL {
            let options = layout(Dataset::Names, 100, 1).max_part_bytes(0);
            let pack = write(options.compression(compression).codec(codec), &records);
            assert_eq!(pack.identity(), identity);
            assert_eq!(scan(&open(pack.to_source())?, KeyRange::all())?, records);
        }
    }
    assert_ne!(write(layout(Dataset::Names, 101, 64), &records).identity(), identity);
    Ok(())
}

#[test]
fn a_part_takes_every_block_that_fits() {
    let records = numbered(12);
    let options = layout(Dataset::Names, 2, 64);
    let third_ends_at = Files::of(&write(options, &records)).entries()[2].bytes().end;
    for (limit, in_first_part) in [(third_ends_at, 3), (third_ends_at - 1, 2), (0, 1)] {
        let pack = write(options.max_part_bytes(limit), &records);
        let files = Files::of(&pack);
        assert_eq!(files.entries().partition_point(|entry| entry.part() == 0), in_first_part);
        let blobs: Vec<_> = files.parts.iter().map(|part| Blob::of(part)).collect();
        assert_eq!(pack.layers().index(), Blob::of(&files.idx));
        assert_eq!(pack.layers().parts(), &*blobs);
    }
}

#[test]
fn the_bytes_do_not_depend_on_the_number_of_threads() -> Result<()> {
    let records = bulky();
    let options = layout(Dataset::Names, 16, 4).max_part_bytes(10_000);
    let alone = write(options, &records);
    assert!(alone.layers().parts().len() > 2);
    assert!(scan(&open(alone.to_source())?, KeyRange::all())? == records);
    for options in on_threads(options) {
        assert_eq!(write(options, &records).layers(), alone.layers());
    }
    Ok(())
}

/// A spool that fails one call, and then works again.
struct Flaky {
    calls_until_failure: Option<usize>,
    bytes: Vec<u8>,
}

impl Flaky {
    fn call(&mut self) -> Result<()> {
        let left = self.calls_until_failure.take();
        self.calls_until_failure = left.and_then(|left| left.checked_sub(1));
        if left == Some(0) { Err(Error::new(ErrorKind::Io, "the disk is full")) } else { Ok(()) }
    }
}

impl Spool for Flaky {
    fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.call().and_then(|()| Spool::append(&mut self.bytes, bytes))
    }

    fn seal(&mut self, blob: dpk::Blob) -> Result<Arc<dyn Content>> {
        self.call().and_then(|()| self.bytes.seal(blob))
    }
}

#[test]
fn a_spool_that_failed_once_never_gives_a_pack() {
    let records = bulky();
    // There are four parts of one block, and each takes a call for its header, its block and its
    // seal.
    let calls = 4 * 3;
    for options in on_threads(layout(Dataset::Names, 270, 64).max_part_bytes(0)).into_iter().take(2)
    {
        for failing in 0..=calls {
            let spool = Flaky { calls_until_failure: Some(failing), bytes: Vec::new() };
            let mut writer = PackWriter::new(options, spool);
            // A careless caller goes on after an error.
            for record in &records {
                let _ = writer.push(record.row());
            }
            let failure = writer.finish().err().map(|error| error.kind());
            assert_eq!(failure, (failing < calls).then_some(ErrorKind::Io), "call {failing}");
        }
    }
}

#[cfg(feature = "std")]
#[test]
fn a_saved_pack_opens_from_its_folder_and_is_not_overwritten() -> Result<()> {
    use dpk_reader::pack::LocalPack;

    let scratch = tempfile::tempdir()?;
    let folder = scratch.path().join("new/pack");
    assert_eq!(kind(LocalPack::from_folder(&folder)), ErrorKind::NotFound);
    write(layout(Dataset::Names, 2, 2).max_part_bytes(0), &numbered(5)).save(&folder)?;
    assert_eq!(kind(write(layout(Dataset::Names, 2, 2), []).save(&folder)), ErrorKind::Io);
    assert_eq!(scan(&open(LocalPack::from_folder(&folder)?)?, KeyRange::all())?, numbered(5));
    assert!(LocalPack::time_copy_from_folder(&folder)?.is_none());

    std::fs::remove_file(folder.join("part.001"))?;
    let error = open(LocalPack::from_folder(&folder)?).unwrap_err();
    assert_eq!(error.to_string(), format!("{}: part.001 is missing", folder.display()));
    Ok(())
}
