//! The limits on what a client sends to `dpk serve`.

use std::io::{Read, Write};
use std::net::TcpStream;

use dpk_testkit::Served;

use super::caps::{USUAL, capped};
use crate::fixture::Sandbox;

fn get(target: &str) -> String {
    format!("GET {target} HTTP/1.1\r\nhost: a\r\nconnection: close\r\n\r\n")
}

fn lookup(stated_len: usize, body: &str) -> String {
    let fields = format!("host: a\r\nconnection: close\r\ncontent-length: {stated_len}");
    format!("POST /v1/lookup HTTP/1.1\r\n{fields}\r\n\r\n{body}")
}

fn lookup_of(keys: usize) -> String {
    let body = serde_json::json!({"names": vec!["www.example.com"; keys]}).to_string();
    lookup(body.len(), &body)
}

/// Returns a request with `count` rules, each the longest and of the kind that is hardest to
/// compile.
fn hunt(count: usize) -> String {
    let rules = Vec::from_iter((0..count).map(|n| format!("{n:03}{}", "a".repeat(250))));
    get(&format!("/v1/subdomains/example.com?match={}", rules.join(",")))
}

#[test]
fn a_request_past_a_limit_is_refused_and_the_server_goes_on() {
    let sandbox = Sandbox::with_corpus();
    sandbox.query("compact").ok();
    let server = Served::start(&mut capped(&sandbox, USUAL, "serve --store corpus"));
    let list = |query: &str| get(&format!("/v1/subdomains/example.com?{query}"));
    // No request has more than the server reads, or its answer could be lost to a reset.
    let start = "GET / HTTP/1.1\r\nx: ";
    for (request, status, text) in [
        (start.to_owned() + &"a".repeat((128 << 10) - start.len()), 431, ""),
        (get(&format!("/{}", "a".repeat(70_000))), 414, ""),
        (lookup(1 << 30, &"{".repeat((64 << 10) + 1)), 400, "64 KiB at most"),
        (lookup_of(501), 400, "1 to 500 keys"),
        (list("limit=10001"), 400, "10000 rows at most"),
        (list("format=txt&limit=5000001"), 400, "5000000"),
        (list(&format!("cursor={}", "A".repeat(60_000))), 400, "is not a cursor"),
        (get("/v1/new?since=32d"), 400, "31 days"),
        (get("/v1/new?detail=full&limit=101"), 400, "100 rows at most"),
        (get("/v1/ip/0.0.0.0/0"), 400, "wider than /8"),
        (get("/v1/ip/::/0"), 400, "wider than /32"),
        (hunt(101), 400, "match: it may have 100 at most"),
        (hunt(100), 200, r#""data":[]"#),
        (lookup_of(500), 200, "www.example.com"),
    ] {
        let mut socket = TcpStream::connect(&server.origin()["http://".len()..]).unwrap();
        let mut answer = String::new();
        socket.write_all(request.as_bytes()).unwrap();
        socket.read_to_string(&mut answer).unwrap();
        let is_right = answer.starts_with(&format!("HTTP/1.1 {status} ")) && answer.contains(text);
        assert!(is_right, "{request:.60}: {answer:.1000}");
    }
}
