//! Generates `vectors/packs`, and holds the reader to it.

mod packs {
    pub(crate) mod invalid;
    pub(crate) mod valid;
}

use std::collections::BTreeSet;

use dpk::pack::PackLayer;
use dpk::record::Record;
use dpk::{Dataset, ErrorKind, KeyRange, PackFault, Result};
use dpk_fixtures::pack::forge::Files;
use dpk_writer::reader::Options;
use dpk_writer::reader::pack::Pack;
use dpk_writer::reader::verify::{Check, Outcome, Report, Verifier};
use packs::{invalid, valid};
use pollster::block_on;
use serde_json::json;

/// Files, each with its path and its bytes.
type NamedFiles = Vec<(String, Vec<u8>)>;

fn named(prefix: &str, Files { idx, parts }: Files) -> NamedFiles {
    let layers = (0..).map(PackLayer::Part).zip(parts).chain([(PackLayer::Index, idx)]);
    layers.map(|(layer, bytes)| (format!("{prefix}{layer}"), bytes)).collect()
}

fn read(files: &Files) -> Result<Vec<Record>> {
    let pack = block_on(Pack::open(files.source(), Options::new()))?;
    let mut scan = pack.scan(KeyRange::all());
    let mut records = Vec::new();
    while let Some(row) = block_on(scan.next())? {
        records.push(row.to_record());
    }
    Ok(records)
}

fn verify(files: &Files, time_copy: Option<&Files>) -> Report {
    block_on(Verifier::new().verify(files.source(), time_copy.map(Files::source))).unwrap()
}

fn failed(report: &Report) -> Vec<Check> {
    Check::ALL.iter().copied().filter(|&check| report.outcome(check) == Outcome::Fail).collect()
}

fn lines(texts: impl IntoIterator<Item = String>) -> Vec<u8> {
    texts.into_iter().flat_map(|text| (text + "\n").into_bytes()).collect()
}

fn json_lines(records: &[Record]) -> Vec<u8> {
    lines(records.iter().map(|record| serde_json::to_string(record).unwrap()))
}

#[test]
fn each_valid_pack_reads_to_its_records_and_verifies() -> Result<()> {
    for case in valid::cases() {
        let files = Files::of(&case.pack);
        assert_eq!(read(&files)?, case.records, "{}", case.name);
        let report = verify(&files, case.time_copy.as_ref().map(Files::of).as_ref());
        let by_itself = case.pack.head().dataset().is_time_copy().then_some(Check::Dataset);
        assert_eq!(failed(&report), by_itself.as_slice(), "{}: {report}", case.name);
        assert_eq!(report.outcome(Check::Time) == Outcome::Pass, case.time_copy.is_some());
    }
    Ok(())
}

#[test]
fn each_invalid_pack_gives_its_code_and_fails_its_check() {
    for invalid::Case { name, files, reader, check } in invalid::cases() {
        let result = read(&files);
        let fault = result.as_ref().err().map(dpk::Error::kind);
        assert_eq!(fault, reader.map(ErrorKind::Pack), "{name}: {result:?}");
        assert_eq!(failed(&verify(&files, None)), [check], "{name}");
    }
}

#[test]
fn every_fault_dataset_and_codec_has_a_case() {
    let faults: BTreeSet<_> = invalid::cases().iter().filter_map(|case| case.reader).collect();
    assert_eq!(Vec::from_iter(faults), PackFault::ALL);

    let cases = valid::cases();
    let heads = || cases.iter().map(|case| case.pack.head());
    let formats: BTreeSet<_> = (heads().filter(|head| head.records() > 0))
        .map(|head| (head.dataset(), head.format().codec()))
        .collect();
    assert_eq!(formats.len(), (Dataset::ALL.len() - 1) * dpk::pack::Codec::ALL.len());
    assert!(heads().any(|head| head.pages() > 2 && head.part_sizes().len() > 2));
}

#[test]
fn the_files_are_current() -> Result<()> {
    let mut all = NamedFiles::new();
    let mut index = Vec::new();
    for valid::Case { name, records, pack, time_copy } in valid::cases() {
        let folder = format!("valid/{name}");
        let head = pack.head();
        index.push(json!({
            "folder": folder,
            "reader": "ok",
            "dataset": head.dataset().id(),
            "codec": head.format().codec().id(),
            "records_per_block": head.format().block_records(),
            "page_entries": head.page_entries(),
            "identity": pack.identity(),
            "compressor": pack.compressor(),
        }));
        all.push((format!("{folder}/records.ndjson"), json_lines(&records)));
        all.extend(named(&format!("{folder}/"), Files::of(&pack)));
        all.extend(
            time_copy.iter().flat_map(|copy| named(&format!("{folder}/time."), Files::of(copy))),
        );
    }
    for invalid::Case { name, files, reader, check } in invalid::cases() {
        let folder = format!("{}/{name}", if reader.is_some() { "invalid" } else { "reader-only" });
        let code = reader.map_or("ok", PackFault::as_str);
        index.push(json!({"folder": folder, "reader": code, "check": check}));
        if reader.is_none() {
            all.push((format!("{folder}/records.ndjson"), json_lines(&read(&files)?)));
        }
        all.extend(named(&format!("{folder}/"), files));
    }
    all.push(("index.ndjson".into(), lines(index.iter().map(ToString::to_string))));
    dpk_vectors::hold_current("packs", all);
    Ok(())
}

#[test]
fn the_pack_of_the_readers_examples_is_current() {
    let files = named("", Files::of(&valid::example()));
    dpk_vectors::hold_current("../dpk-reader/tests/fixtures/pack", files);
}
