//! Copies of a corpus.

use std::fs;
use std::sync::Mutex;

use dpk::store::{Store, WritableStore};
use dpk::{Dataset, ErrorKind, Result, RootFault};
use dpk_fixtures::corpus::remote::{Fault, Remote};
use dpk_fixtures::corpus::{
    assert_fails, audit, builder, day, first_pack, hosts, ingest, name, names_under,
    new_folder_store, open,
};
use dpk_reader::WhichRoot::Number;
use dpk_writer::{MemoryStore, Mirror, Mirrored, Progress};

fn mirror(from: &impl Store, to: &impl WritableStore) -> Result<Mirrored> {
    Mirror::new().copy(open(from)?.as_async(), to)
}

fn with_days(count: usize) -> Result<MemoryStore> {
    let store = MemoryStore::default();
    for (number, host) in (1..).zip(hosts(count)) {
        ingest(&store, "thc-ct", number, &[host])?;
    }
    Ok(store)
}

#[test]
fn a_second_run_copies_only_what_is_new() -> Result<()> {
    let store = with_days(2)?;
    let (_scratch, copy) = new_folder_store()?;
    let check = |changed, packs, copied| {
        let counted = Remote::new(&copy, Fault::None);
        let outcome = mirror(&store, &counted)?;
        assert_eq!(outcome.changed, changed);
        assert_eq!(outcome.packs, packs);
        assert_eq!(outcome.packs_copied, copied);
        assert_eq!(outcome.bytes_copied > 0, changed);
        assert_eq!(counted.writes() > 0, changed);
        assert_eq!(open(&copy)?.digest(), open(&store)?.digest());
        audit(&copy)
    };
    check(true, 4, 4)?;
    check(false, 4, 0)?;
    ingest(&store, "thc-ct", 3, &["a.org"])?;
    ingest(&store, "thc-ct", 4, &["b.org"])?;
    check(true, 8, 4)?;

    let before = open(&copy)?.previous()?.unwrap();
    assert_eq!(before.snapshot().root().seq(), 2);
    assert!(before.previous()?.is_none());
    Ok(())
}

#[test]
fn a_copy_that_fails_at_any_write_stays_whole_and_goes_on_from_there() -> Result<()> {
    let store = with_days(3)?;
    let first = open(&store)?.at(Number(1))?;
    let mut least_copied = usize::MAX;
    for fault in (0..).flat_map(|number| [Fault::Refuses(number), Fault::LosesReply(number)]) {
        let copy = MemoryStore::default();
        Mirror::new().copy(first.as_async(), &copy)?;
        if mirror(&store, &Remote::new(&copy, fault)).is_ok() {
            break;
        }
        audit(&copy)?;
        least_copied = least_copied.min(mirror(&store, &copy)?.packs_copied);
        assert_eq!(names_under(&open(&copy)?, "com")?, hosts(3));
        audit(&copy)?;
    }
    assert_eq!(least_copied, 0);
    Ok(())
}

#[test]
fn a_large_blob_goes_through_a_file_and_only_once() -> Result<()> {
    let store = MemoryStore::default();
    let copy = MemoryStore::default();
    let size = 9 << 20;
    let raw = Vec::from_iter((0..size).map(|at| (at % 251) as u8));
    let mut ingest = builder("thc-ct").start(&store)?;
    assert_eq!(ingest.day(day(1))?.add_file(&raw[..], |_, batch| batch.add("a.com"))?, Ok(()));
    ingest.commit()?;

    let corpus = open(&store)?;
    let nowhere = Mirror::new().temp_dir("no/such/folder").copy(corpus.as_async(), &copy);
    assert_fails(nowhere, ErrorKind::Io, "a temporary file in no/such/folder");

    let last = Mutex::new((0, 1));
    let progress = |step: Progress| *last.lock().unwrap() = (step.done, step.total);
    for number in 0.. {
        let copy = MemoryStore::default();
        assert!(mirror(&store, &Remote::new(&copy, Fault::Refuses(number))).is_err());
        let rest = Mirror::new().on_progress(&progress).copy(corpus.as_async(), &copy)?;
        assert!(matches!(*last.lock().unwrap(), (done, total) if done == total && done > size));
        if rest.bytes_copied < size {
            return audit(&copy);
        }
    }
    Ok(())
}

#[test]
fn one_dataset_answers_its_own_queries_and_the_rest_can_follow() -> Result<()> {
    let store = with_days(2)?;
    let copy = MemoryStore::default();
    let only = |dataset| Mirror::new().datasets([dataset]).copy(open(&store)?.as_async(), &copy);
    assert_fails(
        only(Dataset::Feed),
        ErrorKind::MissingDataset(dpk::Dataset::Feed),
        "no feed dataset",
    );
    assert_eq!(only(Dataset::Names)?.packs_copied, 2);
    assert_eq!(names_under(&open(&copy)?, "com")?, hosts(2));
    assert_fails(open(&copy)?.domain(&name("example.com")), ErrorKind::NotFound, "is missing");

    assert_eq!(mirror(&store, &copy)?.packs_copied, 2);
    audit(&copy)
}

#[test]
fn another_corpus_is_replaced_only_by_force_and_a_newer_root_never() -> Result<()> {
    let store = with_days(2)?;
    let other = MemoryStore::default();
    ingest(&other, "local", 9, &["other.org"])?;
    assert_fails(mirror(&store, &other), ErrorKind::Conflict, "another corpus");
    assert_eq!(names_under(&open(&other)?, "org")?, ["other.org"]);

    let force = |number| {
        Mirror::new().force(true).copy(open(&store)?.at(Number(number))?.as_async(), &other)
    };
    assert!(force(2)?.changed);
    assert_fails(force(1), RootFault::Stale, "its root is number 2");
    audit(&other)
}

#[test]
fn a_destination_that_has_lost_its_live_root_is_not_taken_for_empty() -> Result<()> {
    let (_scratch, other) = new_folder_store()?;
    for number in 1..4 {
        ingest(&other, "local", number, &["other.org"])?;
    }
    fs::remove_file(other.path().join("root/index.json"))?;
    assert_fails(open(&other), ErrorKind::NotFound, "though the root r-");
    assert_fails(mirror(&with_days(2)?, &other), RootFault::Stale, "its root is number 3");
    Ok(())
}

#[test]
fn a_damaged_blob_is_not_copied() -> Result<()> {
    let (_scratch, store) = new_folder_store()?;
    let copy = MemoryStore::default();
    ingest(&store, "local", 1, &["a.com"])?;
    let (entry, _) = first_pack(&store, Dataset::Names)?;
    let part = entry.layers().parts()[0];
    let path = store.path().join(format!("obs/blobs/sha256/{}", part.digest().sha256()));
    fs::write(path, vec![0; part.size() as usize])?;

    assert_fails(mirror(&store, &copy), ErrorKind::Corrupt, entry.tag().as_str());
    assert_fails(open(&copy), ErrorKind::NoCorpus, "no corpus here");
    Ok(())
}
