//! One suite of requests, for both servers.

use dpk_testkit::{DockerRegistry, Workerd};

use super::client::{Reply, get, send};
use super::{big_list, fill, serve, serve_folder, worker};
use crate::fixture::sorted;

const REQUESTS: &str = include_str!("requests.txt");

/// Checks every answer, and returns each without the headers that tell one server from another.
fn run_suite(origin: &str) -> Vec<String> {
    let cases = REQUESTS.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let mut faults = Vec::new();
    let answers = Vec::from_iter(cases.map(|case| {
        let mut parts = case.split(" => ");
        let words = Vec::from_iter(parts.next().unwrap().split(' ').chain([""]));
        let [status, method, path, body, ..] = words[..] else { panic!("{case}") };
        let reply = send(origin, method, path, &[], body);
        let all = shown(&reply);
        if !all.starts_with(status)
            || !reply.is_whole
            || !parts.all(|part| all.contains(&part.replace("\\n", "\n")))
        {
            faults.push(format!("{case}\n{all:.1500}"));
        }
        assert_eq!(reply.header("access-control-allow-origin"), Some("*"), "{path}");
        if method == "GET" {
            check_head_and_etag(origin, path, &reply);
        }
        all
    }));
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
    answers
}

fn shown(reply: &Reply) -> String {
    let own =
        ["content-length", "date", "transfer-encoding", "x-domains-cache", "x-domains-root-tier"];
    let headers = reply
        .headers
        .iter()
        .filter(|(name, _)| !own.iter().any(|prefix| name.as_str().starts_with(prefix)));
    let mut headers = Vec::from_iter(
        headers.map(|(name, value)| format!("{name}: {}\n", value.to_str().unwrap())),
    );
    headers.sort_unstable();
    format!("{}\n{}\n{}", reply.status, headers.concat(), reply.text())
}

fn check_head_and_etag(origin: &str, path: &str, reply: &Reply) {
    let head = send(origin, "HEAD", path, &[], "");
    assert_eq!(shown(&head) + &reply.text(), shown(reply), "HEAD {path}");
    let is_cacheable = reply.header("cache-control") != Some("no-store");
    assert_eq!(reply.header("etag").is_some(), is_cacheable, "{path}");
    if let Some(tag) = reply.header("etag") {
        let again =
            send(origin, "GET", path, &[("if-none-match", &format!("\"other\", W/{tag}"))], "");
        assert_eq!(again.status, 304, "{path}");
        assert_eq!(again.header("etag"), Some(tag), "{path}");
        assert_eq!(again.body.len(), 0, "{path}");
    }
}

fn check_paging(origin: &str) {
    let mut names = Vec::new();
    let mut cursor = Some(String::new());
    while let Some(from) = cursor {
        let page = get(origin, &format!("/v1/subdomains/big.test?limit=7000&cursor={from}")).json();
        names.extend(
            page["data"]
                .as_array()
                .unwrap()
                .iter()
                .map(|row| row["subdomain"].as_str().unwrap().to_owned()),
        );
        cursor = page["meta"]["next_cursor"].as_str().map(Into::into);
        if let Some(cursor) = &cursor {
            assert_eq!(
                get(origin, &format!("/v1/subdomains/example.com?cursor={cursor}")).problem(),
                "400 bad-cursor"
            );
        }
    }
    assert!(names == sorted(&big_list(30_000)));
    assert!(get(origin, "/v1/subdomains/big.test?format=txt").text() == names.join("\n") + "\n");
}

fn check_large_bodies(origin: &str) {
    let lookup = |keys: usize, label: &str| {
        let names = Vec::from_iter((0..keys).map(|n| format!("{label}{n}.{label}.{label}.test")));
        send(origin, "POST", "/v1/lookup", &[], &serde_json::json!({ "names": names }).to_string())
    };
    assert_eq!(lookup(500, "a").json()["data"].as_object().unwrap().len(), 500);
    assert_eq!(lookup(501, "a").problem(), "400 bad-parameter");
    assert!(lookup(500, &"a".repeat(42)).text().contains("64 KiB"));
}

#[test]
fn every_route_answers() {
    let sandbox = fill("corpus");
    let server = serve_folder(&sandbox);
    run_suite(server.origin());
    check_paging(server.origin());
    check_large_bodies(server.origin());

    for route in get(server.origin(), "/stable.json").json()["routes"].as_array().unwrap() {
        let start = route["path"].as_str().unwrap().split('{').next().unwrap();
        assert!(
            REQUESTS.contains(&format!("200 {} {start}", route["method"].as_str().unwrap())),
            "{start} is not asked for"
        );
    }
}

#[test]
fn a_plain_list_says_that_a_day_is_unbuilt() {
    let sandbox = fill("corpus");
    sandbox.write("input", "late.org\n");
    sandbox.logged_in("ingest --store corpus --source crawl --date 2026-10-30 input").ok();
    let server = serve_folder(&sandbox);
    let reply = get(server.origin(), "/v1/new?since=7d&format=txt");
    assert!(reply.header("x-domains-unbuilt-days").is_some(), "{}", shown(&reply));
}

#[test]
#[ignore = "needs workerd and docker-registry"]
fn workerd_gives_the_same_answers() {
    let registry = DockerRegistry::open();
    let sandbox = fill(&registry.address());
    let server = serve(&sandbox, &format!("--store {}", registry.address()));
    let worker = Workerd::start(&registry.address(), &[worker::NOW]);
    for (native, other) in run_suite(server.origin()).iter().zip(run_suite(worker.origin())) {
        assert!(*native == other, "{native:.2000}\n\n{other:.2000}");
    }
    check_paging(worker.origin());
    check_large_bodies(worker.origin());
}
