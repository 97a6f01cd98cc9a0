//! The example of an axum service.

#[expect(dead_code, reason = "its main is not called")]
mod example {
    include!(concat!(env!("OUT_DIR"), "/service.rs"));
}

use tokio::net::TcpListener;
use tokio::runtime::Runtime;

use crate::fixture;
use crate::http::{at_once, client, get, pages};

/// Starts the service, which runs until the runtime is dropped. Also returns the URL of its route.
fn start(store: &str) -> (Runtime, String) {
    let runtime = Runtime::new().unwrap();
    let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let url = format!("http://{}/subdomains", listener.local_addr().unwrap());
    runtime.spawn(axum::serve(listener, example::app(store).unwrap()).into_future());
    (runtime, url)
}

#[test]
fn concurrent_clients_each_page_through_every_name() {
    let (_runtime, url) = start(&fixture("corpus"));
    let client = client();
    let expected =
        ["api", "blog", "mail", "shop", "www"].map(|label| format!("{label}.example.com"));
    at_once(|number| {
        let limit = 1 + number % 4;
        let pages = pages(&client, &format!("{url}/example.com?limit={limit}&"));
        assert_eq!(pages[0].len(), limit);
        assert_eq!(pages.concat(), expected);
    });
}

#[test]
fn a_bad_request_is_the_clients_fault() {
    let (_runtime, url) = start(&fixture("corpus"));
    let client = client();
    let (_, first) = get(&client, &format!("{url}/example.com?limit=1"));
    let first: serde_json::Value = serde_json::from_str(&first).unwrap();
    let of_another_query =
        format!("example.org?cursor={}", first["meta"]["next_cursor"].as_str().unwrap());
    for path in ["a..b", "example.com?limit=0", "example.com?cursor=x", &of_another_query] {
        assert_eq!(get(&client, &format!("{url}/{path}")).0, 400, "{path}");
    }
}

#[test]
fn a_store_without_a_corpus_is_not_named_to_clients() {
    let folder = tempfile::tempdir().unwrap();
    let (_runtime, url) = start(folder.path().to_str().unwrap());
    let reply = get(&client(), &format!("{url}/example.com"));
    assert_eq!(reply, (502, "the corpus cannot be read".into()));
}
