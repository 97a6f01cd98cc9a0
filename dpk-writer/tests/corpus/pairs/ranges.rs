//! An ingest of a month that is split into ranges of addresses, which run separately.

use std::fs;

use dpk::store::WritableStore;
use dpk::{ErrorKind, Result};
use dpk_fixtures::corpus::pairs::{fill, september};
use dpk_fixtures::corpus::{assert_fails, files, new_folder_store, open};
use dpk_writer::MemoryStore;

const RECORDS: [&str; 6] = [
    "a.com 0.0.0.1",
    "b.com 55.255.255.255",
    "c.com 56.0.0.0",
    "d.com 240.0.0.1",
    "e.com ::1",
    "f.com a.com",
];

fn run(store: &MemoryStore, scratch: &impl WritableStore, range: u16, file: &str) -> Result<u64> {
    let mut ingest = fill(september("thc-rdns").range(range, 4), store, &RECORDS)?;
    ingest.add_file(file.as_bytes(), |_, _| Ok(()))?;
    ingest.store_range(scratch)
}

#[test]
fn the_ranges_assemble_to_the_root_of_one_process() -> Result<()> {
    let whole = MemoryStore::default();
    let mut ingest = fill(september("thc-rdns"), &whole, &RECORDS)?;
    ingest.add_file(&b"file"[..], |_, _| Ok(()))?;
    let expected = ingest.commit()?;

    let store = MemoryStore::default();
    let scratch = MemoryStore::default();
    let counts = [3, 0, 1, 2, 3].map(|range| run(&store, &scratch, range, "file").unwrap());
    assert_eq!(counts, [3, 2, 1, 0, 3]);
    assert_eq!(september("thc-rdns").assemble(&store, 4, &scratch)?, expected);
    assert_eq!(open(&store)?.dumps(&dpk_reader::DumpFilter::all())?.len(), 1);
    Ok(())
}

#[test]
fn a_missing_stale_or_altered_range_is_refused_until_it_is_run_again() -> Result<()> {
    let store = MemoryStore::default();
    let (_folder, scratch) = new_folder_store()?;
    let assemble = || september("thc-rdns").assemble(&store, 4, &scratch);
    for range in 0..3 {
        run(&store, &scratch, range, "file")?;
    }
    assert_fails(assemble(), ErrorKind::NotFound, "range 3 of 4: it has not been run");
    run(&store, &scratch, 3, "republished")?;
    assert_fails(assemble(), ErrorKind::Conflict, "range 3 of 4: it read other files");
    run(&store, &scratch, 3, "file")?;

    for (path, mut bytes) in files(scratch.path()) {
        let is_part_with_blocks = bytes.starts_with(b"DPK1") && bytes.len() > 20;
        if is_part_with_blocks {
            bytes[18] ^= 1;
            fs::write(path, bytes)?;
        }
    }
    assert_fails(assemble(), ErrorKind::Corrupt, "range 0 of 4");
    for range in 0..4 {
        run(&store, &scratch, range, "file")?;
    }
    assert!(assemble()?.changed);
    assert_fails(run(&store, &scratch, 4, ""), ErrorKind::InvalidArgument, "no range 4 of 4");
    Ok(())
}
