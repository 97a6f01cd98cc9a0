//! The state that each release stored, which every later one must open whole.
//! `vectors/releases/README.md` has the rules.

use std::fs::{self, DirBuilder, File};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;
use std::time::Duration;
use std::{env, io};

use dpk_directory::{
    Accepted, Clock, ErrorKind, FileStore, Issuer, Mutation, RecordStore, SecretKey, Stamp, Time,
};
use flate2::read::GzDecoder;

use crate::fixture::{endpoint, key, kind};

const RELEASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../vectors/releases");
const FOLDERS: [&str; 3] = ["records", "issuer", "keys"];
const START: u64 = 1_800_000_000;
const HOUR: Duration = Duration::from_secs(3600);

fn clock(seconds: u64) -> impl Clock {
    move || Time { wall: START + seconds, boot: 1, continuous: Duration::from_secs(seconds) }
}

fn stamp(revision: u64, seconds: u64) -> Stamp {
    Stamp { revision, issued_at: START + seconds, expires_at: START + seconds + 300 }
}

fn record(seed: u8, revision: u64, seconds: u64) -> Mutation {
    Mutation::record(&key(seed), stamp(revision, seconds), &endpoint(seed.into())).unwrap()
}

/// Key 1 has a record at revision 2, key 2 was deleted at revision 6, and the record of key 3 has expired.
fn freeze(frozen: &Path) {
    let work = tempfile::tempdir().unwrap();
    let path = |name: &str| work.path().join(name);
    FileStore::open(path("records"), clock(0)).unwrap().apply(&record(3, 9, 0)).unwrap();
    let store = FileStore::open(path("records"), clock(1000)).unwrap();
    let mut issuer = Issuer::open(key(1), path("issuer"), clock(1000)).unwrap();
    let [first, second] = [80, 81].map(|port| issuer.record(&endpoint(port), HOUR).unwrap());
    for mutation in
        [first, second, record(2, 5, 1000), Mutation::delete(&key(2), stamp(6, 1000)).unwrap()]
    {
        store.apply(&mutation).unwrap();
    }
    assert_eq!(store.collect_expired().unwrap(), 1);
    drop((store, issuer));
    fs::create_dir(path("keys")).unwrap();
    key(1).write_new(&path("keys/synthetic.key")).unwrap();

    for folder in FOLDERS {
        fs::create_dir_all(frozen.join(folder)).unwrap();
        for entry in fs::read_dir(path(folder)).unwrap().map(Result::unwrap) {
            let packed = frozen.join(folder).join(format!("{}.gz", entry.file_name().display()));
            fs::write(packed, dpk_testkit::gzip(fs::read(entry.path()).unwrap())).unwrap();
        }
    }
}

/// Unpacks the frozen files into `work`, with the modes that git does not keep.
fn thaw(frozen: &Path, work: &Path) -> io::Result<()> {
    for folder in FOLDERS {
        DirBuilder::new().mode(0o700).create(work.join(folder))?;
        for entry in fs::read_dir(frozen.join(folder))? {
            let packed = entry?.path();
            let path = work.join(folder).join(packed.file_stem().unwrap());
            let mut file = File::options().write(true).create_new(true).mode(0o600).open(path)?;
            io::copy(&mut GzDecoder::new(File::open(packed)?), &mut file)?;
        }
    }
    Ok(())
}

fn check(work: &Path) {
    let store = FileStore::open(work.join("records"), clock(1010)).unwrap();
    let found = store.get(&key(1).public()).unwrap().to_record().unwrap();
    let stamp = Stamp { revision: 2, issued_at: START + 1000, expires_at: START + 4600 };
    assert_eq!(found.stamp, stamp);
    assert_eq!(found.endpoint, endpoint(81));
    for (seed, floor) in [(2, 6), (3, 9)] {
        assert!(store.get(&key(seed).public()).is_err());
        assert_eq!(kind(store.apply(&record(seed, floor, 1010))), Err(ErrorKind::Stale));
        store.apply(&record(seed, floor + 1, 1010)).unwrap();
    }

    let secret = SecretKey::read(&work.join("keys/synthetic.key")).unwrap();
    let mut issuer = Issuer::open(secret, work.join("issuer"), clock(1010)).unwrap();
    let moved = issuer.record(&endpoint(82), HOUR).unwrap();
    assert_eq!(moved.verify().unwrap().revision, 3);
    assert_eq!(store.apply(&moved).unwrap(), Accepted::New);
    drop(store);

    let set_back = FileStore::open(work.join("records"), clock(0))
        .and_then(|store| store.apply(&record(4, 1, 0)));
    assert_eq!(kind(set_back), Err(ErrorKind::ClockBehind));
}

#[test]
fn what_a_release_stored_keeps_its_records_and_its_floors() {
    let folder_of = |name| Path::new(RELEASES).join(name).join("directory");
    if let Some(folder) = env::var_os("DPK_FREEZE").map(folder_of).filter(|it| !it.exists()) {
        freeze(&folder);
    }
    let releases = fs::read_dir(RELEASES).unwrap().map(|entry| entry.unwrap().path());
    let releases = Vec::from_iter(releases.filter(|path| path.is_dir()));
    assert!(!releases.is_empty());
    for release in releases {
        let work = tempfile::tempdir().unwrap();
        thaw(&release.join("directory"), work.path()).unwrap();
        check(work.path());
    }
}
