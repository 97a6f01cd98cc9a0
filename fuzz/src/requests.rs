//! Fuzzes the HTTP API. The input is a path and its query. If a line feed follows, the rest is posted as
//! the body.

use std::sync::LazyLock;
use std::time::Duration;

use dpk_api::Api;
use dpk_api::http::{Request, StatusCode};
use dpk_reader::blocking::wait;

use crate::fixtures;

static API: LazyLock<Api> =
    LazyLock::new(|| Api::builder().clock(fixtures::now).interval(Duration::MAX).build());

/// The requests of the server's tests, with their names and dates moved into the fuzzer's corpus.
pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let requests = include_str!("../../frontends/cli/tests/workspace/serve/requests.txt");
    let requests = requests.replace("example.com", "shop.test").replace("2026-10-2", "2027-02-0");
    requests.lines().filter(|line| !line.starts_with('#')).filter_map(seed_from_line).collect()
}

/// Makes an input from a line of the form `STATUS METHOD PATH [BODY] => EXPECTED`.
fn seed_from_line(line: &str) -> Option<Vec<u8>> {
    let request = line.split(" =>").next()?;
    let path_and_body = request.splitn(3, ' ').nth(2)?;
    Some(path_and_body.replacen(' ', "\n", 1).into())
}

pub(crate) fn check(input: &[u8]) -> bool {
    let mut parts = input.splitn(2, |&byte| byte == b'\n');
    let path = parts.next().unwrap_or_default();
    let body = parts.next();
    let method = if body.is_some() { "POST" } else { "GET" };
    let Ok(request) = Request::builder().method(method).uri(path).body(body.unwrap_or_default())
    else {
        return false;
    };

    let (head, mut body) = wait(API.handle(fixtures::store(), request)).into_parts();
    // The store is sound, so no failure is the server's.
    let is_servers_fault =
        head.status.as_u16() >= 500 && head.status != StatusCode::NOT_IMPLEMENTED;
    assert!(!is_servers_fault, "{:?}", head.extensions.get::<dpk::Error>());

    let mut bytes = Vec::new();
    while let Some(piece) = wait(body.next()) {
        bytes.extend(piece.unwrap());
    }
    let content_type = head.headers.get("content-type");
    if content_type.is_some_and(|value| value.as_bytes().ends_with(b"+json")) {
        serde_json::from_slice::<serde_json::Value>(&bytes).unwrap();
    }
    head.status.is_success()
}
