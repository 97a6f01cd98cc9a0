//! A target for the HTTP API, and after a line feed a body to post.

use std::sync::LazyLock;
use std::time::Duration;

use dpk_api::Api;
use dpk_api::http::Request;
use dpk_reader::blocking::wait;

use crate::fixtures;

static API: LazyLock<Api> =
    LazyLock::new(|| Api::builder().clock(fixtures::now).interval(Duration::MAX).build());

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let requests = include_str!("../../frontends/cli/tests/workspace/serve/requests.txt");
    let requests = requests.replace("example.com", "shop.test").replace("2026-10-2", "2027-02-0");
    let request = |line: &str| {
        Some(line.split(" =>").next()?.splitn(3, ' ').nth(2)?.replacen(' ', "\n", 1).into())
    };
    requests.lines().filter(|line| !line.starts_with('#')).filter_map(request).collect()
}

pub(crate) fn check(input: &[u8]) -> bool {
    let mut parts = input.splitn(2, |&byte| byte == b'\n');
    let target = parts.next().unwrap_or_default();
    let body = parts.next();
    let request =
        Request::builder().method(if body.is_some() { "POST" } else { "GET" }).uri(target);
    let Ok(request) = request.body(body.unwrap_or_default()) else { return false };

    let (head, mut body) = wait(API.handle(fixtures::store(), request)).into_parts();
    // The store is sound, so no failure is the server's.
    assert!(
        head.status.as_u16() < 500 || head.status == 501,
        "{:?}",
        head.extensions.get::<dpk::Error>()
    );
    let bytes = Vec::from_iter(std::iter::from_fn(|| wait(body.next())).flat_map(Result::unwrap));
    if head.headers.get("content-type").is_some_and(|it| it.as_bytes().ends_with(b"+json")) {
        serde_json::from_slice::<serde_json::Value>(&bytes).unwrap();
    }
    head.status.is_success()
}
