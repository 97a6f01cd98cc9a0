//! The example of a Cloudflare Worker, run in workerd.

use std::time::Duration;

use dpk_reader::RegistryStore;
use dpk_reader::client::Credentials;
use dpk_testkit::{PASSWORD, StandIn, USER, Workerd};
use dpk_writer::Ingest;

use crate::http::{at_once, client, get, pages};

fn hosts(site: usize) -> Vec<String> {
    (0..250).map(|number| format!("host-{number:03}.site-{site}.com")).collect()
}

/// Starts a registry that holds four sites, with the names of each spread over two days' packs.
fn registry() -> StandIn {
    let registry = StandIn::start();
    let store = RegistryStore::builder(registry.address().parse().unwrap())
        .credentials(Credentials::password(USER, PASSWORD))
        .build();
    for (skip, day) in ["2026-10-26", "2026-10-27"].into_iter().enumerate() {
        let mut ingest = Ingest::builder("my-scanner".parse().unwrap()).start(&store).unwrap();
        let mut batch = ingest.day(day.parse().unwrap()).unwrap();
        for name in (0..4).flat_map(hosts).skip(skip).step_by(2) {
            batch.add(&name).unwrap().unwrap();
        }
        ingest.commit().unwrap();
    }
    registry
}

#[test]
#[ignore = "needs workerd"]
fn workerd_pages_for_concurrent_clients_and_keeps_what_they_read() {
    let registry = registry();
    let worker = Workerd::start(&registry.address(), &["CRATE=examples/worker"]);
    let client = client();
    let origin = worker.origin();
    let check = |number| {
        let pages = pages(&client, &format!("{origin}/site-{}.com?", number % 4));
        assert_eq!(pages.len(), 3);
        assert_eq!(pages.concat(), hosts(number % 4));
    };

    // A slow registry makes the requests overlap while the isolate is cold.
    registry.behave(Duration::from_millis(50));
    registry.take_log();
    at_once(check);
    assert!(!registry.take_log().is_empty());
    at_once(check);
    assert_eq!(registry.take_log().len(), 0);

    assert_eq!(get(&client, &format!("{origin}/a..b")).0, 400);
    assert_eq!(get(&client, &format!("{origin}/site-0.com?cursor=x")).0, 400);
    // A panic would have started a second instance.
    let (_, probe) = get(&client, &format!("{origin}/probe/"));
    assert_eq!(serde_json::from_str::<serde_json::Value>(&probe).unwrap()["instances"], 1);
}
