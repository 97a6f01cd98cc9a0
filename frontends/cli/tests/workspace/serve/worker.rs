//! The Worker's caches and limits, in workerd.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use dpk_testkit::{Response, Route, StandIn, Workerd};
use serde_json::Value;

use super::client::get;
use super::limits::check_broken_stream;
use super::{big_list, with_many_packs};
use crate::fixture::Sandbox;

pub(super) const NOW: &str = "DPK_NOW=2026-11-01T12:00:00Z";
const ALL: &str = "/v1/subdomains/example.com?format=txt";

/// Returns what `e2e/probe.js` has seen since the last call, once the writes to the caches have
/// ended.
fn probe(worker: &Workerd) -> Value {
    let mut total = get(worker.origin(), "/probe/").json();
    // A call that a request gave up on never ends.
    let mut patience = 30;
    loop {
        std::thread::sleep(Duration::from_millis(100));
        let more = get(worker.origin(), "/probe/").json();
        patience = if more["subrequests"] == 0 { patience - 1 } else { 30 };
        if more["subrequests"] == 0 && (more["open"] == 0 || patience == 0) {
            return total;
        }
        total["subrequests"] =
            (number(&total["subrequests"]) + number(&more["subrequests"])).into();
        total["mostOpen"] = number(&total["mostOpen"]).max(number(&more["mostOpen"])).into();
    }
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap()
}

fn bytes_in_r2(worker: &mut Workerd, prefix: &str) -> u64 {
    let objects = worker.command("r2");
    objects
        .as_object()
        .unwrap()
        .iter()
        .filter(|(key, _)| key.starts_with(prefix))
        .map(|(_, size)| number(size))
        .sum()
}

fn with_big_pack() -> (Sandbox, StandIn) {
    let sandbox = Sandbox::new();
    let registry = StandIn::start();
    sandbox.write("big.txt", big_list(300_000));
    sandbox
        .logged_in(&format!("ingest --store {} --psl short.dat big.txt", registry.address()))
        .ok();
    (sandbox, registry)
}

/// Returns the cache tiers that gave a dump, which no isolate keeps in memory.
fn tiers_of_a_dump(worker: &Workerd) -> String {
    let reply = get(worker.origin(), "/v1/dumps/names/2026-01-01.txt.gz");
    assert!(reply.status == 200, "{}", reply.text());
    assert!(reply.is_whole, "{}", reply.text());
    probe(worker);
    reply.header("x-domains-cache-tiers").unwrap().into()
}

#[test]
#[ignore = "needs workerd"]
fn workerd_asks_the_cache_then_r2_then_the_registry() {
    let (sandbox, registry) = with_many_packs(1);
    sandbox.logged_in(&format!("compact --store {}", registry.address())).ok();
    let worker = Workerd::start(&registry.address(), &[NOW]);
    assert_eq!([(); 2].map(|()| tiers_of_a_dump(&worker)), ["ghcr", "cache"]);

    // Only the list of dumps, which changes, is then read from the registry.
    let worker = Workerd::start(&registry.address(), &[NOW, "CACHE=off"]);
    assert_eq!([(); 2].map(|()| tiers_of_a_dump(&worker)), ["ghcr", "ghcr,r2"]);
    get(worker.origin(), "/probe/break-r2");
    assert_eq!(tiers_of_a_dump(&worker), "ghcr");
}

#[test]
#[ignore = "needs workerd"]
fn workerd_keeps_to_six_subrequests_at_once_and_to_its_allowance() {
    let (_sandbox, registry) = with_many_packs(70);
    registry.behave(Duration::from_millis(5));
    let worker = Workerd::start(&registry.address(), &[NOW]);
    assert_eq!(get(worker.origin(), ALL).text().lines().count(), 70);
    assert_eq!(probe(&worker)["mostOpen"], 6);

    let worker = Workerd::start(&registry.address(), &[NOW, "SUBREQUESTS=100"]);
    assert_eq!(get(worker.origin(), ALL).problem(), "422 work-budget");
    assert!((90..=100).contains(&number(&probe(&worker)["subrequests"])));
}

#[test]
#[ignore = "needs workerd"]
fn workerd_requests_never_wait_for_each_other() {
    let (_sandbox, registry) = with_many_packs(3);
    let worker = Workerd::start(&registry.address(), &[NOW]);
    registry.behave(Duration::from_millis(20));
    std::thread::scope(|scope| {
        let clients = [(); 16].map(|()| scope.spawn(|| get(worker.origin(), ALL)));
        for client in clients {
            assert_eq!(client.join().unwrap().text().lines().count(), 3);
        }
    });
    // A panic would have started a second instance.
    assert_eq!(probe(&worker)["instances"], 1);
}

#[test]
#[ignore = "needs workerd"]
fn workerd_warms_r2_and_reads_past_damage_in_it() {
    let (_sandbox, registry) = with_many_packs(3);
    let mut worker = Workerd::start(&registry.address(), &[NOW, "CACHE=off"]);
    get(worker.origin(), "/healthz");
    assert_eq!(worker.command("scheduled"), "ok");
    assert_eq!(get(worker.origin(), ALL).header("x-domains-cache"), Some("r2"));

    worker.command("garble");
    assert_eq!(
        get(worker.origin(), "/v1/domain/example.com").json()["data"]["last_seen"],
        "2026-01-03"
    );
}

#[test]
#[ignore = "needs workerd"]
fn workerd_holds_r2_under_its_cap() {
    let (_sandbox, registry) = with_big_pack();
    let mut worker = Workerd::start(&registry.address(), &[NOW, "R2_BYTES=400000"]);
    for digit in "0123456789abcdef".chars() {
        assert_eq!(get(worker.origin(), &format!("/v1/name/h{digit}.big.test")).status, 404);
    }
    assert!(get(worker.origin(), "/v1/subdomains/big.test?format=txt").is_whole);
    probe(&worker);
    assert!((240_001..=400_000).contains(&bytes_in_r2(&mut worker, "")));

    registry.script(|_| Response::new(403));
    worker.command("scheduled");
    assert!((1..=240_000).contains(&bytes_in_r2(&mut worker, "blk/")));
}

#[test]
#[ignore = "needs workerd"]
fn workerd_breaks_a_stream_off_when_the_registry_fails() {
    let (_sandbox, registry) = with_big_pack();
    let worker = Workerd::start(&registry.address(), &[NOW]);
    let served = AtomicUsize::new(0);
    registry.script(move |exchange| {
        let bytes = exchange
            .request
            .range()
            .filter(|_| exchange.request.route() == Route::SignedUrl)
            .map_or(0, |range| range.len());
        if served.fetch_add(bytes, Ordering::SeqCst) > 300_000 {
            Response::new(404)
        } else {
            exchange.usual()
        }
    });
    check_broken_stream(worker.origin());
}
