//! Queries over HTTP, against a stand-in for GHCR.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use dpk::{ErrorKind, Result};
use dpk_fixtures::Random;
use dpk_fixtures::corpus::registry::store_in;
use dpk_fixtures::corpus::{name, names_under, open, overlapping_days, union};
use dpk_reader::Options;
use dpk_reader::blocking::Corpus;
use dpk_reader::client::{CachedStore, DiskCache};
use dpk_testkit::{Delivery, Response, Route, StandIn};

#[test]
fn a_scan_loses_and_repeats_no_row_on_a_bad_line() -> Result<()> {
    let registry = StandIn::start();
    let all = union(&overlapping_days(&store_in(&registry), 3, 25_000)?);
    registry.make_private();
    for seed in 0..2 {
        let random = Mutex::new(Random(seed));
        let faults = AtomicUsize::new(0);
        registry.script(move |exchange| {
            let response = exchange.usual();
            let fault = random.lock().unwrap().below(16);
            // There are few enough faults that no read meets six of them and gives up.
            if response.status != 206 || fault > 5 || faults.fetch_add(1, SeqCst) >= 12 {
                return response;
            }
            match fault {
                0 => {
                    exchange.expire_all();
                    exchange.usual()
                }
                1 => Response::error(429, "TOOMANYREQUESTS"),
                2 => Response::new(503),
                3 => exchange.as_if(&exchange.request.with("range", Some("bytes=1-9"))),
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
    registry.fail(Route::SignedUrl, usize::MAX, |exchange| match exchange.request.range() {
        Some(range) if range.start > 0 => exchange.usual().garbled(),
        _ => exchange.usual(),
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
    let reads = log.iter().filter(|request| request.route() == Route::SignedUrl);
    let mut reads = Vec::from_iter(reads.map(|request| (&request.path, request.range().unwrap())));
    reads.sort_by_key(|(blob, range)| (*blob, range.start));
    assert!(reads.len() >= 4);
    for ((blob, range), (next_blob, next_range)) in reads.iter().zip(&reads[1..]) {
        assert!(blob != next_blob || range.end <= next_range.start, "{blob} was read twice");
    }
    Ok(())
}
