//! The limits on what publishers, outside publishers and GitHub send.

use std::io::{self, Read, Write};
use std::net::TcpListener;
use std::thread;

use dpk_directory::SecretKey;
use dpk_testkit::kafka::{self, Codec, StandInBroker};
use dpk_testkit::{Response, Site, gzip, unix};
use serde_json::json;

use super::caps::{MIB, USUAL, assert_ends, capped};
use super::endless;
use crate::fixture::{Run, Sandbox, run};

/// Runs `line` on a small corpus, with the memory for a buffer that doubles as it passes `limit`.
fn within(limit: usize, line: &str) -> Run {
    let line = format!("{line} --store corpus --threads 2 --timeout 10m");
    run(&mut capped(&Sandbox::with_corpus(), USUAL + 2 * limit, &line))
}

fn fetch(limit: usize, source: &str, url: &str) -> Run {
    within(limit, &format!("fetch --source {source} --url {url}"))
}

fn answering(response: Response) -> Site {
    let site = Site::start();
    site.script(move |_, _| response.clone());
    site
}

#[test]
fn an_endless_download_is_refused() {
    let site = answering(endless(200));
    for (source, mib) in [
        ("isc-new", 64),
        ("whoisds", 64),
        ("cenk-nrd", 256),
        ("zone-walks", 4),
        ("psl", 16),
        ("ct-logs", 8),
        ("thc-rdns", 16),
    ] {
        let text = format!("it has over {} bytes", mib * MIB);
        assert_ends(&fetch(mib * MIB, source, &site.url("")), 1, &text);
    }
}

#[test]
fn a_gzipped_snapshot_may_expand_no_further_than_a_plain_one() {
    let site = answering(Response::new(200).body(gzip("a.com\n".repeat(MIB)).repeat(500)));
    assert_ends(&fetch(0, "cenk-nrd", &site.url("")), 1, "it expands to over 268435456 bytes");
}

#[test]
fn a_file_or_a_tile_that_expands_too_far_is_refused() {
    let bomb = gzip(vec![0; 600 * MIB]);
    let site = answering(Response::new(200).body(bomb.clone()));
    let outcome = fetch(512 * MIB, "isc-new", &site.url(""));
    assert_ends(&outcome, 1, "it expands to over 536870912 bytes");

    let site = Site::start();
    site.put_log_list(&[("a", "usable")]);
    site.put("a/checkpoint", "log.example\n256\n");
    site.put("a/tile/names/000", bomb);
    assert_ends(&fetch(0, "ct-le", &site.url("")), 1, "it expands to over 16777216 bytes");
}

#[test]
fn a_zip_that_expands_too_far_is_refused() {
    let site = Site::start();
    site.put_whoisds("2026-10-27", &vec![0; 300 * MIB]);
    let outcome = fetch(256 * MIB, "whoisds --from 2026-10-26", &site.url(""));
    assert_ends(&outcome, 1, "it expands to over 268435456 bytes");
}

#[test]
fn an_address_too_long_for_an_annotation_is_refused() {
    let rows = json!([{"domainname": "a.com", "firstseen": "2026-10-26"}]);
    let site = answering(Response::new(200).body(gzip(rows.to_string())));
    let outcome = fetch(0, "isc-new --from 2026-10-26", &site.url(&"a".repeat(1500)));
    assert_ends(&outcome, 1, "1 to 1,024 UTF-16 units long");
}

#[test]
fn an_endless_checkpoint_is_refused() {
    let site = Site::start();
    site.put_log_list(&[("a", "usable")]);
    site.script(
        |request, usual| if request.path.ends_with("checkpoint") { endless(200) } else { usual },
    );
    assert_ends(&fetch(0, "ct-le", &site.url("")), 1, "checkpoint: it has over 1048576 bytes");
}

