//! `dpk subdomains` and `dpk names`.

use crate::fixture::{Run, Sandbox};

const BELOW: [&str; 3] = ["cdn.example.com", "mail.example.com", "www.example.com"];

#[test]
fn subdomains_leave_out_the_domain_and_its_look_alikes() {
    let sandbox = Sandbox::with_corpus();
    let list = sandbox.query("subdomains https://Example.COM/about");
    assert_eq!(list.ok().lines(), BELOW);
    assert_eq!(list.stderr, "");
}

#[test]
fn several_domains_give_each_name_once() {
    let sandbox = Sandbox::with_corpus();
    let list =
        sandbox.with_stdin("subdomains --store corpus pages.org - example.com", "example.com\r\n");
    assert_eq!(list.ok().lines(), [&BELOW[..], &["me.pages.org"]].concat());
}

#[test]
fn names_include_the_parent_which_may_be_a_suffix() {
    let sandbox = Sandbox::with_corpus();
    let under = |parent| sandbox.query(&format!("names --under {parent}"));
    assert_eq!(under("example.com").ok().lines(), [&["example.com"], &BELOW[..]].concat());
    assert_eq!(under("co.uk").ok().lines(), ["shop.example.co.uk"]);
    assert_eq!(under(".org").ok().lines(), ["me.pages.org"]);
    under("a..com").fails(2, "--under");
}

#[test]
fn filters_narrow_a_list() {
    let sandbox = Sandbox::with_corpus();
    for (filter, labels) in [
        ("--since 2026-10-27", "mail"),
        ("--since 2026/10/27 --basis last", "mail www"),
        ("--since 5d", "mail"),
        ("--since 4d", ""),
        ("--until 20261027", "cdn www"),
        ("--until 2026-10-27T00:00:00Z --basis LAST", "cdn"),
        ("--source scan", "mail www"),
        ("--wildcards exclude", "mail www"),
    ] {
        let list = sandbox.query(&format!("subdomains example.com {filter}"));
        assert_eq!(list.ok().lines().join(" ").replace(".example.com", ""), labels, "{filter}");
    }
}

#[test]
fn a_filter_that_can_match_nothing_is_bad_usage() {
    let sandbox = Sandbox::with_corpus();
    sandbox.query("names --under com --since 1d --until 2d").fails(2, "the window is empty");
    sandbox.query("names --under com --source scam").fails(2, "it has crawl, scan");
    sandbox.query("names --under com --since soon").fails(2, "is not a time");
}

fn cursor(page: &Run) -> &str {
    page.stderr.split_once("--cursor ").expect(&page.stderr).1.trim()
}

#[test]
fn a_cursor_goes_on_in_the_root_that_gave_it() {
    let sandbox = Sandbox::with_corpus();
    let first = sandbox.query("subdomains example.com --limit 2");
    assert_eq!(first.ok().lines(), BELOW[..2]);
    let json = sandbox.query("subdomains example.com --limit 2 --format json").ok().json();
    assert_eq!(json["meta"]["next_cursor"], cursor(&first));

    sandbox.write("later.txt", "zzz.example.com\n");
    sandbox.ingest("later.txt").ok();
    let rest =
        sandbox.query(&format!("subdomains example.com --limit 2 --cursor {}", cursor(&first)));
    assert_eq!(rest.ok().never_says("--cursor").lines(), BELOW[2..]);
}

#[test]
fn a_limit_that_the_list_just_fills_gives_no_cursor() {
    let list = Sandbox::with_corpus().query("subdomains example.com --limit 3");
    assert_eq!(list.ok().never_says("--cursor").lines(), BELOW);
}

#[test]
fn a_cursor_serves_only_its_own_query() {
    let sandbox = Sandbox::with_corpus();
    let first = sandbox.query("subdomains example.com --limit 1");
    sandbox.query(&format!("subdomains pages.org --cursor {}", cursor(&first))).fails(2, "cursor");
    sandbox.query("subdomains example.com --cursor nonsense").fails(2, "cursor");
}

#[test]
fn the_name_of_a_file_is_no_host_in_a_list_with_any_adblock_rule() {
    let sandbox = Sandbox::new();
    sandbox.write("few.txt", "banner.png\na.com\nb.com\n||c.com^\nads.js \n");
    sandbox.ingest("few.txt").ok().says("2 skipped");
    assert_eq!(sandbox.query("names").ok().lines(), ["a.com", "b.com", "c.com"]);

    let names = crate::fixture::hosts(2000);
    sandbox.write("after.txt", format!("{names}||c.com^\nbanner.png\n"));
    sandbox.ingest("after.txt").ok().says("1 skipped");
    sandbox.write("before.txt", format!("banner.png\n{names}||c.com^\n"));
    sandbox.ingest("before.txt").fails(1, "line 1 may be a name or a rule for a file");
}
