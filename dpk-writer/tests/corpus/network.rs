//! Ingests and mirrors over HTTP, against a stand-in for GHCR.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use dpk::{Dataset, ErrorKind, Result};
use dpk_fixtures::corpus::registry::store_in;
use dpk_fixtures::corpus::{
    assert_fails, at, audit, builder, first_pack, hosts, ingest, ingest_at, names_under, open,
    prepare,
};
use dpk_testkit::{Response, Route, StandIn};
use dpk_writer::{Compression, Mirror};

#[test]
fn of_two_writers_the_second_adds_to_the_root_of_the_first() -> Result<()> {
    let registry = StandIn::start();
    ingest_at(&store_in(&registry), at(1, 0), 1, "a.com")?;
    let rival = store_in(&registry);
    let calls = AtomicUsize::new(0);
    registry.script(move |exchange| {
        if exchange.request.route() == Route::Upload && calls.fetch_add(1, SeqCst) == 0 {
            ingest_at(&rival, at(2, 0), 2, "b.com").unwrap();
        }
        exchange.usual()
    });
    assert_eq!(ingest_at(&store_in(&registry), at(3, 0), 3, "c.com")?.root_seq, 3);
    assert_eq!(names_under(&open(store_in(&registry))?, "com")?, ["a.com", "b.com", "c.com"]);
    audit(store_in(&registry))
}

#[test]
fn a_segment_that_an_interrupted_run_left_is_known_by_its_rows_and_not_sent_again() -> Result<()> {
    let registry = StandIn::start();
    registry.script(|exchange| {
        let is_root_upload = exchange.request.path.contains("/root/blobs/uploads/");
        if is_root_upload { Response::new(405) } else { exchange.usual() }
    });
    let store = store_in(&registry);
    assert_fails(ingest_at(&store, at(1, 0), 1, "a.com"), ErrorKind::Io, "405");
    registry.script(|exchange| match (&*exchange.request.method, exchange.request.reference()) {
        ("PUT", "latest") => Response::new(405),
        _ => exchange.usual(),
    });
    assert_fails(ingest_at(&store, at(1, 1), 1, "a.com"), ErrorKind::Io, "moving root:latest");

    registry.behave(Duration::ZERO);
    registry.take_log();
    // The later time would give the manifests other bytes.
    ingest_at(&store, at(1, 2), 1, "a.com")?;
    let mut puts = registry.take_log().into_iter().filter(|request| request.method == "PUT");
    assert!(puts.all(|request| request.path.contains("/root/")));
    audit(store)
}

#[test]
fn a_registry_that_keeps_a_damaged_blob_is_repaired_only_by_other_bytes() -> Result<()> {
    let registry = StandIn::start();
    let names = hosts(3000);
    let store = store_in(&registry);
    let root = ingest(&store, "local", 1, &names)?.root;
    let part = first_pack(&store, Dataset::Names)?.0.layers().parts()[0].digest().to_string();
    registry.fail(Route::SignedUrl, usize::MAX, move |exchange| {
        let response = exchange.usual();
        if exchange.request.reference() == part { response.garbled() } else { response }
    });
    assert_fails(ingest(&store, "local", 1, &names), ErrorKind::Corrupt, "keeps its damaged copy");
    assert_eq!(open(&store)?.digest(), root);

    prepare(builder("local").compression(Compression::Fast), &store, 1, &names)?.commit()?;
    audit(store)
}

#[test]
fn a_mirror_between_registries_keeps_every_digest() -> Result<()> {
    let from = StandIn::start();
    let to = StandIn::start();
    let root = ingest(&store_in(&from), "thc-ct", 1, &["a.com"])?.root;
    to.make_private();
    Mirror::new().copy(open(store_in(&from))?.as_async(), &store_in(&to))?;

    let log = to.take_log();
    assert_eq!(log.iter().rfind(|request| request.method == "PUT").unwrap().reference(), "latest");
    assert_eq!(open(store_in(&to))?.digest(), root);
    audit(store_in(&to))
}
