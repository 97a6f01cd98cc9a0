//! Answers that cannot be whole, and how the client learns of it.

use dpk_api::Api;
use dpk_api::http::Request;
use dpk_reader::FolderStore;
use dpk_reader::blocking::wait;
use serde_json::Value;

use super::client::{Reply, get};
use super::{big_list, serve, serve_folder, with_many_packs};
use crate::fixture::{Sandbox, sorted};

fn with_big_list(count: u32) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("big.txt", big_list(count));
    sandbox.ingest("big.txt").ok();
    sandbox
}

fn ask(api: &Api, sandbox: &Sandbox, path: &str) -> Reply {
    let response = wait(
        api.handle(FolderStore::new(sandbox.path("corpus")), Request::get(path).body([]).unwrap()),
    );
    let (head, mut pieces) = response.into_parts();
    let mut reply = Reply {
        status: head.status.as_u16(),
        headers: head.headers,
        body: Vec::new(),
        is_whole: true,
    };
    while let Some(piece) = wait(pieces.next()) {
        match piece {
            Ok(bytes) => reply.body.extend(bytes),
            Err(_) => reply.is_whole = false,
        }
    }
    reply
}

#[test]
fn a_page_past_the_block_budget_is_partial_and_its_cursor_advances() {
    let sandbox = with_big_list(30_000);
    let api = Api::builder().block_budget(2).build();
    let mut found = 0;
    let mut pages = 0;
    let mut cursor = Some(String::new());
    while let Some(from) = cursor {
        let page =
            ask(&api, &sandbox, &format!("/v1/subdomains/big.test?match=abc&cursor={from}")).json();
        cursor = page["meta"]["next_cursor"].as_str().map(Into::into);
        assert_eq!(page["meta"]["partial"], cursor.is_some());
        assert_ne!(cursor.as_ref(), Some(&from));
        found += page["data"].as_array().unwrap().len();
        pages += 1;
    }
    assert_eq!(found, big_list(30_000).matches("abc").count());
    assert!(pages >= 4, "{pages}");
}

#[test]
fn a_stream_past_the_block_budget_ends_with_a_cursor_that_goes_on() {
    let sandbox = with_big_list(30_000);
    let api = Api::builder().block_budget(3).build();
    let mut names = Vec::new();
    let mut cursor = Some(String::new());
    while let Some(from) = cursor.take() {
        let reply =
            ask(&api, &sandbox, &format!("/v1/subdomains/big.test?format=ndjson&cursor={from}"));
        for line in reply.text().lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
            names.extend(line["subdomain"].as_str().map(String::from));
            cursor = line["error"]["next_cursor"].as_str().map(Into::into);
        }
        assert_eq!(reply.is_whole, cursor.is_none());
        assert!(!from.is_empty() || !reply.is_whole);
    }
    assert!(names == sorted(&big_list(30_000)));
}

/// Damages the end of the largest blob, which holds the last names.
fn with_damaged_end() -> Sandbox {
    let sandbox = with_big_list(30_000);
    let files = sandbox.files("corpus/obs");
    let (path, bytes) = files
        .iter()
        .filter(|(_, bytes)| !bytes.starts_with(b"h"))
        .max_by_key(|(_, bytes)| bytes.len())
        .unwrap();
    let path = sandbox.path("corpus/obs").join(path);
    let mut bytes = bytes.clone();
    let at = bytes.len() - 100;
    bytes[at] ^= 1;
    std::fs::remove_file(&path).and_then(|()| std::fs::write(path, bytes)).unwrap();
    sandbox
}

pub(super) fn check_broken_stream(origin: &str) {
    let reply = get(origin, "/v1/subdomains/big.test?format=txt");
    assert!(reply.status == 200);
    assert!(!reply.is_whole);
    let text = reply.text();
    let last = text.lines().next_back().unwrap();
    assert!(last.starts_with("# {\"status\":502"), "{last}");
    assert!(last.contains("next_cursor"), "{last}");
}

#[test]
fn a_failure_in_mid_stream_is_a_last_line_and_a_broken_connection() {
    let sandbox = with_damaged_end();
    let server = serve_folder(&sandbox);
    check_broken_stream(server.origin());
    server.log_until("a stream was broken off");
}

#[test]
fn more_than_sixty_packs_are_read_as_far_as_the_request_budget_goes() {
    let (sandbox, registry) = with_many_packs(70);
    let ask = |flags: &str| {
        get(
            serve(&sandbox, &format!("--store {} {flags}", registry.address())).origin(),
            "/v1/subdomains/example.com",
        )
    };
    assert_eq!(ask("--request-budget 50").problem(), "422 work-budget");
    assert_eq!(ask("").header("x-domains-tiers-read"), Some("70"));
}

#[test]
fn what_the_corpus_lacks_is_never_an_empty_list() {
    let sandbox = Sandbox::with_corpus();
    let api = Api::builder().build();
    assert_eq!(ask(&api, &sandbox, "/v1/new").problem(), "501 not-implemented");
    let cnames = ask(&api, &sandbox, "/v1/cnames/example.com");
    assert_eq!(cnames.problem(), "501 unsupported-by-source");
    assert!(cnames.json()["sources_checked"].as_array().unwrap().contains(&"crawl".into()));
}
