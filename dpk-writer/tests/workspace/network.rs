//! Whole ingests and queries over HTTP, against a stand-in for GHCR.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use dpk::{Dataset, ErrorKind, Result};
use dpk_reader::Options;
use dpk_reader::blocking::Corpus;
use dpk_reader::client::{AnyStore, CachedStore, Credentials, DiskCache};
use dpk_testkit::{Delivery, PASSWORD, Response, Route, StandIn, USER};
use dpk_writer::{Compression, Mirror};

use crate::fixture::{
    Random, assert_fails, at, audit, builder, first_pack, hosts, ingest, ingest_at, name,
    names_under, open, overlapping_days, prepare, union,
};

fn store_in(registry: &StandIn) -> AnyStore {
    let login = Credentials::password(USER, PASSWORD);
    AnyStore::open(registry.address(), |it| it.credentials(login)).unwrap()
}

#[test]
fn a_scan_loses_and_repeats_no_row_on_a_bad_line() -> Result<()> {
    let registry = StandIn::start();
    let all = union(&overlapping_days(&store_in(&registry), 3, 25_000)?);
    registry.make_private();
    for seed in 0..2 {
        let random = Mutex::new(Random(seed));
        let faults = AtomicUsize::new(0);
        registry.script(move |it| {
            let response = it.usual();
            let fault = random.lock().unwrap().below(16);
            // Few enough that no read meets six.
            if response.status != 206 || fault > 5 || faults.fetch_add(1, SeqCst) >= 12 {
                return response;
            }
            match fault {
                0 => {
                    it.expire_all();
                    it.usual()
                }
                1 => Response::error(429, "TOOMANYREQUESTS"),
                2 => Response::new(503),
                3 => it.as_if(&it.request.with("range", Some("bytes=1-9"))),
                4 => response.delivery(Delivery::Lost),
                _ => response.clone().delivery(Delivery::CutAfter(response.body.len() / 2)),
            }
        });
        let options = Options::new().read_ahead_bytes(128 << 10);
        assert!(names_under(&Corpus::open_with(store_in(&registry), options)?, "com")? == all);
    }
    Ok(())
}

#[test]
fn other_bytes_under_the_right_range_fail_the_query_and_do_not_stay_in_the_cache() -> Result<()> {
    let registry = StandIn::start();
    let folder = tempfile::tempdir()?;
    let all = union(&overlapping_days(&store_in(&registry), 1, 20_000)?);
    let query = || {
        let store = CachedStore::new(store_in(&registry), DiskCache::new(folder.path()));
        names_under(&open(store)?, "example.com")
    };
    registry.fail(Route::SignedUrl, usize::MAX, |it| match it.request.range() {
        Some(range) if range.start > 0 => it.usual().garbled(),
        _ => it.usual(),
    });
    assert!(query().is_err_and(|error| matches!(error.kind(), ErrorKind::Pack(_))));

    registry.behave(Duration::ZERO);
    assert!(query()? == all);
    registry.take_log();
    assert!(query()? == all);
    let paths = Vec::from_iter(registry.take_log().into_iter().map(|request| request.path));
    assert_eq!(paths, ["/v2/example/corpus/root/manifests/latest"]);
    Ok(())
}

#[test]
fn a_batch_of_lookups_fetches_no_byte_twice() -> Result<()> {
    let registry = StandIn::start();
    let days = overlapping_days(&store_in(&registry), 2, 30_000)?;
    let hosts = Vec::from_iter(union(&days).iter().step_by(90).map(|host| name(host)));
    let corpus = open(store_in(&registry))?;
    registry.take_log();
    assert_eq!(corpus.names(&hosts)?.data.iter().flatten().count(), 500);

    let log = registry.take_log();
    let reads = log.iter().filter(|it| it.route() == Route::SignedUrl);
    let mut reads = Vec::from_iter(reads.map(|it| (&it.path, it.range().unwrap())));
    reads.sort_by_key(|(blob, range)| (*blob, range.start));
    assert!(reads.len() >= 4 && reads.is_sorted_by(|a, b| a.0 != b.0 || a.1.end <= b.1.start));
    Ok(())
}

