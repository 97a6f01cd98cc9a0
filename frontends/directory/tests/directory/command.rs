//! `dpk-directory capacity`.

use std::fs;

use crate::fixture::run;

#[test]
fn a_capacity_run_takes_no_folder_that_is_there() {
    let folder = tempfile::tempdir().unwrap();
    for line in ["capacity --state .", "capacity --state new --rounds 3"] {
        let refused = run(folder.path(), line);
        assert_eq!(refused.status, 2, "{line}: {}", refused.printed);
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}
