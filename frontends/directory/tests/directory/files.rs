//! What is refused of a folder of state, and that it is left as it was.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::Duration;

use dpk_directory::{ErrorKind, FileStore, Issuer, RecordStore, Result, SystemClock};
use tempfile::TempDir;

use crate::fixture::{TestClock, endpoint, key, kind, record};

fn open(folder: &Path) -> Result<FileStore> {
    FileStore::open(folder, SystemClock::new()?)
}

fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .map(|path| (path.clone(), fs::read(path).unwrap_or_default()))
        .collect()
}

/// Returns a folder of state with revisions 1 to 3. Beside it are copies of its files as of each
/// revision.
fn folder_with_history() -> (TempDir, PathBuf) {
    let outer = tempfile::tempdir().unwrap();
    let folder = outer.path().join("state");
    for revision in 1..=3 {
        open(&folder).unwrap().apply(&record(1, revision)).unwrap();
        for name in ["redb", "anchor"] {
            fs::copy(
                folder.join(format!("records.{name}")),
                outer.path().join(format!("{name}{revision}")),
            )
            .unwrap();
        }
    }
    (outer, folder)
}

#[test]
fn state_that_cannot_be_trusted_is_refused() {
    fn copy(folder: &Path, from: &str, to: &str) {
        fs::copy(folder.with_file_name(from), folder.join(to)).unwrap();
    }
    type Harm = fn(&Path);
    let harms: [(&str, Harm); 12] = [
        ("behind its anchor", |folder| copy(folder, "redb2", "records.redb")),
        ("anchor is older", |folder| copy(folder, "anchor1", "records.anchor")),
        ("different stores", |folder| {
            let (_outer, other) = folder_with_history();
            fs::copy(other.join("records.redb"), folder.join("records.redb")).unwrap();
        }),
        ("records.anchor: No such file", |folder| {
            fs::remove_file(folder.join("records.anchor")).unwrap();
        }),
        ("records.redb: No such file", |folder| {
            fs::remove_file(folder.join("records.redb")).unwrap();
        }),
        ("does not mark", |folder| fs::remove_file(folder.join("records.lock")).unwrap()),
        ("does not mark", |folder| fs::write(folder.join("records.lock"), "").unwrap()),
        ("is empty", |folder| fs::write(folder.join("records.redb"), "").unwrap()),
        ("checksum", |folder| fs::write(folder.join("records.anchor"), [7; 50]).unwrap()),
        ("with one link", |folder| {
            fs::hard_link(folder.join("records.redb"), folder.with_file_name("link")).unwrap();
        }),
        ("symbolic link", |folder| {
            fs::remove_file(folder.join("records.anchor")).unwrap();
            symlink(folder.with_file_name("anchor3"), folder.join("records.anchor")).unwrap();
        }),
        ("over 129 entries", |folder| {
            for n in 0..127 {
                fs::write(folder.join(format!(".policy-{n}.tmp")), "").unwrap();
            }
        }),
    ];
    for (cause, harm) in harms {
        let (_outer, folder) = folder_with_history();
        harm(&folder);
        // A second try must not find that the first has mended anything.
        for error in [(); 2].map(|()| open(&folder).unwrap_err()) {
            assert!(error.kind() == ErrorKind::Storage, "{cause}: {error}");
            assert!(error.to_string().contains(cause), "{cause}: {error}");
        }
    }
}

#[test]
fn damage_to_the_database_never_gives_an_older_revision() {
    let (outer, folder) = folder_with_history();
    let sound = fs::read(outer.path().join("redb3")).unwrap();
    let newest = open(&folder).unwrap().get(&key(1).public()).unwrap();
    let used_bytes = Vec::from_iter((0..sound.len()).filter(|&at| sound[at] != 0));
    let mut refusals = 0;
    for &at in used_bytes.iter().step_by(used_bytes.len() / 150) {
        let mut damaged = sound.clone();
        damaged[at] ^= 0x41;
        fs::write(folder.join("records.redb"), damaged).unwrap();
        match open(&folder) {
            Ok(store) => assert_eq!(store.get(&key(1).public()), Ok(newest.clone()), "byte {at}"),
            Err(_) => refusals += 1,
        }
    }
    assert!(refusals > 0);
}

#[test]
fn a_folder_is_private_and_has_one_owner() {
    let (outer, folder) = folder_with_history();
    fs::write(folder.join(".policy-orphan.tmp"), "left by a kill").unwrap();
    fs::copy(outer.path().join("anchor2"), folder.join("records.anchor")).unwrap();
    let _store = open(&folder).unwrap();
    let mode = |name: &str| fs::metadata(folder.join(name)).unwrap().permissions().mode() & 0o777;
    assert_eq!(
        ["", "records.redb", "records.lock", "records.anchor"].map(mode),
        [0o700, 0o600, 0o600, 0o600]
    );
    assert_eq!(
        fs::read(folder.join("records.anchor")).unwrap(),
        fs::read(outer.path().join("anchor3")).unwrap()
    );
    assert!(folder.join(".policy-orphan.tmp").exists());
    assert!(open(&folder).unwrap_err().to_string().contains("another process"));

    symlink(folder_with_history().1, outer.path().join("link")).unwrap();
    assert!(open(&outer.path().join("link/")).unwrap_err().to_string().contains("no link"));
}

#[test]
fn another_programs_files_are_left_alone() {
    for names in
        [&["abc.json"][..], &["records.redb"], &["records.redb", "records.anchor", "records.lock"]]
    {
        let folder = tempfile::tempdir().unwrap();
        for name in names {
            fs::write(folder.path().join(name), "of format 2").unwrap();
        }
        let before = files(folder.path());
        assert!(open(folder.path()).unwrap_err().to_string().contains("left alone"));
        assert_eq!(files(folder.path()), before);
    }
}

#[test]
fn an_issuer_goes_on_from_its_state_or_not_at_all() {
    let folder = tempfile::tempdir().unwrap();
    let clock = TestClock::new();
    let life = Duration::from_secs(300);
    let open = |seed| Issuer::open(key(seed), folder.path(), clock.clone());
    let first = open(1).unwrap().record(&endpoint(1), life).unwrap();
    clock.pass(99);
    let mut issuer = open(1).unwrap();
    assert_eq!(issuer.record(&endpoint(1), life), Ok(first));
    clock.pass(1);
    for (port, revision) in [(1, 2), (1, 2), (2, 3)] {
        assert_eq!(
            issuer.record(&endpoint(port), life).unwrap().verify().unwrap().revision,
            revision
        );
    }
    assert_eq!(kind(issuer.record(&endpoint(0), life)), Err(ErrorKind::Malformed));
    assert_eq!(issuer.revision(), 3);
    drop(issuer);
    clock.change(|time| time.wall -= 1);
    assert_eq!(kind(open(1).unwrap().delete()), Err(ErrorKind::ClockBehind));

    assert!(open(2).unwrap_err().to_string().contains("it is of the key"));
    let path = folder.path().join("publisher.json");
    let state = fs::read_to_string(&path).unwrap();
    assert!(!state.contains(&["1"; 32].join(",")));
    fs::write(&path, state.replace("\"wall_floor\":1", "\"wall_floor\":")).unwrap();
    assert!(open(1).unwrap_err().to_string().contains("damaged"));
    fs::remove_file(&path).unwrap();
    assert_eq!(open(1).unwrap_err().kind(), ErrorKind::Storage);
}