#[test]
fn of_two_writers_the_second_is_told_and_its_next_run_adds_to_the_first() -> Result<()> {
    let registry = StandIn::start();
    ingest_at(&store_in(&registry), at(1, 0), 1, "a.com")?;
    let rival = store_in(&registry);
    let calls = AtomicUsize::new(0);
    registry.script(move |it| {
        if it.request.route() == Route::Upload && calls.fetch_add(1, SeqCst) == 0 {
            ingest_at(&rival, at(2, 0), 2, "b.com").unwrap();
        }
        it.usual()
    });
    let second = || ingest_at(&store_in(&registry), at(3, 0), 3, "c.com");
    assert_fails(second(), ErrorKind::Conflict, "run this again");
    assert_eq!(names_under(&open(store_in(&registry))?, "com")?, ["a.com", "b.com"]);

    assert_eq!(second()?.root_seq, 3);
    assert_eq!(names_under(&open(store_in(&registry))?, "com")?, ["a.com", "b.com", "c.com"]);
    audit(store_in(&registry))
}

#[test]
fn a_segment_that_an_interrupted_run_left_is_known_by_its_rows_and_not_sent_again() -> Result<()> {
    let registry = StandIn::start();
    registry.script(|it| match it.request.path.contains("/root/blobs/uploads/") {
        true => Response::new(405),
        false => it.usual(),
    });
    let store = store_in(&registry);
    assert_fails(ingest_at(&store, at(1, 0), 1, "a.com"), ErrorKind::Io, "405");
    registry.script(|it| match (&*it.request.method, it.request.reference()) {
        ("PUT", "latest") => Response::new(405),
        _ => it.usual(),
    });
    assert_fails(ingest_at(&store, at(1, 1), 1, "a.com"), ErrorKind::Io, "moving root:latest");

    registry.behave(Duration::ZERO);
    registry.take_log();
    // The later time would give the manifests other bytes.
    ingest_at(&store, at(1, 2), 1, "a.com")?;
    let mut puts = registry.take_log().into_iter().filter(|it| it.method == "PUT");
    assert!(puts.all(|it| it.path.contains("/root/")));
    audit(store)
}

#[test]
fn a_registry_that_keeps_a_damaged_blob_is_repaired_only_by_other_bytes() -> Result<()> {
    let registry = StandIn::start();
    let names = hosts(3000);
    let store = store_in(&registry);
    let root = ingest(&store, "local", 1, &names)?.root;
    let part = first_pack(&store, Dataset::Names)?.0.layers().parts()[0].digest().to_string();
    registry.fail(Route::SignedUrl, usize::MAX, move |it| match it.request.reference() == part {
        true => it.usual().garbled(),
        false => it.usual(),
    });
    assert_fails(ingest(&store, "local", 1, &names), ErrorKind::Corrupt, "keeps its damaged copy");
    assert_eq!(open(&store)?.digest(), root);

    prepare(builder("local").compression(Compression::Fast), &store, 1, &names)?.commit()?;
    audit(store)
}

#[test]
fn a_mirror_between_registries_keeps_every_digest() -> Result<()> {
    let [from, to] = [StandIn::start(), StandIn::start()];
    let root = ingest(&store_in(&from), "thc-ct", 1, &["a.com"])?.root;
    to.make_private();
    Mirror::new().copy(open(store_in(&from))?.as_async(), &store_in(&to))?;

    let log = to.take_log();
    assert_eq!(log.iter().rfind(|it| it.method == "PUT").unwrap().reference(), "latest");
    assert_eq!(open(store_in(&to))?.digest(), root);
    audit(store_in(&to))
}