#[test]
fn endless_answers_of_rdap_are_refused() {
    let sandbox = Sandbox::new();
    let site = Site::start();
    sandbox.write("names", "example.com\n");
    sandbox.ingest("--source whoisds --date 2026-10-26 names").ok();
    sandbox.query("compact").ok();
    site.put("dns.json", json!({"services": [[["com"], [site.url("v1/")]]]}).to_string());

    let line = format!("fetch --store corpus --threads 2 --source rdap --url {}", site.url(""));
    for (path, code, text) in [
        ("/dns.json", 1, "dns.json: it has over 4194304 bytes"),
        ("/v1/", 0, "example.com: it has over 1048576 bytes"),
    ] {
        site.script(
            move |request, usual| if request.path.starts_with(path) { endless(200) } else { usual },
        );
        assert_ends(&run(&mut capped(&sandbox, USUAL, &line)), code, text);
    }
}

#[test]
fn a_batch_that_expands_too_far_is_refused() {
    let broker = StandInBroker::start();
    let message = vec![0; 65 * MIB];
    let batch = kafka::batch(&[(unix("2026-11-01T11:30:00Z"), message)], Codec::Snappy);
    broker.produce("certstream_domains", batch);
    assert_ends(&fetch(0, "oi-cs", &broker.address()), 1, "no snappy of 64 MiB at most");
}

#[test]
fn an_endless_listing_is_refused() {
    let file = format!(r#"{{"path":"{}"}}"#, "a".repeat(4 * MIB));
    for (page, text) in [("", "over 100 pages"), (&file, "the listing has over 16 MiB")] {
        let page =
            Response::new(200).header("link", "<tree>; rel=\"next\"").body(format!("[{page}]"));
        assert_ends(&fetch(0, "thc-rdns", &answering(page).url("")), 1, text);
    }
}

#[test]
fn a_page_of_too_many_zones_is_refused() {
    let page = String::from_iter((0..100_000).map(|n| format!("<a href=\"z{n}.txt\">")));
    let site = answering(Response::new(200).body(page));
    assert_ends(&fetch(0, "zone-walks", &site.url("")), 1, "it names 100000 lists, not 1 to 200");
}

#[test]
fn a_broker_that_states_a_vast_answer_is_refused() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    thread::spawn(move || -> io::Result<()> {
        // A request starts with its length, key and version, and then the number that its answer
        // must repeat.
        let mut socket = listener.accept()?.0;
        let mut start = [0; 12];
        socket.read_exact(&mut start)?;
        socket.write_all(&[&i32::MAX.to_be_bytes(), &start[8..]].concat())?;
        io::copy(&mut socket, &mut io::sink()).map(drop)
    });
    assert_ends(&fetch(0, "oi-cs", &address), 1, "has 2147483643 bytes, over 32 MiB");
}

#[test]
fn a_pull_reads_no_more_than_was_offered() {
    let sandbox = Sandbox::new();
    let key = SecretKey::from_seed([1; 32]);
    let site = Site::start();
    key.write_new(&sandbox.path("key")).unwrap();
    sandbox.write("names", "www.example.net\n");
    sandbox.ingest("--source scan names").ok();
    sandbox.query("export --key key public").ok();
    for (path, file) in sandbox.files("public") {
        site.put(path.to_str().unwrap(), file);
    }

    let pull = format!("pull --source scan --publisher {} --url {}", key.public(), site.url(""));
    assert_ends(
        &within(0, &format!("{pull} --max-size 100")),
        1,
        "alone is over the most that a run may download",
    );
    for (path, limit, text) in [
        ("/index.json", 64 * MIB, "index.json: it has over 67108864 bytes"),
        ("/blobs/", 0, "bytes"),
    ] {
        site.script(
            move |request, usual| if request.path.starts_with(path) { endless(200) } else { usual },
        );
        assert_ends(&within(limit, &pull), 1, text);
    }
}

#[test]
fn an_endless_answer_from_github_is_refused() {
    let sandbox = Sandbox::new();
    let site = answering(endless(200));
    let mut command = capped(&sandbox, USUAL, "actions dispatch compact.yml");
    command.envs([("GITHUB_REPOSITORY", "example/corpus"), ("GITHUB_TOKEN", "synthetic")]);
    let outcome = run(command.env("GITHUB_API_URL", site.url("api")));
    assert_ends(&outcome, 1, "compact.yml: the answer is over the limit of 16 MiB");
}
