//! Packs from the writer of the published corpus.

use std::path::Path;

use dpk::pack::Codec;
use dpk::record::{KeyFlags, Record};
use dpk::{Dataset, KeyRange, Result};
use dpk_fixtures::pack::forge::Files;
use dpk_fixtures::pack::{layout, open, scan, seen, verify, write};
use dpk_reader::verify::Verifier;
use serde_json::Value;

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap()
}

fn list<T>(value: &Value, read: impl Fn(&Value) -> T) -> Vec<T> {
    value.as_array().unwrap().iter().map(read).collect()
}

fn bytes(value: &Value) -> Vec<u8> {
    let hex = value.as_str().unwrap();
    (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect()
}

fn record(value: &Value) -> Record {
    let sightings = list(&value["sources"], |source| {
        ["first", "last"].map(|end| seen(number(&source["bit"]) as u8, number(&source[end])))
    });
    let flags = KeyFlags::from_bits_retain(number(&value["flags"]) as u8);
    Record::name(value["key"].as_str().unwrap(), flags, sightings.concat()).unwrap()
}

fn check(file: &str) -> Result<()> {
    let data = std::env::var_os("DPK_TEST_DATA").expect("DPK_TEST_DATA names the real data");
    let text = std::fs::read(Path::new(&data).join("interop").join(file)).unwrap();
    let vector: Value = serde_json::from_slice(&text).unwrap();
    let records = list(&vector["records"], record);

    let theirs = Files { idx: bytes(&vector["idx"]), parts: list(&vector["parts"], bytes) };
    let read = scan(&open(theirs.source())?, KeyRange::all())?;
    assert_eq!(serde_json::to_value(&read).unwrap(), vector["records"]);
    assert_eq!(read, records);
    verify(&Verifier::new(), theirs.source()).ensure_sound()?;

    let [block, page] =
        ["records_per_block", "page_entries"].map(|key| number(&vector[key]) as u16);
    let codec = Codec::from_id(number(&vector["codec"]) as u8).unwrap();
    let ours = write(layout(Dataset::Names, block, page).codec(codec), &records);
    assert_eq!(Files::of(&ours).raw_blocks(), list(&vector["raw_blocks"], bytes));
    assert_eq!(ours.identity().to_string(), vector["sha256"]);
    Ok(())
}

#[test]
#[ignore = "needs DPK_TEST_DATA"]
fn their_pack_with_flags_reads_and_is_written_alike() -> Result<()> {
    check("names-flags.json")
}

#[test]
#[ignore = "needs DPK_TEST_DATA"]
fn their_pack_of_one_source_reads_and_is_written_alike() -> Result<()> {
    check("names-one-source.json")
}
