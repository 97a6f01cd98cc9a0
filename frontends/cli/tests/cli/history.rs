//! `log`, `rollback`, `--root`, and the memory of the newest root.

use std::fs;

use crate::fixture::{SUBDOMAINS, Sandbox};

const FIRST: [&str; 2] = ["cdn.example.com", "www.example.com"];

#[test]
fn the_log_names_roots_that_queries_can_ask() {
    let sandbox = Sandbox::with_corpus();
    let log = sandbox.query("log --format ndjson").ok().ndjson();
    let [second, first] = &log[..] else { panic!("{log:?}") };
    assert_eq!(second["root_seq"], 2);
    assert_eq!(second["packs"], 4);
    let digest = first["root"].as_str().unwrap();
    let created = first["created"].as_str().unwrap();
    assert_eq!(
        sandbox.query("log").ok().lines()[1],
        format!("1  {created}  {digest}  2 packs (+2 -0)")
    );
    assert_eq!(sandbox.query("log --format csv").ok().lines().len(), 3);

    for root in [digest, created, "1", "r-20261101t120000z"] {
        assert_eq!(
            sandbox.query(&format!("subdomains example.com --root {root}")).ok().lines(),
            FIRST
        );
    }
    assert_eq!(sandbox.query("subdomains example.com --root 2026/11/02").ok().lines(), SUBDOMAINS);
    let page = sandbox.query("names --under com --limit 1 --format json").json();
    let rest =
        format!("names --under com --cursor {}", page["meta"]["next_cursor"].as_str().unwrap());
    sandbox.query(&format!("{rest} --root 2")).ok();
    sandbox.query(&format!("{rest} --root 1")).fails(2, "--root is another");
    sandbox.query("status --root 7d").fails(1, "no root as old as 2026-10-25");
    let newest = sandbox.query("log --limit 1");
    assert_eq!(newest.ok().says(&format!("To go on: --root {digest}")).lines().len(), 1);
}

#[test]
fn a_rollback_undoes_an_ingest_and_shows_in_the_log() {
    let sandbox = Sandbox::with_corpus();
    sandbox.query("rollback 1").ok().says("root 1; 2 packs withdrawn").says("Root 3 is live");
    assert_eq!(sandbox.query("subdomains example.com").ok().lines(), FIRST);
    assert!(sandbox.query("log").ok().lines()[0].ends_with("2 packs (+0 -2), 2 withdrawn"));
    sandbox.query("rollback 1").ok().says("already");
    sandbox.query("rollback 9").fails(1, "no root number 9");

    sandbox.ingest("--source scan --date 2026-10-27 scan.txt").ok();
    assert_eq!(sandbox.query("subdomains example.com").ok().lines(), SUBDOMAINS);
}

#[test]
fn a_store_that_went_back_is_refused_until_trust_is_reset() {
    let sandbox = Sandbox::with_corpus();
    sandbox.query("mirror --root 1 backup").ok();
    fs::remove_dir_all(sandbox.path("corpus")).unwrap();
    fs::rename(sandbox.path("backup"), sandbox.path("corpus")).unwrap();

    for line in
        ["status --store corpus", "verify --store ./corpus/", "ingest --store corpus scan.txt"]
    {
        sandbox.dpk(line).fails(1, "number 2 has been seen").says("--reset-trust");
    }
    sandbox.query("status --reset-trust").ok();
    assert_eq!(sandbox.query("subdomains example.com").ok().lines(), FIRST);
}

#[test]
fn a_corpus_that_is_deleted_and_made_again_needs_no_reset() {
    let sandbox = Sandbox::with_corpus();
    fs::remove_dir_all(sandbox.path("corpus")).unwrap();
    sandbox.ingest("scan.txt").ok();
    sandbox.query("status").ok();
}
