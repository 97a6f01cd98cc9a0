//! `dpk-directory capacity`.

use std::fs;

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
