//! `dpk-directory capacity`.

use std::fs;

use serde_json::Value;

use crate::fixture::run;

#[test]
fn a_capacity_run_takes_no_folder_that_is_there() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(
        ["capacity --state .", "capacity --state new --rounds 3"].map(|line| run(
            folder.path(),
            line
        )
        .0),
        [2, 2]
    );
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
#[ignore = "makes 16,384 durable commits"]
fn the_capacity_run_passes() {
    let folder = tempfile::tempdir().unwrap();
    let (status, said) =
        run(folder.path(), "capacity --state new --json report.json --md report.md");
    let [json, markdown] = ["report.json", "report.md"]
        .map(|name| fs::read_to_string(folder.path().join(name)).expect(&said));
    assert_eq!((status, markdown.trim()), (0, &*said));
    let report: Value = serde_json::from_str(&json).unwrap();
    assert!(
        report["identities"] == 4096
            && report["large_payload_bytes"].as_u64() > Some(4096 + 32 * 19),
        "{report}"
    );
}
