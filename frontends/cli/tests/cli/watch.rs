//! `dpk watch`.

use std::io::{BufRead, BufReader};

use crate::fixture::{Sandbox, closed_pipe, run};

fn add(sandbox: &Sandbox, day: &str, names: &str) {
    sandbox
        .with_stdin(&format!("ingest --store corpus --date {day} -"), names.replace(' ', "\n"))
        .ok();
}

#[test]
fn each_new_domain_is_printed_once_even_from_a_late_list() {
    let sandbox = Sandbox::with_corpus();
    let watch = || sandbox.query("watch --once --state place");
    watch().fails(1, "`dpk compact`");
    sandbox.query("compact").ok();
    assert_eq!(watch().ok().says("starts from here").stdout, "");

    add(&sandbox, "2026-10-31", "b.com example.com");
    assert_eq!(watch().ok().says("has built 1 day: 2026-10-31").stdout, "");
    sandbox.query("compact").ok();
    assert_eq!(watch().ok().lines(), ["b.com"]);
    add(&sandbox, "2026-10-20", "late.com b.com");
    sandbox.query("compact").ok();
    assert_eq!(watch().ok().lines(), ["late.com"]);
    assert_eq!(watch().ok().stdout, "");
}

#[test]
fn under_filters_the_feed_as_it_does_for_new() {
    let sandbox = Sandbox::with_corpus();
    sandbox.query("compact").ok();
    let watch = || sandbox.query("watch --once --state place --under co.uk --since 7d");
    assert_eq!(watch().ok().lines(), ["example.co.uk"]);
    assert_eq!(sandbox.query("new --under co.uk --since 7d").ok().lines(), ["example.co.uk"]);
    add(&sandbox, "2026-10-31", "www.b.co.uk b.com a.example.co.uk");
    sandbox.query("compact").ok();
    assert_eq!(watch().ok().lines(), ["b.co.uk"]);
}

#[test]
fn subdomains_need_no_compaction_and_rows_that_nobody_read_come_again() {
    let sandbox = Sandbox::with_corpus();
    let line =
        "watch example.com example.co.uk --once --state place --since 2026-10-27 --store corpus";
    assert_eq!(sandbox.dpk(line).ok().lines(), ["mail.example.com"]);
    add(&sandbox, "2026-10-01", "a.example.co.uk www.example.com b.example.org");
    run(sandbox.command(line).stdout(closed_pipe())).ok();
    assert_eq!(sandbox.dpk(line).ok().lines(), ["a.example.co.uk"]);
    sandbox.query("compact").ok();
    assert_eq!(sandbox.dpk(line).ok().stdout, "");
}

#[test]
fn without_once_it_follows_the_store() {
    let sandbox = Sandbox::with_corpus();
    let mut watch = sandbox
        .command("watch example.com --state place --since 6d --interval 20ms --store corpus");
    let mut watch = watch.spawn().unwrap();
    let mut lines = BufReader::new(watch.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.by_ref().take(3).count(), 3);
    let mut warnings = BufReader::new(watch.stderr.take().unwrap()).lines().map(Result::unwrap);
    std::fs::rename(sandbox.path("corpus"), sandbox.path("away")).unwrap();
    assert!(warnings.any(|line| line.ends_with("trying again")));
    std::fs::rename(sandbox.path("away"), sandbox.path("corpus")).unwrap();
    for name in ["one.example.com", "two.example.com"] {
        add(&sandbox, "2026-10-31", name);
        assert_eq!(lines.next().unwrap(), name);
    }
    watch.kill().and_then(|()| watch.wait()).unwrap();
}

#[test]
fn a_state_of_anything_else_is_refused_and_kept() {
    let sandbox = Sandbox::with_corpus();
    sandbox.query("watch example.com --once --state place").ok();
    let before = sandbox.read("place");
    sandbox.query("watch --once --state place").fails(2, "a file of its own");
    sandbox.query("watch --once --state crawl.txt").fails(1, "no state of `dpk watch`");
    sandbox.query("watch example.com --suffix com --state place").fails(2, "cannot be used with");
    sandbox.query("watch --state place --format json").fails(2, "needs --once");
    sandbox.query("watch - --once --state place").fails(2, "nothing to watch");
    sandbox.query("watch example.com --once --state place --root 2026-11-01").fails(2, "no --root");
    sandbox.dpk("ingest --store other scan.txt").ok();
    sandbox
        .dpk("watch example.com --once --state place --store other")
        .fails(1, "of another store");
    assert_eq!(sandbox.read("place"), before);
    sandbox.query("watch example.org --once --state place").ok().says("is of other parents");
}
